"""The one way in which hot loops are compiled, and kept on disk once they are.

Kernels are serial and release the GIL, so the scheduler's threads supply the cores.

Numba's own disk cache watches only the file that defines a function, trusts what it reads, and lets a failed
write end the run. Here an entry is named by a fingerprint of everything that went into it, so it cannot be
stale, and one that cannot be read or written is compiled again. Numba has no public way to replace its
cache, which is why its version is bounded.
"""

import itertools
import pickle
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from partita.stages.fingerprint import fingerprint

F = TypeVar("F", bound=Callable[..., Any])

# Options that are left out are inherited from whichever kernel happens to call first, so all are given.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,
    "forceinline": False,
    "_nrt": True,
    "no_cfunc_wrapper": True,
}

# Compiled code is linked by name and serial number. If every process counted from 1, two cached kernels of
# one name, such as two closures, could be taken for each other.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile on first call, unless the same code has been compiled before. `options` go to `numba.njit`."""

    def compiled(function: F) -> F:
        dispatcher: Any = numba.njit(**_OPTIONS | options)(function)
        dispatcher._cache = _DiskCache(dispatcher)
        return cast(F, dispatcher)

    return compiled


# For what only other kernels call. It allocates nothing, so it does without reference counts.
inner = kernel(_nrt=False, no_cpython_wrapper=True)
inline = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
# As `inline`, and a product may fuse with a sum.
fused = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True, fastmath={"contract"})
# LLVM optimises a kernel together with all that it calls. A layer that is pasted into its caller spares one such round.
pasted = kernel(_nrt=False, inline="always")


def cache_is_cold() -> bool:
    """Whether compiled kernels can be kept on disk, but this process has neither found nor put one there."""
    with suppress(OSError):
        return not _DiskCache.is_used and bool(_folder())
    return False


class _DiskCache(caching.NullCache):
    """An entry for each signature of a kernel. Entries are compressed, which also gives them a checksum."""

    is_used = False

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def _entry(self, signature: Any) -> Any:
        name = f"{self._dispatcher.__name__.strip('<>')}-{fingerprint(self._dispatcher, signature)}"
        return caching.IndexDataCacheFile(_folder(), name, source_stamp=None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            parts = pickle.loads(zlib.decompress(self._entry(signature).load(key=None)))
            # Only the runtime is needed. Numba would also import all that it can compile, and half of SciPy.
            rtsys.initialize(context)
            _DiskCache.is_used = True
            return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        _DiskCache.is_used = True
        if not compiled.library.has_dynamic_globals:  # Such code holds addresses in this process.
            with suppress(Exception):
                entry = self._entry(signature)
                entry.flush()  # Its index may be damaged.
                entry.save(None, zlib.compress(serialize.dumps(compiled._reduce()), 1))


@cache
def _folder() -> str:
    """The first that can be written to of NUMBA_CACHE_DIR, the user's cache folder and the installation."""
    for place in (caching.UserProvidedCacheLocator, caching.UserWideCacheLocator, caching.InTreeCacheLocator):
        # One subfolder for all installations, where Numba has one for each folder of source files.
        shared: Any = type(place.__name__, (place,), {"get_suitable_cache_subpath": lambda *_: "partita"})
        if locator := shared.from_function(kernel, __file__):
            return locator.get_cache_path()
    raise OSError("There is no folder for compiled kernels.")
