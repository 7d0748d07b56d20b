"""What an algorithm must say about itself, and what it hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.notices import Notice
from partita.schemas.settings import BiclusterSettings

Block = tuple[Ints, Ints]
"""The sorted positions of a block's rows and of its columns."""


@dataclass(frozen=True)
class Blocks:
    """One solution, as bare arrays."""

    rows: Bools
    """Blocks × cases."""
    columns: Bools
    """Blocks × variables."""
    opposed: Bools | None = None
    """Blocks × cases: the members that follow the pattern upside down, if the model has such."""
    explained: float | None = None
    """The share of variance explained, if the model has a figure of its own."""
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, found: Sequence[Block], shape: tuple[int, ...], notices: Sequence[Notice] = ()) -> Self:
        """The solution that consists of `found`, in a matrix of this shape."""
        rows, columns = (np.zeros((len(found), size), dtype=np.bool_) for size in shape)
        for block, (its_rows, its_columns) in enumerate(found):
            rows[block, its_rows] = True
            columns[block, its_columns] = True
        return cls(rows, columns, notices=tuple(notices))

    @classmethod
    def bare(cls, solution: xr.Dataset) -> Self:
        """The memberships of a labelled solution."""
        return cls(solution["rows"].values, solution["columns"].values)

    def labelled(self, a: xr.DataArray, k: int | None) -> xr.Dataset:
        """These blocks as a `Solution` on the cases and variables of `a`."""
        marks = {
            "rows": (("bicluster", "object"), self.rows),
            "columns": (("bicluster", "variable"), self.columns),
        }
        if self.opposed is not None:
            marks["opposed"] = (("bicluster", "object"), self.opposed)
        coords = {"bicluster": np.arange(1, len(self) + 1)} | {axis: a[axis].values for axis in a.dims}
        return xr.Dataset(marks, coords, {"k": k, "explained": self.explained, "notices": self.notices})

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Block]:
        return zip(map(np.flatnonzero, self.rows), map(np.flatnonzero, self.columns), strict=True)


@dataclass(frozen=True)
class Algorithm:
    """A way to find blocks. The settings that it reads are listed beside their definitions."""

    name: str
    title: str
    fit: Callable[[Floats, BiclusterSettings, int], list[Blocks]]
    """`fit(a, settings, seed)` gives a solution for each of `settings.ks`, or a single one if there are
    none. `a` is writable and in C order, and is left as it was."""
    loosen: str
    """What to change when too few blocks are found."""
    cited: tuple[str, ...]
    """The works that describe it, by the words that cite them in the report."""
    check: Callable[[int, int, BiclusterSettings], None] | None = None
    """`check(n, p, settings)` refuses settings that a table of this shape cannot meet."""
    nested: bool = False
    """The run for the largest k passes through every smaller k, so a sweep is one task."""
    random: bool = True
    """The result depends on the seed, so the consensus of several seeds means something."""
