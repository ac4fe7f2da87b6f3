"""Requests and replies as xdyn writes them in JSON."""

import json
import operator
from collections.abc import Callable
from typing import Any

import orjson

from lotusim_xdyn.errors import InputError, require
from lotusim_xdyn.servers.messages import REPLY_COLUMNS, REQUEST_COLUMNS, Request, check_size
from lotusim_xdyn.servers.session import Session

_RATE_KEYS = ("t", *(f"d{name}_dt" for name in REPLY_COLUMNS[1:]))
_row_of = operator.itemgetter(*REQUEST_COLUMNS)


def step(session: Session, text: bytes, wanted: Callable[[], bool]) -> bytes:
    fields = _object_in(text)
    require("Dt" in fields, "'Dt' is missing: the horizon, in seconds")
    request = _request(fields, fields["Dt"])
    return _reply(REPLY_COLUMNS, request, session.answer(request, wanted).T.tolist())


def rates(session: Session, text: bytes, wanted: Callable[[], bool]) -> bytes:
    request = _request(_object_in(text), 0.0)
    return _reply(_RATE_KEYS, request, session.rates(request))


def error(message: str) -> bytes:
    return orjson.dumps({"error": message.replace("\n", " ")})


def _object_in(text: bytes) -> dict[str, Any]:
    check_size(len(text))
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError as problem:
        near = problem.doc[max(problem.pos - 20, 0) : problem.pos + 20]
        raise InputError(f"not JSON with finite numbers: {problem}, near {near!r}") from None
    require(isinstance(fields, dict), "a request is a JSON object")
    return fields


def _request(fields: dict[str, Any], horizon: float) -> Request:
    states = fields.get("states")
    commands, outputs = fields.get("commands"), fields.get("requested_output")
    require(isinstance(states, list), "'states' must be there, as an array of objects")
    require(commands is None or isinstance(commands, dict), "'commands' must be an object")
    require(outputs is None or isinstance(outputs, list), "'requested_output' must be an array")
    try:
        rows = [_row_of(state) for state in fields["states"]]
    except KeyError as name:
        raise InputError(f"a state lacks {name}; it needs {', '.join(REQUEST_COLUMNS)}") from None
    except TypeError:
        raise InputError("each of 'states' must be an object") from None
    return Request(rows, commands or {}, outputs or [], horizon)


def _reply(keys: tuple[str, ...], request: Request, values: list[Any]) -> bytes:
    reply = dict(zip(keys, values, strict=False))
    reply["extra_observations"] = dict(zip(request.outputs, values[len(keys) :], strict=True))
    text = orjson.dumps(reply)
    # orjson writes null for NaN and infinity, which xdyn writes bare.
    return json.dumps(reply).encode() if b"null" in text else text
