import numpy as np
import pytest

from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.metrics import EUCLIDEAN


@pytest.fixture
def between():
    return lambda x: Dissimilarity.between(np.asarray(x, dtype=float), EUCLIDEAN)


@pytest.fixture
def spirals():
    """Three arms of 200 points, and the arm of each."""
    arms, turn = np.repeat(np.arange(3), 200), np.tile(np.sqrt(np.linspace(1, 40, 200)), 3)
    angles = turn + arms * 2 * np.pi / 3
    x = np.column_stack([turn * np.cos(angles), turn * np.sin(angles)])
    return x + np.random.default_rng(0).normal(scale=0.04, size=x.shape), arms


@pytest.fixture
def noisy_blobs():
    """Four round groups of unequal size and spread, in uniform noise."""
    rng = np.random.default_rng(1)
    groups = [rng.normal(8 * rng.normal(size=3), 0.4 + 0.2 * i, (60 + 30 * i, 3)) for i in range(4)]
    return np.vstack([*groups, rng.uniform(-20, 20, (80, 3))])
