import numpy as np
import pytest
import xarray as xr

from partita.schemas.recipe import MetricOptions
from partita.schemas.settings import GowerSettings
from partita.stages.dissimilarity.measure import dissimilarity


@pytest.fixture
def measure():
    """d between the rows of an array, whose columns are named a, b, c and so on."""

    def measured(values, metric, types=None, power=3.0, **gower):
        n, p = np.shape(values)
        coords = {"object": np.arange(n) + 1, "variable": [chr(ord("a") + j) for j in range(p)]}
        x = xr.DataArray(np.array(values, dtype=float), coords=coords)
        x = x.assign_coords(type=("variable", types)) if types else x
        return dissimilarity(x, metric, MetricOptions(power, GowerSettings(**gower)))

    return measured
