import html
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from partita.pipeline import load, run
from partita.pipeline.report import document_of, page_of
from partita.pipeline.report.charts.colours import colour
from partita.pipeline.report.lettering import clipped_apart
from partita.pipeline.report.references import references
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.methods import METHOD_NAMES, as_method


def page(result):
    return page_of(result.findings, result.manifest)


def prose(result):
    """The text that a reader without JavaScript gets."""
    visible = re.sub(r"<(script|style|template)\b.*?</\1>", "", page(result), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", visible)).split())


def test_every_kind_of_run_reads_without_gaps(result_of, kind):
    text = prose(result_of(kind))
    assert "The analysis used partita" in text
    assert not re.search(r"\b(nan|None|False|inf)\b|<NA>|np\.", text)


def test_the_references_are_those_that_are_cited(result_of, kind):
    result = result_of(kind)
    paragraph, listing, _ = document_of(result.findings, result.manifest).sections[-1].blocks
    records = [*map(as_method, METHOD_NAMES), *METRICS.values()]
    of_records = {short: work for record in records for short, work in record.references.items()}
    cited = [work for short, work in (references() | of_records).items() if short in paragraph.text]
    assert sorted(cited) == sorted(work for _, work in listing.entries)


@pytest.mark.parametrize(
    ("name", "used", "unused"),
    [
        (
            "kmeans",
            ["Hartigan & Wong", "3 k-means++ starts", "10 reference samples", "Hope"],
            ["Fränti", "Ward"],
        ),
        ("ward", ["Ward 1963", "Bar-Joseph", "k = 3 was chosen by the analyst"], ["Tibshirani", "k-means"]),
        ("gower", ["Gower 1971", "Kaufman"], ["Harabasz 1974", "Hopkins &", "Podani"]),
        ("centroid", ["Kruskal", "k = 2 and 5", "inversions"], ["Gower 1966"]),
        ("off", ["k was set to 3"], ["Hennig", "Breiman", "Gower 1966", "Duda &"]),
        ("sampled", ["A random sample of 200", "From a sample of 200"], []),
        ("sweep", ["Cheng & Church 2000", "Hennig", "selected from the same data"], ["Lazzeroni"]),
    ],
)
def test_the_words_follow_the_settings(result_of, name, used, unused):
    text = prose(result_of(name))
    assert [phrase for phrase in (*used, *unused) if phrase in text] == used


def test_the_answer_comes_first_and_disagreement_is_stated(result_of):
    text = prose(result_of("kmeans"))
    phrases = [
        "342 rows in 2 clusters",
        "evidence of clusters",
        "219 rows, 64%",
        "2 rows: incomplete",
        "rules disagree",
    ]
    places = [text.index(phrase) for phrase in phrases]
    assert places == sorted(places)


def test_a_grid_lists_its_finalists_and_what_was_skipped(result_of):
    result = result_of("grid")
    text = prose(result)
    assert all(name in text for name in result.solutions.query("finalist")["solution"])
    assert "Skipped: zscore-kmeans-manhattan." in text


def test_a_withheld_figure_gives_its_reason(result_of):
    assert "The biplot is not shown: it needs the clusters' centres" in prose(result_of("gower"))
    assert "Elbow, Gap, Calinski–Harabasz and Hartigan are not shown" in prose(result_of("gower"))
    assert "Stability is not shown: switched off." in prose(result_of("off"))


def test_it_holds_no_unused_column_and_no_folder(result_of, examples):
    text = page(result_of("kmeans"))
    assert "Adelie" in text
    assert "penguins.csv" in text
    assert "Torgersen" not in text
    assert str(examples) not in text


@pytest.mark.parametrize(
    "study",
    [
        {"linkage": "ward", "k": 2, "gap": 0, "bootstrap": 10},
        {"mode": "biclusters"},
        {"decision_tree": {"target": "b"}},
    ],
)
def test_an_excluded_column_leaves_none_of_its_values(study):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc"))
    table = table.assign(email=[f"private{i}" for i in range(30)], salary=987_654_321.0 + np.arange(30))
    text = page(run(table, exclude=["email", "salary"], **study, cache=False, quiet=True))
    assert not re.search(r"private\d|987,?654,?3", text)


@pytest.mark.parametrize("name", ["typed", "sweep", "typed_tree"])
def test_a_loaded_result_gives_the_same_bytes(result_of, name, tmp_path):
    result_of(name).write(tmp_path / "first")
    load(tmp_path / "first").write(tmp_path / "again")
    assert (tmp_path / "again/report.html").read_bytes() == (tmp_path / "first/report.html").read_bytes()


def test_it_can_be_switched_off(examples, tmp_path):
    run(examples / "penguins-tree.toml", output={"report": False}, cache=False, quiet=True).write(tmp_path)
    assert (tmp_path / "summary.json").exists()
    assert not (tmp_path / "report.html").exists()


def test_a_million_rows_are_thinned_and_say_so(result_of, repeated):
    text = page(repeated(result_of("kmeans"), 3000))
    assert len(text.encode()) < 2_000_000
    assert "of the 1,026,000, thinned evenly in each cluster" in text


def test_many_rows_clusters_variables_and_long_names_at_once_stay_small(result_of, repeated):
    text = page(repeated(result_of("crowded"), 20))
    assert len(text.encode()) < 5_000_000
    for thinning in ("40 of the 300 variables", "20 of the 300 variables", "5,000 of the 10,000", "400 branches"):
        assert thinning in text


def test_tied_merges_are_thinned_and_the_cut_is_called_arbitrary(result_of):
    text = prose(result_of("tied"))
    assert "70 branches, equally spaced, stand for 3,001 rows" in text
    assert "merges of equal height" in text
    assert "merges of equal height" not in prose(result_of("ward"))


def test_survival_is_counted_over_the_other_finalists(result_of):
    result = result_of("grid")
    labels, chosen = result.tables["labels"].dropna(), result.summary["chosen"]
    others = [name for name in result.solutions.query("finalist")["solution"] if name != chosen]
    assert all(adjusted_rand_score(labels[chosen], labels[name]) > 0.9 for name in others)
    assert "2 of the 2 other finalists find clusters 1 and 2 again." in prose(result)


def test_a_tree_names_the_variables_that_it_splits_on(examples):
    result = run(examples / "penguins-tree.toml", cache=False, quiet=True)
    assert "The tree splits on flipper_length_mm, bill_length_mm." in prose(result)


def test_a_notebook_gets_the_answer_as_cards_and_no_script(result_of, typed):
    shown = result_of("typed")._repr_html_()
    assert shown.count("<article>") == 3
    assert "<pre>" not in shown
    assert "<script" not in shown
    assert "<img" not in shown


def test_the_clusters_come_before_the_choice_of_k(result_of):
    result = result_of("named")
    titles = [section.title for section in document_of(result.findings, result.manifest).sections]
    assert titles[:3] == ["Answer", "The clusters", "Choosing k"]
    assert {"truth", "heatmap"} <= result.figures.keys()
    assert {"consensus_distribution", "consensus_k2", "consensus_k3"} <= result_of("resampled").figures.keys()


def test_names_that_differ_in_the_middle_are_shortened_apart():
    names = [
        f"How satisfied were you with the {what} at our shop in the last twelve months" for what in ("staff", "stock")
    ]
    first, second = clipped_apart(names, 24)
    assert ("staff" in first, "stock" in second, max(len(first), len(second))) == (True, True, 24)


def test_forty_clusters_have_forty_colours():
    assert len({colour(group) for group in range(41)}) == 41
