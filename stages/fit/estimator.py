"""Any scikit-learn clusterer as a method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from partita.schemas.errors import Refusal
from partita.stages.fit.record import Method, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity


def _count_parameter(estimator: Any) -> str:
    usable = not isinstance(estimator, type) and hasattr(estimator, "get_params") and hasattr(estimator, "fit_predict")
    for name in ("n_clusters", "n_components"):
        if usable and name in estimator.get_params():
            return name
    raise Refusal(
        f"method = {estimator!r} cannot be swept over k. Give a method's name, or an instance of a "
        "scikit-learn clusterer with an n_clusters or n_components parameter, such as GaussianMixture()."
    )


def _partitions(d: Dissimilarity, ks: Sequence[int], options: FitOptions, groundwork: None) -> list[Partition]:
    import numpy as np
    from sklearn.base import clone

    from partita.stages.streams import stream

    def labels(k: int) -> Any:
        if k == 1:
            return np.zeros(len(d), dtype=np.int32)
        estimator = clone(options.method).set_params(**{_count_parameter(options.method): k})
        if estimator.get_params().get("random_state", 0) is None:
            rng = stream(options.seed, options.purpose, options.replicate, k)
            estimator.set_params(random_state=int(rng.integers(2**31)))
        # The copy protects X from an estimator that works in place.
        found = np.asarray(estimator.fit_predict(d.features.copy()))
        return np.unique(found[d.duplicate_of], return_inverse=True)[1]

    return [Partition(labels(k)) for k in ks]


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    """A guess: a few copies of X, and a number for each object and cluster."""
    return 24 * shape.objects * (shape.variables + shape.k)


def estimator_method(estimator: Any) -> Method:
    """The record of a clusterer, named after its class."""
    _count_parameter(estimator)
    title = type(estimator).__name__
    return Method(
        title.lower(),
        title,
        _partitions,
        _working_bytes,
        reads=("seed",),
        places_by="cases",
        euclidean_only=True,
        rotation_invariant=False,
        gives_up_with=(ValueError,),
    )
