"""Holding a real-time factor on the steady clock. Nothing here can change a result."""

import math
import time

_MOST_LAG = 0.25  # s; a longer delay is written off, and not made up for in a burst


class Pacer:
    def __init__(self, dt: float, factor: float) -> None:
        self.overruns = 0  # steps that began more than a step late
        self._dt = dt
        self.set_factor(factor)

    def set_factor(self, factor: float) -> None:
        self._period = self._dt / factor if factor else 0.0
        self.restart()

    def restart(self) -> None:
        """Forget the time spent standing still."""
        self._next = time.monotonic() + self._period

    def excuse(self) -> None:
        """The wait so far is another's doing, so it is neither counted nor made up for."""
        self._next = max(self._next, time.monotonic())

    def remaining(self) -> float:
        """Seconds until the next step is due."""
        return self._next - time.monotonic() if self._period else -math.inf

    def take_step(self) -> None:
        if self._period:
            late = -self.remaining()
            self.overruns += late > self._period
            self._next += self._period + (late if late > _MOST_LAG else 0.0)
