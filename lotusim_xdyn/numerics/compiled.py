"""The `compiled` decorator: one source that runs both as machine code and as plain Python.

Compiled code takes numbers, arrays and NamedTuples of those. It cannot allocate, so it calls no
NumPy function that returns an array, and it raises only exceptions with a constant message.
Division by zero gives infinity or NaN, as in NumPy.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, overload

from lotusim_xdyn.numerics import cache

T = TypeVar("T")

# Reference counting would cost more than most of our kernels do.
OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
_methods: dict[tuple[type, str], Callable[..., Any]] = {}


def compiled(target: T) -> T:
    """Make a function, or the methods and operators of a NamedTuple, usable in compiled code."""
    cache.fingerprint(target.__module__)
    if not isinstance(target, type):
        return _function(target, fastmath=False)
    for name, method in vars(target).items():
        if inspect.isfunction(method) and method.__module__ == target.__module__:
            _methods[target, name] = _function(method, fastmath=False)
            _add_method(method)
    return target


def vectorised(function: T) -> T:
    """Like `compiled`, and sums may be reordered, which lets their loops use SIMD."""
    cache.fingerprint(function.__module__)
    return _function(function, fastmath={"reassoc", "contract", "nsz"})


def is_compiled(kind: type, method: str) -> bool:
    return (kind, method) in _methods


def _function(function: Any, fastmath: bool | set[str]) -> Any:
    options = OPTIONS | {"fastmath": fastmath}
    overload(function, jit_options=options, strict=False)(lambda *_, **__: function)
    return function


def _method_of(owner: Any, name: str) -> Any:
    return _methods.get((getattr(owner, "instance_class", object), name))


def _add_operator(name: str) -> None:
    @overload(getattr(operator, name), jit_options=OPTIONS, strict=False)
    def choose(*operands: Any) -> Any:
        return _method_of(operands[0], name)


def _add_method(method: Callable[..., Any]) -> None:
    """Make `owner.method(...)` call the compiled function `method(owner, ...)`."""

    @lower_builtin((_Method, method), types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        found = function.get_call_type(context.typing_context, signature.args, {})
        return context.get_function(function, found)(builder, arguments)


class _Method(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        function = self.context.resolve_value_type(self.key[1])
        return function.get_call_type(self.context, (self.this, *arguments), keywords).as_method()


@infer_getattr
class _Methods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        if method := _method_of(owner, name):
            return types.BoundFunction(type(name, (_Method,), {"key": (_Method, method)}), owner)
        return None


for _name in ("__add__", "__sub__", "__mul__", "__matmul__", "__neg__"):
    _add_operator(_name)
