import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from partita import run

QUICK = {"gap": 0, "bootstrap": 0, "verdict": 0, "rules": False, "cache": False, "quiet": True}
X = np.random.default_rng(0).normal(size=(500, 4)) + np.repeat([[0], [4]], 250, axis=0)


def test_the_tree_beside_some_rows_is_the_chosen_tree_among_them():
    details = run(X, linkage="average", scale="none", k=2, **QUICK).findings.details
    lines, tree = details["heatmap_rows"]["line"].to_numpy(), details["row_tree"]
    heights = squareform(cophenet(linkage(X, "average")))
    assert len(lines) < len(X)
    assert sorted(tree["height"]) == pytest.approx(sorted(heights[lines[:-1], lines[1:]]))


def test_a_wild_value_does_not_wash_out_the_others():
    table = pd.DataFrame(X[::5], columns=list("abcd")).assign(kind=["x", "y"] * 50)
    tame, wild = (
        run(rows, method="pam", k=2, describe=["kind"], **QUICK) for rows in (table, table.replace(X[0, 0], 1e6))
    )
    spreads = [np.subtract(*each.findings.details["heatmap"]["a"].quantile([0.9, 0.1])) for each in (tame, wild)]
    assert spreads[1] == pytest.approx(spreads[0], rel=0.1)
    assert set(wild.findings.details["heatmap_bars"]["kind"]) == {"x", "y"}


def test_a_reversed_item_is_marked():
    items = pd.DataFrame(X[:, :3] * [1, -1, 1], columns=["calm", "tense", "easy"]).assign(
        tall=X[:, 3] - X[:, 0], big=X[:, 3] - X[:, 1]
    )
    result = run(items, mode="variables", metric="abscorrelation", k=2, **QUICK)
    assert result.clustered.query("reversed")["variable"].tolist() == ["tense"]
    assert "tense (reversed)" in repr(result)
