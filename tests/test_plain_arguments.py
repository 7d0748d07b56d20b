"""Each stage takes a plain array or frame, and refuses anything else in words."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from partita.schemas.errors import Refusal
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import dissimilarity, given_dissimilarity
from partita.stages.fit.partition import fit
from partita.stages.fit.tree import grow_tree
from partita.stages.indices.internal import indices
from partita.stages.ordination.classical import classical_scaling
from partita.stages.ordination.components import principal_components
from partita.stages.prepare.scaling import analysis_matrix

X = np.array([[9, 9], [0, 0], [1, 0], [8, 9], [0, 1]])
PAM = FitOptions(method="pam")


@pytest.mark.parametrize("x", [X, X.tolist(), pd.DataFrame(X, index=list("edcba"))], ids=["array", "list", "frame"])
def test_plain_rows_keep_their_order(x):
    np.testing.assert_allclose(dissimilarity(x, "manhattan").square(), cdist(X, X, "cityblock"))
    fits = fit(x, [2], PAM)
    assert fits[0]["cluster"].to_series().to_dict() == dict(zip(pd.DataFrame(x).index, [2, 1, 1, 2, 1], strict=True))
    assert indices(x, fits)[0].attrs["silhouette"] == pytest.approx(silhouette_score(X, [2, 1, 1, 2, 1]))
    assert len(grow_tree(x)) == 4
    for points in (classical_scaling(x)["coordinates"], principal_components(x)["scores"]):
        np.testing.assert_allclose(cdist(points, points), cdist(X, X), atol=1e-9)


def test_plain_rows_are_scaled():
    np.testing.assert_allclose(analysis_matrix(X, "range"), X / 9)


def test_a_plain_matrix_of_distances():
    np.testing.assert_array_equal(given_dissimilarity(cdist(X, X)).square(), cdist(X, X))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dissimilarity("table.csv"), "this str as `x`: it must be a 2-D array or a frame of numbers"),
        (lambda: dissimilarity(pd.DataFrame({"town": ["a", "b"]})), "'town' holds something else; `prepare`"),
        (lambda: given_dissimilarity(X), "not square"),
        (lambda: fit(cdist(X, X), [2]), "pass it through `given_dissimilarity`"),
        (lambda: fit(X, 2), "`ks`: it must be a list"),
        (lambda: fit(X, [2], "pam"), "it must be a FitOptions"),
        (lambda: indices(X, [[1, 2, 2, 1, 2]]), "what an earlier stage gave"),
    ],
)
def test_anything_else_is_refused(call, words):
    with pytest.raises(Refusal, match=words):
        call()
