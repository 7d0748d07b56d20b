"""t-SNE, and its trustworthiness against scikit-learn's."""

import numpy as np
import pytest
from sklearn import manifold
from sklearn.datasets import load_digits

from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import EUCLIDEAN, METRICS
from partita.stages.ordination.classical import classical_scaling
from partita.stages.ordination.tsne import tsne


def mapped(x, metric=EUCLIDEAN):
    d = Dissimilarity.between(np.asarray(x, dtype=float), metric)
    return tsne(d, classical_scaling(d))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_digits_keep_their_neighbours(metric):
    x = load_digits().data[:400] + np.random.default_rng(0).normal(scale=0.01, size=(400, 64))
    found = mapped(x, METRICS[metric])
    assert found.attrs["fit"] == pytest.approx(manifold.trustworthiness(x, found["coordinates"].values, metric=metric))
    assert found.attrs["fit"] > 0.985


@pytest.mark.parametrize("values", [[0, 0, 1], [0, 0, 1, 5], [0, 0, *range(1, 12)]])
def test_a_few_objects_on_a_line_have_a_map_on_which_copies_coincide(values):
    points = mapped(np.c_[values])["coordinates"].values
    assert len(np.unique(points, axis=0)) == len(values) - 1
    assert (points[0] == points[1]).all()
