"""A cosine and an exponential that SIMD loops can use, unlike those of the C library.

Angles are in turns, so that range reduction is one subtraction. Each function serves single and
double precision: the coefficients that it is given decide which.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from lotusim_xdyn.numerics.compiled import vectorised


def _fit(function: Callable[..., Any], degree: int, low: float, high: float, kind: type) -> Any:
    """The coefficients, highest power first, of a polynomial that is nearly the best one."""
    fitted = Chebyshev.interpolate(function, degree, domain=[low, high]).convert(kind=Polynomial)
    return tuple(map(kind, fitted.coef[::-1]))


def _cos_of_square(square: Any) -> Any:
    return np.cos(math.tau * np.sqrt(square))


COS_SINGLE = _fit(_cos_of_square, 5, 0, 0.25, np.float32)  # error 1e-6
COS_DOUBLE = _fit(_cos_of_square, 9, 0, 0.25, np.float64)  # error 1e-13
_EXP2_SINGLE = _fit(np.exp2, 5, -0.5, 0.5, np.float32)  # relative error 2e-7
_EXP2_DOUBLE = _fit(np.exp2, 10, -0.5, 0.5, np.float64)  # relative error 1e-14
LOG2_E = 1 / math.log(2)


@vectorised
def _polynomial(coefficients: Any, x: Any) -> Any:
    value = coefficients[0]
    for coefficient in coefficients[1:]:
        value = value * x + coefficient
    return value


@vectorised
def cos_turns(turns: Any, coefficients: Any) -> Any:
    """cos(2π·turns), with `COS_SINGLE` for a float32 and `COS_DOUBLE` for a float64."""
    rest = turns - np.rint(turns)
    return _polynomial(coefficients, rest * rest)


@vectorised
def exp2_single(x: np.float32) -> Any:
    """2^x. The exponent is held within ±100, so that nothing overflows or goes subnormal."""
    x = min(max(x, np.float32(-100)), np.float32(100))
    whole = np.rint(x)
    scale = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
    return _polynomial(_EXP2_SINGLE, x - whole) * scale


@vectorised
def exp2_double(x: float) -> Any:
    x = min(max(x, -100.0), 100.0)
    whole = np.rint(x)
    scale = np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)
    return _polynomial(_EXP2_DOUBLE, x - whole) * scale
