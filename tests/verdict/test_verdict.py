import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.mixture import GaussianMixture

from partita.pipeline import run
from partita.stages.verdict.classes import survey_of
from partita.stages.verdict.cleaning import jittered
from partita.stages.verdict.decision import decide, examine, null_gains, verdict
from partita.stages.verdict.directions import stacked
from partita.stages.verdict.mixtures import fit_mixtures
from partita.stages.verdict.variables import drawn_cases, variables_of

ONLY_THE_VERDICT = {"k": 2, "method": "kmeans", "cache": False, "checks": {"gap": 0, "bootstrap": 0, "verdict": 19}}


def matrix(values, kind="numeric", weights=None):
    n, p = values.shape
    x = xr.DataArray(values.astype(float), coords={"object": range(n), "variable": [f"v{j}" for j in range(p)]})
    x = x.assign_coords(type=("variable", [kind] * p))
    return x if weights is None else x.assign_coords(weight=("object", weights))


def is_clustered(values, seed=0, **coordinates):
    return verdict(matrix(values, **coordinates), 19, seed=seed).clustered


def is_wrong_at_most_once(make, tables, has_groups):
    """The last table is tried only if it can change the answer."""

    def is_wrong(seed):
        return is_clustered(make(np.random.default_rng(seed)), seed) != has_groups

    wrong = sum(map(is_wrong, range(tables - 1)))
    return wrong == 0 or (wrong == 1 and not is_wrong(tables - 1))


def rotation(rng, p):
    return np.linalg.qr(rng.normal(size=(p, p)))[0]


def groups(rng, shares, apart, p, n=400):
    x = rng.normal(size=(n, p))
    x[:, 0] += apart * rng.choice(len(shares), n, p=shares)
    return x @ rotation(rng, p)


def in_plane(rng, z, noise):
    return np.c_[z.real, z.imag] + noise * rng.normal(size=(len(z), 2))


def classes(rng, levels, n=400):
    usual = rng.choice(levels, (3, 16))[rng.choice(3, n)]
    return np.where(rng.random(usual.shape) < 0.7, usual, rng.choice(levels, usual.shape))


def blanked(rng, x):
    return np.where(rng.random(x.shape) < 0.15, np.nan, x)


WITHOUT_GROUPS = {
    "correlated": lambda rng: rng.normal(size=(200, 4)) + 2 * rng.normal(size=(200, 1)),
    "skewed": lambda rng: rng.lognormal(size=(200, 4)),
    "heavy-tailed": lambda rng: rng.standard_t(2, (200, 4)),
    "tilted box": lambda rng: rng.random((200, 3)) * [4, 2, 1] @ rotation(rng, 3),
    "one column": lambda rng: rng.random((200, 1)),
    "arc": lambda rng: in_plane(rng, np.exp(1j * rng.uniform(0, 4, 200)), 0.08),
    "blanks": lambda rng: blanked(rng, rng.normal(size=(200, 3)) + 2 * rng.normal(size=(200, 1))),
    "ratings": lambda rng: (3 + rng.normal(size=(200, 1)) + rng.normal(size=(200, 5))).round().clip(1, 5),
    "coins": lambda rng: rng.random((200, 4)) < 0.5,
    "trait": lambda rng: 1.5 * rng.normal(size=(200, 1)) + rng.logistic(size=(200, 10)) > 0,
    "dummies": lambda rng: np.c_[rng.normal(size=(200, 2)), np.eye(4)[rng.choice(4, 200)]],
}
WITH_GROUPS = {
    "two groups": lambda rng: groups(rng, [0.5, 0.5], 4, 2),
    "in many variables": lambda rng: groups(rng, [0.5, 0.5], 4, 30),
    "wide": lambda rng: groups(rng, [0.5, 0.5], 8, 200),
    "minority": lambda rng: groups(rng, [0.9, 0.1], 5, 5),
    "four in a row": lambda rng: groups(rng, [0.25] * 4, 5, 5),
    "one column": lambda rng: groups(rng, [0.5, 0.5], 5, 1),
    "blanks": lambda rng: blanked(rng, groups(rng, [0.5, 0.5], 6, 5)),
    "spirals": lambda rng: in_plane(rng, rng.choice([-1, 1], 600) * np.exp((0.15 + 1j) * rng.uniform(0, 9, 600)), 0.05),
    "yes or no": lambda rng: blanked(rng, classes(rng, 2)),
}


@pytest.mark.parametrize("kind", WITHOUT_GROUPS)
def test_one_cloud_is_seldom_called_clustered(kind):
    # At a true rate of 5%, more than 1 alarm in 4 comes up 14 times in 1,000.
    assert is_wrong_at_most_once(WITHOUT_GROUPS[kind], 4, has_groups=False)


@pytest.mark.parametrize("kind", WITH_GROUPS)
def test_groups_are_found(kind):
    assert is_wrong_at_most_once(WITH_GROUPS[kind], 3, has_groups=True)


