"""Tables of numbers under a header, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lotusim_xdyn.errors import InputError, hint
from lotusim_xdyn.formats.files import read_text
from lotusim_xdyn.parameters import Array

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_PREAMBLE_LINES = 100

Row = tuple[int, list[str]]  # with its line


class CsvColumns:
    """Names match in any letter case. A column is converted only when it is asked for."""

    def __init__(self, path: Path, header: Row, rows: list[Row]) -> None:
        self.path, self.rows = path, rows
        self.header_line, self.names = header

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def __getitem__(self, name: str) -> Array:
        return self.column(name)

    def column(self, name: str, gaps: bool = False) -> Array:
        """With `gaps`, a cell that is empty or `nan` is NaN; otherwise it is an error."""
        matches, header = self._matches(name), f"{self.path}:{self.header_line}"
        if not matches:
            raise InputError(f"there is no column '{name}'; {hint(name, self.names)}", header)
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named '{name}'; keep one", header)
        cells = [row[matches[0]] if matches[0] < len(row) else "" for _, row in self.rows]
        # "1,250" is a decimal or a thousand; another cell of the file may say which.
        if (
            doubt := next(filter(_THOUSANDS.fullmatch, cells), None)
        ) and not self._decimal_commas():
            message = f"'{doubt}' in '{name}' is ambiguous; use a point, and no thousands separator"
            raise InputError(message, f"{self.path}:{self.rows[cells.index(doubt)][0]}")
        values = np.array([_number(cell) for cell in cells])
        for i in np.flatnonzero(~np.isfinite(values)):
            if not (gaps and cells[i].lower() in ("", "nan")):
                message = f"expected a number in '{name}', found '{cells[i][:40]}'"
                raise InputError(message, f"{self.path}:{self.rows[i][0]}")
        return values

    def _matches(self, name: str) -> list[int]:
        exact = [i for i, known in enumerate(self.names) if known == name]
        return exact or [i for i, known in enumerate(self.names) if known.lower() == name.lower()]

    def _decimal_commas(self) -> bool:
        cells = (cell for _, row in self.rows for cell in row if "," in cell)
        return any(_NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for cell in cells)


def read(path: Path) -> CsvColumns:
    """The header is the last line above the first row of numbers; anything higher is a title."""
    lines = read_text(path).splitlines()
    try:
        delimiter = max(";\t,| ", key=lambda candidate: _fit(lines, candidate))
        rows = list(_rows(lines, delimiter))
    except csv.Error as error:
        raise InputError(f"is not a table: {error}", str(path)) from None
    start = _first_numbers(rows[:_PREAMBLE_LINES])
    if not start:
        raise InputError("expected a header of names, then rows of numbers", str(path))
    header = rows[start - 1]
    data = [row for row in rows[start:] if not row[1][0].startswith("#") and row[1] != header[1]]
    for line, cells in data:
        if len(cells) > len(header[1]):
            message = f"{len(cells)} values under {len(header[1])} names"
            raise InputError(message, f"{path}:{line}")
    header[1][0] = header[1][0].lstrip("# ")
    return CsvColumns(path, header, data)


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _first_numbers(rows: list[Row]) -> int | None:
    """The first row with a number in it that is as wide as most of those are."""
    numeric = [i for i, (_, cells) in enumerate(rows) if any(map(_NUMBER.fullmatch, cells))]
    widths = sorted(len(rows[i][1]) for i in numeric)
    for i in numeric:
        if i and i - 1 not in numeric and len(rows[i - 1][1]) >= widths[len(widths) // 2]:
            return i
    return None


def _fit(lines: list[str], delimiter: str) -> int:
    """How many columns this delimiter gives under a header."""
    rows = list(_rows(lines[:_PREAMBLE_LINES], delimiter))
    start = _first_numbers(rows)
    return min(len(rows[start - 1][1]), len(rows[start][1])) if start else 0


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else np.nan
