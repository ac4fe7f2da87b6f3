"""A current with an Ekman spiral under the surface and another above the seabed.

Source: Ekman (1905), as in Pond and Pickard, Introductory Dynamical Oceanography (1983).
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from lotusim_xdyn.environment.models import CURRENTS, Current, CurrentModel
from lotusim_xdyn.environment.seabed import GivenSeabed
from lotusim_xdyn.environment.surface import Surface
from lotusim_xdyn.errors import require
from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.numerics.vectors import ZERO, Vec3, toward
from lotusim_xdyn.parameters import key


@CURRENTS.member("ekman current")
@dataclass(frozen=True, eq=False)
class EkmanCurrent(GivenSeabed, CurrentModel):
    """A uniform interior current, a wind-driven spiral on top and a frictional one at the bottom.

    The top spiral starts at √2·π·τ/(D·ρ·|f|), 45° to the right of the wind in the northern
    hemisphere. Each spiral is cut off at twice its thickness D. This wind moves only the water.
    """

    speed: float = key("current velocity", "m/s", "Of the interior current")
    direction_to: float = key("current orientation", "rad", "Where it flows to")
    wind_speed: float = key("U10", "m/s", "At a height of 10 m", least=0)
    wind_to: float = key("wind orientation", "rad", "Where it blows to")
    latitude: float = key("latitude", "rad", least=-math.pi / 2, most=math.pi / 2)
    top: float = key("top layer thickness", "m", least=0)
    bottom: float = key("bottom layer thickness", "m", least=0)
    rho: float = key("rho", "kg/m^3", "Of the water", default=1026.0, above=0)
    air_rho: float = key("rho_air", "kg/m^3", default=1.225, least=0)
    earth_rate: float = key("omega", "rad/s", "The Earth's rotation", default=7.2921e-5, above=0)

    def __post_init__(self) -> None:
        require(self.latitude != 0, "there is no Ekman spiral at the equator; change 'latitude'")

    def build(self) -> Current:
        drag = (0.79 + 0.08 * self.wind_speed) * 1e-3 if self.wind_speed < 20.2 else 0.002423
        stress = drag * self.air_rho * self.wind_speed**2
        coriolis = 2 * self.earth_rate * math.sin(self.latitude)
        transport = stress / (self.rho * abs(coriolis))
        return Ekman(
            seabed=self.seabed(),
            speed=self.speed,
            direction_to=self.direction_to,
            interior=toward(self.direction_to) * self.speed,
            surface_speed=math.sqrt(2) * math.pi * transport / self.top if self.top else 0.0,
            wind_to=self.wind_to,
            hemisphere=math.copysign(1, coriolis),
            top=self.top,
            bottom=self.bottom,
        )


@compiled
class Ekman(NamedTuple):
    seabed: Any
    speed: float
    direction_to: float
    interior: Vec3
    surface_speed: float
    wind_to: float
    hemisphere: float  # 1 in the north, −1 in the south
    top: float
    bottom: float

    def velocity(self, position_ned: Vec3, t: float, sea: Surface) -> Vec3:
        north, east, z = position_ned
        elevation = sea.elevation(north, east, t)
        z = max(z, elevation)
        if z - elevation < 2 * self.top:
            zeta = math.pi * (z - elevation) / self.top
            bearing = self.wind_to + self.hemisphere * (math.pi / 4 + zeta)
            return self.interior + toward(bearing) * (self.surface_speed * math.exp(-zeta))
        altitude = self.seabed.depth(north, east) - z
        if altitude >= 2 * self.bottom:
            return self.interior
        if altitude <= 0:
            return ZERO
        zeta = math.pi * altitude / self.bottom
        bearing = self.direction_to + self.hemisphere * zeta
        return self.interior - toward(bearing) * (self.speed * math.exp(-zeta))
