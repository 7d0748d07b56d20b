"""Ordinary data runs under every setting that is meant for it, and the advice in a message works."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import circmean

from partita.schemas.errors import Refusal

rng = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2], 20)
RATINGS = pd.DataFrame(rng.integers(1, 6, (60, 5))).add_prefix("q")
NOISE = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])


def warning(result, code):
    return next((each["message"] for each in result.summary["warnings"] if each["code"] == code), None)


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


@pytest.mark.parametrize("metric", ["euclidean", "gower", "mahalanobis"])
def test_a_cyclic_column_wraps_round_in_the_fit_the_profiles_and_prediction(study, metric):
    hours = (np.array([0, 8, 16])[GROUPS] + rng.uniform(-1.5, 1.5, 60)) % 24
    result = study(pd.DataFrame({"hour": hours}), cyclic={"hour": 24}, metric=metric, k=3)
    assert same_partition(result.labels, GROUPS)
    midnight = result.labels[0]
    means = result.tables["profiles"].set_index("cluster")["mean"]
    assert means[midnight] == pytest.approx(circmean(hours[:20], high=24))
    assert result.predict(pd.DataFrame({"hour": [23.9, 0.1, 48]}))["cluster"].tolist() == [midnight] * 3
    assert "hour around" in repr(result)


def test_one_column_is_enough(study, tmp_path):
    result = study(pd.DataFrame({"spend": 10 * GROUPS + NOISE.a}), k="2..4", gap=5, bootstrap=10, verdict=19)
    assert same_partition(result.labels, GROUPS)
    result.write(tmp_path / "out")


def test_a_transform_by_range_is_that_of_its_columns_also_in_prediction(study):
    table = RATINGS.assign(spend=np.exp(NOISE.a))
    by_hand = RATINGS.sub(RATINGS.mean(axis=1), axis=0).assign(spend=np.log1p(table.spend))
    transform = {"note:q4": "centre_rows", "sp*": "log1p"}
    result = study(pd.concat([pd.Series("", table.index, name="note"), table], axis=1), transform=transform, k=3)
    assert same_partition(result.labels, study(by_hand, k=3).labels)
    assert result.predict(table)["cluster"].tolist() == result.labels.tolist()
    with pytest.raises(Refusal, match="column in transform: 'spent'"):
        study(table, transform={"spent": "log1p"})


def test_gower_takes_patterns_and_the_logarithm_of_a_column_with_zeros(study):
    table = pd.DataFrame({"spend_a": 9**GROUPS - 1, "spend_b": 5.0**GROUPS, "a": NOISE.a})
    result = study(table, metric="gower", gower={"log": "spend_*", "weights": {"spend_a:spend_b": 3}}, k=3)
    assert result.summary["columns"] == {"spend_a": "log", "spend_b": "log", "a": "interval"}
    assert result.predict(table)["cluster"].tolist() == result.labels.tolist()


@pytest.mark.parametrize("metric", ["matching", "jaccard"])
def test_two_values_are_yes_and_no_whatever_their_codes(study, metric):
    flags = (RATINGS > 3).astype(int)
    expected = study(flags, metric=metric, k=3).labels.tolist()
    for table in (flags + 1, flags * 5, flags.map(["female", "male"].__getitem__)):
        result = study(table, metric=metric, k=3)
        assert result.labels.tolist() == result.predict(table)["cluster"].tolist() == expected
        assert "counts as yes" in repr(result).replace("\n", " ")


@pytest.mark.parametrize(("metric", "value"), [("correlation", 3), ("abscorrelation", 3), ("cosine", 0)])
def test_a_flat_row_is_left_out_and_named(study, metric, value):
    table = RATINGS.copy()
    table.iloc[6] = value
    result = study(table, metric=metric, method="pam", scale="none", k=3)
    assert result.labels.isna().to_numpy().nonzero()[0].tolist() == [6]
    assert "row 7." in warning(result, "flat_rows")
    assert "Left out: 1 flat row." in repr(result)
    assert (
        result.labels.dropna().tolist()
        == study(table.drop(6), metric=metric, method="pam", scale="none", k=3).labels.tolist()
    )


def test_variable_mode_advises_only_what_it_takes(study):
    table = RATINGS.assign(size=np.array(["S", "M", "L"])[GROUPS], smoker=np.where(NOISE.a > 0, "yes", "no"))
    for settings in ({"columns": "q0:size"}, {"columns": ["q*", "smoker"]}, {"incomplete": "keep"}):
        with pytest.raises(Refusal) as refusal:
            study(table, mode="variables", k=2, **settings)
        assert "gower" not in str(refusal.value)
    result = study(table, mode="variables", k=2, ordinal={"size": ["S", "M", "L"]})
    assert result.summary["objects"] == 6
    assert "gower" not in result.summary["excluded"]["columns"]["smoker"]


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_the_remedies_for_unbalanced_clusters_balance_them(study, metric):
    table = pd.DataFrame({"spend": np.r_[np.exp(4 * GROUPS[1:] + NOISE.a[1:] / 9), 1e5]})
    message = warning(study(table, metric=metric, k=3), "unbalanced")
    (transform,) = re.findall(r'COLUMN = "(\w+)"', message)
    assert "data.valid" in message
    for remedy in ({"transform": {"spend": transform}}, {"valid": {"spend": [0, 1e4]}}):
        assert not warning(study(table, metric=metric, k=2 + ("transform" in remedy), **remedy), "unbalanced")


@pytest.mark.parametrize(
    ("coding", "named"),
    [
        (pd.DataFrame({"shop": np.array([10, 20, 40])[GROUPS]}), "shop"),
        (pd.DataFrame({"shop": np.array([-5, 2.5])[GROUPS % 2]}), "shop"),
        (pd.get_dummies(np.arange(60) % 5, prefix="shop", dtype=int, drop_first=True), "the dummies shop_1"),
    ],
)
def test_a_split_on_codes_or_dummies_is_named_and_goes_when_they_are_described(study, coding, named):
    table, k = NOISE.assign(**coding), len(coding.drop_duplicates())
    assert f"repeat {named}" in warning(study(table, k=k, scale="none" if k < 5 else "zscore"), "category_split")
    assert not warning(study(table, k=k, describe="shop*"), "category_split")


def test_groups_that_a_battery_of_ratings_agrees_on_are_no_category_split(study):
    assert not warning(study(pd.DataFrame(dict.fromkeys("abcd", 2 * GROUPS + 1)), k=3), "category_split")
