"""A biclustering study from table to findings and text."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from partita.pipeline import load, run
from partita.pipeline.graph.engine import Engine
from partita.pipeline.resources import Resources
from partita.pipeline.studies.bicluster import outline
from partita.pipeline.text.bicluster import render
from partita.schemas.errors import Refusal
from partita.schemas.notices import CODES
from partita.schemas.settings import Settings
from partita.schemas.table import Table
from partita.stages.bicluster.fit import ALGORITHMS

CHECKS = {"stability": True, "f_statistics": True, "overlap": True}


def codes(findings):
    found = [warning["code"] for warning in findings.summary["warnings"]]
    assert set(found) <= set(CODES)
    return found


def test_outputs_name_cases_by_their_rows_and_ids(study, survey):
    frame = survey.assign(who=[f"p{row}" for row in range(1, 91)], fixed=1.0)
    frame.loc[2, "q5"] = np.nan
    findings = study(frame, {"data": {"id": "who"}}, scale="none", **CHECKS)
    tables, rows = findings.tables, [1, 2, *range(4, 21)]
    first = tables["members"].query("bicluster == 1")
    assert first["name"].tolist() == [*map(str, rows), "q0", "q1", "q2", "q3"]
    assert first["id"].dropna().tolist() == [f"p{row}" for row in rows]
    assert list(tables["clustered"]) == [*frame, "BC1_k2", "BC2_k2"]
    assert tables["clustered"]["BC1_k2"].tolist() == [1, 1, pd.NA] + [1] * 17 + [0] * 70
    assert tables["variable_memberships"]["count"].tolist() == [1, 1, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0]
    assert tables["case_memberships"]["count"].sum() == 34
    assert tables["biclusters"]["stability"].min() > 0.75
    assert findings.summary["excluded"]["rows"] == 1
    assert set(findings.summary["excluded"]["columns"]) == {"who", "fixed"}
    assert "sweep" not in tables


def test_the_heatmap_tables_line_up(study, survey):
    details = study(survey, scale="none").details
    rows, columns = details["heatmap_rows"], details["heatmap_columns"]
    assert np.array_equal(details["heatmap"], survey.loc[rows["row"] - 1, columns["variable"]])
    assert set(rows["row"][rows["BC1_k2"] == 1]) == set(range(1, 21))
    assert (len(details["row_tree"]), len(details["column_tree"])) == (89, 11)


@pytest.mark.parametrize("method", ["bimax", "cheng_church", "fabia"])
def test_a_line_of_the_sweep_equals_the_single_run(study, survey, method):
    options = CHECKS | {"method": method, "consensus": ALGORITHMS[method].random}
    swept, single = study(survey, k="1..3", workers=2, **options), study(survey, k=2, **options)
    line = swept.tables["sweep"].set_index("k").loc[2].dropna().to_dict()
    figures = (line.keys() & single.summary.keys()) - {"suggested"}
    assert figures >= {"explained", "stability", "significant_row", "msr", "cell_coverage"}
    assert {name: line[name] for name in figures} == {name: single.summary[name] for name in figures}
    assert swept.summary["suggested_rule"] == "stability"
    assert swept.summary["stability"] == swept.tables["sweep"]["stability"].max()
    assert f"Suggested k = {swept.summary['k']}" in render(swept)


def test_the_cache_serves_a_wider_sweep_without_changing_it(study, survey, tmp_path):
    options, counts = {"method": "cheng_church", "stability": True}, {}
    study(survey, k=3, cache=tmp_path / "cache", **options)
    warm = study(survey, k="2..4", cache=tmp_path / "cache", counts=counts, **options)
    assert (counts["fit"]["cached"], counts["fit"]["computed"], counts["ordination"]["computed"]) == (1, 2, 0)
    cold = study(survey, k="2..4", **options)
    assert warm.summary == cold.summary
    for name, table in cold.tables.items():
        assert_frame_equal(warm.tables[name], table, check_exact=True)


def test_the_bootstrap_seed_moves_the_diagnostics_only(study, survey):
    one, other = (study(survey, {"bootstrap_seed": s}, method="cheng_church", **CHECKS) for s in (1, 2))
    assert_frame_equal(one.tables["members"], other.tables["members"])
    assert one.summary["stability"] != other.summary["stability"]


@pytest.mark.parametrize("k", [2, "2..3"])
def test_no_block_is_a_result_that_names_the_setting_to_loosen(study, survey, k):
    findings = study(survey, method="bimax", k=k, min_rows=80, **CHECKS)
    summary = json.loads(json.dumps(findings.summary, allow_nan=False))
    assert codes(findings) == ["no_blocks", "stability_unmeasured"]
    assert (summary["explained"], summary["msr"], summary["suggested"]) == (0, None, None)
    assert summary["withheld"]["msr"] == "no block was found"
    assert findings.tables["biclusters"].empty
    assert "lower min_rows" in render(findings)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"method": "bimax", "k": 4, "quantile": 0.7, "min_rows": 15, "min_columns": 3}, "fewer_blocks"),
        ({"method": "bimax", "k": 6, "min_columns": 1}, "degenerate"),
        ({"method": "bimax", "k": "2..3", "quantile": 0.02, "order": "discovery"}, "high_overlap"),
        ({"method": "bimax", "k": 1}, "low_coverage"),
        ({"method": "bimax", "quantile": 0.01}, "high_coverage"),
    ],
)
def test_warnings(study, survey, options, wanted):
    assert wanted in codes(study(survey, **options))


def test_a_failed_k_keeps_its_line(study, survey, monkeypatch):
    sound = ALGORITHMS["fabia"]

    def fragile(a, settings, seed):
        if settings.ks == (2,):
            raise FloatingPointError("overflow")
        return sound.fit(a, settings, seed)

    monkeypatch.setitem(ALGORITHMS, "fabia", replace(sound, fit=fragile))
    findings = study(survey, method="fabia", k="1..3")
    assert findings.tables["sweep"]["status"].tolist() == ["ok", "failed", "ok"]
    assert findings.summary["recipes"]["zscore-fabia"]["status"] == "failed"
    assert "Failed at k = 2: FloatingPointError: overflow" in render(findings)
    with pytest.raises(FloatingPointError):
        study(survey, method="fabia", k=2)


@pytest.mark.parametrize(
    ("rest", "options", "message"),
    [
        ({}, {"method": "bimax", "consensus": True}, "BiMax is deterministic"),
        ({"checks": {"bootstrap": 0}}, {"stability": True}, "checks.bootstrap = 0"),
        ({"data": {"incomplete": "keep"}}, {}, "does not apply"),
        ({}, {"method": "fabia", "k": 13}, "12 or less"),
    ],
)
def test_a_refused_study_leaves_nothing_in_the_cache(study, survey, tmp_path, rest, options, message):
    with pytest.raises(Refusal, match=message):
        study(survey, rest, cache=tmp_path / "cache", **options)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_outline_lists_the_tasks_and_fits_nothing(survey):
    settings = Settings(bicluster={"method": "fabia", "k": "2..4", "stability": True})
    with Engine(Resources.resolve(cache=None, quiet=True)) as engine:
        plan = outline(Table(survey), settings, engine)
        assert engine.survey(plan.tasks)["fit"] == {"cached": 0, "to_do": 3}
    assert plan.recipes == ["zscore-fabia, k = 2..4"]
    assert set(engine.counts) == {"prepare"}


def test_the_text_fits_on_one_screen(study, survey):
    text = render(study(survey.add_suffix("_of_the_survey"), method="bimax", k=40, **CHECKS))
    assert len(text.splitlines()) <= 40
    assert max(map(len, text.splitlines())) <= 100
    assert "more in biclusters.csv" in text


def test_the_example_finds_its_three_tastes_and_reads_back(examples, tmp_path):
    result = run(examples / "listeners-biclusters.toml", cache=False, quiet=True, bootstrap=10)
    result.write(tmp_path / "results")
    blocks = pd.read_csv(tmp_path / "results" / "biclusters.csv")
    assert blocks[["rows", "columns"]].to_numpy().tolist() == [[36, 4], [28, 3], [20, 3]]
    assert load(tmp_path / "results").summary == result.summary
