"""Under every method, the files depend on neither the workers, the cache, the rows' order nor the weights' unit."""

import numpy as np
import pandas as pd
import pytest

from partita.pipeline import run
from partita.pipeline.files.contents import contents
from partita.stages.fit.methods import METHOD_NAMES

QUICK = {"gap": 2, "bootstrap": 10, "verdict": 0, "rules": False, "quiet": True, "sample_weight": "wt"}
WAYS = {name: {"method": name} for name in (*METHOD_NAMES, "auto")} | {"genie": {"linkage": "genie"}}


@pytest.fixture(scope="module")
def table():
    """Three groups that touch, rounded so that distances tie."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [5, 0], [0, 5]], 30, axis=0)
    return pd.DataFrame(values.round(1), columns=["a", "b"]).assign(wt=rng.integers(1, 5, 90))


@pytest.fixture(scope="module", params=WAYS)
def settings(request):
    return QUICK | WAYS[request.param] | ({} if request.param == "hdbscan" else {"k": [2, 3]})


@pytest.fixture(scope="module")
def plain(table, settings):
    return run(table, workers=1, cache=False, **settings)


def files(result):
    return {name: b"".join(chunks) for name, chunks in contents(result.findings, True).items()}


def test_the_workers_and_the_cache_change_no_byte(table, settings, plain, tmp_path):
    cold = run(table, workers=3, cache=tmp_path, **settings)
    for entry in sorted(tmp_path.rglob("*.entry"))[::2]:
        entry.unlink()
    partial, warm = (run(table, workers=2, cache=tmp_path, **settings) for _ in range(2))
    assert files(plain) == files(cold) == files(partial) == files(warm)
    assert not any(stage["computed"] for stage in warm.manifest["stages"].values())


def test_the_order_of_weighted_rows_changes_no_bit(table, settings, plain, assert_same_but_for_order):
    order = np.random.default_rng(1).permutation(len(table))
    assert_same_but_for_order(plain, run(table.take(order), workers=1, cache=False, **settings), order)


def test_the_unit_of_the_weights_changes_no_bit(table, settings, plain):
    scaled = run(table.assign(wt=table["wt"] * 0.37), workers=1, cache=False, **settings)
    for name in ("labels", "solutions", "clusters", "profiles"):
        pd.testing.assert_frame_equal(plain.tables[name], scaled.tables[name], check_exact=True, obj=name)
