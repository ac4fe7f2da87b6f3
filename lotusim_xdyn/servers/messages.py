"""Requests and replies, whatever carries them, and the limits of a request."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lotusim_xdyn.errors import InputError, SimulatorError, require
from lotusim_xdyn.numerics.state import ATTITUDE, EULER_NAMES, STATE_NAMES

log = logging.getLogger(__name__)
traffic = logging.getLogger(f"{__package__}.traffic")  # every request and reply

REQUEST_COLUMNS = ("t", *STATE_NAMES)
REPLY_COLUMNS = REQUEST_COLUMNS + EULER_NAMES

MAX_CONNECTIONS = 1000
MAX_REQUEST_BYTES = 4 * 2**20
MAX_READ_BYTES = 16 * 2**20  # past this a request is not even read, to be answered
MAX_NAMES = 1000  # commands, and requested outputs
MAX_STEPS = 100_000
MAX_REPLY_NUMBERS = 2_000_000
MAX_SECONDS = 60.0  # of computing
LARGEST = 1e12  # of any number

Row = Sequence[float]


@dataclass
class Request:
    states: Sequence[Row]  # of `REQUEST_COLUMNS`, oldest first; the last is the present
    commands: Mapping[str, float]
    outputs: Sequence[str]
    horizon: float = 0.0

    def __post_init__(self) -> None:
        require(self.states, "'states' is empty; give at least the starting point")
        before = -LARGEST
        for row in self.states:
            check_numbers(REQUEST_COLUMNS, row)
            if row[0] < before:
                raise InputError(f"'states' go oldest first, but t = {row[0]} follows {before}")
            before = row[0]
            require(math.hypot(*row[1 + ATTITUDE :]) > 1e-6, "qr, qi, qj and qk are all zero")
        if max(len(self.commands), len(self.outputs)) > MAX_NAMES:
            raise InputError(f"a request has at most {MAX_NAMES} commands, and as many outputs")
        check_numbers([*self.commands, "Dt"], [*self.commands.values(), self.horizon])


def explain(error: Exception) -> str:
    """What a client is told of an error. The server outlives even a defect of its own."""
    if isinstance(error, SimulatorError):
        return str(error)[:1000]
    log.error("internal error", exc_info=error)
    return f"internal error: {error!r:.1000}"


def check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise InputError(f"the request is over the limit of {MAX_REQUEST_BYTES / 2**20:g} MB")


def check_numbers(names: Sequence[str], values: Row) -> None:
    for value in values:
        if type(value) not in (float, int) or not -LARGEST <= value <= LARGEST:
            name = next(name for name, v in zip(names, values, strict=True) if v is value)
            raise InputError(
                f"'{name:.80}' must be a number within ±{LARGEST:g}, not {value!r:.80}"
            )
