import numpy as np
import pandas as pd
import pytest

from partita.pipeline import run

QUICK = {"starts": 2, "swaps": 3, "gap": 2, "bootstrap": 10, "verdict": 0, "rules": False}


@pytest.fixture(scope="session")
def study():
    """`run` with few replicates. No recipe may fail."""

    def studied(table, **settings):
        result = run(table, **QUICK | settings, cache=False, quiet=True, workers=1)
        assert result.solutions.query("status == 'failed'")["reason"].tolist() == []
        return result

    return studied


@pytest.fixture(scope="session")
def survey():
    """Answers on a short scale, full of ties, with identical rows that differ in a described column."""

    def answers(n, binary=False, seed=0):
        rng = np.random.default_rng(seed)
        values = rng.integers(2 if binary else 4, size=(3 * n, 5))
        # A flat profile has no correlation.
        values = values[np.ptp(values, axis=1) > 0][:n]
        values[-n // 5 :] = values[: n // 5]
        return pd.DataFrame(values, columns=list("abcde")).assign(age=rng.normal(40, 9, n))

    return answers


@pytest.fixture(scope="session")
def assert_same_but_for_order():
    """Compares a result with that of the same table's rows taken in `order`."""

    def compare(result, shuffled, order):
        assert shuffled.summary == result.summary
        # These name rows, and of identical rows the first.
        for name in shuffled.tables.keys() - {"merges"}:
            ours, theirs = (
                r.findings.tables[name].drop(columns=["row", "medoid"], errors="ignore") for r in (result, shuffled)
            )
            if name in ("clustered", "labels", "ordination", "probabilities"):
                ours = ours.take(order).reset_index(drop=True)
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=name)

    return compare
