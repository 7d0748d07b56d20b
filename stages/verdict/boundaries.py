"""Whether each boundary between neighbouring clusters lies in a valley, or cuts a continuum."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.geometry import Matrix
from partita.schemas.summary import Boundary
from partita.stages.streams import stream
from partita.stages.verdict.arcs import is_arc
from partita.stages.verdict.cleaning import centred, completed, jittered, standardised
from partita.stages.verdict.directions import MOST_COMPONENTS, principal_axes
from partita.stages.verdict.neighbourhoods import Densities, densities, surprise
from partita.stages.verdict.variables import LEAST_CASES, Variables, drawn_cases, indicators, variables_of

LEAST_MEMBERS = 8
LEAST_CONTACT = 0.3
"""Two clusters are neighbours if they have this share of the links that either has with its closest neighbour."""
WINDOWS = (0.25, 0.1)
"""The reach of the windows in which cases are counted, as shares of the distance between two clusters' medians."""
LEAST_DEPTH, LEAST_Z = 0.25, 2.5
DOUBTFUL_DEPTH, DOUBTFUL_Z = 0.5, 2.0
"""A dip like this is too deep for a continuum to be claimed, if too thinly counted for a valley."""
RIDGE = 0.01
WILD = 8
"""Measured values are held to so many times the width of their variable's middle nine tenths."""


class _Reading(NamedTuple):
    valley: bool
    z: float
    depth: float


class _Table(NamedTuple):
    """A row for each measured and each rated variable and each level, and which rows make up each discrete variable."""

    values: Floats
    discrete: list[slice]


def _table(variables: Variables, rng: np.random.Generator) -> _Table:
    measured = completed(variables.measured, rng)
    low, high = np.quantile(measured, [0.05, 0.95], axis=1, keepdims=True)
    reach = np.where(high > low, WILD * (high - low), np.inf)
    rated = np.nan_to_num(variables.rated - np.nanmean(variables.rated, axis=1, keepdims=True))
    blocks = [standardised(jittered(measured.clip(low - reach, high + reach), rng)), *standardised(rated)[:, None]]
    for levels in map(indicators, variables.nominal):
        blocks.append(np.sqrt(2) * (levels - np.outer(levels.sum(axis=1) / levels.sum(), levels.sum(axis=0))))
    ends = np.cumsum([len(block) for block in blocks]).tolist()
    return _Table(np.vstack(blocks), list(map(slice, ends, ends[1:])))


def _with_noise_placed(points: Floats, labels: Ints) -> Ints:
    """Noise joins the cluster of its nearest case. Left out, it would leave a gap around every cluster."""
    placed, members = labels.copy(), points[:, labels > 0]
    nearest = ((members * members).sum(axis=0) - 2 * points[:, labels == 0].T @ members).argmin(axis=1)
    placed[labels == 0] = labels[labels > 0][nearest]
    return placed


def _neighbours(links: Ints) -> Iterator[tuple[int, int]]:
    """The pairs of clusters that many `links` join, and enough others to connect them all."""
    counts = Counter(map(tuple, links[links[:, 0] != links[:, 1]].tolist()))
    most: dict[int, int] = {}
    part = np.arange(links.max() + 1)
    for (a, b), count in counts.most_common():
        closest = max(most.setdefault(a, count), most.setdefault(b, count))
        if part[a] != part[b] or count >= LEAST_CONTACT * closest:
            part[part == part[b]] = part[a]
            yield a, b


def _lines(table: _Table, members: Bools, upper: Bools, rng: np.random.Generator) -> Iterator[Floats]:
    """The `members` along the line between two clusters' means, and along Fisher's discriminant."""
    x, sides = centred(table.values[:, members]), upper - upper.mean()
    duals = [x]
    if len(x) <= 2 * MOST_COMPONENTS:
        duals.append(np.linalg.inv(x @ x.T + RIDGE * len(x) * np.eye(len(x))) @ x)
    for dual in duals:
        direction = dual @ sides
        # Each case is left out of its own direction, or many variables would pull any two halves apart.
        line = direction @ x - (dual * x).sum(axis=0) * sides
        # Noise fills the widest step that one discrete variable makes, so that none is a valley on its own.
        step = max((np.diff(np.sort(direction[rows] @ x[rows])).max() for rows in table.discrete), default=0)
        yield line + step * rng.uniform(-0.5, 0.5, len(line))


