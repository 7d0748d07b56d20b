import html
import re
from dataclasses import replace

import pytest

from partita.pipeline import load, run
from partita.pipeline.report import document_of, page_of
from partita.pipeline.report.references import references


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


def test_a_result_without_details_says_why_a_figure_is_missing(result_of, kind):
    result = result_of(kind)
    bare = replace(result, findings=replace(result.findings, details={}))
    assert prose(bare).count("kept only in results.nc") >= len(result.figures.keys() - bare.figures.keys())


def test_the_references_are_those_that_are_cited(result_of, kind):
    result = result_of(kind)
    paragraph, listing, _ = document_of(result.findings, result.manifest).sections[-1].blocks
    cited = [work for short, work in references().items() if short in paragraph.text]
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
    assert "The biplot is not shown: there are no means under Gower's coefficient." in prose(result_of("gower"))
    assert "Stability is not shown: switched off." in prose(result_of("off"))


def test_it_holds_no_unused_column_and_no_folder(result_of, examples):
    text = page(result_of("kmeans"))
    assert "Adelie" in text
    assert "penguins.csv" in text
    assert "Torgersen" not in text
    assert str(examples) not in text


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
