"""A few rows that lie far from all others are not fitted."""

import numpy as np
import pandas as pd
import pytest

from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare

PLACE = DataSettings(wild_rows="place")


def normal_table(n=200):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n, 3)), columns=list("abc"))


def test_wild_rows_are_named_and_left_unfitted():
    table = normal_table()
    table.loc[4, "a"], table.loc[9, "c"] = 81.5, -40.5
    prepared = prepare(table, PLACE)
    assert prepared.unfitted.index.tolist() == [5, 10]
    assert "row 5 (a is 81.5), row 10 (c is -40.5)" in prepared.notices[0].message
    assert len(prepare(table).cases) == 200


@pytest.mark.parametrize("change", [np.exp, lambda a: a + 100 * (np.arange(200) < 12), lambda a: 1.0 * (a > 2)])
def test_a_long_tail_a_small_group_and_a_rare_flag_are_not_wild(change):
    table = normal_table()
    assert prepare(table.assign(a=change(table["a"])), PLACE).unfitted.empty
