"""Loads libraries sparingly, in a process that is partita's own."""

import sys


def load_xarray() -> None:
    """Have xarray settle that it will see no dask arrays, as partita makes none.

    At its first array xarray imports dask.array, and with it half of SciPy, only to learn their type. That is a
    quarter of the start-up. It asks once, so the module is hidden for that moment and can be imported afterwards.
    """
    if "xarray" in sys.modules or "dask.array" in sys.modules:
        return
    import xarray as xr

    sys.modules["dask.array"] = None  # type: ignore[assignment]
    try:
        xr.Variable((), 0)
    finally:
        del sys.modules["dask.array"]
