"""What results depend on besides their inputs: partita's own source, and the libraries' versions."""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec

PACKAGES = ("partita.cache", "partita.pipeline", "partita.schemas", "partita.stages")
LIBRARIES = (
    "partita",
    "dask",
    "joblib",
    "llvmlite",
    "numba",
    "numpy",
    "pandas",
    "pandera",
    "pyarrow",
    "pydantic",
    "scikit-learn",
    "scipy",
    "xarray",
)


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that results pass through, without importing any."""
    return {"python": sys.version.split()[0], **{name: installed_version(name) for name in LIBRARIES}}


@cache
def installed_version(distribution: str) -> str:
    """The version of an installed distribution, or "unknown"."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return "unknown"


@cache
def source_digest(package: str) -> str:
    """A hash of the Python files of a package or module, wherever it is installed."""
    digest = hashlib.sha256()
    for name, path in sorted(_source_files(package)):
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib doubles the time.)
            digest.update(os.fsencode(name) + b"\0" + file.read() + b"\0")
    return digest.hexdigest()


def _source_files(package: str) -> list[tuple[str, str]]:
    spec = find_spec(package)
    if spec is None or spec.submodule_search_locations is None:
        return [(package, spec.origin)] if spec and spec.origin else []
    return [
        (f"{folder[len(root) :]}/{name}".replace(os.sep, "/"), f"{folder}{os.sep}{name}")
        for root in spec.submodule_search_locations
        for folder, _, names in os.walk(root)
        for name in names
        if name.endswith(".py")
    ]


def code_fingerprint() -> str:
    """A hash of all of partita's source. Any edit changes it, so no callee or kernel can be overlooked."""
    return hashlib.sha256("".join(map(source_digest, PACKAGES)).encode()).hexdigest()[:16]


def installation() -> dict[str, str]:
    """Everything that must agree for two processes to give the same results."""
    return {**library_versions(), "partita's code": code_fingerprint()}
