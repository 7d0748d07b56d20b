"""How the file, the flags and the keywords become settings, and what the manifest says of them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from partita.pipeline.config.configure import configure

TABLE = Path("shops.csv")


@pytest.fixture
def settings_of(partita, analysis):
    def settings(flags):
        assert partita(f"run {analysis} --out out --no-cache {flags}").status == 0
        return json.loads(Path("out/manifest.json").read_text())["settings"]

    return settings


def test_flags_and_set_win_over_the_file(settings_of):
    settings = settings_of(
        "--columns spend,visits --scale range --method pam,hierarchical --metric maximum --linkage average "
        "--set cluster.k=9 --k 2,4 --choose 4 --seed 7 --set checks.gap=0 --set checks.mds=none "
        "--set 'output.names={ 1 = \"Big\" }'"
    )
    assert settings["seed"] == settings["bootstrap_seed"] == 7
    assert (settings["data"]["columns"], settings["data"]["id"]) == (["spend", "visits"], "shop")
    wanted = {"scale": ["range"], "method": ["pam", "hierarchical"], "metric": ["maximum"], "k": [2, 4]}
    assert settings["cluster"] == settings["cluster"] | wanted | {"linkage": ["average"], "choose": 4}
    assert settings["checks"] == settings["checks"] | {"gap": 0, "mds": "none", "bootstrap": 10}
    assert settings["output"]["names"] == {"1": "Big"}


def test_an_override_displaces_what_contradicts_it(analysis):
    assert configure(Path(analysis), {"height": 2}).cluster.k is None
    assert configure(Path(analysis), {"columns": ["spend", "region"]}).data.describe == ()
    assert configure(Path(analysis), {"mode": "biclusters"}).study == "bicluster"


def test_a_shared_key_goes_to_the_study_that_is_run(write):
    path = Path(write("blocks.toml", '[data]\npath = "shops.csv"\n[bicluster]\nmethod = "bimax"'))
    assert configure(path, {"k": 4}).bicluster.k == (4,)
    assert configure(path, {"mode": "cases", "k": 4}).cluster.k == (4,)


def test_paths_in_a_file_are_relative_to_it(write):
    path = Path(write("work/a.toml", '[data]\npath = "~old.csv"\n[output]\nmatch = "../before"'))
    settings = configure(path, {})
    assert (settings.data.path, settings.output.match) == (Path("work/~old.csv"), Path("work/../before"))
    assert configure(path, {"match": "~/before"}).output.match == Path.home() / "before"


def test_a_file_from_windows_is_read(analysis):
    Path("saved.TOML").write_text(Path(analysis).read_text(), encoding="utf-8-sig", newline="\r\n")
    assert configure(Path("saved.TOML"), {}) == configure(Path(analysis), {})


@pytest.mark.parametrize(
    ("odd", "usual"),
    [
        ({"k": np.int64(3), "seed": np.uint8(1), "choose": np.int32(3)}, {"k": 3, "seed": 1, "choose": 3}),
        ({"k": np.array(3)}, {"k": 3}),
        ({"k": np.arange(2, 5)}, {"k": "2..4"}),
        ({"k": {4, 2}}, {"k": "2, 4"}),
        ({"k": range(2, 9, 3)}, {"k": [8, 5, 2, 2]}),
        ({"linkage": {"ward", "single", "median", "average"}}, {"linkage": ["average", "median", "single", "ward"]}),
        ({"columns": pd.Index(["a", "b"])}, {"columns": ["a", "b"]}),
        ({"columns": [2023, 2024]}, {"columns": ["2023", "2024"]}),
        ({"missing": {"a": np.int64(9)}}, {"data": {"missing": {"a": [9]}}}),
        ({"gap": False, "bootstrap": "none", "verdict": np.int64(0)}, {"gap": 0, "bootstrap": 0, "verdict": 0}),
        ({"tendency": 0, "mds": False, "additive": "none"}, {"tendency": False, "mds": "none"}),
        ({"gap": None}, {}),
    ],
)  # fmt: skip
def test_other_spellings_give_the_same_settings(odd, usual):
    assert configure(TABLE, odd).model_dump_json() == configure(TABLE, usual).model_dump_json()


@pytest.mark.parametrize(
    ("keywords", "rows", "expected"),
    [
        ({}, 60, [["zscore"], ["kmeans"], ["euclidean"], None, list(range(2, 11))]),
        ({}, 5, [["zscore"], ["kmeans"], ["euclidean"], None, [2, 3, 4]]),
        ({"height": 4}, 60, [["zscore"], ["hierarchical"], ["euclidean"], ["ward"], None]),
        ({"metric": "gower", "k": 3}, 60, [["none"], ["pam"], ["gower"], None, [3]]),
        (
            {"metric": ["euclidean", "canberra"], "k": 3},
            60,
            [None, None, ["euclidean", "canberra"], None, [3]],
        ),
        # The skipped recipe is listed at 2..10, and the other fitted at 2..4.
        (
            {"method": "kmeans", "metric": ["euclidean", "maximum"]},
            5,
            [["zscore"], ["kmeans"], ["euclidean", "maximum"], None, None],
        ),
    ],
)
def test_the_manifest_spells_out_the_defaults_and_still_verifies(shops, study, partita, keywords, rows, expected):
    shops.head(rows).to_csv(TABLE, index=False)
    study(TABLE, **keywords).write("out")
    cluster = json.loads(Path("out/manifest.json").read_text())["settings"]["cluster"]
    assert [cluster[key] for key in ("scale", "method", "metric", "linkage", "k")] == expected
    assert partita("verify out").status == 0
