"""Linear (Airy) waves, summed component by component.

A single point is summed in double precision, with SIMD across the components. A cloud is summed
with SIMD across its points, in single precision: each phase is first taken to the cloud's centre
and reduced in double precision, so that distance and time cost no accuracy.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lotusim_xdyn.environment.rays import Fade, Rays
from lotusim_xdyn.environment.surface import Cloud, Singles
from lotusim_xdyn.numerics.compiled import compiled, vectorised
from lotusim_xdyn.numerics.elementary import (
    COS_DOUBLE,
    COS_SINGLE,
    LOG2_E,
    cos_turns,
    exp2_double,
    exp2_single,
)
from lotusim_xdyn.numerics.vectors import ZERO, Vec3
from lotusim_xdyn.parameters import Array

_BOTTOMLESS = 1e9  # m; stands for infinity, which SIMD code cannot be trusted with
_UNFELT = 25  # halvings of a wave on its way to the seabed, past which single precision loses it


@compiled
class Train(NamedTuple):
    gain: float
    depth: float
    stretching_depth: float
    stretching_delta: float
    amplitude: Array
    north_turns: Array  # per metre
    east_turns: Array
    frequency: Array  # Hz
    phase_turns: Array  # of the upward elevation as a cosine
    decay: Array  # k/ln 2: halvings per metre of depth
    scale: Array  # 1/(1 + e^(−2k·depth))

    def turns(self, n: int, north: float, east: float, t: float) -> float:
        travelled = self.north_turns[n] * north + self.east_turns[n] * east
        return float(travelled - self.frequency[n] * t + self.phase_turns[n])


@compiled
class Airy(NamedTuple):
    level: float
    g: float
    trains: Array  # a row each: first component, end, depth, stretching (2), fade (4)
    components: Array  # a row for each array of `Train`

    def train(self, index: int, t: float) -> Train:
        row, c = self.trains[index], self.components
        own = slice(int(row[0]), int(row[1]))
        gain = Fade(row[5], row[6], row[7], row[8]).gain(t)
        return Train(
            gain, row[2], row[3], row[4],
            c[0][own], c[1][own], c[2][own], c[3][own], c[4][own], c[5][own], c[6][own],
        )  # fmt: skip

    def elevation(self, north: float, east: float, t: float) -> float:
        elevation = self.level
        for index in range(len(self.trains)):
            elevation -= _height(self.train(index, t), north, east, t)
        return elevation

    def head(self, point: Vec3, t: float, elevation: float) -> float:
        return self.flow(point, t, elevation)[0]

    def orbital_velocity(self, point: Vec3, t: float, elevation: float) -> Vec3:
        return self.flow(point, t, elevation)[1]

    def flow(self, point: Vec3, t: float, elevation: float) -> tuple[float, Vec3]:
        head, velocity = 0.0, ZERO
        for index in range(len(self.trains)):
            train = self.train(index, t)
            z = _stretch(point.z, elevation, train.stretching_depth, train.stretching_delta - 1)
            if point.z >= elevation and z <= train.depth:
                own_head, own_velocity = _flow(train, point.x, point.y, z, t)
                head += train.gain * own_head
                velocity = velocity + own_velocity * (train.gain * self.g)
        return head, velocity

    def cloud_elevation(self, cloud: Cloud, north: float, east: float, t: float) -> None:
        _fill(cloud.elevation, self.level)
        for index in range(len(self.trains)):
            train = self.train(index, t)
            for n in range(len(train.amplitude)):
                _add_wave(cloud, cloud.elevation, -train.gain, train, n, north, east, t)

    def cloud_head(self, cloud: Cloud, north: float, east: float, t: float) -> None:
        _fill(cloud.head, 0.0)
        _fill(cloud.partial_sum, 0.0)
        for index in range(len(self.trains)):
            train = self.train(index, t)
            _stretch_cloud(cloud, train)
            count = len(train.amplitude)
            for n in range(count):
                _add_wave(cloud, cloud.partial_sum, train.gain, train, n, north, east, t)
                # The directions of one frequency share their decay with depth.
                if n + 1 == count or train.decay[n + 1] != train.decay[n]:
                    _add_decayed(cloud, train.decay[n], train.scale[n], train.depth)
        for i in range(len(cloud.head)):
            cloud.head[i] *= cloud.z[i] >= cloud.elevation[i]


def airy(trains: Sequence[Rays], level: float, g: float) -> Airy:
    rows, blocks, count = [], [np.zeros((7, 0))], 0
    for train in trains:
        rays = train[train.amplitude != 0]
        k, depth = rays.wavenumber, min(rays.depth, _BOTTOMLESS)
        stretching = (rays.stretching_depth, rays.stretching_delta)
        rows.append((count, count + len(rays), depth, *stretching, *rays.fade))
        count += len(rays)
        turns = [k * np.cos(rays.direction_to), k * np.sin(rays.direction_to), rays.omega]
        turns = [angle / math.tau for angle in (*turns, rays.phase - math.pi / 2)]
        scale = 1 / (1 + np.exp(-2 * k * depth))
        blocks.append(np.array([rays.amplitude, *turns, k * LOG2_E, scale]))
    return Airy(level, g, np.array(rows, float).reshape(-1, 9), np.hstack(blocks))


@vectorised
def _stretch(z: Any, elevation: Any, h: Any, delta_less_one: Any) -> Any:
    """The depth at which to evaluate the decay: the surface goes to δ·η, and h stays put."""
    if h == 0 or z > h or elevation >= h:
        return z
    return z + delta_less_one * elevation * (z - h) / (elevation - h)


@vectorised
def _height(train: Train, north: float, east: float, t: float) -> float:
    height = 0.0
    for n in range(len(train.amplitude)):
        height += train.amplitude[n] * cos_turns(train.turns(n, north, east, t), COS_DOUBLE)
    return train.gain * height


@vectorised
def _flow(train: Train, north: float, east: float, z: float, t: float) -> tuple[float, Vec3]:
    """The head, and the orbital velocity over g."""
    head = u = v = w = 0.0
    for n in range(len(train.amplitude)):
        # cosh and sinh ratios as two decaying exponentials, which cannot overflow
        direct = exp2_double(-train.decay[n] * z)
        mirrored = exp2_double(-train.decay[n] * (2 * train.depth - z))
        turns = train.turns(n, north, east, t)
        amplitude, period = train.amplitude[n] * train.scale[n], 1 / train.frequency[n]
        in_phase = amplitude * (direct + mirrored) * cos_turns(turns, COS_DOUBLE)
        ahead = amplitude * (direct - mirrored) * cos_turns(turns + 0.25, COS_DOUBLE)
        head += in_phase
        u += in_phase * period * train.north_turns[n]
        v += in_phase * period * train.east_turns[n]
        w += ahead * period * train.decay[n]
    return head, Vec3(u, v, w / (math.tau * LOG2_E))


@compiled
def _fill(values: Singles, value: float) -> None:
    for i in range(len(values)):
        values[i] = value


@vectorised
def _add_wave(
    cloud: Cloud, out: Singles, gain: float, train: Train, n: int, x: float, y: float, t: float
) -> None:
    centre = train.turns(n, x, y, t)
    phase, amplitude = np.float32(centre - np.rint(centre)), np.float32(gain * train.amplitude[n])
    per_north, per_east = np.float32(train.north_turns[n]), np.float32(train.east_turns[n])
    north, east = cloud.north, cloud.east
    for i in range(len(out)):
        turns = phase + per_north * north[i] + per_east * east[i]
        out[i] += amplitude * cos_turns(turns, COS_SINGLE)


@vectorised
def _stretch_cloud(cloud: Cloud, train: Train) -> None:
    h, delta_less_one = np.float32(train.stretching_depth), np.float32(train.stretching_delta - 1)
    for i in range(len(cloud.z)):
        cloud.stretched_z[i] = _stretch(cloud.z[i], cloud.elevation[i], h, delta_less_one)


@vectorised
def _add_decayed(cloud: Cloud, decay: float, scale: float, depth: float) -> None:
    """Move `partial_sum` into `head`, times cosh k(depth − z)/cosh k·depth."""
    z, partial_sum, head = cloud.stretched_z, cloud.partial_sum, cloud.head
    rate, factor, bottom = np.float32(-decay), np.float32(scale), np.float32(depth)
    feels_seabed = decay * depth < _UNFELT
    for i in range(len(z)):
        ratio = exp2_single(rate * z[i])
        if feels_seabed:
            ratio = factor * (ratio + exp2_single(rate * (bottom + bottom - z[i])))
        if z[i] <= bottom:
            head[i] += ratio * partial_sum[i]
        partial_sum[i] = 0
