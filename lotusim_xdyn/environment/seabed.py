"""The depth of the water. The seabed is there to be sensed: nothing runs aground on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lotusim_xdyn.environment.models import SEABEDS, Seabed, SeabedModel
from lotusim_xdyn.errors import require
from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.parameters import File, key


@compiled
class DepthMap(NamedTuple):
    """Depths on a grid of one metre from the NED origin: bilinear, and held beyond the edges."""

    metres: NDArray[np.float32]  # a row for each east, a column for each north

    def depth(self, north: float, east: float) -> float:
        rows, columns = self.metres.shape
        i, next_i, along_east = _cell(east, rows)
        j, next_j, along_north = _cell(north, columns)
        west = self.metres[i, j] * (1 - along_north) + self.metres[i, next_j] * along_north
        far = self.metres[next_i, j] * (1 - along_north) + self.metres[next_i, next_j] * along_north
        return float(west + (far - west) * along_east)


@compiled
def _cell(x: float, size: int) -> tuple[int, int, float]:
    """The pixels on either side of x, and how far it is from the first to the second."""
    held = min(x, size - 1.0) if x > 0 else 0.0  # NaN too gives 0
    first = int(held)
    return first, min(first + 1, size - 1), np.float64(held - first)


@compiled
class Flat(NamedTuple):
    everywhere: float

    def depth(self, north: float, east: float) -> float:
        return self.everywhere


@SEABEDS.member("seabed")
@dataclass(frozen=True, eq=False)
class GivenSeabed(SeabedModel):
    """The bottom that sensors and shallow-water models see.

    An Ekman current brings its own. With neither, it is flat at the `depth` of the file's waves;
    in deep water there is none.
    """

    image: File[DepthMap] | None = key(
        "seabed file", "",
        "An image whose grey level is the depth in metres. A pixel is 1 m; columns go north and "
        "rows east, from the NED origin",
        default=None, aliases=("file",),
    )  # fmt: skip
    depth: float | None = key(
        "seabed depth", "m", "Used if there is no file", default=None, above=0, aliases=("depth",)
    )
    tide: float = key(
        "tide", "m", "Added to every depth: how far z = 0 is above the chart's datum", default=0.0
    )

    def seabed(self) -> Seabed:
        if self.image:
            charted = self.image.content
            return DepthMap(charted.metres + np.float32(self.tide)) if self.tide else charted
        require(self.depth, "'seabed file' or 'seabed depth' is missing")
        depth = (self.depth or 0.0) + self.tide
        require(depth > 0, f"at this tide the seabed is {-depth:g} m out of the water")
        return Flat(depth)
