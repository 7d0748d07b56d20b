"""Finding blocks with any of the algorithms."""

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.biclusters import Solution
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.geometry import Matrix
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.bimax import BIMAX
from partita.stages.bicluster.cheng_church import CHENG_CHURCH
from partita.stages.bicluster.fabia import FABIA
from partita.stages.bicluster.plaid import PLAID
from partita.stages.bicluster.spectral import SPECTRAL

ALGORITHMS = {algorithm.name: algorithm for algorithm in (PLAID, BIMAX, CHENG_CHURCH, FABIA, SPECTRAL)}


def values_of(a: Matrix) -> Floats:
    """The cells of `a`, laid out in the one way for which the kernels are compiled."""
    return np.require(a.values, np.float64, ["C_CONTIGUOUS", "WRITEABLE"])


def check_size(n: int, p: int, settings: BiclusterSettings) -> None:
    """Refuse settings that a table of n cases and p variables cannot meet."""
    for size, what in ((n, "complete cases"), (p, "numeric variables that vary")):
        if size < 2:
            raise Refusal(f"Biclustering needs at least 2 {what}, and there is {size}. Add more.")
    if check := ALGORITHMS[settings.method].check:
        check(n, p, settings)
    if (k := max(settings.ks, default=0)) > n:
        raise Refusal(f"k = {k} is too many for {n} cases. Set k to {n} or less.")


@checked
def find_biclusters(a: Matrix, settings: BiclusterSettings, seed: int = 42) -> list[Solution]:
    """Find blocks of cases that are alike on some of the variables.

    Parameters
    ----------
    a
        The analysis matrix, without blanks. It is used as it is, whatever `settings.scale` says.
    settings
        The method and its settings.
    seed
        Drives every random draw.

    Returns
    -------
    One solution for each k, or a single one if the method chooses its own number of blocks.

    References
    ----------
    Madeira, S. C. and Oliveira, A. L. (2004). Biclustering algorithms for biological data analysis: a
    survey. IEEE/ACM Transactions on Computational Biology and Bioinformatics 1, 24–45.

    Examples
    --------
    >>> import xarray as xr
    >>> cells = [[9.0, 8, 0], [8, 9, 1], [0, 1, 9], [1, 0, 2]]
    >>> a = xr.DataArray(cells, {"object": [1, 2, 3, 4], "variable": ["x", "y", "z"]})
    >>> (solution,) = find_biclusters(a, BiclusterSettings(method="bimax", k=1))
    >>> solution["rows"].values.tolist(), solution["columns"].values.tolist()
    ([[True, True, False, False]], [[True, True, False]])
    """
    check_size(a.shape[0], a.shape[1], settings)
    if a.isnull().any():
        raise Refusal("Biclustering cannot use blank cells. Drop their rows, or fill them in.")
    solutions = ALGORITHMS[settings.method].fit(values_of(a), settings, seed)
    return [blocks.labelled(a, k) for blocks, k in zip(solutions, settings.ks or [None], strict=True)]
