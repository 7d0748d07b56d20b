import pickle

import numpy as np
import pytest

from partita.stages.dissimilarity.blocks import first_identical
from partita.stages.dissimilarity.measure import census, for_all_objects
from partita.stages.dissimilarity.metrics import METRICS


@pytest.mark.parametrize("metric", METRICS)
def test_a_pair_has_the_same_bits_however_it_is_asked_for(measure, metric):
    # Enough objects for several tiles and strips, and a width that leaves a remainder in unrolled loops.
    rng = np.random.default_rng(0)
    values = rng.random((301, 9))
    values[200:210] = values[:10]
    d = measure(values > 0.5 if METRICS[metric].accepts == "binary" else values, metric)
    square, rows, columns = d.square(), rng.permutation(301)[:250], rng.permutation(301)[:277]
    assert np.array_equal(square, square.T)
    assert not square[np.arange(301), d.duplicate_of].any()
    assert np.array_equal(square[200:210], square[:10])
    for form in (d, d.held(), pickle.loads(pickle.dumps(d))):
        assert np.array_equal(form.block(), square)
        assert np.array_equal(form.block(rows, columns), square[np.ix_(rows, columns)])
        assert np.array_equal(form.block(slice(7, 8), slice(5, 6)), square[7:8, 5:6])
        assert np.array_equal(np.vstack([s for _, s in form.strips(rows, columns)]), square[rows][:, columns])
        assert np.array_equal(form.take(rows).square(), square[np.ix_(rows, rows)])
    if d.x is not None:
        assert np.array_equal(d.from_points(d.x[rows]), square[rows])


def test_identical_rows_are_found_wherever_they_stand():
    rows = np.array([[0.0, 1], [0, np.nan], [-0.0, 1], [2, 1], [0, np.nan]])
    assert first_identical(rows).tolist() == [0, 1, 0, 3, 1]
    assert first_identical(np.array([[1.0, 1], [1, 1], [2, 1]])).tolist() == [0, 0, 2]


def test_duplicates_follow_their_objects_into_a_sample(measure):
    d = measure([[1, 1], [1, 1], [2, 2], [1, 1], [3, 3]], "euclidean")
    assert d.take(np.array([1, 2, 3])).duplicate_of.tolist() == [0, 1, 0]
    assert census(d, None, None, 0).distinct == 3
    spread = for_all_objects(d, np.array([1, 2]), np.array([0.5, 0.7]))
    np.testing.assert_array_equal(spread, [0.5, 0.5, 0.7, 0.5, np.nan])
