"""A remote controller: it holds a heading with a fin at the stern. `controller.py PORT`"""

import math
import sys
import threading
from typing import Any

import yaml

from lotusim_xdyn.remote.protocol import messages, serving


class HeadingKeeper:
    def set_parameters(self, request: Any, context: Any) -> Any:
        self.entry = yaml.safe_load(request.parameters)
        return messages().SetParametersResponse(
            dt=0.1,
            date_of_first_callback=request.t0,
            angle_representation="EULER_321",
            setpoint_names=["heading"],
            command_names=["fin(angle)"],
        )

    def get_commands_euler_321(self, request: Any, context: Any) -> Any:
        error = math.remainder(request.setpoints[0] - request.states.psi, math.tau)
        to_starboard = self.entry["Kp"] * error - self.entry["Kd"] * request.states.r
        return messages().ControllerResponse(commands={"fin(angle)": -to_starboard})


if __name__ == "__main__":
    with serving("Controller", HeadingKeeper(), int(sys.argv[1])) as port:
        print(f"serving a controller on 127.0.0.1:{port}", file=sys.stderr)
        threading.Event().wait()