def test_nominal_classes_are_found_and_independent_levels_are_not():
    rng = np.random.default_rng(0)
    assert verdict(matrix(classes(rng, 4), "nominal"), 19).evidence == "classes"
    assert not is_clustered(rng.choice(4, (400, 6)), kind="nominal")


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_real_tables_with_known_groups_are_clustered(load):
    assert is_clustered(load().data)


def test_units_and_a_wild_case_do_not_hide_groups():
    x = groups(np.random.default_rng(0), [0.5, 0.5], 5, 3) * [1e-6, 1, 1e9]
    x[0] *= 1e4
    assert is_clustered(x)


def test_weights_undo_a_valley_that_sampling_made():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 2))
    chances = np.where(np.abs(values[:, 0]) < 0.5, 0.3, 1)
    asked = rng.random(3000) < chances
    assert is_clustered(values[asked])
    assert not is_clustered(values[asked], weights=1 / chances[asked])


def test_cases_count_by_their_effective_number_and_not_by_the_weights_unit():
    weights = np.random.default_rng(0).lognormal(size=500)
    first, second = (
        drawn_cases(matrix(np.zeros((500, 1)), weights=w), np.random.default_rng(1)) for w in (weights, 1e6 * weights)
    )
    np.testing.assert_array_equal(first, second)
    assert 100 < len(set(first)) == len(first) <= weights.sum() ** 2 / (weights @ weights)


def test_null_tables_keep_the_correlations_of_nominal_answers():
    rng = np.random.default_rng(0)
    survey = survey_of(variables_of(matrix(classes(rng, 3), "nominal"), np.arange(400)), rng)
    drawn = np.hstack([survey.copula.draw(rng) for _ in range(30)])
    assert np.abs(np.corrcoef(drawn) - np.corrcoef(survey.table)).mean() < 0.03


def test_batches_of_null_tables_change_nothing():
    x = matrix(load_iris().data)
    examination = examine(x, 42)
    batches = [null_gains(examination, batch, 42) for batch in (range(7), range(7, 19))]
    xr.testing.assert_identical(xr.concat(batches, "table"), null_gains(examination, range(19), 42))
    assert decide(examination, batches, 0.05) == verdict(x, 19)


@pytest.mark.parametrize("seed", range(3))
def test_two_groups_are_fitted_as_by_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    spaces = stacked([groups(rng, [0.7, 0.3], 5, 1).T])
    ours, points = fit_mixtures(spaces, [2], rng), spaces[0].T
    theirs = GaussianMixture(2, covariance_type="tied", random_state=0).fit(points)
    np.testing.assert_allclose(np.sort(ours.centres[0], axis=0), np.sort(theirs.means_, axis=0), atol=0.02)
    assert ours.gain(spaces)[0] == pytest.approx(400 * theirs.score(points) - stats.norm.logpdf(points).sum(), rel=0.02)


def test_jitter_fills_a_lattice_and_leaves_a_gap_open():
    (spread,) = jittered(np.repeat([[1.0, 2, 3, 20, 21]], 200, axis=1), np.random.default_rng(0))
    assert stats.kstest(spread[:400], stats.uniform(0.5, 2).cdf).pvalue > 0.01
    assert not ((spread > 4) & (spread < 19)).any()


def test_too_few_draws_are_refused():
    with pytest.raises(ValueError, match="needs at least 99"):
        verdict(matrix(load_iris().data), significance=0.01)


def test_the_answer_gives_the_verdict_under_any_metric():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(classes(rng, 3)).replace({0: "red", 1: "green", 2: "blue"})
    assert "There is evidence of clusters" in str(run(answers, metric="gower", **ONLY_THE_VERDICT | {"method": "pam"}))
    assert "There is no evidence of clusters" in str(run(rng.normal(size=(300, 3)), **ONLY_THE_VERDICT))


@pytest.mark.parametrize(
    ("table", "keywords", "reason"),
    [
        (np.random.default_rng(0).normal(size=(12, 2)), {}, "at least 20 cases"),
        (pd.DataFrame({"answer": [1, 2, 4, 3, 5, 2] * 40, "rare": [1] + [0] * 239}), {}, "more than 7 values"),
        (load_iris().data, {"mode": "variables"}, "cases"),
    ],
)
def test_a_missing_verdict_has_its_reason(table, keywords, reason):
    summary = run(table, **ONLY_THE_VERDICT, **keywords).summary
    assert summary["verdict"]["clustered"] is None
    assert reason in summary["withheld"]["verdict"]


@pytest.mark.parametrize("kind", ["floors", "rounding error", "nested"])
def test_the_making_of_a_column_is_no_evidence(kind):
    rng = np.random.default_rng(0)
    cloud, town = rng.normal(size=(400, 3)) + rng.normal(size=(400, 1)), rng.choice(6, 400)
    offsets = rng.random(cloud.shape)
    x = {
        "floors": matrix(np.maximum(cloud, 0)),
        "rounding error": matrix(cloud.round() + offsets - offsets),
        "nested": matrix(np.c_[town, town // 2, rng.choice(3, (400, 2))], "nominal"),
    }[kind]
    assert verdict(x, 19).clustered is False
