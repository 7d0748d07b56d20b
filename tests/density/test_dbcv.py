"""DBCV, against the formulas of its paper."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from partita.stages.indices import dbcv as module
from partita.stages.indices.dbcv import dbcv


def by_definition(x, labels):
    squares, core, inner, sparseness = cdist(x, x, "sqeuclidean"), np.zeros(len(x)), [], []
    for c in range(labels.max() + 1):
        members = np.flatnonzero(labels == c)
        within = squares[np.ix_(members, members)]
        core[members] = [np.mean(row[row > 0] ** -x.shape[1]) ** (-1 / x.shape[1]) for row in within]
        reach = np.maximum(within, np.maximum.outer(core[members], core[members]))
        joined, edges = [core[members].argmin()], []
        while rest := [j for j in range(len(members)) if j not in joined]:
            # Of equal reaches, the first object left, and then the parent that joined first.
            child, parent = np.divmod(reach[np.ix_(rest, joined)].argmin(), len(joined))
            edges.append((rest[child], joined[parent]))
            joined.append(rest[child])
        a, b = np.transpose(edges)
        internal = np.bincount(np.r_[a, b]) > 1
        inner.append(members[internal])
        sparseness.append(reach[a, b][internal[a] & internal[b]].max())
    reach, total = np.maximum(squares, np.maximum.outer(core, core)), 0.0
    for c, own in enumerate(inner):
        separation = reach[np.ix_(own, np.concatenate(inner[:c] + inner[c + 1 :]))].min()
        total += np.mean(labels == c) * (separation - sparseness[c]) / max(separation, sparseness[c])
    return total


def test_it_follows_the_definition(between, noisy_blobs):
    true = np.repeat([0, 1, 2, 3, -1], [60, 90, 120, 150, 80])
    for labels in (true, np.arange(500) % 3):
        assert dbcv(between(noisy_blobs), labels) == pytest.approx(by_definition(noisy_blobs, labels))


@pytest.mark.parametrize("sample", [2000, 400])
def test_it_prefers_the_arms_of_a_spiral_to_its_halves(between, spirals, monkeypatch, sample):
    monkeypatch.setattr(module, "SAMPLE", sample)
    x, arms = spirals
    assert dbcv(between(x), arms) > 0.3
    assert dbcv(between(x), (x[:, 0] > 0).astype(int)) < -0.3


def test_heaps_of_identical_objects_are_perfect_and_a_lone_object_scores_nothing(between):
    assert dbcv(between([[0], [0], [1], [1], [9]]), np.array([0, 0, 1, 1, 2])) == pytest.approx(0.8)


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 0, 1], [-1, -1, -1]])
def test_it_needs_two_clusters(between, labels):
    assert np.isnan(dbcv(between([[0], [1], [5]]), np.array(labels)))
