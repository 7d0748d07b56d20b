"""The tests on described columns, against statsmodels and SciPy."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from partita.schemas.settings import DataSettings
from partita.stages.indices.differences import differences
from partita.stages.indices.profiles import profiles
from partita.stages.prepare.cases import prepare

RNG = np.random.default_rng(3)
CLUSTER = np.repeat([1, 2, 3], [70, 50, 30])
TABLE = pd.DataFrame(
    {
        "spend": CLUSTER + RNG.random(150) / 2,
        "age": RNG.normal(40 + 9 * (CLUSTER == 2), 3 * CLUSTER + 3),
        "height": RNG.normal(170, 9, 150),
        "region": np.where(RNG.random(150) < 0.2 + 0.5 * (CLUSTER == 3), "north", RNG.choice(["south", "west"], 150)),
    }
)


@pytest.fixture
def found(as_fit):
    prepared = prepare(TABLE, DataSettings(describe=["age", "height", "region"]), sort=False)
    values = pd.concat([prepared.cases, prepared.described], axis=1)
    return differences(profiles(values, prepared.columns, [as_fit(CLUSTER)])[0][0])


def higher(values, p):
    """For each cluster, the lower ones among the pairs that Holm's method rejects."""
    pairs = [
        pair
        for pair, rejected in zip(combinations(range(3), 2), multipletests(p, method="holm")[0], strict=True)
        if rejected
    ]
    return [
        " ".join(str(b + 1) for b in range(3) if tuple(sorted((a, b))) in pairs and values[a] > values[b])
        for a in range(3)
    ]


def test_only_described_columns_are_tested_and_p_is_adjusted_for_their_number(found):
    p = [anova_oneway(TABLE[name], CLUSTER, use_var="unequal").pvalue for name in ("age", "height")]
    p.append(stats.chi2_contingency(pd.crosstab(TABLE["region"], CLUSTER)).pvalue)
    first = found.drop_duplicates("variable")
    assert first["variable"].tolist() == ["age", "height", "region"]
    np.testing.assert_allclose(first["p"], p)
    np.testing.assert_allclose(first["p_adjusted"], multipletests(p, method="holm")[1])
    assert found.query("variable == 'height'")["above"].isna().all()


def test_means_have_students_intervals_and_welchs_comparisons(found):
    lines, groups = found.query("variable == 'age'"), [ages for _, ages in TABLE["age"].groupby(CLUSTER)]
    np.testing.assert_allclose(lines[["low", "high"]], [stats.ttest_1samp(g, 0).confidence_interval() for g in groups])
    p = [stats.ttest_ind(a, b, equal_var=False).pvalue for a, b in combinations(groups, 2)]
    assert lines["above"].fillna("").tolist() == higher([g.mean() for g in groups], p) == ["", "1", ""]


def test_shares_have_wilsons_intervals_and_z_tests(found):
    lines, north = found.query("level == 'north'"), (TABLE["region"] == "north").groupby(CLUSTER)
    counts, sizes = north.sum().to_numpy(), north.size().to_numpy()
    np.testing.assert_allclose(lines[["low", "high"]].T, proportion_confint(counts, sizes, method="wilson"))
    p = [proportions_ztest(counts[list(pair)], sizes[list(pair)])[1] for pair in combinations(range(3), 2)]
    assert lines["above"].fillna("").tolist() == higher(counts / sizes, p) == ["", "", "1 2"]
