"""The rules that describe a partition."""

import numpy as np
import pandas as pd
import pytest

from partita.schemas.errors import Refusal
from partita.stages.trees.describe import describe_clusters, rules_text


@pytest.fixture
def describe(coded):
    return lambda frame, labels, sample=None: describe_clusters(*coded(frame), np.asarray(labels), 42, sample)


def blobs(sizes, spread=4.0, variables=4, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(0, spread, (len(sizes), variables))[labels] + rng.normal(size=(len(labels), variables))
    return pd.DataFrame(x).add_prefix("x"), labels + 1


def assert_leaves_count(description, leaf, labels):
    leaves = description.leaves
    assert np.bincount(leaf).tolist() == leaves["size"].tolist()
    right = np.bincount(leaf, labels == leaves["cluster"].to_numpy()[leaf])
    np.testing.assert_allclose(right / leaves["size"], leaves["purity"])


@pytest.mark.parametrize(
    ("sizes", "spread", "sample"),
    [
        ([200] * 4, 1.5, None),
        ([600, 300, 3, 1], 4, None),
        ([600, 300, 5], 0, None),
        ([15] * 100, 4, None),
        ([4000, 3000, 2, 1], 4, 200),
        ([1, 1], 4, None),
        ([2, 2, 1], 4, None),
    ],
)
def test_every_cluster_gets_rules_that_count_all_rows(sizes, spread, sample, describe, leaf_by_rules):
    frame, labels = blobs(sizes, spread)
    description = describe(frame, labels, sample)
    assert set(description.leaves["cluster"]) == set(labels)
    assert description.grown_on == (sample or len(frame))
    assert_leaves_count(description, leaf_by_rules(frame, description.leaves["rule"]), labels)


def test_the_tree_stops_at_four_levels_if_every_cluster_has_a_leaf(describe):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 5))).add_prefix("x")
    assert describe(frame, 1 + (frame.sum(axis=1) > 0)).nodes["depth"].max() == 4


def test_sixteen_clusters_in_a_row_fit_in_four_levels(describe):
    labels = np.repeat(np.arange(1, 17), 30)
    description = describe(pd.DataFrame({"x": labels * 10.0}), labels)
    assert (description.nodes["depth"].max(), len(description.leaves), description.accuracy) == (4, 16, 1)


def test_accuracy_is_that_of_held_out_rows(describe):
    assert describe(*blobs([10] * 20, spread=0)).accuracy < 0.15


def test_levels_outside_the_sample_have_a_rule(describe, leaf_by_rules):
    town = np.repeat(np.arange(42), [1500, 1500] + [1] * 40)
    frame, labels = pd.DataFrame({"town": [f"t{i}" for i in town]}), 1 + town % 2
    description = describe(frame, labels, 100)
    assert_leaves_count(description, leaf_by_rules(frame, description.leaves["rule"]), labels)


def test_rows_with_blanks_are_counted(describe, mixed):
    description = describe(mixed[["a", "b", "c", "town"]], 1 + (mixed["two"] == "yes"))
    assert description.leaves["size"].sum() == len(mixed)
    assert description.accuracy > (mixed["two"] == "no").mean()


def test_clusters_that_no_single_split_helps_with(describe):
    frame = pd.DataFrame({"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10})
    assert set(describe(frame, 1 + (frame["a"] != frame["b"])).leaves["cluster"]) == {1, 2}


def test_a_cluster_that_nothing_tells_apart_is_named(describe):
    description = describe(pd.DataFrame({"x": [0] * 10 + [1] * 10}), [1] * 10 + [2] * 9 + [5])
    assert description.without_rule == (5,)
    assert rules_text(description, {2: "Regulars"}).splitlines() == [
        "Cross-validated accuracy: 95.0% of the cases are put in their own cluster.",
        "No rule tells these clusters from the others: 5.",
        "",
        "Cluster 1",
        "  x < 0.5  (size 10, purity 100.0%)",
        "",
        "Cluster 2: Regulars",
        "  x >= 0.5  (size 10, purity 90.0%)",
    ]


def test_the_text_states_the_sample(describe):
    assert "a sample of 100 cases" in rules_text(describe(*blobs([300, 300]), 100), {})


def test_one_cluster(describe):
    leaves = describe(pd.DataFrame({"x": [1, 2, 3]}), [1, 1, 1]).leaves
    assert leaves.to_dict("records") == [{"rule": "every row", "cluster": 1, "size": 3, "purity": 1}]


@pytest.mark.parametrize("labels", [[0, 1, 1], [1, 2]])
def test_labels_must_number_each_case_from_one(labels, describe):
    with pytest.raises(Refusal, match="3 cluster numbers from 1"):
        describe(pd.DataFrame({"x": [1, 2, 3]}), labels)
