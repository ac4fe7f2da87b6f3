"""A body's thirteen states, as a tuple and as an array."""

from typing import NamedTuple

from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.numerics.rotations import Quaternion, from_euler
from lotusim_xdyn.numerics.vectors import Vec3, vector_at
from lotusim_xdyn.parameters import Array

STATES = 13
POSITION, VELOCITY, ANGULAR_VELOCITY, ATTITUDE = 0, 3, 6, 9  # where each starts in the array
EULER_NAMES = ("phi", "theta", "psi")


class State(NamedTuple):
    """The body origin in NED; velocities over ground in body axes; attitude from body to NED."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    u: float = 0.0
    v: float = 0.0
    w: float = 0.0
    p: float = 0.0
    q: float = 0.0
    r: float = 0.0
    qr: float = 1.0
    qi: float = 0.0
    qj: float = 0.0
    qk: float = 0.0

    @property
    def position(self) -> Vec3:
        return Vec3(self.x, self.y, self.z)

    @property
    def velocity(self) -> Vec3:
        return Vec3(self.u, self.v, self.w)

    @property
    def angular_velocity(self) -> Vec3:
        return Vec3(self.p, self.q, self.r)

    @property
    def attitude(self) -> Quaternion:
        return Quaternion(self.qr, self.qi, self.qj, self.qk)

    @property
    def euler(self) -> Vec3:
        """Roll, pitch and heading: `phi`, `theta` and `psi`."""
        return self.attitude.rotation().euler()

    @property
    def phi(self) -> float:
        return self.euler.x

    @property
    def theta(self) -> float:
        return self.euler.y

    @property
    def psi(self) -> float:
        return self.euler.z

    def replace(self, **changes: float) -> "State":
        """A copy with some states changed. `phi`, `theta` and `psi` are accepted too."""
        if changes.keys() & EULER_NAMES:
            angles = Vec3(*map(changes.pop, EULER_NAMES, self.euler))
            changes |= zip(self._fields[ATTITUDE:], from_euler(angles), strict=True)
        return self._replace(**changes)


STATE_NAMES = State._fields


@compiled
def attitude_in(state: Array) -> Quaternion:
    return Quaternion(state[9], state[10], state[11], state[12])


@compiled
def store_attitude(attitude: Quaternion, state: Array) -> None:
    state[9], state[10], state[11], state[12] = attitude


@compiled
def store_motion(state: Array, linear: Vec3, angular: Vec3) -> None:
    linear.store(state, VELOCITY)
    angular.store(state, ANGULAR_VELOCITY)


@compiled
def motion_in(state: Array) -> tuple[Vec3, Vec3]:
    return vector_at(state, VELOCITY), vector_at(state, ANGULAR_VELOCITY)


@compiled
def copy_state(source: Array, target: Array) -> None:
    for i in range(STATES):
        target[i] = source[i]
