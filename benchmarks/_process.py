"""What a command costs, as the kernel counts it."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts from its parent's, so a bare interpreter stands in between.
METER = """
import os, sys, time
start = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)
code = os.waitstatus_to_exitcode(status)
sys.exit(f"ended by signal {-code}" if code < 0 else code)
"""


class BenchmarkError(Exception):
    """A case cannot be measured, for the reason given."""


@dataclass(frozen=True)
class Usage:
    """Seconds of CPU on all threads, seconds elapsed, and peak resident megabytes."""

    cpu: float
    wall: float
    memory: float


def output_of(
    command: Sequence[str | Path], folder: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Run a command and return what it printed; if it fails, raise with its last words."""
    result = subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode:
        last_lines = "\n".join(result.stderr.strip().splitlines()[-4:])
        raise BenchmarkError(last_lines or f"exit status {result.returncode}")
    return result.stdout


def usage_of(
    command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None
) -> Usage:
    """Run a command in a folder and return what it used."""
    figures = output_of([sys.executable, "-I", "-S", "-c", METER, *command], folder, env)
    return Usage(*map(float, figures.split()))
