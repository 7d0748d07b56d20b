"""Whether blocks come back: in resamples of the cases, and under other seeds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from partita.schemas.arrays import Floats, Ints
from partita.schemas.biclusters import BlockStability, Recovery, Solution
from partita.schemas.contracts import checked
from partita.schemas.geometry import Matrix
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.algorithm import Blocks
from partita.stages.bicluster.fit import ALGORITHMS, values_of
from partita.stages.bicluster.overlap import Cells
from partita.stages.streams import stream

LABELS = {0.85: "highly stable", 0.75: "stable", 0.6: "doubtful", 0.0: "not to be trusted"}
"""What a stability is called, by the least that earns the name."""


def _refit(values: Floats, settings: BiclusterSettings, rng: np.random.Generator) -> list[Blocks]:
    """The solutions under a seed from `rng`. A refit that breaks down counts as one that found nothing."""
    try:
        return ALGORITHMS[settings.method].fit(values, settings, int(rng.integers(2**63)))
    except (ArithmeticError, np.linalg.LinAlgError):
        return [Blocks.of([], values.shape)] * max(len(settings.ks), 1)


@checked
def resample_blocks(
    a: Matrix, solutions: Sequence[Solution], settings: BiclusterSettings, seed: int, replicates: range
) -> list[Recovery]:
    """Refit bootstrap samples of the cases, and score each block by its best match in each.

    Parameters
    ----------
    a
        The analysis matrix, which is not scaled again.
    solutions
        Results of `find_biclusters` on it, by rising k. One resample serves them all.
    settings
        The settings that found them.
    seed, replicates
        A replicate's draws depend on these two numbers alone, so replicates can be run in any batches.

    References
    ----------
    Hennig, C. (2007). Cluster-wise assessment of cluster stability. Computational Statistics & Data
    Analysis 52, 258–271.

    Examples
    --------
    >>> from partita.stages.bicluster.fit import find_biclusters
    >>> cells = np.outer(np.arange(60) < 12, [1.0, 1, 0])
    >>> a = xr.DataArray(cells, {"object": range(60), "variable": ["x", "y", "z"]})
    >>> settings = BiclusterSettings(method="bimax", k=1)
    >>> recoveries = resample_blocks(a, find_biclusters(a, settings), settings, 42, range(10))
    >>> block_stability(recoveries)
       stability stability_label
    0        1.0   highly stable
    """
    values, originals = values_of(a), [Blocks.bare(solution) for solution in solutions]
    settings = settings.at(solution.attrs["k"] for solution in solutions)
    scores = [np.empty((len(replicates), len(blocks))) for blocks in originals]
    # Without a block there is nothing to score, and the refits can be spared.
    for place, replicate in enumerate(replicates if any(originals) else ()):
        rng = stream(seed, "bicluster bootstrap", replicate)
        drawn = rng.integers(len(values), size=len(values))
        for table, blocks, refit in zip(scores, originals, _refit(values[drawn], settings, rng), strict=True):
            table[place] = best_matches(blocks, refit, drawn)
    return [xr.Dataset({"jaccard": (("replicate", "bicluster"), table)}) for table in scores]


def best_matches(blocks: Blocks, refit: Blocks, drawn: Ints) -> Floats:
    """Each block's best cell Jaccard index with `refit`, over the distinct cases `drawn`; NaN if none is."""
    cases = np.zeros((len(refit), len(drawn)), dtype=np.bool_)
    numbers, places = np.nonzero(refit.rows)
    cases[numbers, drawn[places]] = True
    seen = blocks.rows & (np.bincount(drawn, minlength=len(drawn)) > 0)
    matches = Cells.of(seen, blocks.columns).jaccard(Cells.of(cases, refit.columns))
    return np.where(seen.any(axis=1), matches.max(axis=1, initial=0), np.nan)


@checked
def block_stability(recoveries: Sequence[Recovery]) -> BlockStability:
    """Each block's mean score over the batches of replicates from `resample_blocks`, and its label."""
    scores = pd.DataFrame(np.concatenate([batch["jaccard"].values for batch in recoveries])).mean()
    return pd.DataFrame({"stability": scores, "stability_label": scores.map(stability_label).astype("str")})


def stability_label(score: float) -> str | None:
    """What a stability is called, or None if it is undefined."""
    return next((label for least, label in LABELS.items() if score >= least), None)


@checked
def reseed(a: Matrix, settings: BiclusterSettings, seed: int, replicates: range) -> list[list[Cells]]:
    """Fit `a` under one seed for each replicate. Gives, for each k, the blocks of each run.

    Examples
    --------
    >>> cells = np.outer(np.arange(60) < 20, [5.0, 5, 5, 0, 0, 0, 0, 0])
    >>> a = xr.DataArray(cells, {"object": range(60), "variable": range(8)})
    >>> (runs,) = reseed(a, BiclusterSettings(method="cheng_church", k=1), 42, range(10))
    >>> consensus_score(runs)
    1.0
    """
    values = values_of(a)
    runs = (_refit(values, settings, stream(seed, "bicluster consensus", number)) for number in replicates)
    packed = [[Cells.of(blocks.rows, blocks.columns) for blocks in run] for run in runs]
    return [list(at_one_k) for at_one_k in zip(*packed, strict=True)]


def consensus_score(runs: Sequence[Cells]) -> float:
    """The mean, over ordered pairs of runs, of how well the first one's blocks are matched in the second.

    A pair with an empty run scores 0. Unlike scikit-learn's function of this name, a block may be the best
    match of several.
    """
    found = [run for run in runs if len(run.counts)]
    if len(found) < 2:
        return 0.0
    pooled = Cells(*map(np.concatenate, zip(*found, strict=True)))
    firsts = np.cumsum([0] + [len(run.counts) for run in found[:-1]])
    # Each run matches itself perfectly, and that pair does not count.
    total = sum(np.maximum.reduceat(run.jaccard(pooled), firsts, axis=1).mean(axis=0).sum() - 1 for run in found)
    return float(total / (len(runs) * (len(runs) - 1)))
