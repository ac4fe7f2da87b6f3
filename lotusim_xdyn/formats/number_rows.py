"""Rows of numbers as Fortran programs print them, each with its line."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lotusim_xdyn.errors import InputError
from lotusim_xdyn.formats.files import read_bytes
from lotusim_xdyn.parameters import Array

MAX_TABLE_BYTES = 128 * 2**20


class Line(NamedTuple):
    path: Path
    number: int
    text: str

    def error(self, message: str) -> InputError:
        return InputError(message, f"{self.path}:{self.number}")

    def numbers(self, *counts: int) -> list[float]:
        """There must be as many as one of `counts`, if any is given."""
        values = [self.parse(word) for word in self.text.split()]
        if counts and len(values) not in counts:
            expected = " or ".join(map(str, counts))
            raise self.error(f"expected {expected} numbers, found {len(values)}")
        return values

    def parse(self, word: str) -> float:
        try:
            value = float(word.replace("D", "E").replace("d", "e"))
        except ValueError:
            value = math.nan
        if not abs(value) < 1e100:
            raise self.error(f"expected a number, found '{word.strip()[:40]}'")
        return value


def read_lines(path: Path) -> list[Line]:
    """The lines that are not blank. Only their titles and comments can be other than ASCII."""
    text = read_bytes(path, MAX_TABLE_BYTES).decode("utf-8-sig", "replace")
    numbered = enumerate(text.splitlines(), 1)
    lines = [Line(path, number, line.strip()) for number, line in numbered if line.strip()]
    if not lines:
        raise InputError("is empty", str(path))
    if len(lines) > 1 and not text[-1].isspace():
        above, last = (line.text.split()[-1].lstrip("-") for line in lines[-2:])
        if "E" in above and above[:1].isdigit() and last[:1].isdigit() and len(last) < len(above):
            raise lines[-1].error(f"the file is cut short, inside the number '{last}'")
    return lines


def block(title: Line, lines: list[Line], rows: int, columns: int) -> Array:
    """The numbers under a title."""
    values = np.array([line.numbers(columns) for line in lines])
    if len(lines) != rows:
        message = f"expected {rows} rows under line {title.number}, found {len(lines)}"
        raise (lines or [title])[-1].error(message)
    return values
