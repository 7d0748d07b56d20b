"""What the tables hold: the user's rows and text, variables, and the objects of a given matrix."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.metrics import silhouette_samples

MEASURES = ["spend", "visits", "basket"]


def lines(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_rows_keep_their_order_their_text_and_their_numbers(study, write):
    text = "code,x,y,cluster\n007,1.50,1,a\n008,,1,b\n009,9,9,c\n010,1e0,2,NA\n011,9.0,8,\n012,2,1,f\n"
    result = study(write("t.csv", text), id="code", columns=["x", "y"], k=2)
    result.write("out")
    clustered = lines("out/clustered.csv")
    assert [list(line.values())[:4] for line in clustered] == [line.split(",") for line in text.split()[1:]]
    assert list(clustered[0])[3:5] == ["cluster_input", "cluster"]
    assert [line["cluster"] for line in clustered] == ["1", "", "2", "1", "2", "1"]
    assert result.summary["excluded"]["rows"] == 1
    assert "Left out: 1 incomplete row" in repr(result)
    for name in ("labels", "ordination"):
        keys = [(line["row"], line["code"]) for line in lines(f"out/{name}.csv")]
        assert keys == [("1", "007"), ("3", "009"), ("4", "010"), ("5", "011"), ("6", "012")]
    first = lines("out/clusters.csv")[0]
    assert (first["medoid"], first["medoid_id"]) == ("1", "007")
    [solution] = lines("out/solutions.csv")
    assert [solution[key] for key in ("chosen", "sizes", "cophenetic", "linkage")] == ["true", "3 2", "", ""]


def test_biclustering_offers_no_metric_for_the_columns_that_it_leaves_out(shops, study):
    table = shops.assign(member=["yes", "no"] * 30, area=["01067", "04109", "10115"] * 20)
    assert study(table, mode="biclusters", id="shop").summary["excluded"]["columns"] == {
        "shop": "the id",
        "region": "categories, which need a `recode` to numbers or an order in `ordinal`",
        "member": "yes/no, which needs a `recode` to numbers",
        "area": "codes with leading zeros, which need a place in `numeric`",
    }
    with pytest.raises(ValueError, match=r"at least 2 numeric variables that vary, and there is 1\. Add more\.$"):
        study(table.drop(columns=["spend", "visits"]), mode="biclusters")
    recode = {"region": {"north": 1, "south": 2, "west": 3}, "member": {"yes": 1, "no": 0}}
    assert study(table, mode="biclusters", recode=recode, numeric=["area"]).summary["variables"] == 6


def test_an_id_called_row_gives_way(shops, study):
    labels = study(shops.rename(columns={"shop": "row"}), id="row", k=3).tables["labels"]
    assert labels.iloc[0, :2].to_dict() == {"row": 1, "row_input": "s00"}


def test_a_described_column_is_profiled_and_costs_no_row(shops, study):
    shops["age"] = [np.nan, *range(20, 79)]
    result = study(shops, describe=["age", "region"], k=3)
    assert result.summary["objects"] == 60
    profiles = result.profiles.set_index(["variable", "cluster"])
    ages = profiles.loc["age"]
    assert ages["mean"].tolist() == pytest.approx([49, *shops["age"].groupby(result.labels).mean()])
    assert (ages.index[0], set(ages["role"]), ages["n"].iloc[0]) == ("all", {"described"}, 59)
    assert profiles.loc["region"].loc[3, "share"].tolist() == pytest.approx([0.3, 0.3, 0.4])


def test_the_figures_are_those_of_the_written_labels(shops, study):
    result = study(shops, k="2..4", choose=4, dissimilarity=True)
    x = pd.DataFrame(zscore(shops[MEASURES], ddof=1))
    np.testing.assert_allclose(result.clustered["cluster_silhouette"], silhouette_samples(x, result.labels))
    np.testing.assert_allclose(result.dissimilarity.set_index("row"), squareform(pdist(x)), atol=1e-12)
    for line in result.solutions.itertuples():
        labels = result.tables["labels"][line.solution]
        assert line.wss == pytest.approx(((x - x.groupby(labels).transform("mean")) ** 2).sum(axis=None))
        assert line.sizes == " ".join(map(str, sorted(np.bincount(labels)[1:], reverse=True)))
        assert line.sizes == " ".join(map(str, np.bincount(labels)[1:]))


@pytest.mark.parametrize("keywords", [{}, {"metric": "gower"}, {"linkage": "average"}])
def test_the_order_of_the_rows_changes_nothing(shops, study, keywords):
    shops[MEASURES] = shops[MEASURES].round()
    options = {"k": "2..5", "choose": 5, "gap": 2, "bootstrap": 10, "rules": True} | keywords
    first, second = study(shops, **options), study(shops.sample(frac=1, random_state=0), **options)
    pd.testing.assert_series_equal(second.labels.sort_index(), first.labels)
    assert (first.summary, first.rules) == (second.summary, second.rules)
    for name in ("solutions", "profiles", "variables", "consensus"):
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], check_exact=True)


@pytest.mark.parametrize("escape", [True, False])
def test_formulas_are_escaped_in_every_file_and_numbers_are_not(shops, study, escape):
    shops.loc[:1, "shop"] = ["@SUM(A1)", "-3"]
    shops.rename(columns={"spend": "=spend"}).to_csv("t.csv", index=False)
    result = study("t.csv", id="shop", k=3, names={1: "+Big"}, escape_formulas=escape)
    result.write("out")
    mark = "'" * escape
    for name in ("clustered", "labels", "ordination"):
        assert [line["shop"] for line in lines(f"out/{name}.csv")[:2]] == [f"{mark}@SUM(A1)", "-3"]
    assert list(lines("out/clustered.csv")[0])[1] == lines("out/loadings.csv")[0]["variable"] == f"{mark}=spend"
    assert lines("out/clusters.csv")[0]["cluster_name"] == f"{mark}+Big"
    assert [warning["code"] for warning in result.summary["warnings"]] == ["cells_escaped"] * escape
    assert result.clustered["shop"][0] == "@SUM(A1)"


def test_variable_mode_has_a_line_for_each_variable(study):
    rng = np.random.default_rng(0)
    items = rng.normal(size=(80, 2))[:, [1, 0, 0, 1, 0]] + rng.normal(size=(80, 5)) / 3
    result = study(pd.DataFrame(items, columns=list("edcba")), mode="variables", metric="correlation", bootstrap=10)
    assert result.labels.to_dict() == {"e": 2, "d": 1, "c": 1, "b": 2, "a": 1}
    assert result.solutions["k"].tolist() == [2, 3, 4]
    assert {result.tables[name].columns[0] for name in ("clustered", "labels", "ordination")} == {"variable"}
    assert set(result.clusters["medoid"]) <= set("abcde")
    assert (result.summary["kind"], result.summary["objects"]) == ("variables", 5)
    assert {"verdict", "profiles", "model"} <= result.summary["withheld"].keys()
    assert "d, c, a" in repr(result)
    with pytest.raises(ValueError, match="no model"):
        result.predict(items)


def test_a_written_matrix_gives_the_same_clusters_again(shops, study, groups, partita):
    first = study(shops, method="pam", k="2..4", dissimilarity=True)
    first.write("first")
    given = study("first/dissimilarity.csv", kind="dissimilarity", k="2..4", bootstrap=10)
    assert given.solutions["solution"].tolist() == ["none-pam-k2", "none-pam-k3", "none-pam-k4"]
    assert given.labels.to_dict() == {str(row): cluster for row, cluster in enumerate(groups, start=1)}
    assert given.tables["labels"].columns[0] == "name"
    assert given.solutions["silhouette"].tolist() == pytest.approx(first.solutions["silhouette"].tolist())
    assert given.solutions["wss"].isna().all()
    assert "wss" in given.summary["withheld"]
    given.write("second")
    assert not Path("second/model.json").exists()
    assert partita("verify second").status == 0


def test_above_the_sample_size_every_row_is_clustered_and_the_summary_says_so(shops, study, groups):
    large = pd.concat([shops[MEASURES] + shift / 100 for shift in range(3)], ignore_index=True)
    result = study(large, k="2..4", sample_size=100, gap=2, bootstrap=10)
    assert result.labels.tolist() == groups * 3
    assert result.clustered["cluster_confidence"].notna().all()
    assert result.summary["sampled"]["stability"] == 100
    assert "From a sample of 100" in repr(result)
