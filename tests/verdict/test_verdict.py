import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from sklearn.datasets import load_iris, load_wine
from sklearn.mixture import GaussianMixture

from partita.pipeline import run
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.verdict.cleaning import cells, jittered
from partita.stages.verdict.decision import decide, examine, null_depths, verdict
from partita.stages.verdict.directions import whitened
from partita.stages.verdict.mixtures import fit_mixture

ONLY_THE_VERDICT = {"k": 2, "cache": False, "checks": {"gap": 0, "bootstrap": 0}}


def points(values):
    names = [f"v{j}" for j in range(values.shape[1])]
    return dissimilarity(xr.DataArray(values, coords={"object": range(len(values)), "variable": names}))


def rotation(rng, p):
    return np.linalg.qr(rng.normal(size=(p, p)))[0]


def groups(rng, shares, apart, p, n=400):
    x = rng.normal(size=(n, p))
    x[:, 0] += apart * rng.choice(len(shares), n, p=shares)
    return x @ rotation(rng, p)


def share_clustered(make, tables=20):
    return np.mean([verdict(points(make(np.random.default_rng(i))), seed=i).clustered for i in range(tables)])


SINGLE_PEAKED = {
    "correlated": lambda rng: rng.normal(size=(200, 4)) + 2 * rng.normal(size=(200, 1)),
    "skewed": lambda rng: rng.lognormal(size=(200, 4)),
    "heavy-tailed": lambda rng: rng.standard_t(2, (200, 4)),
    "tilted box": lambda rng: rng.random((200, 3)) * [4, 2, 1] @ rotation(rng, 3),
    "counts": lambda rng: rng.poisson(1.5, (200, 4)).astype(float),
    "ratings": lambda rng: (3 + rng.normal(size=(200, 1)) + rng.normal(size=(200, 5))).round().clip(1, 5),
}


@pytest.mark.parametrize("kind", SINGLE_PEAKED)
def test_a_single_peak_is_seldom_called_clustered(kind):
    # At a true rate of 5%, more than 4 alarms in 20 come up 3 times in 1,000.
    assert share_clustered(SINGLE_PEAKED[kind]) <= 0.2


@pytest.mark.parametrize(
    ("shares", "apart", "p"),
    [([0.5, 0.5], 4, 2), ([0.5, 0.5], 4, 30), ([0.9, 0.1], 5, 5), ([0.25] * 4, 5, 5), ([0.5, 0.5], 8, 200)],
)
def test_groups_are_found_in_any_direction(shares, apart, p):
    assert share_clustered(lambda rng: groups(rng, shares, apart, p), tables=10) >= 0.8


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_iris_and_wine_are_clustered(load):
    assert all(verdict(points(load().data), seed=seed).clustered for seed in range(5))


def test_units_and_a_wild_case_do_not_hide_groups():
    x = groups(np.random.default_rng(0), [0.5, 0.5], 5, 3) * [1e-6, 1, 1e9]
    x[0] *= 1e4
    assert verdict(points(x)).clustered


def test_batches_of_null_tables_change_nothing():
    cloud = points(np.random.default_rng(0).random((100, 3)))
    examination = examine(cloud, 42)
    batches = [null_depths(examination, batch, 42) for batch in (range(7), range(7, 39))]
    assert decide(examination, batches, 0.05) == verdict(cloud)


@pytest.mark.parametrize("seed", range(5))
def test_two_groups_on_a_line_are_fitted_as_by_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = whitened(groups(rng, [0.7, 0.3], 5, 1).T.copy(), 400)
    ours, theirs = fit_mixture(y, 2, rng), GaussianMixture(2, covariance_type="tied", random_state=0).fit(y.T)
    np.testing.assert_allclose(
        ours.centres[np.argsort(ours.shares)], theirs.means_[np.argsort(theirs.weights_)], atol=0.02
    )
    assert ours.gain == pytest.approx(400 * theirs.score(y.T) - stats.norm.logpdf(y).sum(), rel=0.05)


def test_jitter_fills_a_lattice_and_leaves_a_gap_open():
    values = np.repeat([1.0, 2, 3, 20, 21], 200)
    (spread,) = jittered(cells(values)[None], np.random.default_rng(0))
    assert stats.kstest(spread[:400], stats.uniform(0.5, 2).cdf).pvalue > 0.01
    assert not ((spread > 4) & (spread < 19)).any()


def test_too_few_draws_are_refused():
    with pytest.raises(ValueError, match="needs at least 99"):
        verdict(points(load_iris().data), significance=0.01)


def test_the_answer_opens_with_the_verdict():
    rng = np.random.default_rng(0)
    assert str(run(groups(rng, [0.5, 0.5], 6, 3), **ONLY_THE_VERDICT)).startswith("There is evidence of clusters")
    assert str(run(rng.normal(size=(300, 3)), **ONLY_THE_VERDICT)).startswith("There is no evidence of clusters")


@pytest.mark.parametrize(
    ("table", "keywords", "reason"),
    [
        (np.random.default_rng(0).normal(size=(12, 2)), {}, "at least 20 cases"),
        (pd.DataFrame({"answer": [1, 2, 3, 4, 5] * 40, "rare": [1] + [0] * 199}), {}, "more than 7 values"),
        (load_iris().data, {"metric": "gower"}, "gower"),
        (load_iris().data, {"mode": "variables"}, "cases"),
    ],
)
def test_a_missing_verdict_has_its_reason(table, keywords, reason):
    first = str(run(table, **ONLY_THE_VERDICT, **keywords)).split("\nClustered")[0]
    assert first.startswith("No verdict")
    assert reason in " ".join(first.split()).lower()
