"""Scenario files, and the vessels and tables that come with the package."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from lotusim_xdyn.engine.scenario import Scenario
from lotusim_xdyn.environment.sea_states import SeaStateTable
from lotusim_xdyn.errors import InputError, hint, require
from lotusim_xdyn.formats import yaml_tree
from lotusim_xdyn.formats.files import Files, read_text
from lotusim_xdyn.formats.quantities import entries
from lotusim_xdyn.formats.reader import Reader

PathLike = str | os.PathLike[str]
Source = PathLike | Sequence[PathLike]

MAX_YAML_BYTES = 32 * 2**20
_PACKAGE = Path(__file__).parent.parent
CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parent / "config"


def bundled() -> dict[str, Path]:
    """The vessels and scenarios that load by name."""
    folders = (CONFIG / "vessels", CONFIG / "scenarios")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yml"))}


def resolve(source: Source) -> list[Path]:
    """The files that a bundled name, a path or a list of those stands for. A real file wins."""
    paths = []
    for name in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(os.path.expanduser(name))
        if not os.path.isfile(path) and str(name) in bundled():
            path = bundled()[str(name)]
        if not os.path.exists(path) and not path.suffix:
            valid = hint(str(name), bundled(), most=30)
            raise InputError(f"'{name}' is neither a file nor a bundled vessel; {valid}")
        paths.append(path)
    require(paths, "no scenario file was given")
    return paths


def load_scenario(source: Source, assets: PathLike | None = None) -> Scenario:
    """Read one scenario from one or more files, joined in order."""
    return parse_scenario([(p, read_text(p, MAX_YAML_BYTES)) for p in resolve(source)], assets)


def parse_scenario(texts: Sequence[tuple[Path, str]], assets: PathLike | None = None) -> Scenario:
    """The same from texts, each with the path that its messages and its files start from."""
    root = yaml_tree.parse(texts)
    if not root.value:
        raise InputError("is empty", str(root.file))
    files, sources = Files(texts[0][0], assets), tuple(path for path, _ in texts)
    return Reader(files).declaration(
        Scenario, root, text=yaml_tree.join(texts), sources=sources, files=files.named_files
    )


@functools.cache
def sea_state_table(name: str) -> SeaStateTable:
    path = CONFIG / "sea_states.yml"
    tables = entries(yaml_tree.parse([(path, read_text(path))]))
    require(name in tables, f"there is no sea state table '{name}'; {hint(name, tables)}")
    return Reader(Files(path)).declaration(SeaStateTable, tables[name], name)
