"""A remote sea: one regular wave that goes north in deep water. `waves.py PORT`"""

import sys
import threading
from typing import Any

import numpy as np
import yaml

from lotusim_xdyn.remote.protocol import messages, serving

G, RHO = 9.81, 1025.0


def points(request: Any) -> dict[str, Any]:
    """An answer repeats them."""
    return {"x": request.x, "y": request.y, "z": request.z, "t": request.t}


class RegularWave:
    def set_parameters(self, request: Any, context: Any) -> Any:
        entry = yaml.safe_load(request.parameters)
        if not {"amplitude", "omega"} <= entry.keys():
            return messages().SetParameterResponse(error_message="give 'amplitude' and 'omega'")
        self.a, self.omega, self.k = entry["amplitude"], entry["omega"], entry["omega"] ** 2 / G
        return messages().SetParameterResponse()

    def elevations(self, request: Any, context: Any) -> Any:
        z = -self.a * np.sin(self.phase(request))
        return messages().XYZTGrid(x=request.x, y=request.y, z=z, t=request.t)

    def dynamic_pressures(self, request: Any, context: Any) -> Any:
        head = self.amplitude_at_depth(request) * np.sin(self.phase(request))
        return messages().DynamicPressuresResponse(pdyn=RHO * G * head, **points(request))

    def orbital_velocities(self, request: Any, context: Any) -> Any:
        speed, phase = self.omega * self.amplitude_at_depth(request), self.phase(request)
        return messages().OrbitalVelocitiesResponse(
            vx=speed * np.sin(phase), vy=0 * speed, vz=speed * np.cos(phase), **points(request)
        )

    def spectrum(self, request: Any, context: Any) -> Any:
        return messages().SpectrumResponse(
            a=[self.a], psi=[0], omega=[self.omega], k=[self.k], phase=[0]
        )

    def phase(self, request: Any) -> Any:
        return self.k * np.array(request.x) - self.omega * request.t

    def amplitude_at_depth(self, request: Any) -> Any:
        z = np.array(request.z)
        in_water = z >= -self.a * np.sin(self.phase(request))
        return self.a * np.exp(-self.k * z) * in_water


if __name__ == "__main__":
    with serving("Waves", RegularWave(), int(sys.argv[1])) as port:
        print(f"serving a sea on 127.0.0.1:{port}", file=sys.stderr)
        threading.Event().wait()
