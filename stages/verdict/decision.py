"""The verdict: the data's deepest valley against those of flat tables that were searched alike."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.contracts import checked
from partita.schemas.verdict import Verdict
from partita.stages.dissimilarity.measure import Distances
from partita.stages.streams import stream
from partita.stages.verdict.mixtures import fit_mixture
from partita.stages.verdict.valleys import valley_depth

LEAST_CASES = 20


def _depth(x: Floats, rng: np.random.Generator) -> float:
    u = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0].T * np.sqrt(len(x))
    views = [(np.ascontiguousarray(u[: k - 1]), k) for k in (2, 3, 4)]
    return max(valley_depth(y, fit_mixture(y, k, rng))[0] for y, k in views)


@checked
def null_depths(points: Distances, replicates: Sequence[int], seed: int) -> list[float]:
    x = points.features
    sides = np.linalg.svd(x - x.mean(axis=0), compute_uv=False)[:3] + 1e-9
    streams = [stream(seed, "verdict null", replicate) for replicate in replicates]
    return [_depth(rng.random((len(x), len(sides))) * sides, rng) for rng in streams]


@checked
def decide(points: Distances, batches: Sequence[Sequence[float]], significance: float, seed: int) -> Verdict:
    if len(points) < LEAST_CASES:
        return Verdict(None, None, f"it needs at least {LEAST_CASES} cases")
    null = np.concatenate(batches)
    p = float(1 + (null >= _depth(points.features, stream(seed, "verdict"))).sum()) / (1 + len(null))
    return Verdict(p <= significance, p)


@checked
def verdict(points: Distances, draws: int = 39, significance: float = 0.05, seed: int = 42) -> Verdict:
    """Whether Euclidean `points` show evidence of clusters."""
    return decide(points, [null_depths(points, range(draws), seed)], significance, seed)
