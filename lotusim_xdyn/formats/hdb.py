"""The HDB files of AQUA+ and Diodore: `[SECTION]` titles over rows of numbers, z up."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lotusim_xdyn.errors import InputError
from lotusim_xdyn.formats.number_rows import Line, block
from lotusim_xdyn.hull.database import Database, Radiation, WaveTable, from_z_up, phasor
from lotusim_xdyn.parameters import Array

_TITLE = re.compile(r"\[([^\]]*)\](.*)")


class _Section(NamedTuple):
    name: str  # in upper case
    value: str  # what follows the title on its line
    title: Line
    rows: list[Line]


def parse(path: Path, lines: list[Line]) -> Database:
    file = _Hdb(path, lines)
    speed = file.find("FORWARD_SPEED")
    return Database(
        path.name,
        radiation=Radiation.from_z_up(
            file.omega, file.matrices("ADDED_MASS_LINE"), file.matrices("DAMPING_TERM")
        ),
        froude_krylov=file.first_order("FKFM"),
        diffraction=file.first_order("DFFM"),
        excitation=file.first_order("EFM"),
        motion=file.first_order("RAO"),
        drift=file.drift(),
        stiffness=file.matrix("HYDROSTATIC_MATRIX"),
        rigid_body=file.matrix("MASS_INERTIA_MATRIX"),
        forward_speed=speed.title.parse(speed.value) if speed and speed.value else 0.0,
    )


class _Hdb:
    def __init__(self, path: Path, lines: list[Line]) -> None:
        self.path, self.last = path, lines[-1]
        self.sections: list[_Section] = []
        for line in lines:
            if title := _TITLE.match(line.text):
                self.sections.append(_Section(title[1].strip().upper(), title[2], line, []))
            elif self.sections:
                self.sections[-1].rows.append(line)
        listed = self.find("LIST_CALCULATED_PERIODS")
        if listed is None or not listed.rows:
            message = "is no hydrodynamic database: an HDB file has [List_calculated_periods]"
            raise InputError(f"{message}, and a PRECAL file has [RAOs]", str(path))
        self.periods = _increasing([(line, line.numbers(1)[0]) for line in listed.rows], "periods")
        if self.periods[0] <= 0:
            raise listed.rows[0].error("periods must be positive")
        self.omega = math.tau / self.periods
        headings = self.find("LIST_CALCULATED_HEADINGS")
        self.heading_count = len(headings.rows) if headings else 0

    def find(self, name: str) -> _Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def matrix(self, name: str) -> Array | None:
        section = self.find(name)
        if section is None or not section.rows:
            return None
        return from_z_up(block(section.title, section.rows, 6, 6))

    def matrices(self, name: str) -> Array:
        rows = []
        for i in range(1, 7):
            if (section := self.find(f"{name}_{i}")) is None:
                raise self.last.error(f"the file ends without [{name}_{i}]")
            rows.append(self.by_period(section))
        return np.stack(rows, axis=1)

    def first_order(self, code: str) -> WaveTable | None:
        moduli, phases = (self.family(f"INCIDENCE_{code}_{part}_") for part in ("MOD", "PH"))
        if not moduli and not phases:
            return None
        if len(moduli) != len(phases) or any(self.headings(moduli) != self.headings(phases)):
            raise (phases or moduli)[-1].title.error(
                f"the {len(moduli)} headings of [INCIDENCE_{code}_MOD_…] are not the "
                f"{len(phases)} of [INCIDENCE_{code}_PH_…]"
            )
        values = phasor(self.by_heading(moduli), self.by_heading(phases))
        return WaveTable.from_z_up(self.omega, self.headings(moduli), values)

    def drift(self) -> WaveTable | None:
        if sections := self.family("INCIDENCE_DFM_"):
            values = self.by_heading(sections)
            return WaveTable.from_z_up(self.omega, self.headings(sections), values)
        return None

    def family(self, prefix: str) -> list[_Section]:
        """The sections of one table, a heading each. Their own numbering is unreliable."""
        sections = [section for section in self.sections if section.name.startswith(prefix)]
        if sections and sections[-1] is self.sections[-1] and len(sections) < self.heading_count:
            message = f"the file ends after {len(sections)} of its {self.heading_count} headings"
            raise self.last.error(message)
        return sections

    def headings(self, sections: list[_Section]) -> Array:
        degrees = [(section.title, section.title.parse(section.value)) for section in sections]
        return np.radians(_increasing(degrees, "headings"))

    def by_heading(self, sections: list[_Section]) -> Array:
        return np.stack([self.by_period(section) for section in sections], axis=1)

    def by_period(self, section: _Section) -> Array:
        values = block(section.title, section.rows, len(self.periods), 7)
        for i in np.flatnonzero(abs(values[:, 0] - self.periods) > 0.01 * self.periods)[:1]:
            message = f"expected the period {self.periods[i]:g}, found {values[i, 0]:g}"
            raise section.rows[i].error(message)
        return values[:, 1:]


def _increasing(found: list[tuple[Line, float]], what: str) -> Array:
    values = np.array([value for _, value in found])
    for i in np.flatnonzero(np.diff(values) <= 0)[:1]:
        raise found[i + 1][0].error(
            f"{what} must increase: {values[i + 1]:g} follows {values[i]:g}"
        )
    return values
