"""`Clusterer`, as scikit-learn sees it."""

import pytest
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from partita import Clusterer

QUICK = {"gap": 0, "bootstrap": 0, "verdict": 0, "settings": {"rules": False, "mds": "none", "tendency": False}}


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    results = check_estimator(Clusterer("2..3", method="kmeans", **QUICK), on_fail=None)
    assert len(results) > 40
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


def test_a_frame_keeps_its_names_and_a_dropped_row_is_minus_one(shops, groups):
    model = Clusterer("2..4", method="kmeans", **QUICK).fit(shops)
    assert (model.n_clusters_, model.feature_names_in_.tolist()) == (3, shops.columns.tolist())
    assert model.score(shops) == pytest.approx(silhouette_score(scale(shops.select_dtypes("number")), groups))
    shops.loc[0, "spend"] = None
    expected = [-1, *(group - 1 for group in groups[1:])]
    assert model.fit_predict(shops).tolist() == model.predict(shops).tolist() == expected


def test_scikit_learns_words_get_a_pointer():
    for call in (Clusterer, Clusterer().set_params):
        with pytest.raises(ValueError, match="Here it is seed"):
            call(random_state=0)
