import numpy as np
import pytest
import xarray as xr

from partita.stages.dissimilarity.measure import dissimilarity


@pytest.fixture
def between():
    def measured(values, metric="euclidean"):
        coords = {"object": range(len(values)), "variable": range(len(values[0]))}
        return dissimilarity(xr.DataArray(np.array(values, dtype=float), coords=coords), metric)

    return measured


@pytest.fixture
def as_fit():
    """A fit from labels that count from 1 by falling size."""
    return lambda labels: xr.Dataset({"cluster": ("object", np.array(labels))}, attrs={"k": max(labels)})


@pytest.fixture
def lattice():
    """Three groups of 20 in whole numbers, as `outer(1:60, 1:3, ...)` builds them in R."""
    i, j = np.ogrid[1:61, 1:4]
    return (i * i * j + 3 * j * j + i) % 17 + 30.0 * (i % 3 == j % 3) * j
