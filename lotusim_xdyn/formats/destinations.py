"""Checks on a file that is about to be written, made before anything is truncated."""

import os
from collections.abc import Iterable
from pathlib import Path

from lotusim_xdyn.errors import require


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a file that cannot be written, or that is one of `inputs` under any name."""
    require("\0" not in str(path), f"{str(path)!r} is not a file name")
    real = Path(os.path.realpath(path))
    require(os.path.isdir(real.parent), f"cannot write {path}: there is no folder {real.parent}")
    require(not os.path.isdir(real), f"cannot write {path}: it is a folder")
    exists = os.path.exists(path)
    allowed = os.access(path if exists else real.parent, os.W_OK)
    require(allowed, f"cannot write {path}: permission denied")
    for source in inputs if exists else ():
        same = source.is_file() and source.samefile(path)
        require(not same, f"{path} would overwrite the input {source}; choose another name")
