"""A remote force: a fin whose lift follows a command, in the waves' flow. `force.py PORT`"""

import math
import sys
import threading
from typing import Any

import yaml

from lotusim_xdyn.remote.protocol import messages, serving


class Fin:
    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Any]] = {}

    def set_parameters(self, request: Any, context: Any) -> Any:
        entry = self.entries[request.instance_name] = yaml.safe_load(request.parameters)
        return messages().SetForceParameterResponse(
            commands=["angle"], needs_wave_outputs=True, frame=request.body_name, x=entry["x"]
        )

    def required_wave_information(self, request: Any, context: Any) -> Any:
        here = {"x": [request.x], "y": [request.y], "z": [request.z], "t": request.t}
        return messages().RequiredWaveInformationResponse(orbital_velocities=here)

    def force(self, request: Any, context: Any) -> Any:
        entry, states = self.entries[request.instance_name], request.states
        flow, heading = request.wave_information.orbital_velocities, states.psi[-1]
        speed = states.u[-1] - flow.vx[0] * math.cos(heading) - flow.vy[0] * math.sin(heading)
        load = 0.5 * 1025 * entry["area"] * speed * abs(speed)
        return messages().ForceResponse(
            Fx=-0.02 * load,
            Fy=math.tau * request.commands["angle"] * load,
            extra_observations={"inflow": speed},
        )


if __name__ == "__main__":
    with serving("Force", Fin(), int(sys.argv[1])) as port:
        print(f"serving a force on 127.0.0.1:{port}", file=sys.stderr)
        threading.Event().wait()
