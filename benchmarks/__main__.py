"""Find the benchmarks, run those asked for and print their tables."""

import argparse
import importlib
import pkgutil
import sys
from functools import partial
from types import ModuleType

from rich import box
from rich.console import Console
from rich.markup import escape
from rich.status import Status
from rich.table import Table

import benchmarks
from benchmarks._process import BenchmarkError

progress = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, BenchmarkError) else f"{type(error).__name__}: {error}"


def report(status: Status, case: str, doing: str) -> None:
    if progress.is_terminal:
        status.update(escape(f"{case}: {doing}"))
    else:
        progress.print(f"{case}: {doing}")


def print_table(module: ModuleType, rows: dict[str, dict[str, str]]) -> None:
    title, _, notes = (module.__doc__ or module.__name__).partition("\n")
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    table = Table("case", box=box.MARKDOWN)
    for column in columns:
        table.add_column(column, justify="right")
    for case, row in rows.items():
        table.add_row(case, *(row.get(column, "") for column in columns))
    # A pipe has no width, and Rich would cut the cells to fit 80 columns.
    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    console.print(f"\n{title}", style="bold")
    console.print(table)
    console.print(notes.strip())


def run(module: ModuleType, cases: list[str]) -> list[str]:
    """Measure and print one table; return what failed."""
    rows: dict[str, dict[str, str]] = {}
    failures = []
    for case in cases:
        with progress.status(case) as status:
            try:
                rows[case] = module.measure(case, partial(report, status, case))
            except Exception as error:
                rows[case] = {"status": "failed"}
                failures.append(f"{case} failed: {describe(error)}")
    print_table(module, rows)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="tables or cases; default all")
    parser.add_argument("--list", action="store_true", help="list the tables and their cases")
    options = parser.parse_args()

    tables: dict[str, tuple[ModuleType, list[str]]] = {}
    failures = []
    for name in (found.name for found in pkgutil.iter_modules(benchmarks.__path__)):
        if not name.startswith("_"):
            try:
                module = importlib.import_module(f"benchmarks.{name}")
                tables[name] = module, module.cases()
            except Exception as error:
                failures.append(f"{name} failed: {describe(error)}")

    listing = "\n".join(f"{name}: {' '.join(cases)}" for name, (_, cases) in tables.items())
    known = {*tables, *(case for _, cases in tables.values() for case in cases)}
    if unknown := sorted(set(options.names) - known):
        parser.error("\n".join([f"no benchmark {', '.join(unknown)} among", listing, *failures]))
    if options.list:
        print(listing)
    else:
        wanted = set(options.names or tables)
        for name, (module, cases) in tables.items():
            if chosen := [case for case in cases if wanted & {name, case}]:
                failures += run(module, chosen)
    for failure in failures:
        progress.print(failure, style="red")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
