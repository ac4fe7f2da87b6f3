"""The first run, which compiles the engine

One step of a hull in waves, with an empty compile cache and then with the cache that it left.
"""

import os
from collections.abc import Callable

from benchmarks._corpus import OURS, Program, staged


def cases() -> list[str]:
    return ["cold-compile"]


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    with staged("usv-irregular-sea") as scenario:
        cache = scenario.folder / "cache"
        cache.mkdir()
        program = Program(OURS.command, {**os.environ, "LOTUSIM_XDYN_CACHE": str(cache)})
        report("compiling")
        cold = scenario.run(program, 1)
        warm = scenario.run(program, 1)
    return {
        "cold CPU s": f"{cold.cpu:.1f}",
        "cold elapsed s": f"{cold.wall:.1f}",
        "cold peak MB": f"{cold.memory:.0f}",
        "warm CPU s": f"{warm.cpu:.2f}",
    }
