"""Calls by address, which let one compiled loop run any list of models without recompiling.

A `Binding` ties one method of one object to an integer, its link. `invoke(link, arguments,
like)` calls that method, from compiled code or from Python, whether the method is itself
compiled or plain Python. The arguments and the result must have the types that the binding was
made with: nothing can check that in compiled code.

A link is the address of three things in a row: the function to call, the function that runs the
same method in Python, and the object's fields.
"""

import ctypes
import functools
import hashlib
import logging
import struct
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from lotusim_xdyn.errors import ModelError, SimulatorError
from lotusim_xdyn.numerics import cache
from lotusim_xdyn.numerics.compiled import OPTIONS, compiled, is_compiled
from lotusim_xdyn.numerics.layout import Layout, layout_of

T = TypeVar("T")
Link = int
Links = NDArray[np.int64]
NO_LINK = 0

log = logging.getLogger(__name__)
# failed = entry(link, arguments, result)
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)
_bindings: "weakref.WeakValueDictionary[Link, Binding]" = weakref.WeakValueDictionary()
_in_python: "weakref.WeakSet[Binding]" = weakref.WeakSet()
_failures: dict[int, BaseException] = {}  # by thread: an exception cannot cross compiled code
_compiling = threading.Lock()


class Binding:
    """Keeps a link valid. `arguments` and `result` are examples, of the right types.

    The scalar fields of a compiled owner are frozen here; its arrays stay shared with Python.
    """

    def __init__(
        self, owner: Any, method: str, arguments: tuple[Any, ...], result: Any = (), label: str = ""
    ) -> None:
        self.owner, self.label = owner, label
        self._method = getattr(owner, method)
        self._arguments, self._result = layout_of(arguments), layout_of(result)
        self._native = None
        address, fields = _INTERPRET_ADDRESS, b""
        if is_compiled(type(owner), method) and not numba.config.DISABLE_JIT:
            own = layout_of(owner)
            fields = own.pack(owner)
            function = _native(own, method, self._arguments, self._result)
            address, self._native = function.address, _ENTRY(function.address)
        self._block = np.frombuffer(struct.pack("qq", address, _INTERPRET_ADDRESS) + fields, "b")
        self.link: Link = self._block.ctypes.data
        _bindings[self.link] = self
        if label and self._native is None:
            _in_python.add(self)

    def __call__(self, *arguments: Any) -> Any:
        if self._native is None:
            return self._in_python(arguments)
        packed, result = self._arguments.pack(arguments), self._result.room()
        if self._native(self.link, packed, result):
            _interpret(self.link, packed, result)
            raise _failures.pop(threading.get_ident())
        return self._result.unpack(result)

    def _in_python(self, arguments: tuple[Any, ...]) -> Any:
        try:
            return self._method(*arguments)
        except Exception as error:
            if isinstance(error, SimulatorError) or not self.label:
                raise
            raise ModelError(f"{self.label}: {error or type(error).__name__}") from error

    def _interpret(self, arguments: int, result: int) -> None:
        value = self._in_python(self._arguments.at(arguments))
        if self._native is not None:
            raise ModelError(f"{self.label or type(self.owner).__name__} failed in compiled code")
        try:
            packed = self._result.pack(() if value is None else value)
        except (TypeError, ValueError, struct.error):
            raise ModelError(f"{self.label} returned {value!r}, of the wrong type") from None
        ctypes.memmove(result, packed, len(packed))


def links_of(bindings: list[Binding]) -> Links:
    return np.array([binding.link for binding in bindings], np.int64)


def any_in_python() -> bool:
    """Whether any model of this process, which is what has a label, is not compiled."""
    return bool(_in_python)


def stash(arguments: tuple[Any, ...]) -> Any:
    """Lay arguments out once, for any number of `invoke_stashed`."""
    return arguments


def invoke_stashed(link: Link, stashed: Any, like: T) -> T:
    """Call a link. `like` is any value of the result's type, or () if there is none."""
    return _bindings[link](*stashed)  # type: ignore[no-any-return]


