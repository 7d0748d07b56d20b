"""What holds for every algorithm, and the pattern that each is meant to find."""

import numpy as np
import pytest
from pydantic import ValidationError

from partita.schemas.errors import Refusal
from partita.schemas.settings import BiclusterSettings
from partita.schemas.settings.bicluster import METHOD_KEYS
from partita.stages.bicluster import fabia, spectral
from partita.stages.bicluster.fit import ALGORITHMS, find_biclusters

every_method = pytest.mark.parametrize("method", ALGORITHMS)


def fit(cells, seed=42, **settings):
    settings = BiclusterSettings(**settings)
    return ALGORITHMS[settings.method].fit(np.ascontiguousarray(cells, dtype=float), settings, seed)[0]


def as_sets(blocks):
    return {(tuple(rows), tuple(columns)) for rows, columns in blocks}


def test_every_method_has_both_a_record_and_settings():
    assert list(ALGORITHMS) == list(METHOD_KEYS)


@every_method
def test_a_seed_decides_the_result_and_the_matrix_is_left_alone(method, survey, labelled):
    a, settings = labelled(survey.to_numpy().copy()), BiclusterSettings(method=method)
    frozen = np.asfortranarray(survey.to_numpy().copy())
    frozen.flags.writeable = False
    (first,), (again,) = find_biclusters(a, settings, 7), find_biclusters(labelled(frozen), settings, 7)
    assert first.sizes["bicluster"] > 0
    assert first.identical(again)
    assert np.array_equal(a, survey)


@every_method
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["constant", "additive", "one cell", "huge", "tiny"])
def test_awkward_matrices_give_a_result(method, kind):
    noise = np.random.default_rng(0).normal(size=(12, 6))
    cells = {
        "constant": np.ones((12, 6)),
        "additive": noise[:, :1] + noise[0],
        "one cell": noise == noise.max(),
        "huge": noise * 1e99,
        "tiny": noise * 1e-99,
    }[kind]
    blocks = fit(cells, method=method)
    assert blocks.rows.any(axis=1).all()
    assert blocks.columns.any(axis=1).all()
    assert blocks.explained is None or 0 <= blocks.explained <= 1


@pytest.mark.parametrize("background", [True, False])
def test_plaid_finds_raised_layers(survey, background):
    wanted = {(tuple(range(20)), (0, 1, 2, 3)), (tuple(range(30, 45)), (6, 7, 8))}
    assert as_sets(fit(survey, background=background)) == wanted
    assert as_sets(fit(survey, background=background, max_layers=1)) < wanted


def test_plaid_seldom_finds_a_layer_in_noise():
    tables = np.random.default_rng(0).normal(size=(100, 100, 20))
    assert sum(len(fit(table, seed)) > 0 for seed, table in enumerate(tables)) <= 5


def test_plaid_takes_no_rounding_error_for_a_layer():
    rng = np.random.default_rng(0)
    assert len(fit(rng.normal(size=(60, 1)) + rng.normal(size=8), shuffles=1)) == 0


def test_cheng_church_finds_an_additive_block_at_no_special_level():
    rng = np.random.default_rng(0)
    cells = rng.uniform(-5, 5, (120, 16))
    cells[:50, :9] = rng.uniform(-1, 1, (50, 1)) + rng.uniform(-1, 1, 9)
    ((rows, columns),) = fit(cells, method="cheng_church", k=1, delta=0.01)
    assert (rows[:50].tolist(), columns.tolist()) == (list(range(50)), list(range(9)))
    # Deletion stops at the ceiling, which leaves room for the residues of one row of noise.
    assert len(rows) <= 51


def test_fabia_reports_the_sign_of_each_member():
    cells = np.random.default_rng(0).normal(0, 0.3, (120, 24))
    cells[:12, :4] += 5
    cells[12:20, :4] -= 5
    blocks = fit(cells, method="fabia", k=1)
    assert as_sets(blocks) == {(tuple(range(20)), (0, 1, 2, 3))}
    assert np.flatnonzero(blocks.opposed).tolist() == list(range(12, 20))


def test_fabia_scales_a_flat_case_by_the_typical_range():
    x = fabia.normalise(np.array([[0.0, 0, 0, 0, 8], [0, 1, 2, 3, 4], [0, 3, 6, 9, 12]]))
    assert x[0, -1] == pytest.approx(8 / np.sqrt(4.001))


def test_fabia_gives_nothing_once_the_loadings_vanish():
    blocks = fit(np.arange(20.0)[:, None] + np.zeros(5), method="fabia")
    assert (len(blocks), blocks.explained) == (0, 0)


@pytest.mark.parametrize("normalization", spectral.NORMALIZATIONS)
def test_spectral_lists_the_tiles_of_a_checkerboard_by_first_member(normalization):
    cells = np.tile([[9, 1, 4], [1, 4, 9], [4, 9, 1]], (15, 4)) + np.random.default_rng(0).normal(0, 0.3, (45, 12))
    blocks = fit(cells, method="spectral", normalization=normalization, vectors=6)
    wanted = [(list(range(i, 45, 3)), list(range(j, 12, 3))) for i in range(3) for j in range(3)]
    assert [(list(rows), list(columns)) for rows, columns in blocks] == wanted
    assert len(fit(cells, method="spectral", normalization=normalization, min_columns=4)) == 0


def test_spectral_makes_do_with_fewer_vectors_and_groups():
    blocks = fit(np.tile([[9, 1], [1, 9]], (10, 4)), method="spectral")
    assert len(blocks) == 4
    assert [notice.code for notice in blocks.notices] == ["fewer_vectors"]


def test_spectral_keeps_no_tile_of_noise():
    assert len(fit(np.random.default_rng(0).normal(size=(300, 30)), method="spectral")) == 0


def test_bistochastic_normalization_balances_the_matrix():
    normalize, _ = spectral.NORMALIZATIONS["bistochastic"]
    balanced = normalize(np.random.default_rng(0).lognormal(size=(30, 8)))
    assert max(np.ptp(balanced.sum(axis=0)), np.ptp(balanced.sum(axis=1))) < 1e-7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 3}, "plaid chooses its own number"),
        ({"method": "spectral", "k": "2..4"}, "spectral chooses its own number"),
        ({"method": "bimax", "k": [2, 4]}, r'"2\.\.4"'),
        ({"delta": 0.5}, "delta = 0.5 is a setting of cheng_church"),
        ({"method": "cheng_church", "delta": 0}, "0.01"),
        ({"method": "cheng_church", "alpha": float("inf")}, "finite"),
    ],
)
def test_settings_that_cannot_apply_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        BiclusterSettings(**settings)


@every_method
def test_resolved_settings_read_back(method):
    settings = BiclusterSettings(method=method)
    assert BiclusterSettings(**settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (np.eye(1, 4), {}, "at least 2 complete cases, and there is 1"),
        (np.eye(4, 1), {}, "at least 2 numeric variables"),
        (np.eye(4, 6), {"method": "bimax", "k": "2..5"}, "k = 5 is too many for 4 cases"),
        (np.eye(9, 6), {"method": "fabia", "k": 7}, "k = 7 .* 6 or less"),
        (np.eye(9, 6), {"method": "spectral", "groups": 5}, "groups = 5 .* at most 4"),
        (np.full((3, 3), np.nan), {}, "blank cells"),
    ],
)
def test_a_table_too_small_for_the_settings_is_refused(labelled, cells, settings, message):
    with pytest.raises(Refusal, match=message):
        find_biclusters(labelled(cells), BiclusterSettings(**settings))
