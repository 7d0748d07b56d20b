"""The one type for a dissimilarity: it gives blocks on demand, or from a matrix that it holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.stages.dissimilarity.record import Learned, Metric
from partita.stages.kernel import kernel

Objects = Ints | slice
ALL = slice(None)
# Numbers in one tile of features, and in one strip of d: both stay in a core's own cache.
TILE = 1 << 15
STRIP = 1 << 16
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


@cache
def _compiled(block: Callable[..., None]) -> Callable[..., None]:
    return kernel()(block)


@kernel()
def _gather(matrix: Floats, rows: Ints, columns: Ints, out: Floats) -> None:
    for i in range(len(rows)):
        row = matrix[rows[i]]
        for j in range(len(columns)):
            out[i, j] = row[np.uint64(columns[j])]


@kernel()
def _mirror(matrix: Floats) -> None:
    n = len(matrix)
    for top in range(0, n, 32):
        for left in range(0, top + 1, 32):
            for i in range(top, min(top + 32, n)):
                for j in range(left, min(left + 32, i)):
                    matrix[j, i] = matrix[i, j]


def first_identical(rows: Floats) -> Ints:
    """For each row, the position of the first row that equals it, blanks included."""
    own = np.arange(len(rows))
    # A few columns tell the rows of most wide tables apart.
    if rows.shape[1] > 64 and (first_identical(rows[:, :: rows.shape[1] // 16]) == own).all():
        return own
    rows = np.ascontiguousarray(rows + 0.0)
    bits = rows.view(np.uint64)
    fresh = np.ones(len(rows), dtype=bool)
    fresh[1:] = (bits[1:] != bits[:-1]).any(axis=1)
    # Sorted cases have their duplicates side by side. Distinct hashes prove that there are no others.
    hashes = (bits ^ (bits >> 32)) @ (HASH_BASE ** np.arange(1, rows.shape[1] + 1, dtype=np.uint64))
    if np.diff(np.sort(hashes[fresh])).all():
        return np.flatnonzero(fresh)[np.cumsum(fresh) - 1]
    _, first, group = np.unique(rows.view(f"V{rows.shape[1] * 8}").ravel(), return_index=True, return_inverse=True)
    return first[group]


def middle(rows: Floats) -> Floats:
    """A value from the bulk of each column. As an origin it keeps their digits, wherever outliers pull the mean."""
    some = np.sort(rows[:: max(1, len(rows) // 64)], axis=0)
    return some[len(some) // 2].astype(np.float64)


@dataclass(frozen=True, eq=False, repr=False)
class Dissimilarity:
    """d between n objects. A pair's value has the same bits however it is asked for.

    Attributes
    ----------
    metric
        The metric's record.
    features
        What the metric's block loop reads, one row per object. For a Euclidean metric this is `values`.
    duplicate_of
        For each object, the position of the first one that is identical to it.
    values
        The analysis matrix X, whitened or normalised if the metric does that. None for a given matrix.
    learned
        What the metric took from the data.
    matrix
        All of d, if it is held.
    weights
        Each object's sampling weight, above 0, or None if all count alike. Only their ratios matter.
    types
        The type of each column of X, or None if all are numeric.
    names
        Each object's row number or name, for a fit to bear as its coordinate, or None.
    """

    metric: Metric
    features: Floats
    duplicate_of: Ints
    values: Floats | None = None
    learned: Learned = field(default_factory=dict)
    matrix: Floats | None = None
    weights: Floats | None = None
    types: tuple[str, ...] | None = None
    names: Any = None

    @classmethod
    def between(cls, x: Floats, metric: Metric, learned: Learned | None = None) -> Self:
        """d between the rows of `x`, computed on demand."""
        learned = learned or {}
        features = np.ascontiguousarray(metric.embed(x, learned) if metric.embed else x, dtype=np.float64)
        values = features if metric.has_points else np.ascontiguousarray(x, dtype=np.float64)
        return cls(metric, features, first_identical(x), values, learned)

    @classmethod
    def given(cls, matrix: Floats, metric: Metric) -> Self:
        """A matrix that the user gave."""
        matrix = np.ascontiguousarray(matrix, dtype=np.float64)
        return cls(metric, np.empty((len(matrix), 0)), first_identical(matrix), matrix=matrix)

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        return f"<Dissimilarity: {self.metric.name} between {len(self)} objects>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tiles"}

    @property
    def x(self) -> Floats | None:
        """`values`, if the metric lets them be averaged."""
        return self.values if self.metric.has_means else None

    @property
    def labelled(self) -> xr.Dataset:
        """The arrays on named dimensions, as the schemas see them."""
        arrays = {
            "features": (("object", "feature"), self.features),
            "duplicate_of": (("object",), self.duplicate_of),
            "x": (("object", "variable"), self.x),
            "matrix": (("object", "other"), self.matrix),
        }
        return xr.Dataset({name: array for name, array in arrays.items() if array[1] is not None})

    @property
    def distinct(self) -> int:
        """The number of objects that differ."""
        return int((self.duplicate_of == np.arange(len(self))).sum())

    def block(self, rows: Objects = ALL, columns: Objects = ALL) -> Floats:
        """A new array of d between `rows` and `columns`. It is quickest with many columns."""
        if self.matrix is None:
            return self.from_features(self.features[rows], columns)
        return _gathered(self.matrix, self._positions(rows), self._positions(columns))

    def strips(self, rows: Objects = ALL, columns: Objects = ALL) -> Iterator[tuple[slice, Floats]]:
        """`block(rows, columns)` a few rows at a time, each strip with its slice of `rows`."""
        rows, columns = self._positions(rows), self._positions(columns)
        tiles = _tiled(self.features[columns]) if self.matrix is None else []
        # Wide features are read once for many rows.
        height = max(STRIP // max(len(columns), 1), min(self.features.shape[1] // 8, 32), 1)
        for start in range(0, len(rows), height):
            part = slice(start, min(start + height, len(rows)))
            if self.matrix is None:
                yield part, self._measure(self.features[rows[part]], tiles)
            else:
                yield part, _gathered(self.matrix, rows[part], columns)

    def features_of(self, points: Floats) -> Floats:
        """What the metric's block loop reads of points in the space of `x`."""
        if self.metric.embed and not self.metric.has_points:
            points = self.metric.embed(points, self.learned)
        return np.ascontiguousarray(points, dtype=np.float64)

    def from_points(self, points: Floats, columns: Objects = ALL) -> Floats:
        """d from points in the space of `x`, such as cluster means, to the objects in `columns`."""
        return self.from_features(self.features_of(points), columns)

    def from_features(self, features: Floats, columns: Objects = ALL) -> Floats:
        """d from rows of `features` to the objects in `columns`."""
        whole = isinstance(columns, slice) and columns.indices(len(self)) == (0, len(self), 1)
        return self._measure(features, self._tiles if whole else _tiled(self.features[columns]))

    def to_features(self, features: Floats) -> Floats:
        """d from every object to rows of `features`, which is the quicker way round if the objects are few."""
        return self._measure(self.features, _tiled(features))

    def of_points(self, points: Floats) -> Self:
        """The same metric between other points in the space of `x`, which are taken to be distinct."""
        features = self.features_of(points)
        return replace(
            self,
            features=features,
            duplicate_of=np.arange(len(points)),
            values=points,
            matrix=None,
            weights=None,
            names=None,
        )

    def take(self, objects: Ints) -> Self:
        """The same dissimilarity among some of the objects."""
        _, first, group = np.unique(self.duplicate_of[objects], return_index=True, return_inverse=True)
        features = self.features[objects]
        values = features if self.values is self.features else None if self.values is None else self.values[objects]
        matrix = None if self.matrix is None else self.block(objects, objects)
        weights = None if self.weights is None else self.weights[objects]
        return replace(
            self,
            features=features,
            duplicate_of=first[group],
            values=values,
            matrix=matrix,
            weights=weights,
            names=None,
        )

    def square(self) -> Floats:
        """A new n × n array of d, which the caller may overwrite."""
        if self.matrix is not None:
            return self.matrix.copy()
        matrix, start = np.zeros((len(self), len(self))), 0
        for tile in _tiled(self.features, most=256):
            self._fill(self.features[start:], tile, matrix[start:], start)
            start += tile.shape[1]
        _mirror(matrix)
        return matrix

    def held(self) -> Self:
        """This dissimilarity with its matrix in memory."""
        return self if self.matrix is not None else replace(self, matrix=self.square())

    @cached_property
    def _tiles(self) -> list[Floats]:
        return _tiled(self.features)

    def _positions(self, objects: Objects) -> Ints:
        if isinstance(objects, slice):
            return np.arange(*objects.indices(len(self)))
        return np.ascontiguousarray(objects, dtype=np.int64)

    def _measure(self, features: Floats, tiles: list[Floats]) -> Floats:
        out, start = np.zeros((len(features), sum(tile.shape[1] for tile in tiles))), 0
        features = np.ascontiguousarray(features)
        for tile in tiles:
            self._fill(features, tile, out, start)
            start += tile.shape[1]
        return out

    def _fill(self, features: Floats, tile: Floats, out: Floats, start: int) -> None:
        parameters = np.array(self.learned.get("parameters", ()), dtype=np.float64)
        assert self.metric.block
        block = _compiled(self.metric.block) if self.metric.compiled else self.metric.block
        block(features, tile, parameters, out, start)


def _tiled(features: Floats, most: int = 2048) -> list[Floats]:
    """Runs of objects stored by variable, so that the block loops vectorise over objects."""
    width = min(max(TILE // max(features.shape[1], 1), 64), most)
    return [np.ascontiguousarray(features[start : start + width].T) for start in range(0, len(features), width)]


def _gathered(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    out = np.empty((len(rows), len(columns)))
    _gather(matrix, rows, columns, out)
    return out
