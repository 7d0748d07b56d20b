"""What the second process of `studies.cluster.precompile` runs: tiny studies, for the sake of their kernels.

Its arguments are the rows and columns of a table, and the names of some `STUDIES`.
"""

import gc
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.api.analysis import Analysis
from partita.pipeline.resources.libraries import load_xarray

_SMALL = {"k": 2, "gap": 0, "verdict": 0, "workers": 1, "cache": None, "quiet": True}
_FIT_ONLY = {"bootstrap": 0, "rules": False}
STUDIES: dict[str, dict[str, Any]] = {
    # Either of the first two goes on to the indices, the resampling and the rules, which every study needs.
    "pam": {"method": "pam", "metric": "manhattan", "bootstrap": 10},
    "genie": {"linkage": "genie", "bootstrap": 10},
    "rules on categories": {"method": "pam", "metric": "gower", "bootstrap": 0},
    "ward": {"linkage": "ward", **_FIT_ONLY},
    "mixture": {"method": "mixture", **_FIT_ONLY},
}


def run_studies(rows: int, columns: int, names: Sequence[str]) -> None:
    """Run the named studies on a table of two groups."""
    groups = np.arange(rows) % 2
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)) + 5 * groups[:, None]).add_prefix("x")
    mixed = numbers.assign(colour=np.array(["red", "green", "blue"])[np.arange(rows) % 3])
    for name in names:
        Analysis.of(mixed if STUDIES[name].get("metric") == "gower" else numbers, _SMALL | STUDIES[name]).run()


if __name__ == "__main__":
    gc.disable()
    load_xarray()
    run_studies(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
