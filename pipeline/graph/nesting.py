"""Finds and replaces leaves in any nesting of lists, tuples, dicts and dataclass instances."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any, TypeVar

L = TypeVar("L")
_ATOMS = frozenset({type(None), bool, int, float, str})


@lru_cache(256)
def _field_names(kind: Any) -> list[str]:
    """Remembered, as pydantic's classes are slow to say that they lack an attribute."""
    return [field.name for field in fields(kind)] if is_dataclass(kind) else []


def _children(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, list | tuple):
        return enumerate(value)
    if isinstance(value, dict):
        return value.items()
    kind: Any = type(value)
    return [(name, getattr(value, name, None)) for name in names] if (names := _field_names(kind)) else ()


def find(nested: object, kind: type[L]) -> list[L]:
    """The leaves of that kind, in order."""
    if isinstance(nested, kind):
        return [nested]
    return [leaf for _, child in _children(nested) if type(child) not in _ATOMS for leaf in find(child, kind)]


def replace(nested: Any, kind: type[L], by: Callable[[L], object]) -> Any:
    """The same shape with `by(leaf)` for each leaf of that kind. Parts that hold none are not copied."""
    if isinstance(nested, kind):
        return by(nested)
    changed = {
        place: new
        for place, old in _children(nested)
        if type(old) not in _ATOMS and (new := replace(old, kind, by)) is not old
    }
    if not changed:
        return nested
    if isinstance(nested, tuple):
        items = [changed.get(place, old) for place, old in enumerate(nested)]
        return getattr(nested, "_make", tuple)(items)
    rebuilt = copy(nested)
    assign: Any = type(nested).__setitem__ if isinstance(nested, list | dict) else object.__setattr__
    for place, new in changed.items():
        assign(rebuilt, place, new)
    return rebuilt
