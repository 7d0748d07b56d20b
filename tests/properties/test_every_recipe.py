"""What holds under every method and metric. Both are read from their records, so a new one is covered."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_samples

from partita.schemas.settings.cluster import Algorithm
from partita.schemas.tables import TABLES
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.methods import METHOD_NAMES, as_method

GRID = {"method": METHOD_NAMES, "linkage": list(LINKAGES), "k": [2, 7]}
COMMON = {"describe": ["age"], "minkowski_p": 3, "min_cluster_size": 2}
BARE = {"gap": 0, "bootstrap": 0, "tendency": False, "mds": "none"}
ANSWERS = list("abcde")


@pytest.fixture(scope="module", params=METRICS)
def metric(request):
    return request.param


@pytest.fixture(scope="module")
def table(survey, metric):
    return survey(40, binary=METRICS[metric].accepts == "binary")


@pytest.fixture(scope="module")
def settings(metric):
    """A method that needs no metric is the same under all, and runs beside the Euclidean one."""
    methods = [name for name in METHOD_NAMES if as_method(name).needs_metric or metric == "euclidean"]
    return GRID | COMMON | {"metric": metric, "method": methods}


@pytest.fixture(scope="module")
def grid(study, table, settings):
    return study(table, dissimilarity=True, **settings)


def solutions(result):
    fitted = result.solutions.query("status == 'ok' and k > 1")
    return ((line, result.tables["labels"][line.solution].to_numpy()) for line in fitted.itertuples())


def test_only_a_method_that_needs_euclidean_distance_is_ever_skipped(grid, metric):
    skipped = grid.solutions.query("status != 'ok'")
    assert skipped["reason"].str.contains("needs Euclidean").all()
    assert skipped.empty == METRICS[metric].has_points


def test_there_are_exactly_k_clusters_numbered_by_falling_size(grid):
    for line, labels in solutions(grid):
        sizes = np.bincount(labels)[1:].tolist()
        assert (len(sizes), min(sizes) > 0) == (line.k, True), line.solution
        assert line.sizes == " ".join(map(str, sorted(sizes, reverse=True))) == " ".join(map(str, sizes))


def test_identical_cases_share_a_cluster(grid, table):
    labels = grid.tables["labels"].drop(columns="row")
    assert (labels.groupby([table[name] for name in ANSWERS]).nunique() == 1).all(axis=None)


def test_the_tables_pass_their_schemas(grid):
    for name in grid.tables.keys() - {"dissimilarity"}:
        assert len(TABLES[name].validate(grid.tables[name]))


def test_the_figures_are_those_of_the_written_labels(grid, table, metric):
    d, x = grid.dissimilarity.drop(columns="row").to_numpy(), table[ANSWERS]
    if METRICS[metric].whitens:
        x = x @ np.linalg.cholesky(np.linalg.inv(x.cov()))
    elif METRICS[metric].normalises:
        x = x.div(np.linalg.norm(x, axis=1), axis=0)
    elif METRICS[metric].default_scale == "zscore":
        x = x / x.std()
    everyone = d, x, table["age"]
    for line, labels in solutions(grid):
        # Noise is in no figure.
        rows = np.flatnonzero(labels)
        d, x, age, labels = (
            everyone[0][np.ix_(rows, rows)],
            everyone[1].iloc[rows],
            everyone[2].iloc[rows],
            labels[rows],
        )
        same, widths = labels[:, None] == labels, silhouette_samples(d, labels, metric="precomputed")
        clusters = grid.clusters[grid.clusters["solution"] == line.solution]
        assert line.silhouette == pytest.approx(widths.mean())
        assert line.dunn == pytest.approx(d[~same].min() / d[same].max())
        np.testing.assert_allclose(clusters["silhouette"], pd.Series(widths).groupby(labels).mean(), atol=1e-12)
        within = pd.Series((d * same).sum(axis=1), index=rows)
        np.testing.assert_allclose(within[clusters["medoid"] - 1], within.groupby(labels).min())
        if line.method == "pam":
            assert line.objective == pytest.approx(d[:, clusters["medoid"] - 1].min(axis=1).mean())
        if METRICS[metric].has_means:
            assert line.wss == pytest.approx(((x - x.groupby(labels).transform("mean")) ** 2).sum(axis=None))
            assert line.calinski_harabasz == pytest.approx(calinski_harabasz_score(x, labels))
        else:
            assert np.isnan([line.wss, line.calinski_harabasz, line.gap]).all()
        ages = grid.profiles.query("variable == 'age' and solution == @line.solution")["mean"]
        np.testing.assert_allclose(ages, [table["age"].mean(), *age.groupby(labels).mean()])


def test_the_order_of_the_rows_changes_no_bit(study, grid, table, settings, assert_same_but_for_order):
    order = np.random.default_rng(1).permutation(len(table))
    assert_same_but_for_order(grid, study(table.take(order), **settings), order)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_solution_is_the_same_alone_and_its_model_returns_its_own_labels(study, grid, table, metric, method):
    if method not in set(grid.solutions["method"]):
        pytest.skip("it needs no metric")
    line = grid.solutions[grid.solutions["method"] == method].iloc[-1]
    if line["status"] == "skipped":
        with pytest.raises(ValueError, match="needs Euclidean"):
            study(table, metric=metric, method=method, **COMMON)
        return
    linkage = {} if pd.isna(line["linkage"]) else {"linkage": line["linkage"]}
    alone = study(table, metric=metric, method=method, k=7, bootstrap=0, **linkage, **COMMON)
    own = alone.solutions.columns.difference(["hartigan", "stability", "finalist", "chosen"])
    pd.testing.assert_series_equal(alone.solutions.iloc[-1][own], line[own], check_exact=True, check_names=False)
    assert alone.labels.tolist() == grid.tables["labels"][line["solution"]].tolist()
    assert alone.predict(table)["cluster"].tolist() == alone.labels.tolist()


@pytest.mark.parametrize("algorithm", get_args(Algorithm))
@pytest.mark.parametrize("scale", ["none", "zscore"])
def test_k_means_predicts_its_own_labels_on_tied_answers(study, survey, algorithm, scale):
    for seed in range(3):
        table = survey(25, seed=seed)[["a", "b"]]
        result = study(table, algorithm=algorithm, scale=scale, k=5 + seed, starts=1, swaps=0, **BARE)
        assert result.predict(table)["cluster"].tolist() == result.labels.tolist()


def test_the_units_of_a_column_change_nothing_under_z_scores(study):
    table = pd.DataFrame(np.random.default_rng(2).lognormal(size=(30, 5)), columns=ANSWERS)
    unitless = [name for name, m in METRICS.items() if m.accepts != "binary" and not m.needs_counts]
    # Unless told otherwise the judge also tries logarithms, which depend on the origin.
    settings = GRID | BARE | {"metric": unitless, "scale": "zscore", "transform": "none", "k": 4, "minkowski_p": 3}
    before, after = (study(t, **settings) for t in (table, table * [1e-6, 1, 2.54, 1e9, 3] + [0, 1e4, 0, 0, -32]))
    pd.testing.assert_frame_equal(before.tables["labels"], after.tables["labels"])
    pd.testing.assert_frame_equal(before.solutions, after.solutions, rtol=1e-7)


def test_each_metric_of_a_mixed_grid_takes_the_columns_that_it_can_use(study, survey):
    flags = survey(30, binary=True)[["a", "b", "c"]].replace({0: "no", 1: "yes"})
    numbers = pd.DataFrame(np.random.default_rng(3).normal(size=(30, 2)), columns=["x", "y"])
    table = pd.concat([numbers, flags], axis=1).assign(region=list("NSW") * 10)
    result = study(table, metric=["euclidean", "gower", "jaccard"], method="pam", k=3)
    x, yes = (numbers / numbers.std()).to_numpy(), (flags == "yes").to_numpy()
    codes = np.c_[yes, np.arange(30) % 3]
    gower = cdist(x / np.ptp(x, axis=0), x / np.ptp(x, axis=0), "cityblock") + 4 * cdist(codes, codes, "hamming")
    matrices = cdist(x, x), gower / 6, cdist(yes, yes, "jaccard")
    for (line, labels), d in zip(solutions(result), matrices, strict=True):
        assert line.silhouette == pytest.approx(silhouette_samples(d, labels, metric="precomputed").mean())


def test_a_solution_is_the_same_alone_as_beside_metrics_that_use_other_columns(study, survey, tmp_path):
    # The leading columns are words, so each metric sorts the cases differently.
    flags = survey(120, binary=True)[["a", "b", "c"]].replace({0: "no", 1: "yes"}).add_prefix("has_")
    table = pd.concat([flags, survey(120, seed=1)], axis=1).assign(member=[f"m{i}" for i in range(120)])
    table.insert(0, "region", list("NSW") * 40)
    settings = {"linkage": "average", "k": 5, "id": "member", "describe": ["age"], "sample_size": 100}
    metrics = ["euclidean", "gower", "jaccard"]
    mixed = study(table, metric=metrics, choose="zscore-hierarchical-euclidean-average-k5", **settings)
    alone = {metric: study(table, metric=metric, **settings) for metric in metrics}
    for result in alone.values():
        name = result.summary["chosen"]
        assert mixed.tables["labels"][name].tolist() == result.labels.tolist()
        for ours, theirs in ((mixed.solutions, result.solutions), (mixed.clusters, result.clusters)):
            ours = ours[ours["solution"] == name].reset_index(drop=True)
            assert ours.drop(columns="chosen", errors="ignore").equals(theirs.drop(columns="chosen", errors="ignore"))
    for name in ("clustered", "ordination", "merges", "consensus"):
        pd.testing.assert_frame_equal(mixed.tables[name], alone["euclidean"].tables[name], check_exact=True)
    labels = mixed.tables["labels"]
    expected = [adjusted_rand_score(labels[line.a], labels[line.b]) for line in mixed.agreement.itertuples()]
    np.testing.assert_allclose(mixed.agreement["ari"], expected)

    mixed.write(tmp_path / "earlier")
    again = study(table, metric=metrics, choose=mixed.summary["chosen"], match=tmp_path / "earlier", **settings)
    assert all(pairing["overlap"] == pairing["size"] for pairing in again.summary["match"])
