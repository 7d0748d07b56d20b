from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from partita.pipeline import run

MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
TYPED = ["</script>", "<img src=x>", "$x_1$", "a.b[0]", "{{x}}", "__proto__", "<!--<script>", "顧客満足度"]
TYPED += ['C:\\new "a"', "it's &amp;"]
LONG = "顧客満足度の総合評価スコア（過去十二か月の平均値）" * 2
QUICK = {"gap": 0, "bootstrap": 10, "verdict": 0, "starts": 3, "swaps": 0}
OFF = QUICK | {"bootstrap": 0, "tendency": False, "mds": "none", "output": {"rules": False}}


def _typed_table():
    rng = np.random.default_rng(0)
    groups = np.arange(36) % 3
    table = pd.DataFrame(rng.normal(size=(36, 10)) + 5 * (groups[:, None] == np.arange(10) % 3), columns=TYPED)
    return table.assign(
        constructor=np.array(TYPED)[[0, 5, 8]][groups], id=[f"<b>{TYPED[i % 10]}{i}" for i in range(36)]
    )


def _runs(examples):
    penguins, listeners = examples / "penguins.csv", examples / "listeners.csv"
    measured = {"source": penguins, "columns": MEASURES, **QUICK}
    typed = {"source": _typed_table(), "id": "id"}
    places = np.array([0.0, 1, 2, 10, 11, 13])
    matrix = pd.DataFrame(np.abs(places - places[:, None]), columns=TYPED[:6])
    sweep = {"method": "cheng_church", "k": "2..4", "stability": True, "f_statistics": True, "overlap": True}
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 5))).add_prefix("v")
    return {
        "kmeans": measured | {"k": "2..5", "describe": ["species"], "gap": 10, "verdict": 19},
        "ward": measured | {"linkage": "ward", "k": "2..6", "choose": 3},
        "named": measured
        | {"method": "kmeans", "k": "2..4", "choose": 3, "truth": "species", "describe": ["sex"], "verdict": 19}
        | {"names": {1: "Adelie", 2: "Gentoo", 3: "Chinstrap"}},
        "resampled": measured | {"method": "kmeans", "k": "1..3", "choose": "pac"},
        "centroid": measured | {"linkage": "centroid", "k": [2, 5], "mds": "nonmetric"},
        "grid": measured | {"method": ["kmeans", "pam"], "metric": ["euclidean", "manhattan"], "k": "2..3"},
        "gower": {"source": penguins, "metric": "gower", "incomplete": "keep", "k": "2..3", **QUICK},
        "one": measured | {"k": 1},
        "off": measured | OFF | {"k": 3},
        "sampled": measured | {"k": "2..3", "sample_size": 200},
        "variables": {"source": listeners, "mode": "variables", "linkage": "average", **QUICK},
        "given": {
            "source": matrix.assign(name=TYPED[:6])[["name", *matrix]],
            "kind": "dissimilarity",
            **QUICK,
        },
        "typed": typed
        | QUICK
        | {"describe": ["constructor"], "linkage": "ward", "k": "2..4"}
        | {"output": {"names": dict(enumerate(TYPED[:3], start=1))}},
        "typed_blocks": typed | {"bicluster": {"method": "cheng_church", "k": 2}},
        "typed_tree": typed | {"decision_tree": {"target": "constructor", "min_split": 6, "min_leaf": 3}},
        "sweep": {"source": listeners, "id": "listener", "bicluster": sweep, "bootstrap": 10},
        "no_blocks": {"source": noise, "mode": "biclusters"},
        "regression": {"source": penguins, "decision_tree": {"target": "body_mass_g"}},
        "no_splits": {
            "source": noise,
            "decision_tree": {"target": "v0", "cp": 1, "folds": 0, "prune": "none"},
        },
    }


def _stress_runs():
    rng = np.random.default_rng(2)
    groups = np.arange(500) % 50
    wide = pd.DataFrame(rng.normal(size=(500, 300)) + 2 * rng.normal(size=(50, 300))[groups]).add_prefix(LONG)
    named = {"source": wide.assign(id=[f"{LONG}{i}" for i in range(500)]), "id": "id"}
    names = {"names": {group: f"{LONG}{group}" for group in range(1, 51)}, "rules": False}
    lattice = pd.DataFrame({"x": np.arange(3001) // 50, "y": np.arange(3001) % 50})
    return {
        "crowded": named | QUICK | {"linkage": "ward", "k": "49..51", "choose": 50, "output": names},
        "tied": OFF | {"source": lattice, "scale": "none", "linkage": "single", "k": 2},
    }


def pytest_generate_tests(metafunc):
    if "kind" in metafunc.fixturenames:
        metafunc.parametrize("kind", list(_runs(metafunc.config.rootpath / "examples")))


@pytest.fixture(scope="session")
def result_of(examples):
    """The result of each kind of run, made when it is first needed."""
    runs = _runs(examples) | _stress_runs()
    return cache(lambda kind: run(**runs[kind], cache=False, quiet=True, workers=1))


@pytest.fixture(scope="session")
def typed():
    """Names that must appear as they were typed, and do nothing."""
    return TYPED


@pytest.fixture(scope="session")
def repeated():
    """Makes a clustering result larger by repeating each of its rows."""

    def repeat(result, times):
        tables = dict(result.findings.tables)
        for name in ("clustered", "labels", "ordination"):
            tables[name] = tables[name].iloc[np.arange(len(tables[name])).repeat(times)].reset_index(drop=True)
        summary = result.summary | {"objects": times * result.summary["objects"]}
        return replace(result, findings=replace(result.findings, tables=tables, summary=summary))

    return repeat
