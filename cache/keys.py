"""Tokens: short names for values, equal for equal content in any process, and different otherwise."""

import copyreg
import dataclasses
import hashlib
import sys
import uuid
from collections.abc import Callable
from functools import cache, cached_property
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from partita.cache import code, data

_LITERAL = frozenset({type(None), bool, int, float, complex, str, range, type(...)})
_FLAT = _LITERAL | {tuple, dict}
_TRANSPARENT: tuple[Any, ...] = (staticmethod, classmethod, type(cache(id)))
_PARTS: dict[type, Callable[[Any], object]] = {
    FunctionType: code.function_parts,
    CodeType: code.code_parts,
    ModuleType: code.module_parts,
    np.ndarray: data.array_parts,
    np.memmap: data.array_parts,
    bytes: lambda value: hashlib.sha256(value).hexdigest(),
    MappingProxyType: dict,
    property: lambda value: (value.fget, value.fset),
    cached_property: lambda value: value.func,
}


class Keyed:
    """Something that knows its own token, and stands for it inside other values."""

    __slots__ = ("token",)
    token: str


def token(value: object) -> str:
    """32 hexadecimal digits that depend on the content and type of `value` alone.

    A value that cannot be taken apart, such as an open file, gets a new token each time: what depends on it
    is then computed again, and is never stale.
    """
    try:
        return _digest(_describe(value, {}))
    except RecursionError:
        return uuid.uuid4().hex


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: Any, seen: dict[int, tuple[str, object]]) -> str:
    """Text that only equal values share. `seen` holds on to its objects, so that no id is used twice."""
    kind = type(value)
    if kind in _LITERAL:
        return repr(value)
    if kind is tuple or kind is list:
        return f"{kind.__name__}({','.join([_describe(item, seen) for item in value])})"
    if hasattr(kind, "__pydantic_fields__") and (text := _flat_model(value)):
        return text
    if isinstance(value, Keyed):
        return f"@{value.token}"
    if kind is dict:
        return f"dict({','.join([_describe(item, seen) for pair in value.items() for item in pair])})"
    if kind is set or kind is frozenset:
        return f"{kind.__name__}({','.join(sorted(_describe(item, seen) for item in value))})"
    if (kind is FunctionType or isinstance(value, type)) and (name := code.installed_name(value)):
        return name
    if id(value) not in seen:
        seen[id(value)] = f"cycle({len(seen)})", value
        seen[id(value)] = f"#{_digest(_describe(_parts(value), seen))}", value
    return seen[id(value)][0]


def _flat_model(model: Any) -> str | None:
    """Text for an installed pydantic model of literals and empty containers, of which a wide table has thousands."""
    fields = tuple(vars(model).values())
    if model.__pydantic_private__ or model.__pydantic_extra__ or not _FLAT.issuperset(map(type, fields)):
        return None
    name = _LITERAL.issuperset(map(type, filter(None, fields))) and code.installed_name(type(model))
    return f"{name}{fields!r}" if name else None


def _parts(value: Any) -> object:
    """Simpler values that together say all there is to say about `value`."""
    kind = type(value)
    if kind in _PARTS:
        return kind.__name__, _PARTS[kind](value)
    if isinstance(value, type):
        return "class", code.class_parts(value)
    if dataclasses.is_dataclass(value):
        return kind, [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    if hasattr(kind, "__pydantic_fields__"):
        return kind, list(value), value.__pydantic_private__
    if isinstance(value, np.generic):
        return "scalar", np.asarray(value)
    if "pandas" in sys.modules and (parts := data.pandas_parts(value)) is not None:
        return "pandas", parts
    if "xarray" in sys.modules and (parts := data.xarray_parts(value)) is not None:
        return "xarray", parts
    # Static methods, memoized functions and Numba's dispatchers. Other wrappers may have a state of their own.
    if isinstance(value, _TRANSPARENT) or (kind.__module__.startswith("numba.") and hasattr(value, "__wrapped__")):
        return kind, value.__wrapped__, getattr(value, "targetoptions", None)
    return "object", _pickled_parts(value)


def _pickled_parts(value: Any) -> object:
    """What pickle would save, which for an estimator is its class and its attributes."""
    reducer = copyreg.dispatch_table.get(type(value))
    try:
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        return uuid.uuid4().hex
    if isinstance(recipe, str):
        module = getattr(value, "__module__", None)
        return module, code.release(module), recipe
    return type(value), recipe[:3], [list(items or ()) for items in recipe[3:5]]