def _along(line: Floats, upper: Bools) -> Iterator[_Reading]:
    """The count in a window on the boundary, against the fullest window in the thinner cluster."""
    rising, lower_size = np.sort(line), int((~upper).sum())
    boundary = rising[lower_size - 1 : lower_size + 1].mean()
    sides = np.array([np.quantile(part, np.linspace(0.1, 0.9, 5)) for part in np.split(rising, [lower_size])])
    for reach in np.multiply(WINDOWS, sides[1, 2] - sides[0, 2]):
        middle, around = (
            np.searchsorted(rising, at + reach, "right") - np.searchsorted(rising, at - reach)
            for at in (boundary, sides)
        )
        side = max(around.max(axis=1).min(), 1)
        z, depth = (side - middle) / np.sqrt(side + middle), 1 - middle / side
        yield _Reading(z >= LEAST_Z and depth >= LEAST_DEPTH, z, depth)


def _across(found: Densities, crossing: Bools, first: Bools, second: Bools) -> Iterator[_Reading]:
    """The densest edge between two clusters, against the thinner one, at the widest radius and in any valley."""
    saddles = found.at_edges[:, crossing].max(axis=1).clip(0)
    sides = np.minimum(*(np.quantile(found.at_cases[:, side], 0.7, axis=1) for side in (first, second))).clip(1)
    valleys = surprise(saddles, sides) > found.allowances
    for radius in {*np.flatnonzero(valleys), len(valleys) - 1}:
        saddle, side = saddles[radius], sides[radius]
        yield _Reading(valleys[radius], (side - saddle) / np.sqrt(side + saddle), 1 - saddle / side)


@checked
def boundaries(x: Matrix, labels: Ints, seed: int = 42) -> tuple[Boundary, ...]:
    """The depth of the valley between each two neighbouring clusters of any partition.

    It is looked for along straight lines between the two, and along the densest path from one to the other, which
    suits rings and chains. There are no boundaries among fewer than 20 cases.

    Parameters
    ----------
    x
        The result of `analysis_matrix`, with any blanks, and the coordinates `type` and `weight` if it has them.
    labels
        Each case's cluster, from 1, with 0 for noise.
    seed
        Fixes the sample of cases and the jitter of tied values.

    Examples
    --------
    >>> import xarray as xr
    >>> values = np.r_[np.linspace(0, 2, 100), np.linspace(5, 6, 50)][:, None]
    >>> x = xr.DataArray(values, coords={"object": range(150), "variable": ["a"]})
    >>> [(boundary.clusters, boundary.valley) for boundary in boundaries(x, np.repeat([1, 2, 3], 50))]
    [((1, 2), False), ((2, 3), True)]
    """
    rng = stream(seed, "boundaries")
    cases = drawn_cases(x, rng)
    variables, labels = variables_of(x, cases), labels[cases]
    if len(cases) < LEAST_CASES or not len(variables) or len(np.unique(labels[labels > 0])) < 2:
        return ()
    table = _table(variables, rng)
    points = jittered(table.values, rng)
    points = principal_axes(centred(points)) @ centred(points)
    found, labels = densities(points), _with_noise_placed(points, labels)
    links = np.sort(labels[found.pairs])
    is_bent = cache(lambda: not table.discrete and is_arc(table.values, rng))

    def boundary(a: int, b: int) -> Boundary:
        members = (labels == a) | (labels == b)
        readings = list(_across(found, (links == (a, b)).all(axis=1), labels == a, labels == b))
        upper = labels[members] == b
        along = max(reading for line in _lines(table, members, upper, rng) for reading in _along(line, upper))
        # The two halves of an arc have a valley between them in projection only.
        if not along.valley or max(readings).valley or not is_bent():
            readings.append(along)
        valley, z, depth = max(readings)
        is_doubtful = depth >= DOUBTFUL_DEPTH and z >= DOUBTFUL_Z
        enough = valley or (not is_doubtful and min((labels == a).sum(), (labels == b).sum()) >= LEAST_MEMBERS)
        return Boundary((a, b), max(float(depth), 0.0), bool(valley) if enough else None)

    return tuple(boundary(a, b) for a, b in sorted(_neighbours(links)))
