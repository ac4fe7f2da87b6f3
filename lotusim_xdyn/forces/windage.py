"""The wind's load on what stands above the water."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lotusim_xdyn.errors import require
from lotusim_xdyn.forces.body import Body
from lotusim_xdyn.forces.incidence import RoundTable, round_table
from lotusim_xdyn.forces.model import FORCES, Force, ForceModel
from lotusim_xdyn.forces.setup import Setup
from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.numerics.vectors import ZERO, Vec3, Wrench
from lotusim_xdyn.parameters import Array, key


@FORCES.member("wind coefficients")
@dataclass(frozen=True, eq=False)
class WindCoefficients(ForceModel):
    """X = q·A_F·Cx(α), Y = q·A_L·Cy(α) and N = q·A_L·L·Cn(α) about midship, with q = ½·ρ_air·V².

    V and α are those of the apparent wind, so still air is a drag too. α is where it blows to,
    clockwise from the bow: 0° from astern, 90° from port. A table that stops at 180° is mirrored.
    """

    incidence: Array = key("incidence", "rad", "α")
    cx: Array = key("Cx", "1")
    cy: Array = key("Cy", "1")
    cn: Array | None = key("Cn", "1", default=None)
    frontal_area: float = key("frontal area", "m^2", "A_F", least=0)
    lateral_area: float = key("lateral area", "m^2", "A_L", least=0)
    length: float = key("length", "m", "L", above=0)
    midship: Vec3 = key("midship", "m", "In the body frame; z is not used", default=ZERO)
    surge_force_z: float = key("z of surge force", "m", "In the body frame", default=0.0)
    side_force_z: float = key(
        "z of side force", "m", "In the body frame; the wind is taken there", default=0.0
    )
    design_z: float | None = key(
        "design z", "m", "With it, the areas shrink as the origin sinks under this depth",
        default=None,
    )  # fmt: skip
    beam: float | None = key("beam", "m", "Goes with `design z`", default=None, above=0)

    def __post_init__(self) -> None:
        require((self.design_z is None) == (self.beam is None), "'design z' and 'beam' go together")

    def build(self, setup: Setup) -> Force:
        cn = np.zeros_like(self.cy) if self.cn is None else self.cn
        return Windage(
            round_table(self.incidence, self.cx, odd=False),
            round_table(self.incidence, self.cy, odd=True),
            round_table(self.incidence, cn, odd=True),
            setup.constants.air_rho, self.frontal_area, self.lateral_area, self.length,
            Vec3(self.midship.x, self.midship.y, 0.0), self.surge_force_z, self.side_force_z,
            self.beam or 0.0, self.design_z or 0.0,
        )  # fmt: skip


@compiled
class Windage(NamedTuple):
    cx: RoundTable
    cy: RoundTable
    cn: RoundTable
    air_rho: float
    frontal_area: float
    lateral_area: float
    length: float
    midship: Vec3
    surge_force_z: float
    side_force_z: float
    beam: float  # 0 if the areas are fixed
    design_z: float

    def wrench(self, body: Body) -> Wrench:
        aloft = Vec3(self.midship.x, self.midship.y, self.side_force_z)
        wind = body.apparent_wind(aloft) + body.velocity_at(aloft) - body.velocity_at(self.midship)
        angle, pressure = math.atan2(wind.y, wind.x), 0.5 * self.air_rho * (wind.x**2 + wind.y**2)
        sinkage = body.position.z - body.sea.level - self.design_z if self.beam else 0.0
        frontal = pressure * max(self.frontal_area - self.beam * sinkage, 0.0)
        lateral = pressure * max(self.lateral_area - self.length * sinkage, 0.0)
        x, y = frontal * self.cx.at(angle), lateral * self.cy.at(angle)
        upright = body.down().z  # cos φ·cos θ
        moment = Vec3(
            -self.side_force_z * y * upright,
            self.surge_force_z * x * upright,
            lateral * self.length * self.cn.at(angle),
        )
        return Wrench(Vec3(x, y, 0.0), moment).applied_at(self.midship)
