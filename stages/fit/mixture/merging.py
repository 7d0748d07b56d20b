"""Clusters of any shape from a mixture's classes (Baudry, Raftery, Celeux, Lo & Gottardo 2010)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import entr

from partita.stages.fit.mixture.criteria import MixtureFit


def merged(fit: MixtureFit) -> Iterator[MixtureFit]:
    """`fit`, and then fits of one cluster fewer each, down to one.

    Each joins the two clusters whose union most lowers the entropy of the probabilities. The density
    stays the same, and so does BIC.
    """
    yield fit
    while (k := fit.probabilities.shape[1]) > 1:
        probabilities = fit.probabilities
        own = fit.weights @ entr(probabilities)
        falls = np.full((k, k), -np.inf)
        for a in range(k - 1):
            together = fit.weights @ entr(probabilities[:, a, None] + probabilities[:, a + 1 :])
            falls[a, a + 1 :] = own[a] + own[a + 1 :] - together
        kept, joined = divmod(int(falls.argmax()), k)
        cluster = np.insert(np.arange(k - 1), joined, kept)
        mixture = replace(fit.mixture, cluster_of_class=cluster[fit.mixture.cluster_of_class])
        fit = replace(fit, mixture=mixture, probabilities=np.minimum(probabilities @ np.eye(k - 1)[cluster], 1))
        yield fit
