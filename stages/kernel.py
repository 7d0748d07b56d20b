"""The one way in which hot loops are compiled.

Kernels are serial and release the GIL, so the scheduler's threads supply the cores. Numba's disk cache
watches only the file that defines a kernel: a kernel may call only kernels of its own file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile on first call, once per installation. `options` go to `numba.njit`."""

    def compiled(function: F) -> F:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Raised when neither the installation nor the user's cache folder can be written to.
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return cast(F, dispatcher)

    return compiled
