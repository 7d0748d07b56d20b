from math import isnan, nan

import pytest

from partita.stages.indices.records import RULES, hartigan_index


def by_k(values, first=2):
    return dict(enumerate(values, start=first))


@pytest.mark.parametrize(
    ("rule", "values", "k"),
    [
        ("silhouette", [nan, 0.5, 0.5, 0.2], 3),
        ("calinski_harabasz", [1, 2, 9], 4),
        ("dunn", [nan, nan], None),
        ("davies_bouldin", [0.9, 0.4, 0.4], 3),
        ("hartigan", [50, 10, 3, nan], 3),
        ("hartigan", [50, 11, nan], None),
    ],
)
def test_a_rule_picks_the_best_and_of_equals_the_smallest_k(rule, values, k):
    assert RULES[rule].pick({rule: by_k(values)}) == k


def test_hartigans_index_needs_the_next_k():
    index = hartigan_index({2: 100, 3: 40, 5: 10, 6: 0}, n=23)
    assert index[2] == 30
    assert all(isnan(index[k]) for k in (3, 5, 6))


@pytest.mark.parametrize(
    ("wss", "k"),
    [
        (by_k([100, 50, 10, 8, 6]), 4),
        ({2: 100, 3: 60, 10: 0}, 3),
        # The middle point lies (0.5 − w) / √2 below the chord, which reaches 0.05 at w = 0.4293.
        (by_k([1, 0.42, 0]), 3),
        (by_k([1, 0.44, 0]), None),
        (by_k([1, 0.9, 0]), None),
        (by_k([100, 1]), None),
        (by_k([5, 5, 5]), None),
    ],
)
def test_the_elbow_lies_furthest_below_the_chord(wss, k):
    assert RULES["elbow"].pick({"wss": wss}) == k


@pytest.mark.parametrize(
    ("gap", "k"), [([0.5, 0.55, 0.9], 1), ([0.1, 0.5, 0.55, 0.9], 2), ([0.1, 0.3, 0.5], 3), ([], None)]
)
def test_the_gap_rule_stops_within_a_standard_error_of_the_next_k(gap, k):
    assert RULES["gap"].pick({"gap": by_k(gap, 1), "gap_se": by_k([0.1] * len(gap), 1)}) == k