@compiled
def invoke(link: Link, arguments: tuple[Any, ...], like: T) -> T:
    return invoke_stashed(link, stash(arguments), like)


@compiled
def invoke_all(links: Links, arguments: tuple[Any, ...]) -> None:
    if len(links):
        stashed = stash(arguments)
        for link in links:
            invoke_stashed(link, stashed, ())


@_ENTRY
def _interpret(link: Link, arguments: int, result: int) -> int:
    """Run a plain Python method, or run a compiled one that failed again, to learn why."""
    thread = threading.get_ident()
    if thread not in _failures:  # else the cause is known, and is on its way up
        try:
            _bindings[link]._interpret(arguments, result)
            return 0
        except BaseException as error:
            _failures[thread] = error
    return 1


_INTERPRET_ADDRESS = ctypes.cast(_interpret, ctypes.c_void_p).value


def _entry_for(method: Callable[..., Any], returns: bool) -> Callable[..., int]:
    def entry(block: Any, arguments: Any, result: Any) -> int:
        values = block[0][2:] + arguments[0]
        try:
            if returns:
                result[0] = method(*values)
            else:
                method(*values)
        except Exception:
            return 1
        return 0

    return entry


@functools.cache
def _native(owner: Layout, method: str, arguments: Layout, result: Layout) -> Any:
    """Compile one method for the types given, or load it from the cache."""
    kind, layouts = owner.kind, (owner, arguments, result)
    modules = {__name__} | {c.__module__ for layout in layouts for c in layout.classes}
    sources = [cache.fingerprint(module) for module in sorted(modules)]
    versions = (numba.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr((sources, layouts, versions)).encode()).hexdigest()[:24]
    entry = _entry_for(getattr(kind, method), returns=result is not layout_of(()))
    entry.__qualname__ = f"{kind.__name__}_{method}_{digest}"  # names the file in the cache
    block = types.Tuple((types.int64, types.int64, owner.numba_type))
    signature = types.int64(*map(types.CPointer, (block, arguments.numba_type, result.numba_type)))
    options = {name: OPTIONS[name] for name in ("_nrt", "error_model")}
    with _compiling:
        if not any(cache.folder().glob(f"*/*{entry.__qualname__}*")):
            _announce()
            log.info("compiling %s.%s", kind.__name__, method)
        their_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache.folder())
        try:
            return numba.cfunc(signature, cache=all(sources), **options)(entry)
        finally:
            numba.config.CACHE_DIR = their_folder


@functools.cache
def _announce() -> None:
    log.warning("compiling for this machine; it takes up to a minute, the first time only")


@intrinsic
def _on_stack(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        slot = cgutils.alloca_once(builder, context.get_data_type(value))
        context.pack_value(builder, value, arguments[0], slot)
        return slot

    return types.CPointer(value)(value), generate


@intrinsic
def _jump(_: Any, link: Any, which: Any, arguments: Any, result: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        word = ir.IntType(64)
        functions = ir.FunctionType(word, [word] * 3).as_pointer().as_pointer()
        function = builder.load(builder.gep(builder.inttoptr(values[0], functions), [values[1]]))
        return builder.call(function, [values[0], *(builder.ptrtoint(v, word) for v in values[2:])])

    return types.int64(types.int64, types.int64, arguments, result), generate


@overload(stash, inline="always", strict=False)  # inlined, for the slot must outlive the call
def _stash_in_numba(arguments: Any) -> Any:
    return lambda arguments: _on_stack(arguments)


@overload(invoke_stashed, jit_options=OPTIONS, strict=False)
def _invoke_in_numba(link: Any, stashed: Any, like: Any) -> Any:
    def call(link: Link, stashed: Any, like: Any) -> Any:
        result = _on_stack(like)
        if _jump(link, 0, stashed, result):
            _jump(link, 1, stashed, result)
            raise ModelError
        return result[0]

    return call
