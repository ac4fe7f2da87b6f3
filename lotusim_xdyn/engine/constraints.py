"""xdyn's `blocked dof`: states that follow a table, and the wrench that this takes."""

import math
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from lotusim_xdyn.errors import located, require
from lotusim_xdyn.forces.filters import Coordinate
from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.numerics.rotations import euler_rates, from_euler
from lotusim_xdyn.numerics.state import (
    VELOCITY,
    attitude_in,
    motion_in,
    store_attitude,
)
from lotusim_xdyn.numerics.tables import Interpolation, Table, table
from lotusim_xdyn.numerics.vectors import Vec3, Wrench
from lotusim_xdyn.parameters import ANY_UNIT, Array, Columns, Declared, File, key

_POSE = ("x", "y", "z", "phi", "theta", "psi")
_VELOCITIES = get_args(Coordinate)[3:9]


@dataclass(frozen=True, eq=False)
class Blocked(Declared):
    state: Coordinate = key("state")
    interpolation: Interpolation = key("interpolation", default="linear")
    direction: Array | None = key(
        "how applied", "1", "For a position: the body wrench (Fx to Mz) that holds it", default=None
    )

    def table(self) -> Table:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class BlockedInYaml(Blocked):
    """Forced from the first date to the last. A single date holds from then on."""

    times: Array = key("t", "s")
    values: Array = key("value", ANY_UNIT, "In SI")

    def table(self) -> Table:
        return table(self.times, self.values, self.interpolation)


@dataclass(frozen=True, eq=False)
class BlockedInCsv(Blocked):
    """The same, from a file."""

    file: File[Columns] = key("filename")
    times: str = key("t", "", "A column's name")
    values: str = key("value", "", "A column's name")

    def table(self) -> Table:
        columns = self.file.content
        return table(columns[self.times], columns[self.values], self.interpolation)


@dataclass(frozen=True, eq=False)
class BlockedStates(Declared):
    """Either positions and angles, or velocities."""

    from_yaml: tuple[BlockedInYaml, ...] = key("from YAML", default=())
    from_csv: tuple[BlockedInCsv, ...] = key("from CSV", default=())

    def build(self, inverse_mass: Array, reported: Array) -> "Constraints | None":
        entries: tuple[Blocked, ...] = (*self.from_yaml, *self.from_csv)
        if not entries:
            return None
        names = _POSE if entries[0].state in _POSE else _VELOCITIES
        tables, spans, directions = [table([0], [0])] * 6, np.full((6, 2), math.inf), np.eye(6)
        for entry in entries:
            with located(entry.where):
                require(entry.state in names, "positions and velocities cannot both be blocked")
                axis = names.index(entry.state)
                require(spans[axis, 0] == math.inf, f"'{entry.state}' is blocked twice")
                tables[axis] = entry.table()
                dates = tables[axis].knots
                spans[axis] = dates[0], dates[-1] if len(dates) > 1 else math.inf
                if entry.direction is not None and names is _POSE:
                    require(len(entry.direction) == 6, "'how applied' is six numbers")
                    directions[axis] = entry.direction
        responses = np.ascontiguousarray(directions @ inverse_mass.T)
        work = np.zeros((6, 7))
        return Constraints(
            names is _POSE, tuple(tables), spans, directions, responses, work, reported
        )


@compiled
class Constraints(NamedTuple):
    on_pose: bool
    tables: tuple[Table, ...]  # one for each of the six axes
    spans: Array  # when each is forced
    directions: Array  # the wrench that forces each
    responses: Array  # the accelerations that each of those wrenches gives
    work: Array
    reported: Array

    def is_forced(self, axis: int, t: float) -> bool:
        # The margin keeps round-off in a step's date from releasing the table's last point.
        margin = 1e-12 * (1 + abs(t))
        return bool(self.spans[axis, 0] - margin <= t <= self.spans[axis, 1] + margin)

    def impose(self, t: float, state: Array) -> None:
        """Overwrite the forced states. An impulse gives a forced position its table's rate."""
        for axis in range(6):
            if not self.is_forced(axis, t):
                continue
            value = self.tables[axis].at(t)
            if not self.on_pose or axis < 3:
                state[axis if self.on_pose else VELOCITY + axis] = value
            else:
                roll, pitch, yaw = attitude_in(state).rotation().euler()
                angles = Vec3(
                    value if axis == 3 else roll,
                    value if axis == 4 else pitch,
                    value if axis == 5 else yaw,
                )
                store_attitude(from_euler(angles), state)
        if self.on_pose:
            self.correct(t, state, state, 0)

    def constrain(self, t: float, state: Array, rate: Array) -> None:
        """Add the wrench that gives the forced states their table's acceleration."""
        self.correct(t, state, rate, 1 if self.on_pose else 0)
        for i in range(6):
            self.reported[i] = 0.0
            for axis in range(6):
                self.reported[i] += self.work[axis, 6] * self.directions[axis, i]

    def correct(self, t: float, state: Array, vector: Array, order: int) -> None:
        """Change the six velocities in `vector`, or their rates, along the forcing wrenches.

        They must give the first (order 0) or the second (order 1) derivative of each table.
        """
        system = self.work
        now = self.coordinate_rates(state, vector[VELOCITY:])
        if order == 1:
            now = now + _curvature(state)
        for j in range(6):
            response = self.coordinate_rates(state, self.responses[j])
            for i in range(6):
                both = self.is_forced(i, t) and self.is_forced(j, t)
                system[i, j] = _entry(response, i) if both else (1.0 if i == j else 0.0)
            wanted = self.tables[j].derivatives(t)[order]
            system[j, 6] = wanted - _entry(now, j) if self.is_forced(j, t) else 0.0
        _solve(system)
        for axis in range(6):
            for i in range(6):
                vector[VELOCITY + i] += system[axis, 6] * self.responses[axis, i]

    def coordinate_rates(self, state: Array, six: Array) -> Wrench:
        """Six velocities, as rates of the six coordinates that can be forced."""
        linear, angular = Vec3(six[0], six[1], six[2]), Vec3(six[3], six[4], six[5])
        if not self.on_pose:
            return Wrench(linear, angular)
        rotation = attitude_in(state).rotation()
        return Wrench(rotation @ linear, euler_rates(rotation.euler(), angular))


@compiled
def _entry(six: Wrench, i: int) -> float:
    return six[i // 3][i % 3]


@compiled
def _curvature(state: Array) -> Wrench:
    """The second derivatives of position and Euler angles while the velocities are constant."""
    velocity, spin = motion_in(state)
    rotation = attitude_in(state).rotation()
    angles = rotation.euler()
    roll, pitch, yaw = euler_rates(angles, spin)
    sin, cos = math.sin(angles.y), math.cos(angles.y)
    angular = Vec3(
        pitch * (roll * sin + yaw) / cos, -roll * yaw * cos, pitch * (roll + yaw * sin) / cos
    )
    return Wrench(rotation @ spin.cross(velocity), angular)


@compiled
def _solve(system: Array) -> None:
    """Gauss-Jordan on a 6×7 system, which leaves the solution in the last column."""
    for k in range(6):
        pivot = k
        for i in range(k + 1, 6):
            if abs(system[i, k]) > abs(system[pivot, k]):
                pivot = i
        if system[pivot, k] == 0:
            raise ValueError("'how applied' cannot move the blocked position")
        scale = 1 / system[pivot, k]
        for j in range(7):
            system[pivot, j], system[k, j] = system[k, j], system[pivot, j] * scale
        for i in range(6):
            factor = system[i, k] if i != k else 0.0
            for j in range(7):
                system[i, j] -= factor * system[k, j]
