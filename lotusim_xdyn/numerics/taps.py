"""Reading and writing numbers that are scattered over many arrays, in one compiled pass."""

import ctypes
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from lotusim_xdyn.numerics.compiled import OPTIONS, compiled
from lotusim_xdyn.parameters import Array


@compiled
class Taps(NamedTuple):
    """Addresses of numbers. Whoever makes them keeps their arrays alive."""

    addresses: NDArray[np.int64]

    def gather(self, out: Array) -> None:
        for i in range(len(self.addresses)):
            out[i] = _pointer(self.addresses[i])[0]

    def scatter(self, values: Array) -> None:
        for i in range(len(self.addresses)):
            _pointer(self.addresses[i])[0] = values[i]


def taps_on(arrays: Iterable[Array]) -> Taps:
    """Taps on every element of some contiguous arrays, in order."""
    addresses = [a.ctypes.data + a.itemsize * i for a in arrays for i in range(a.size)]
    return Taps(np.array(addresses, np.int64))


def _pointer(address: int) -> Any:
    return ctypes.cast(int(address), ctypes.POINTER(ctypes.c_double))


@intrinsic
def _cast(_: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], ir.DoubleType().as_pointer())

    return types.CPointer(types.float64)(address), generate


@overload(_pointer, jit_options=OPTIONS, strict=False)
def _pointer_in_numba(address: Any) -> Any:
    return lambda address: _cast(address)
