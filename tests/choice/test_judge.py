"""The judge's network and scores."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from partita.stages.choice.evidence import Evidence
from partita.stages.choice.judge import LINKING_COST, MISCOUNT_COST, judge
from partita.stages.choice.network import Network
from partita.stages.choice.qualities import MEASURES
from partita.stages.choice.weights import WEIGHTS

GROUPS = np.repeat([0, 1, 2], 100)


def scores(*candidates, linking=(), set_aside=()):
    """Of candidates, if `GROUPS` is the only partition that may be true."""
    found = {(i, None): labels for i, labels in enumerate(candidates)}
    aside = frozenset((i, None) for i in set_aside)
    evidence = Evidence(found, aside, GROUPS[None], np.zeros((1, len(MEASURES))))
    return list(judge(evidence, linking).scores.values())


def test_the_weights_are_those_of_the_measures_and_survive_their_text():
    assert [line.split()[0] for line in WEIGHTS.splitlines()] == [*MEASURES, "bias", "output"]
    assert Network.from_text(WEIGHTS).as_text() == WEIGHTS.rstrip()


def test_a_wild_measure_counts_no_more_than_a_far_one():
    network = Network.from_text(WEIGHTS)
    far, wild = network.log_odds(network.centre + np.outer([10, 1e9], network.spread))
    assert far == wild


def test_a_score_is_the_agreement_with_the_likely_partition():
    blurred = np.roll(GROUPS, 10)
    assert scores(2 - GROUPS, blurred) == pytest.approx([1, adjusted_rand_score(GROUPS, blurred)], abs=1e-3)


def test_a_needless_cluster_costs_more_than_the_same_rows_as_noise():
    is_stray = np.arange(300) < 3
    extra, noise = scores(np.where(is_stray, 3, GROUPS), np.where(is_stray, -1, GROUPS))
    assert noise - extra == pytest.approx(MISCOUNT_COST, abs=1e-3)


def test_of_equal_partitions_a_model_wins_and_one_set_aside_loses():
    assert scores(GROUPS, GROUPS, GROUPS, linking=[0], set_aside=[2]) == [1 - LINKING_COST, 1, 0]
