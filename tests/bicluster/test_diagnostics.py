"""The figures of blocks and solutions, against brute force, SciPy and hand-worked values."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.cluster.hierarchy import linkage
from scipy.stats import f as f_distribution

from partita.stages.bicluster.algorithm import Blocks
from partita.stages.bicluster.f_ratios import f_tests, random_ratios
from partita.stages.bicluster.figures import describe_blocks, describe_solution
from partita.stages.bicluster.heatmap import arrange_heatmap
from partita.stages.bicluster.overlap import Cells
from partita.stages.bicluster.stability import best_matches, block_stability, consensus_score
from partita.stages.bicluster.sweep import suggest_k


@pytest.fixture
def noise(labelled):
    return labelled(np.random.default_rng(0).normal(size=(70, 9)))


def solution_of(a, *blocks):
    return Blocks.of(blocks, a.shape).labelled(a, len(blocks))


def test_average_r_is_the_mean_over_pairs_of_rows_that_vary(noise):
    noise[:2] = 3
    (block,) = describe_blocks(noise, solution_of(noise, (range(30), range(5)))).itertuples()
    assert block.average_r == pytest.approx(np.corrcoef(noise[2:30, :5])[np.triu_indices(28, 1)].mean())
    assert (block.constant_rows, block.r_informative) == (2, True)


def test_undefined_figures_are_missing_and_never_zero(noise, labelled):
    blocks = describe_blocks(noise, solution_of(noise, ([0], range(5)), (range(5), [0])))
    assert blocks[["msr", "msr_ratio", "average_r", "row_variance", "column_variance"]].isna().all(axis=None)
    assert blocks["mean"].tolist() == pytest.approx([noise.values[0, :5].mean(), noise.values[:5, 0].mean()])
    additive = labelled(noise.values[:, :1] + noise.values[0])
    assert describe_blocks(additive, solution_of(additive, (range(4), range(4))))["msr_ratio"].isna().all()


def test_overlapping_blocks_predict_a_cell_by_their_average(labelled):
    a = labelled([[4, 0, 0], [0, 0, 0], [0, 0, -4]])
    figures = describe_solution(a, solution_of(a, ([0, 1], [0, 1]), ([1, 2], [1, 2])))
    # Each block misses its three own cells by 1. Their fits of the centre, −1 and 1, cancel.
    assert figures == pytest.approx(
        {
            "explained": 1 - 6 / 32,
            "overlap": 1 / 7,
            "row_coverage": 1,
            "column_coverage": 1,
            "cell_coverage": 7 / 9,
        }
    )


def test_a_block_is_scored_on_the_distinct_cases_drawn():
    blocks = Blocks.of([([0, 1, 2], [0, 1]), ([5], [0, 1]), ([3], [2])], (6, 3))
    drawn = np.array([0, 0, 1, 4, 4, 3])
    refit = Blocks.of([([0, 1, 2, 3, 4], [0, 1]), ([2], [0])], (6, 3))
    assert best_matches(blocks, refit, drawn) == pytest.approx([4 / 6, np.nan, 0], nan_ok=True)
    assert best_matches(blocks, Blocks.of([], (6, 3)), drawn) == pytest.approx([0, np.nan, 0], nan_ok=True)


def test_stability_skips_blank_replicates_and_is_labelled():
    rows = [[0.85, 0.75, 0.6, 0.2, np.nan], [np.nan, 0.75, 0.6, 0.4, np.nan]]
    stability = block_stability([xr.Dataset({"jaccard": (("replicate", "bicluster"), [row])}) for row in rows])
    assert stability["stability"].tolist() == pytest.approx([0.85, 0.75, 0.6, 0.3, np.nan], nan_ok=True)
    labels = ["highly stable", "stable", "doubtful", "not to be trusted", ""]
    assert stability["stability_label"].fillna("").tolist() == labels


def test_consensus_is_the_mean_best_match_over_pairs_of_runs():
    rng = np.random.default_rng(0)
    runs = [(rng.random((k, 70)) < 0.5, rng.random((k, 12)) < 0.7) for k in (3, 0, 1, 4, 2)]
    cells = [[np.outer(*block) for block in zip(*run, strict=True)] for run in runs]
    wanted = [
        np.mean([max((x & y).sum() / (x | y).sum() for y in v) for x in u]) if u and v else 0
        for u, v in permutations(cells, 2)
    ]
    assert consensus_score([Cells.of(*run) for run in runs]) == pytest.approx(np.mean(wanted))


def test_p_values_in_normal_noise_follow_the_f_distribution(noise):
    solution = solution_of(noise, (range(12), range(5)))
    (block,) = f_tests(noise, solution, random_ratios(noise, [solution], 0, range(2000))).itertuples()
    assert block.p_row == pytest.approx(f_distribution.sf(block.f_row, 11, 44), abs=0.04)
    assert block.p_column == pytest.approx(f_distribution.sf(block.f_column, 4, 44), abs=0.04)


def test_a_draw_without_a_ratio_counts_against_the_block(noise):
    draws = xr.Dataset({"f": (("replicate", "bicluster", "axis"), [[[np.nan, 0.0]]] * 9)})
    tests = f_tests(noise, solution_of(noise, (range(12), range(5))), [draws])
    assert tests[["p_row", "p_column"]].to_numpy().tolist() == [[1, 0.1]]


@pytest.mark.parametrize(
    ("explained", "stability", "wanted"),
    [
        ([0.1, 0.3, 0.31, 0.32], [0.5, np.nan, 0.9, 0.9], (4, "stability")),
        ([0.1, 0.3, 0.31, 0.32], np.nan, (3, "elbow")),
        ([0.1, 0.14, 0.141, 0.142], np.nan, (2, "flat")),
        ([0.1, 0.2, 0.3, 0.4], np.nan, (2, "no_elbow")),
        ([np.nan, 0.2, 0.3, 0.4], np.nan, (3, "no_elbow")),
    ],
)
def test_the_first_rule_that_applies_suggests_k(explained, stability, wanted):
    sweep = pd.DataFrame({"k": range(2, 6), "blocks": 2, "explained": explained, "stability": stability})
    assert (suggest_k(sweep).k, suggest_k(sweep).rule) == wanted
    assert suggest_k(sweep.assign(blocks=0)) is None


@pytest.mark.parametrize(("axis", "tree"), [("object", "row_tree"), ("variable", "column_tree")])
def test_the_heatmap_follows_ward_trees(noise, axis, tree):
    heatmap = arrange_heatmap(noise)
    drawn = heatmap["value"].transpose(axis, ...)
    assert heatmap["value"].equals(noise.sel(object=heatmap["object"], variable=heatmap["variable"]))
    merges, brackets = linkage(drawn.values, "ward"), heatmap[tree].to_pandas()
    assert brackets["height"].to_numpy() == pytest.approx(merges[:, 2])
    twigs = merges[:, 3] == 2
    assert np.sort(brackets[["left", "right"]][twigs]).tolist() == merges[twigs, :2].tolist()
    assert (np.diff(merges[twigs, :2]) == 1).all()
    assert -heatmap.attrs["low"] == heatmap.attrs["high"] == np.abs(noise).max()


@pytest.mark.parametrize("sample_size", [None, 100])
def test_a_long_table_shows_320_rows_without_their_tree(labelled, sample_size):
    a = labelled(np.random.default_rng(0).normal(size=(700, 3)))
    heatmap = arrange_heatmap(a, sample_size=sample_size)
    assert len(set(heatmap["object"].values)) == 320
    assert set(heatmap) == {"value", "column_tree"}


def test_without_trees_the_heatmap_is_in_table_order(noise):
    heatmap = arrange_heatmap(noise, row_tree=False, column_tree=False, standardized=False)
    assert heatmap["value"].equals(noise)
    assert heatmap.attrs == {"low": noise.min(), "high": noise.max()}
