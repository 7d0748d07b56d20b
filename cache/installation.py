"""What results depend on besides their inputs: partita's own source, and the libraries' versions."""

import hashlib
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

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
    return {"python": platform.python_version(), **{name: installed_version(name) for name in LIBRARIES}}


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
    for name, file in sorted(_source_files(package)):
        if file.is_file():
            digest.update(f"{name}\0".encode() + file.read_bytes() + b"\0")
    return digest.hexdigest()


def _source_files(package: str) -> list[tuple[str, Path]]:
    spec = find_spec(package)
    if spec is None or spec.submodule_search_locations is None:
        return [(package, Path(spec.origin))] if spec and spec.origin else []
    roots = map(Path, spec.submodule_search_locations)
    return [(file.relative_to(root).as_posix(), file) for root in roots for file in root.rglob("*.py")]


def code_fingerprint() -> str:
    """A hash of all of partita's source. Any edit changes it, so no callee or kernel can be overlooked."""
    return hashlib.sha256("".join(map(source_digest, PACKAGES)).encode()).hexdigest()[:16]


def installation() -> dict[str, str]:
    """Everything that must agree for two processes to give the same results."""
    return {**library_versions(), "partita's code": code_fingerprint()}
