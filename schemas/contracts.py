"""Ties pandera schemas to type annotations, so that a stage's signature is its contract."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, wraps
from threading import RLock
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin, get_type_hints
from weakref import WeakValueDictionary

import pandas as pd
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaError

from partita.schemas.errors import Refusal

P = ParamSpec("P")
R = TypeVar("R")

# pandera registers its backends on first use and edits schemas while it validates.
_ONE_AT_A_TIME = RLock()
_passed: list[WeakValueDictionary[tuple[int, int], Any]] = []


@dataclass(frozen=True)
class Attribute:
    """Applies `schema` to one attribute of the annotated object."""

    attribute: str
    schema: Any


@dataclass(frozen=True)
class OrPlain:
    """Lets a stage take a plain array or frame here. `convert` labels it, and passes on what is labelled already."""

    convert: Callable[[Any], Any]
    expected: str
    """What a refusal asks for."""


@contextmanager
def each_value_once() -> Iterator[None]:
    """Skip a value that has passed the same schema before. For a run, in which nothing changes a value."""
    _passed.append(WeakValueDictionary())
    try:
        yield
    finally:
        _passed.pop()


def _apply(schema: Any, value: Any) -> None:
    if isinstance(schema, Attribute):
        _apply(schema.schema, getattr(value, schema.attribute))
    else:
        # pandera would otherwise copy the value. It edits a frame's metadata, but nothing of a labelled array.
        schema.validate(value.copy(deep=False) if isinstance(value, pd.DataFrame) else value, inplace=True)


def _validate_annotated(value: Any, schemas: tuple[Any, ...]) -> None:
    passed = next(iter(_passed), None)
    for schema in schemas:
        if isinstance(schema, OrPlain) or (passed is not None and passed.get((id(schema), id(value))) is value):
            continue
        # Told the depth, pandera does not search every array for dask's chunks to choose one.
        with config_context(validation_depth=ValidationDepth.SCHEMA_AND_DATA):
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


def _is_our_class(annotation: Any) -> bool:
    return isinstance(annotation, type) and annotation.__module__.startswith("partita.")


def _accepted(value: Any, annotation: Any) -> Any:
    """An argument in the form that its annotation asks for. Raises TypeError, saying what that is, if it has none."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if type(None) in arguments and len(arguments) == 2:
        return None if value is None else _accepted(value, arguments[0])
    if origin is Annotated:
        if plain := next((each for each in arguments if isinstance(each, OrPlain)), None):
            try:
                return plain.convert(value)
            except (TypeError, ValueError) as error:
                raise TypeError(f"it must be {plain.expected} ({error})") from None
        if not isinstance(value, arguments[0]):
            raise TypeError("it must be what an earlier stage gave")
    elif origin is Sequence:
        if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            raise TypeError("it must be a list")
        if get_origin(arguments[0]) is Annotated:
            return [_accepted(item, arguments[0]) for item in value]
    elif _is_our_class(annotation) and not isinstance(value, annotation):
        raise TypeError(f"it must be a {annotation.__name__}")
    return value


def checked(stage: Callable[P, R]) -> Callable[P, R]:
    """Validate a stage's arguments and result against the schemas that their annotations carry.

    An argument that fails is refused. A result that fails is a fault, and raises pandera's own error.
    """
    signature = inspect.signature(stage)
    annotations = cache(lambda: get_type_hints(stage, include_extras=True))

    @wraps(stage)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            try:
                bound.arguments[name] = _accepted(value, annotations().get(name))
                validate(bound.arguments[name], annotations().get(name))
            except (TypeError, SchemaError) as error:
                cause = str(error).partition("\n")[0].rstrip(".")
                kind = type(value).__name__
                raise Refusal(f"{stage.__name__} cannot take this {kind} as `{name}`: {cause}.") from None
        result = stage(*bound.args, **bound.kwargs)
        validate(result, annotations().get("return"))
        return result

    return guarded
