"""The command as a process of its own, trimmed in ways that a library must not impose on its host.

Most studies take less time than loading the libraries, so each of these shows in the total.
"""

import gc
import os
import sys
from importlib.abc import MetaPathFinder
from typing import NoReturn

# Importing leaves some 300,000 objects that all survive, and a lower threshold would search them in vain.
OBJECTS_BETWEEN_COLLECTIONS = 500_000


class _WithoutDaskArrays(MetaPathFinder):
    """xarray imports dask.array, and through it half of SciPy, only to recognise arrays that partita never makes."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "dask.array":
            raise ModuleNotFoundError(name=name)


def start() -> NoReturn:
    """The entry point of the `partita` script."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.meta_path.insert(0, _WithoutDaskArrays())
    # BLAS is held to one thread anyway. Said before it loads, it starts no pool that spins.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    from partita.pipeline.cli import main

    status = main()
    # Every file is closed by now, and taking the libraries apart object by object serves nobody.
    gc.freeze()
    sys.exit(status)
