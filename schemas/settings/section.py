"""What every table of the analysis file shares."""

import ast
import inspect
import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator

from partita.schemas.limits import MAX_K

T = TypeVar("T")
NOT_A_SWITCH = "it takes a value, not true or false"


def plain(value: Any) -> Any:
    """NumPy's and pandas' values as Python's. A set is sorted, since its order changes from run to run."""
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _takes_switches(annotation: Any) -> bool:
    return annotation is bool or any(map(_takes_switches, get_args(annotation)))


def _holds_switch(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_switch, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)


class Section(BaseModel):
    """A table of settings. A field's docstring is its line in `partita init` and in the reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,  # A column may be called 2024, or 0.
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        """pydantic would read true as the number 1."""
        annotation = cls.model_fields[str(info.field_name)].annotation
        if section_in(annotation):
            return value
        value = plain(value)
        if _holds_switch(value) and not _takes_switches(annotation):
            raise ValueError(NOT_A_SWITCH)
        return value


@cache
def descriptions(section: type[BaseModel]) -> dict[str, str]:
    """The docstring of each setting that has one. pydantic can read them too, but would at every start-up."""
    found = {}
    [definition] = ast.parse(inspect.getsource(section)).body
    for field, after in pairwise(ast.iter_child_nodes(definition)):
        match field, after:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found


def section_in(annotation: Any) -> type[Section] | None:
    """The table that a field holds, if it holds one."""
    types = (each for each in (annotation, *get_args(annotation)) if isinstance(each, type))
    return next((each for each in types if issubclass(each, Section)), None)


def _as_several(value: Any) -> Any:
    is_one = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
    return (value,) if is_one else value


def _as_ks(value: Any) -> tuple[int, ...]:
    ks: set[int] = set()
    for part in value.split(",") if isinstance(value, str) else _as_several(value):
        span = re.fullmatch(r"\s*(-?\d+)\s*(?:\.\.\s*(-?\d+)\s*)?", str(part))
        if not span:
            raise ValueError('write a whole number, a range such as "2..10", or a list such as [2, 4, 8]')
        low, high = int(span[1]), int(span[2] or span[1])
        if low > high:
            raise ValueError(f'a range runs upwards: write "{high}..{low}"')
        if low < 1 or high > MAX_K:
            raise ValueError(f"k must be from 1 to {MAX_K}")
        ks.update(range(low, high + 1))
    if not ks:
        raise ValueError("give at least one k")
    return tuple(sorted(ks))


Several = Annotated[tuple[T, ...], BeforeValidator(_as_several)]
"""One value or a list of them."""

Ks = Annotated[tuple[int, ...], BeforeValidator(_as_ks)]
"""Numbers of clusters, sorted: 3, "2..10" or [2, 4, 8]."""
