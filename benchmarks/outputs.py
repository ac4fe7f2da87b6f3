"""Every variable written at every step, beside the real xdyn, in CPU time

The scenario is auv-propeller, the one with the cheapest step, run with -o. Costs are those of
the whole step. We write every digit of a number; xdyn's text has four to seven.
"""

from collections.abc import Callable
from dataclasses import replace

from benchmarks._corpus import staged
from benchmarks.scenarios import compare

FILES = {"all-csv": "all.csv", "all-tsv": "all.tsv", "all-json": "all.json", "all-hdf5": "all.h5"}
XDYN_STEPS = 2_000
OUR_STEPS = 120_000  # a few hundred megabytes


def cases() -> list[str]:
    return list(FILES)


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    with staged("auv-propeller") as scenario:
        full = replace(scenario, args=[*scenario.args, "-o", FILES[case]], steps=XDYN_STEPS)
        return compare(full, OUR_STEPS, report)
