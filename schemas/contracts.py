"""Ties pandera schemas to type annotations, so that a stage's signature is its contract."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from threading import RLock
from typing import Annotated, Any, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

P = ParamSpec("P")
R = TypeVar("R")

# pandera registers its backends on first use and edits schemas while it validates.
_ONE_AT_A_TIME = RLock()


@dataclass(frozen=True)
class Part:
    """Applies `schema` to one attribute of the annotated object."""

    attribute: str
    schema: Any

    def validate(self, value: object) -> None:
        self.schema.validate(getattr(value, self.attribute))


def validate(value: Any, annotation: Any) -> None:
    """Check `value` against the schemas in `Annotated[...]`, also inside a sequence, tuple or optional."""
    arguments = get_args(annotation)
    if value is None or not arguments:
        return
    if get_origin(annotation) is Annotated:
        with _ONE_AT_A_TIME:
            for schema in arguments[1:]:
                schema.validate(value)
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
