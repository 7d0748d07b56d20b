"""What every table of the analysis file shares."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from partita.schemas.limits import MAX_K

T = TypeVar("T")


class Section(BaseModel):
    """A table of settings. A field's docstring is its line in `partita init` and in the reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


def _as_several(value: Any) -> Any:
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return (value,)
    return tuple(value)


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
