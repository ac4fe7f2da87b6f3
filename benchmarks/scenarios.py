"""Our xdyn command beside the real xdyn, in CPU time

Pairs are xdyn / ours. A step's cost is the difference between a long and a short run, output
included, each the best of several. Start-up is a run of one step. Growth is our peak memory in
the long run less that in the short one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks._corpus import OURS, Program, Scenario, reference, scenario_names, staged
from benchmarks._process import BenchmarkError, Usage

STEPPING_SECONDS = 2.5  # in our long run, so that the jitter of start-up is small beside it
LENGTH_RATIO = 4  # of the long run to the short one
FLAT_MEGABYTES = 10.0  # what buffers and the allocator may add without anything leaking


@dataclass(frozen=True)
class Timing:
    """A program's cost: seconds per step, and its runs of one, few and many steps."""

    step: float
    start: Usage
    short: Usage
    long: Usage


def cases() -> list[str]:
    return scenario_names()


def time_program(scenario: Scenario, program: Program, steps: int, repeats: int) -> Timing:
    lengths = (1, steps // LENGTH_RATIO, steps)
    # Interleaved, so that a busy spell does not fall on one length alone.
    rounds = [[scenario.run(program, length) for length in lengths] for _ in range(repeats)]
    start, short, long = (min(runs, key=lambda run: run.cpu) for runs in zip(*rounds, strict=True))
    if long.cpu <= short.cpu:
        raise BenchmarkError("the long run was no slower than the short one: too much noise")
    return Timing((long.cpu - short.cpu) / (lengths[2] - lengths[1]), start, short, long)


def long_enough(scenario: Scenario, program: Program) -> int:
    """Return a number of steps that takes about STEPPING_SECONDS."""
    start = min(scenario.run(program, 1).cpu for _ in range(2))  # the first may compile
    steps = scenario.steps
    while (stepping := scenario.run(program, steps).cpu - start) < STEPPING_SECONDS / 2:
        steps = round(steps * STEPPING_SECONDS / max(stepping, STEPPING_SECONDS / 10))
    return max(scenario.steps, round(steps * STEPPING_SECONDS / stepping))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    with staged(case) as scenario:
        report("choosing a length for ours")
        return compare(scenario, long_enough(scenario, OURS), report)


def compare(scenario: Scenario, steps: int, report: Callable[[str], None]) -> dict[str, str]:
    """A row of the table, ours being timed over `steps` and xdyn over the scenario's own."""
    report("finding or installing the real xdyn")
    real = reference()
    report(f"timing ours over {steps:,} steps")
    ours = time_program(scenario, OURS, steps, repeats=3)
    report(f"timing xdyn over {scenario.steps:,} steps")
    theirs = time_program(scenario, real, scenario.steps, repeats=2)
    growth = round(ours.long.memory - ours.short.memory)
    return {
        "xdyn µs/step": figure(theirs.step * 1e6),
        "our µs/step": figure(ours.step * 1e6),
        "ratio": f"{figure(theirs.step / ours.step)}×",
        "start-up s": f"{theirs.start.cpu:.2f} / {ours.start.cpu:.2f}",
        "peak MB": f"{theirs.long.memory:.0f} / {ours.long.memory:.0f}",
        "growth MB": f"{growth:+d} {'flat' if growth < FLAT_MEGABYTES else 'GROWS'}",
        "our steps": f"{steps:,}",
    }
