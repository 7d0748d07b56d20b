"""New rows, and new waves of data."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist

from partita.pipeline import load, verify
from partita.pipeline.prediction import batch
from partita.pipeline.readers import text as text_reader
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.linkage.records import LINKAGES

MEASURES = ["spend", "visits", "basket"]


@pytest.fixture
def fitted(shops, study):
    shops.to_csv("shops.csv", index=False)
    result = study("shops.csv", k=3)
    result.write("out")
    return result


@pytest.mark.parametrize("metric", METRICS)
def test_the_clustered_table_gets_its_own_labels(shops, study, metric):
    table = shops
    if metric in ("jaccard", "matching"):
        table = pd.DataFrame(np.random.default_rng(0).random((60, 6)) < 0.4)
    methods = ["pam", *(["kmeans"] if metric in ("euclidean", "mahalanobis") else [])]
    for recipe in [*({"method": name} for name in methods), *({"linkage": name} for name in LINKAGES)]:
        result = study(table, metric=metric, k=5, tendency=False, mds="none", **recipe)
        assert result.predict(table)["cluster"].tolist() == result.labels.tolist()


def test_the_command_writes_the_table_as_typed_and_then_the_clusters(fitted, shops, partita, write):
    text = "basket,cluster,visits,spend\n17.00,=a,10,10\n10,007,,17\n10,,10,1e2\n"
    done = partita(f"predict out {write('new.csv', text)} --out placed.csv")
    placed = pd.read_csv("placed.csv", dtype=str, keep_default_na=False)
    assert done.status == 0
    assert "Left empty: 1 row" in done.err
    assert placed.drop(columns="cluster_distance").to_dict("list") == {
        "basket": ["17.00", "10", "10"],
        "cluster_input": ["'=a", "007", ""],
        "visits": ["10", "", "10"],
        "spend": ["10", "17", "1e2"],
        "cluster": ["3", "", "1"],
        "cluster_unusual": ["false", "", "true"],
    }
    x = shops[MEASURES]
    distance = cdist([[10, 10, 17]], [x[50:].mean()], "seuclidean", V=x.var())
    assert float(placed["cluster_distance"][0]) == pytest.approx(distance.item())


def test_python_keeps_the_index_and_takes_a_path(fitted, shops, groups):
    new = shops[["basket", "spend", "visits"]].iloc[::-1]
    assert fitted.predict(new)["cluster"].sort_index().tolist() == groups
    assert fitted.predict(new.head(0)).columns[-1] == "cluster_unusual"
    new.to_csv("new.txt", sep="|", index=False, encoding="utf-16")
    assert fitted.predict(Path("new.txt"), encoding="utf-16")["cluster"].tolist() == groups[::-1]
    with pytest.raises(ValueError, match="Did you mean 'sheet'"):
        fitted.predict(new, shet=1)


def test_a_new_table_is_read_like_the_runs_own(shops, study, groups, partita, refused):
    text = shops[MEASURES].assign(town="Zürich").to_csv(sep=":", decimal=",", index=False)
    Path("old.csv").write_text(text + "Source: a survey\n", encoding="cp1252")
    result = study("old.csv", k=3, separator=":", decimal=",", encoding="cp1252", footer_rows=1)
    result.write("out")
    assert result.predict("old.csv")["cluster"].tolist() == groups

    # The footer belongs to the old file: here it would cost a row.
    Path("new.csv").write_text(text, encoding="cp1252")
    assert result.predict("new.csv")["cluster"].tolist() == groups
    done = partita("predict out new.csv --out placed.csv")
    assert 'separator = ":", decimal = ",", encoding = "cp1252"; --set overrides' in done.err
    assert pd.read_csv("placed.csv")["cluster"].tolist() == groups

    shops.to_csv("plain.csv", index=False)
    shops.to_csv("plain.tsv", index=False, sep="\t")
    assert "lacks 'spend'" in refused("predict out plain.csv --out placed.csv")
    for line in ("out plain.csv --set separator=, --set decimal=.", "out plain.tsv", "out/model.json plain.csv"):
        assert partita(f"predict {line} --out placed.csv").status == 0
        assert pd.read_csv("placed.csv")["cluster"].tolist() == groups


def test_the_reader_heeds_the_models_columns(shops, study, groups):
    table = shops[MEASURES].assign(size=["1,5", "2,5", "3,5"] * 20)
    table.to_csv("commas.csv", sep=";", decimal=",", index=False)
    result = study("commas.csv", metric="gower", nominal=["size"], weights={"size": 0.1}, k=3)
    with warnings.catch_warnings(action="error"):  # 1,5 is a level, and 1.5 would be an unseen one.
        assert result.predict("commas.csv")["cluster"].tolist() == groups
    new = pd.DataFrame({"spend": [10], "visits": 17, "basket": 10, "size": "1,5", "ignored": "1,234"})
    assert result.predict(new)["cluster"].tolist() == [2]


def test_memory_is_bounded_by_the_chunk_and_not_the_table(fitted, partita, monkeypatch):
    header, rows = Path("shops.csv").read_text().split("\n", 1)
    Path("long.csv").write_text(f"{header}\n{rows * 4000}")
    # What Arrow holds at each write is the text that has been read.
    held, write_csv = [], batch.write_csv
    monkeypatch.setattr(text_reader, "_BLOCK_BYTES", 50_000)
    monkeypatch.setattr(
        batch, "write_csv", lambda *a, **k: (write_csv(*a, **k), held.append(pa.total_allocated_bytes()))
    )
    before = pa.total_allocated_bytes()
    assert "240,000 rows" in partita("predict out long.csv --out placed.csv").err
    assert max(held) - before < Path("long.csv").stat().st_size / 2


def test_a_missing_column_is_refused(fitted, shops, refused):
    new = shops.rename(columns={"visits": "visit"})
    new.to_csv("new.csv", index=False)
    assert "'visits'" in refused("predict out new.csv --out placed.csv")
    with pytest.raises(ValueError, match="'visits'"):
        fitted.predict(new)


@pytest.mark.parametrize(
    ("keywords", "cluster"),
    [({}, pd.NA), ({"incomplete": "impute"}, 3), ({"incomplete": "keep", "metric": "gower"}, 3)],
)
def test_a_blank_is_treated_as_in_the_run(shops, study, keywords, cluster):
    result = study(shops, columns=MEASURES, k=3, missing={"visits": [-1]}, **keywords)
    new = pd.DataFrame({"spend": 10, "visits": [None, -1], "basket": 17})
    pd.testing.assert_extension_array_equal(result.predict(new)["cluster"].array, pd.array([cluster] * 2, "Int64"))


def test_an_unseen_level_matches_nothing_and_is_reported(shops, study, partita):
    result = study(shops, metric="gower", weights={"region": 0.1}, k=3)
    medoid = shops.iloc[[result.clusters["medoid"][0] - 1]].assign(region="east")
    with pytest.warns(UserWarning, match=r"region .* east \(1\)"):
        assert result.predict(medoid)["cluster_distance"].item() == pytest.approx(0.1 / 3.1)
    result.write("out")
    pd.concat([medoid, medoid]).to_csv("new.csv", index=False)
    assert "east (2)" in partita("predict out/model.json new.csv --out placed.csv").err


def test_chunks_change_nothing_and_a_late_fault_leaves_the_old_file(fitted, partita, refused, monkeypatch):
    partita("predict out shops.csv --out whole.csv")
    monkeypatch.setattr(batch, "CELLS_AT_ONCE", 70)
    assert "60 rows" in partita("predict out shops.csv --out chunked.csv").err
    Path("late.csv").write_text(Path("shops.csv").read_text() + "s60,lots,1,1,west\n")
    assert "Row 61" in refused("predict out late.csv --out chunked.csv")
    assert Path("chunked.csv").read_bytes() == Path("whole.csv").read_bytes()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--out shops.csv", "would replace"),
        ("--out out/model.json", "would replace"),
        ("--out out/clustered.csv", "would replace"),
        ("--out out", "is a folder"),
        ("--out placed.csv --set data.incomplete=impute", "incomplete does not apply"),
    ],
)
def test_the_command_is_refused(fitted, refused, flags, words):
    assert words in refused(f"predict out shops.csv {flags}")


def centres(**changes):
    return lambda model: model | {"centres": model["centres"] | changes}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda model: model | {"format": 3}, "Upgrade"),
        (lambda model: [model], "damaged"),
        (lambda model: {"format": 1}, "damaged"),
        (lambda model: model | {"metric": "sine"}, "damaged"),
        (lambda model: model | {"metric": "gower"}, "damaged"),
        (lambda model: model | {"metric": "mahalanobis"}, "damaged"),
        (lambda model: model | {"kind": "decision_tree"}, "damaged"),
        (lambda model: model | {"columns": model["columns"][:2]}, "damaged"),
        (centres(spread=[0, 1, 1]), "damaged"),
        (centres(clusters=[1]), "damaged"),
        (centres(points=[[None] * 3] * 3), "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(fitted, refused, damage, words):
    Path("model.json").write_text(json.dumps(damage(json.loads(Path("out/model.json").read_text()))))
    assert words in refused("predict model.json shops.csv --out placed.csv")


def test_a_cut_or_edited_model_in_its_folder_is_refused(fitted, refused):
    model = Path("out/model.json")
    text = model.read_text()
    for damaged in (text[:99], text.replace('"clusters":[1,2,3]', '"clusters":[1,3,2]')):
        model.write_text(damaged)
        assert "damaged" in refused("predict out shops.csv --out placed.csv")


def test_a_new_wave_keeps_the_numbers_in_every_output(fitted, shops, study):
    # The smallest group has grown to be the largest, the second is gone, and a new one has come.
    third = shops[50:]
    parts = [shops[:12], third, third.assign(spend=third["spend"] + 0.1)]
    pd.concat([*parts, shops[:5].assign(spend=40.0)])[MEASURES].to_csv("wave.csv", index=False)
    wave = study("wave.csv", k="2..3", choose=3, match="out", names={3: "Bulk"}, bootstrap=10, rules=True)
    expected, name = [1] * 12 + [3] * 20 + [4] * 5, wave.summary["chosen"]
    assert wave.labels.tolist() == wave.tables["labels"][name].tolist() == expected
    assert wave.ordination["cluster"].tolist() == wave.predict("wave.csv")["cluster"].tolist() == expected
    clusters = wave.clusters[wave.clusters["solution"] == name]
    assert clusters[["cluster", "size"]].to_numpy().tolist() == [[1, 12], [3, 20], [4, 5]]
    profiles = wave.profiles.query("solution == @name and variable == 'spend'").set_index("cluster")
    assert profiles.loc[4, "mean"] == 40
    assert wave.consensus.groupby("cluster")["n"].sum().to_dict() == {1: 12, 3: 20, 4: 5}
    assert [(each["cluster"], each["overlap"]) for each in wave.summary["match"]] == [
        (1, 12),
        (3, 20),
        (4, 0),
    ]
    assert "4 is new" in " ".join(repr(wave).split())
    assert "Bulk" in wave.rules
    wave.write("wave")
    assert verify("wave", quiet=True)
    assert study("wave.csv", k=3, match="wave").labels.tolist() == expected
    with pytest.raises(ValueError, match="would replace the input"):
        wave.write("out")


def test_a_match_that_lacks_a_column_is_refused_before_any_fit(fitted, shops, refused):
    shops.drop(columns="basket").to_csv("wave.csv", index=False)
    message = refused("run wave.csv --set output.match=out")
    assert "'basket'" in message
    assert "output.match" in message


def test_names_follow_the_clusters(shops, study):
    study(shops, k="2..4", names={1: "Big", 3: "Bulk", 4: "Rest"}).write("out")
    result = load("out")
    expected = ["Big"] * 30 + ["Cluster 2"] * 20 + ["Bulk"] * 10
    assert result.clustered["cluster_name"].tolist() == result.predict(shops)["cluster_name"].tolist() == expected
    assert "3 Bulk" in repr(result)
    assert "names cluster 4, which the chosen solution does not have" in repr(result)


@pytest.mark.parametrize(("out", "words"), [("shops.csv", "would replace"), ("placed.xlsx", "End --out in .csv")])
def test_the_output_is_neither_the_clustered_table_nor_misnamed(fitted, shops, refused, out, words):
    shops.to_csv("new.csv", index=False)
    assert words in refused(f"predict out new.csv --out {out}")


def test_rows_in_other_units_are_remarked_on(fitted, shops):
    with pytest.warns(UserWarning, match="60 of 60 rows are unusual"):
        fitted.predict(shops.assign(spend=shops["spend"] * 100))
