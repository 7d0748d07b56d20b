"""What changed between two runs or two waves."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from partita import compare
from partita.stages.placement.transitions import transitions


def wave(centres, seed, size=40):
    rng = np.random.default_rng(seed)
    sizes = [size - 5 * number for number in range(len(centres))]
    return pd.DataFrame(np.repeat(centres, sizes, axis=0) + rng.normal(0, 0.3, (sum(sizes), 2)), columns=["a", "b"])


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("1122", "2211", {("stayed", (1,), (2,)), ("stayed", (2,), (1,))}),
        ("111122", "113322", {("split", (1,), (1, 3)), ("stayed", (2,), (2,))}),
        ("1122", "1111", {("merged", (1, 2), (1,))}),
        ("1100", "1122", {("stayed", (1,), (1,)), ("new", (), (2,)), ("gone", (2,), ())}),
        ("1" * 20 + "2", "1" * 21, {("stayed", (1,), (1,)), ("gone", (2,), ())}),
    ],
)
def test_each_kind_of_change_is_told(earlier, later, expected):
    found = transitions(np.array(list(earlier), int), np.array(list(later), int), [1, 2])
    assert {(each.change, each.earlier, each.later) for each in found} == expected


def test_two_runs_of_one_table_are_compared_by_position(analysis, partita):
    partita(f"run {analysis} --method kmeans --k 3 --out a")
    partita(f"run {analysis} --method pam --k 4 --out b --set data.describe=[]")
    found = json.loads(partita("compare a b --json").out)
    labels = [pd.read_csv(f"{folder}/clustered.csv")["cluster"] for folder in "ab"]
    assert found["ari"] == pytest.approx(adjusted_rand_score(*labels))
    assert found["settings"]["cluster.k"] == {"a": [3], "b": [4]}
    assert set(found["settings"]) == {"cluster.k", "cluster.method", "data.describe"}
    assert sorted(each["change"] for each in found["transitions"]) == ["split", "stayed", "stayed"]
    assert sum(each["n"] for each in found["moves"]) == found["shared"] == 60
    assert "split into" in partita("compare a b").out


def test_rows_are_paired_by_id_and_those_that_moved_are_named(study, shops):
    later = shops.copy()
    later.loc[0, ["spend", "visits"]] = shops.loc[35, ["spend", "visits"]]
    later.loc[50:, "basket"] += 2
    a, b = (study(table, id="shop", method="kmeans", k=3) for table in (shops.head(58), later[::-1]))
    found = compare(a, b)
    assert found.moved.to_numpy().tolist() == [["s00", 1, 2]]
    assert (found.as_json()["shared"], found.as_json()["placed"]) == (58, 2)
    assert found.shares["share_b"].tolist() == pytest.approx([29 / 60, 21 / 60, 10 / 60])
    largest = found.profiles.loc[found.profiles["shift"].abs().idxmax()]
    assert (largest["b"], largest["variable"]) == (3, "basket")


def test_another_wave_is_placed_by_the_earlier_model_as_match_does(study):
    first = study(wave([[0, 0], [10, 0], [0, 10]], 0), method="kmeans", k=3, scale="none")
    second = study(wave([[0, 0], [10, 0], [-12, -12]], 1), method="kmeans", k=3, scale="none", match=first)
    found = compare(first, second)
    assert [(each.change, each.earlier) for each in found.transitions] == [
        ("stayed", (1,)),
        ("stayed", (2,)),
        ("new", ()),
        ("gone", (3,)),
    ]
    assert second.summary["transitions"] == json.loads(json.dumps(found.as_json()["transitions"]))


def test_a_part_of_an_earlier_cluster_is_not_called_new(study):
    table = wave([[0, 0], [3, 0], [20, 20]], 0)
    finer = study(table, method="kmeans", k=3, scale="none", match=study(table, method="kmeans", k=2, scale="none"))
    assert "1 split into 1 and 3 (75 rows); 2 stayed (30 rows)" in " ".join(repr(finer).split())


def test_other_kinds_of_study_are_refused(study, shops):
    with pytest.raises(ValueError, match="B is not one"):
        compare(study(shops, method="kmeans", k=2), study(shops, target="region"))
