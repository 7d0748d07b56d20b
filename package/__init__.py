"""From a table to a whole cluster study: whether there are clusters, how many, which, and how stable.

Importing this package loads no numerical library.
"""

from typing import TYPE_CHECKING, Any

from partita.pipeline import compare, load, plan, run, score, verify

if TYPE_CHECKING:
    from partita.pipeline.api.clusterer import Clusterer

__all__ = ["Clusterer", "__version__", "compare", "load", "plan", "run", "score", "verify"]
__version__: str


def __getattr__(name: str) -> Any:
    """What is slow to import is imported when it is asked for."""
    if name == "Clusterer":
        from partita.pipeline.api.clusterer import Clusterer

        return Clusterer
    if name == "__version__":
        from partita.cache.installation import installed_version

        return installed_version("partita")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
