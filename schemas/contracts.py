"""Ties pandera schemas to type annotations, so that a stage's signature is its contract."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, wraps
from threading import RLock
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin, get_type_hints
from weakref import WeakValueDictionary

import pandas as pd

P = ParamSpec("P")
R = TypeVar("R")

# pandera registers its backends on first use and edits schemas while it validates.
_ONE_AT_A_TIME = RLock()
_passed: list[WeakValueDictionary[tuple[int, int], Any]] = []


@dataclass(frozen=True)
class Part:
    """Applies `schema` to one attribute of the annotated object."""

    attribute: str
    schema: Any


@contextmanager
def each_value_once() -> Iterator[None]:
    """Skip a value that has passed the same schema before. For a run, in which nothing changes a value."""
    _passed.append(WeakValueDictionary())
    try:
        yield
    finally:
        _passed.pop()


def _apply(schema: Any, value: Any) -> None:
    if isinstance(schema, Part):
        _apply(schema.schema, getattr(value, schema.attribute))
    elif isinstance(value, pd.DataFrame):
        # pandera would otherwise copy all of the data.
        schema.validate(value.copy(deep=False), inplace=True)
    else:
        schema.validate(value)


def _validate_annotated(value: Any, schemas: tuple[Any, ...]) -> None:
    passed = next(iter(_passed), None)
    for schema in schemas:
        if passed is not None and passed.get((id(schema), id(value))) is value:
            continue
        _apply(schema, value)
        if passed is not None:
            passed[id(schema), id(value)] = value


def validate(value: Any, annotation: Any) -> None:
    """Check `value` against the schemas in `Annotated[...]`, also inside a sequence, tuple or optional."""
    arguments = get_args(annotation)
    if value is None or not arguments:
        return
    if get_origin(annotation) is Annotated:
        with _ONE_AT_A_TIME:
            _validate_annotated(value, arguments[1:])
    elif type(None) in arguments:
        validate(value, arguments[0])
    elif get_origin(annotation) is tuple and Ellipsis not in arguments:
        for item, argument in zip(value, arguments, strict=True):
            validate(item, argument)
    elif len(arguments) == 1 and isinstance(value, list | tuple):
        for item in value:
            validate(item, arguments[0])


def checked(stage: Callable[P, R]) -> Callable[P, R]:
    """Validate a stage's arguments and result against the schemas that their annotations carry."""
    signature = inspect.signature(stage)
    annotations = cache(lambda: get_type_hints(stage, include_extras=True))

    @wraps(stage)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            validate(value, annotations().get(name))
        result = stage(*args, **kwargs)
        validate(result, annotations().get("return"))
        return result

    return guarded
