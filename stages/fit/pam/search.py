"""BUILD and SWAP for several k, on all objects, on a resample, or on samples of a large table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from partita.schemas.arrays import Ints
from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.pam import bounds, exact
from partita.stages.fit.pam.screening import Screen, padded, screen_of
from partita.stages.streams import stream

SAMPLES = 5


@dataclass(frozen=True, eq=False)
class Medoids:
    medoids: NDArray[np.int64]
    labels: NDArray[np.int32]
    objective: float


def pam(
    d: Dissimilarity, ks: Sequence[int], shared: Screen | None = None, among: Ints | None = None
) -> list[Medoids]:
    return [_assigned(d, medoids, among) for medoids in _search(d, ks, shared, among)]


def pam_sampled(d: Dissimilarity, ks: Sequence[int], sample_size: int, seed: int) -> list[Medoids]:
    best: dict[int, Medoids] = {}
    for number in range(SAMPLES):
        among = np.sort(stream(seed, "pam sample", number).choice(len(d), sample_size, replace=False))
        for k, medoids in zip(ks, _search(d, ks, None, among), strict=True):
            fit = _assigned(d, medoids, None)
            if k not in best or fit.objective < best[k].objective:
                best[k] = fit
    return [best[k] for k in ks]


def pam_bytes(n: int, k: int) -> int:
    return padded(n) * (16 * k + 250) + 8 * exact.BLOCK


def _assigned(d: Dissimilarity, medoids: Ints, among: Ints | None) -> Medoids:
    labels, near, _ = exact.nearest(d, medoids)
    labels[medoids] = np.arange(len(medoids))
    return Medoids(medoids, labels[d.twins], float((near if among is None else near[among]).mean()))


def _search(d: Dissimilarity, ks: Sequence[int], shared: Screen | None, among: Ints | None) -> list[Ints]:
    counts = np.bincount(d.twins if among is None else d.twins[among], minlength=len(d))
    fitted = np.flatnonzero(counts)
    for k in ks:
        if not 1 <= k <= len(fitted):
            raise Refusal(f"k = {k} must be from 1 to the number of distinct objects, {len(fitted)}.")
    shared = shared or screen_of(d, fitted)
    objects, planes = shared.objects, shared.planes
    weights = counts[objects].astype(np.int32)
    order = np.argsort(weights, kind="stable")[len(objects) - len(fitted) :]
    slack = int(shared.error * weights.sum()) + 1
    ties = np.zeros((3, len(objects)), dtype=np.int32)
    table = np.zeros((max(ks) + 2, planes.shape[2]), dtype=np.int32)
    contenders = np.empty(len(objects), dtype=np.int64)
    built = np.empty(max(ks), dtype=np.int64)
    found = {}
    for k in range(max(ks) + 1):
        if k < max(ks):
            count = bounds.advance(planes, weights, order, slack, built[:k], False, ties, table, contenders)
            built[k] = contenders[0]
            if count > 1:
                h = exact.best_addition(
                    d, fitted, counts[fitted], objects[built[:k]], objects[contenders[:count]]
                )
                built[k] = np.searchsorted(objects, h)
        if k in ks:
            medoids, state = built[:k].copy(), (ties.copy(), table[: k + 1].copy())
            while k > 1 and (
                count := bounds.advance(planes, weights, order, slack, medoids, True, *state, contenders)
            ):
                swap = exact.best_swap(
                    d, fitted, counts[fitted], objects[medoids], objects[contenders[:count]]
                )
                if swap is None:
                    break
                medoids[objects[medoids] == swap[0]] = np.searchsorted(objects, swap[1])
            found[k] = np.sort(objects[medoids])
    return [found[k] for k in ks]
