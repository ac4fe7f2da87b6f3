"""Checks on what a Python caller passes, so that a slip is named where it was made."""

import math
import operator
import reprlib
from typing import Any

import numpy as np

from lotusim_xdyn.errors import InputError, require
from lotusim_xdyn.numerics.compiled import compiled
from lotusim_xdyn.numerics.state import ATTITUDE, STATES, attitude_in
from lotusim_xdyn.parameters import Array


def wrong(what: str, wanted: str, value: Any) -> InputError:
    return InputError(f"{what} must be {wanted}, not {reprlib.repr(value)}")


def number(what: str, value: Any) -> float:
    try:
        if math.isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise wrong(what, "a finite number", value)


def whole(what: str, value: Any) -> int:
    try:
        if (found := operator.index(value)) >= 0:
            return found
    except TypeError:
        pass
    raise wrong(what, "an integer, 0 or more", value)


def state_of(body: str, state: Any) -> Array:
    """A new array, with a unit quaternion."""
    try:
        values = np.array(state, float).reshape(STATES)
    except (TypeError, ValueError):
        wanted = f"{STATES} numbers, such as state.replace(x=10)"
        raise wrong(f"the state of '{body}'", wanted, state) from None
    require(np.isfinite(values).all(), f"the state of '{body}' must be finite")
    require(
        1e-6 < math.hypot(*values[ATTITUDE:]) < 1e150, "the quaternion must not be zero or huge"
    )
    normalise(values)
    return values


@compiled
def normalise(state: Array) -> None:
    norm = math.sqrt(attitude_in(state).squared_norm())
    if abs(norm - 1) > 1e-12:  # a state that we gave out comes back bit for bit
        for i in range(ATTITUDE, STATES):
            state[i] /= norm
