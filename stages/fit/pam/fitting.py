"""PAM for several k: on all objects, on a resample, or on samples of a large table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Floats, Ints
from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.weights import exact_weights, totals_by
from partita.stages.fit.pam.exact import BLOCK, Judge, assign
from partita.stages.fit.pam.medoids import find_medoids
from partita.stages.fit.pam.screening import Screen, padded, screen_of
from partita.stages.streams import stream

# As many as CLARA draws (Kaufman & Rousseeuw 1990).
SAMPLES = 5
# The objects are assigned under this many sets of medoids at a time.
TOGETHER = 10


@dataclass(frozen=True, eq=False)
class Medoids:
    """A partition around medoids.

    Attributes
    ----------
    medoids
        Their sorted positions in d; of identical objects, the first.
    labels
        For every object of d, the first of its nearest medoids. A medoid is always in its own cluster.
    objective
        The mean d from the fitted objects to their medoids, weighted if they have weights.
    """

    medoids: Ints
    labels: NDArray[np.int32]
    objective: float


def pam(d: Dissimilarity, ks: Sequence[int], shared: Screen | None = None, among: Ints | None = None) -> list[Medoids]:
    """The partition at each of `ks`. None depends on which others are asked for.

    Parameters
    ----------
    d
        The dissimilarity, with the objects' weights if they have any.
    ks
        The numbers of clusters, from 1 to the number of distinct objects that are fitted.
    shared
        `screen(d)`, to spare each of many fits the building of its own.
    among
        The sorted positions of the objects to fit; by default, all. The others are only assigned.

    References
    ----------
    Kaufman, L. and Rousseeuw, P. J. (1990). Finding Groups in Data. Wiley.

    Examples
    --------
    >>> from partita.stages.dissimilarity.metrics import METRICS
    >>> x = np.array([[0.0], [1.0], [2.0], [10.0], [11.0], [15.0]])
    >>> (fit,) = pam(Dissimilarity.between(x, METRICS["manhattan"]), [2])
    >>> fit.medoids.tolist(), fit.labels.tolist(), round(fit.objective, 2)
    ([1, 4], [0, 0, 0, 1, 1, 1], 1.17)
    """
    among = np.arange(len(d)) if among is None else among
    weights = exact_weights(d.weights, len(d))
    sets = _medoids(d, weights, ks, shared, among)
    groups = (sets[start : start + TOGETHER] for start in range(0, len(sets), TOGETHER))
    return [fit for group in groups for fit in _assigned(d, weights, group, among)]


def pam_sampled(d: Dissimilarity, ks: Sequence[int], sample_size: int, seed: int) -> list[Medoids]:
    """`pam` on several samples, keeping for each of `ks` the medoids that are best over all objects."""
    _check(ks, d.distinct)
    best: dict[int, Medoids] = {}
    weights = exact_weights(d.weights, len(d))
    for number in range(SAMPLES):
        for served, among in _samples(d, ks, sample_size, stream(seed, "pam sample", number)):
            for k, medoids in zip(served, _medoids(d, weights, served, None, among), strict=True):
                (fit,) = _assigned(d, weights, [medoids], None)
                if k not in best or fit.objective < best[k].objective:
                    best[k] = fit
    return [best[k] for k in ks]


def pam_bytes(n: int, k: int) -> int:
    """The working memory of one fit of up to `k` medoids to `n` objects, beyond its screen."""
    return padded(n) * (16 * k + 300) + 32 * min(BLOCK, n * n)


def _check(ks: Sequence[int], distinct: int) -> None:
    for k in ks:
        if not 1 <= k <= distinct:
            raise Refusal(f"k = {k} is not possible with {distinct} distinct objects. Use 1 to {distinct}.")


def _samples(
    d: Dissimilarity, ks: Sequence[int], size: int, rng: np.random.Generator
) -> Iterator[tuple[list[int], Ints]]:
    """The `ks` that a sample serves, and the sample. It runs on for any k above its distinct objects."""
    drawn = rng.permutation(len(d))
    arrivals = np.full(len(d), len(d))
    np.minimum.at(arrivals, d.duplicate_of[drawn], np.arange(len(d)))
    arrivals.sort()
    lengths = {k: max(size, int(arrivals[k - 1]) + 1) for k in ks}
    for length in set(lengths.values()):
        yield [k for k in lengths if lengths[k] == length], np.sort(drawn[:length])


def _medoids(d: Dissimilarity, weights: Floats, ks: Sequence[int], shared: Screen | None, among: Ints) -> list[Ints]:
    """The medoids at each of `ks`. Identical objects count as one heavier one."""
    weights = totals_by(d.duplicate_of[among], weights[among], len(d))
    _check(ks, int(np.count_nonzero(weights)))
    if not len(ks):
        return []
    screen = shared or screen_of(d, np.flatnonzero(weights))
    objects, weights = screen.objects, weights[screen.objects]
    judge = Judge(d, objects, weights, among, max(ks))
    return [np.sort(objects[rows]) for rows in find_medoids(screen, weights, judge, ks)]


def _assigned(d: Dissimilarity, weights: Floats, sets: Sequence[Ints], fitted: Ints | None) -> list[Medoids]:
    labels, near = assign(d, sets)
    if fitted is not None and len(fitted) < len(d):
        near, weights = near.take(fitted, axis=1), weights[fitted]
    return list(map(Medoids, sets, labels, np.average(near, axis=1, weights=weights).tolist()))
