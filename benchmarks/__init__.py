"""Benchmarks, run by `./run bench [NAMES]`.

Each module here whose name does not start with `_` is one table. It has:

- a docstring, whose first line is the table's title and whose rest is printed under it;
- `cases() -> list[str]`, the names of its rows;
- `measure(case: str, report: Callable[[str], None]) -> dict[str, str]`, one row by column title.
  It calls `report` to say what it is doing, and raises if the case cannot be measured.

Every module is imported to list its cases, so it imports what is heavy inside `measure`.
"""
