"""The leading principal axes of a long, wide table, on which k-means' starts cost a fraction.

k means span at most k − 1 directions, and those of a good partition lie close to the leading axes (Drineas et
al. 2004). What is found there is only a proposal, which then converges on all the variables.
"""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.streams import stream

ROUNDS = 5
"""Of subspace iteration. An axis that needs more hardly stands out from the next, and so matters little."""


def leading_scores(rows: Floats, weights: Floats, axes: int) -> Floats:
    """The weighted `rows` in a basis that about spans their leading principal `axes` (Halko et al. 2011)."""
    centred = np.subtract(rows, weights @ rows / weights.sum(), out=np.empty(rows.shape, np.float32))
    shares = (weights / weights.sum()).astype(np.float32)[:, None]
    # A few spare axes hasten the last ones that are wanted.
    basis = stream(0, "principal axes").standard_normal((rows.shape[1], axes + 8), np.float32)
    for _ in range(ROUNDS):
        basis = np.linalg.qr(centred.T @ (centred @ basis * shares))[0]
    scores = (centred @ basis).astype(np.float64)
    return scores @ np.linalg.eigh(scores.T @ (scores * shares))[1][:, -axes:]
