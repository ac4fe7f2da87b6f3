"""Writing the rows of a run."""

from typing import BinaryIO

import orjson

from lotusim_xdyn.parameters import Array


def write_header(file: BinaryIO, names: list[str]) -> None:
    file.write(",".join(name.replace(",", " ") for name in names).encode() + b"\n")


def write_rows(file: BinaryIO, rows: Array) -> None:
    if len(rows):
        text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)
        file.write(text[2:-2].replace(b"],[", b"\n").replace(b"null", b"nan") + b"\n")
