"""The preparations that are worth trying on a table: which columns, which logarithms, and which scales."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.prepared import Coded, Column
from partita.schemas.recipe import Preparation
from partita.schemas.settings.cluster import Scale, Transform
from partita.stages.prepare.transforms import TRANSFORMS

NEARLY_CONSTANT = 0.95
"""Where one value has this share of the rows, scaling would make a cluster of the rest."""
LONG_TAIL = 0.75
"""The skewness from which a column is also tried on a logarithmic scale."""
FLAT = 3
"""Up to this many columns, a sample is dense enough to show any shape."""

TableKind = Literal["points", "measurements", "categories"]
"""Points in a plane or a space; more or less tidy numbers; or categories, with or without numbers."""


def _skewness(values: Floats) -> float:
    centred = (values - values.mean()) / np.ptp(values)
    return float((centred**3).mean() / (centred**2).mean() ** 1.5)


def _against_tail(values: Floats, least: float) -> Transform | None:
    """The transform that shortens a column's long tail, if it has one."""
    if least < 0 or len(np.unique(values)) < 8 or (skewness := _skewness(values)) < LONG_TAIL:
        return None
    # Adding 1 makes sense only for counts.
    name: Transform = "log1p" if (values == values.round()).all() else "log" if least > 0 else "sqrt"
    return name if abs(_skewness(TRANSFORMS[name].apply(values))) < 0.7 * skewness else None


def _scales(numbers: Sequence[Floats]) -> list[Scale]:
    """Columns of like ranges may share a unit, as pixels and ratings do. Their spreads then mean something."""
    ranges, spreads = np.array([(np.ptp(values), values.std()) for values in numbers]).T
    if ranges.max() <= min(4 * np.median(ranges), 10 * np.quantile(ranges, 0.25)):
        return ["none"] if spreads.max() < 1.25 * spreads.min() else ["zscore", "none"]
    return ["zscore", "range"] if len(numbers) > FLAT else ["zscore"]


def _varies(values: Floats) -> bool:
    return bool(np.unique_counts(values).counts.max(initial=0) < NEARLY_CONSTANT * len(values))


def propose(
    cases: Coded,
    columns: Sequence[Column],
    least: Mapping[str, float],
    scales: Sequence[Scale] | None = None,
    transforms: Sequence[Any] | None = None,
    reductions: Sequence[Any] | None = None,
) -> list[Preparation]:
    """The preparations for a sample of `cases`, from a table whose `least` value in each column is known.

    The first has every column that varies enough. If some of those are categories, the others have only the numbers.
    `scales`, `transforms` and `reductions`, if given, replace those that would be tried.
    """
    known = {name: values[~np.isnan(values)] for name, values in zip(cases.columns, cases.to_numpy().T, strict=True)}
    columns = [c for c in columns if _varies(known[c.name])] or columns
    numbers = tuple(c.name for c in columns if c.type in ("numeric", "ordinal"))
    measured = (c.name for c in columns if c.type == "numeric" and not c.period)
    logs = {name: transform for name in measured if (transform := _against_tail(known[name], least[name]))}

    found = []
    if len(numbers) < len(columns):
        first: Any = transforms[0] if transforms else logs or "none"
        found.append(Preparation((scales or ["zscore"])[0], first, None, tuple(c.name for c in columns)))
    if len(numbers) > len(found):
        steps: list[Any] = list(product([logs], scales or ["zscore"])) if logs and not transforms else []
        steps += product(transforms or ["none"], scales or _scales([known[name] for name in numbers]))
        for (transform, scale), reduce in product(steps, reductions or ["none"]):
            found.append(Preparation(scale, transform, None if reduce == "none" else reduce, numbers))
    return found
