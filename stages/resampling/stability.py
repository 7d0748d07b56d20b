"""How well each cluster, and each object's place in it, comes back under resampling."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from partita.schemas.contracts import checked
from partita.schemas.resampling import Resamples, Stability

RECOVERED, DISSOLVED = 0.75, 0.5


@checked
def stability(batches: Sequence[Resamples]) -> Stability:
    """Each cluster's mean Jaccard index and each object's confidence, over the refits that succeeded.

    Parameters
    ----------
    batches
        What `resample` gave for one fit, in one call or in several with different replicates.

    Examples
    --------
    >>> from partita.schemas.recipe import FitOptions
    >>> from partita.stages.dissimilarity.measure import dissimilarity
    >>> from partita.stages.fit.partition import fit
    >>> from partita.stages.resampling.bootstrap import resample
    >>> d = dissimilarity(np.r_[0:20, 100:120][:, None] * 1.0)
    >>> (two,) = fit(d, [2])
    >>> stability([resample(d, two, FitOptions(), range(10))])["stability"].values.tolist()
    [1.0, 1.0]
    """
    jaccard = np.concatenate([batch["jaccard"].values for batch in batches])
    kept = np.zeros(batches[0].sizes["object"])
    for batch in batches:
        kept += batch["kept"].values
    done = len(jaccard) or np.nan
    arrays = {
        "stability": ("group", jaccard.sum(axis=0) / done),
        "recovered": ("group", (jaccard >= RECOVERED).sum(axis=0)),
        "dissolved": ("group", (jaccard <= DISSOLVED).sum(axis=0)),
        "confidence": ("object", kept / done),
    }
    return xr.Dataset(arrays, attrs={"refits": len(jaccard), "failed": sum(b.attrs["failed"] for b in batches)})
