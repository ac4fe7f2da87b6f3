"""The timing scenarios of the conformance corpus, and the real xdyn that they are timed on."""

import fcntl
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks._process import BenchmarkError, Usage, output_of, usage_of

ROOT = Path(__file__).resolve().parents[1]
CORPUS = ROOT.parent / "shared" / "conformance"
REFERENCE = "lxdyn==26.8.1"


@dataclass(frozen=True)
class Program:
    """Something with xdyn's command line."""

    command: Sequence[str | Path]
    env: Mapping[str, str] | None = None


OURS = Program([sys.executable, ROOT / "scripts" / "xdyn"])


@dataclass(frozen=True)
class Scenario:
    """A scenario's inputs in a scratch folder; `steps` is its usual length."""

    folder: Path
    args: list[str]
    steps: int
    output: str

    def run(self, program: Program, steps: int) -> Usage:
        args = list(self.args)
        args[args.index("--tend") + 1] = repr(steps * float(args[args.index("--dt") + 1]))
        output = self.folder / self.output
        output.unlink(missing_ok=True)
        usage = usage_of([*program.command, *args], self.folder, program.env)
        # A run that wrote less than it was asked to would look fast.
        if not output.exists():
            raise BenchmarkError(f"{self.output} was not written")
        with output.open("rb") as file:
            lines = sum(1 for _ in file)
        if lines < steps:
            raise BenchmarkError(f"{self.output} has {lines} lines after {steps} steps")
        return usage


def scenario_names() -> list[str]:
    names = sorted(path.parent.name for path in CORPUS.glob("bench/*/case.json"))
    if not names:
        raise BenchmarkError(f"the conformance corpus is not at {CORPUS}")
    return names


@contextmanager
def staged(name: str) -> Iterator[Scenario]:
    case = json.loads((CORPUS / "bench" / name / "case.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory(prefix="xdyn-bench-") as scratch:
        check = [sys.executable, str(CORPUS / "check"), "--cases", str(CORPUS / "bench")]
        output_of([*check, "--stage", scratch, name])
        yield Scenario(Path(scratch, name), case["args"], case["steps"], case["output"])


def pythons_310(home: Path, env: Mapping[str, str]) -> Iterator[str | Path]:
    """Yield the places where a Python 3.10 may be, downloading one only as a last resort."""
    yield "python3.10"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob("versions/3.10*/bin/python"))
    if shutil.which("micromamba"):
        with suppress(BenchmarkError):
            create = ["micromamba", "create", "--yes", "--prefix", str(home / "python")]
            output_of([*create, "--channel", "conda-forge", "python=3.10"], env=env)
            yield home / "python" / "bin" / "python"
    if shutil.which("uv"):
        with suppress(BenchmarkError):
            output_of(["uv", "python", "install", "--no-bin", "3.10"], env=env)
            yield output_of(["uv", "python", "find", "--system", "3.10"], home, env).strip()


def install_reference(home: Path, env: Mapping[str, str]) -> None:
    for python in pythons_310(home, env):
        with suppress(BenchmarkError, OSError):
            output_of([python, "-m", "venv", "--clear", home / "venv"], env=env)
            break
    else:
        raise BenchmarkError(
            "the real xdyn needs Python 3.10: put python3.10 (with its venv module), "
            "micromamba or uv on PATH"
        )
    output_of([home / "venv/bin/python", "-m", "pip", "install", REFERENCE, "PyYAML"], env=env)


@cache
def reference() -> Program:
    """Return the real xdyn, which is installed in an environment of its own on first use."""
    # These name packages and libraries of another Python.
    ours = ("PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    python = env.pop("XDYN_REFERENCE_PYTHON", None)
    if not python:
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        home = caches / "lotusim_xdyn-run" / REFERENCE.replace("==", "-")
        home.mkdir(parents=True, exist_ok=True)
        with (home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (home / "installed").exists():
                install_reference(home, env)
                (home / "installed").touch()
        python = str(home / "venv/bin/python")
    return Program([python, CORPUS / "reference-xdyn"], env)
