import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from partita.pipeline.graph.engine import Engine
from partita.pipeline.resources import Resources
from partita.pipeline.studies.bicluster import conduct
from partita.schemas.settings import Settings
from partita.schemas.table import Table


@pytest.fixture(scope="session")
def labelled():
    """Turns an array into an analysis matrix."""

    def label(cells):
        n, p = np.shape(cells)
        return xr.DataArray(np.asarray(cells, dtype=float), {"object": range(1, n + 1), "variable": range(p)})

    return label


@pytest.fixture(scope="session")
def study():
    """Runs a study of a frame. Keywords go to `[bicluster]`, and `rest` holds the other settings."""

    def run(frame, rest=None, *, workers=1, cache=None, counts=None, **bicluster):
        settings = Settings(bicluster=bicluster, **{"checks": {"bootstrap": 10}} | (rest or {}))
        with Engine(Resources.resolve(workers, cache=cache, quiet=True)) as engine:
            findings = conduct(Table(frame), settings, engine)
        if counts is not None:
            counts.update(engine.counts)
        return findings

    return run


@pytest.fixture(scope="session")
def survey():
    """Noise in which rows 1–20 are high on q0–q3, and rows 31–45 on q6–q8."""
    cells = np.random.default_rng(0).normal(size=(90, 12))
    cells[:20, :4] += 9
    cells[30:45, 6:9] += 9
    return pd.DataFrame(cells).add_prefix("q")


@pytest.fixture(scope="session")
def reference(shared):
    return json.loads((shared / "reference" / "biclustering.json").read_text())
