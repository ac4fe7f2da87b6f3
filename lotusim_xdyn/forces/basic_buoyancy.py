"""The buoyancy of a submerged body, from its volume alone."""

from dataclasses import dataclass
from typing import NamedTuple

from lotusim_xdyn.forces.body import Body
from lotusim_xdyn.forces.model import FORCES, Force, ForceModel
from lotusim_xdyn.forces.setup import Setup
from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.numerics.vectors import Vec3, Wrench, force_at
from lotusim_xdyn.parameters import key


@FORCES.member("basic buoyancy")
@dataclass(frozen=True, eq=False)
class BasicBuoyancy(ForceModel):
    """ρ·g·V, straight up, while the body origin is under the surface or there is no sea model.

    With a `height`, the volume leaves the water smoothly over that distance, as a sphere would.
    """

    volume: float = key("volume", "m^3", "Displaced when submerged", least=0)
    centre: Vec3 | None = key(
        "centre of buoyancy", "m", "In the body frame; by default, the centre of gravity",
        default=None, aliases=("center of buoyancy",),
    )  # fmt: skip
    height: float = key("height", "m", "Of the body, centred on its origin", default=0.0, least=0)

    def build(self, setup: Setup) -> Force:
        lift = setup.constants.rho * setup.constants.g * self.volume
        return Buoyancy(lift, self.centre or setup.inertia.centre, self.height)


@compiled
class Buoyancy(NamedTuple):
    lift: float
    centre: Vec3
    height: float

    def wrench(self, body: Body) -> Wrench:
        return force_at(self.centre, body.down() * (-self.lift * self.submerged_share(body)))

    def submerged_share(self, body: Body) -> float:
        if not body.sea.exists:
            return 1.0
        depth = body.position.z - body.sea.elevation(body.position.x, body.position.y, body.t)
        if abs(depth) >= self.height / 2:
            return 1.0 if depth > 0 else 0.0
        wet = 0.5 + depth / self.height
        return wet * wet * (3 - 2 * wet)
