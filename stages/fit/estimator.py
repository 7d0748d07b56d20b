"""A scikit-learn clusterer, or a Pipeline that ends in one, as a method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from partita.schemas.errors import Refusal
from partita.stages.fit.record import Assignment, K, Method, Partition

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity


def _last_step(estimator: Any) -> tuple[str, Any]:
    """The clusterer at the end of any Pipelines, and what stands before its parameters' names."""
    if not hasattr(estimator, "steps"):
        return "", estimator
    name, step = estimator.steps[-1]
    prefix, clusterer = _last_step(step)
    return f"{name}__{prefix}", clusterer


def _count_parameter(estimator: Any) -> str | None:
    """The parameter that sets the number of clusters, unless the clusterer finds that itself."""
    prefix, clusterer = _last_step(estimator)
    parameters = clusterer.get_params()
    if parameters.get("distance_threshold") is not None:
        return None
    return next((prefix + name for name in ("n_clusters", "n_components") if name in parameters), None)


def _takes_distances(estimator: Any) -> bool:
    return bool(estimator.get_params().get("metric") == "precomputed")


def _partitions(
    estimator: Any, d: Dissimilarity, ks: Sequence[int | None], options: FitOptions, precomputed: None
) -> list[Partition]:
    import numpy as np
    from sklearn.base import clone

    from partita.stages.streams import stream

    def partition(k: int | None) -> Partition:
        if k == 1:
            return Partition(np.zeros(len(d), dtype=np.int32))
        seed = int(stream(*options.stream, k or 0).integers(2**31))
        given = estimator.get_params()
        changes = {name: seed for name in given if name.endswith("random_state") and given[name] is None}
        fitted = clone(estimator).set_params(**changes, **({str(_count_parameter(estimator)): k} if k else {}))
        # The copy protects X from an estimator that works in place.
        labels = np.asarray(fitted.fit_predict(d.square() if _takes_distances(estimator) else d.features.copy()))
        return Partition(labels[d.duplicate_of], parameters={"estimator": fitted} if _predicts(estimator) else {})

    return [partition(k) for k in ks]


def _predicts(estimator: Any) -> bool:
    return hasattr(estimator, "predict") and not _takes_distances(estimator)


def predict_by_estimator(parameters: Mapping[str, Any], x: Floats) -> Assignment:
    """The clusters that a fitted estimator predicts for rows of X, with their probabilities if it has any."""
    import numpy as np

    estimator = parameters["estimator"]
    probabilities = estimator.predict_proba(x.copy()) if hasattr(estimator, "predict_proba") else None
    return Assignment(np.asarray(estimator.predict(x.copy())), probabilities)


def estimator_method(estimator: Any) -> Method:
    """The record of a clusterer, named after its class. It is swept over k if it takes a number of clusters."""
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and hasattr(estimator, "fit_predict")):
        raise Refusal(
            f"method = {estimator!r} is not a clusterer. Give a method's name, a Method, or an instance of a "
            "scikit-learn clusterer or of a Pipeline that ends in one, such as GaussianMixture()."
        )
    title = type(_last_step(estimator)[1]).__name__
    return Method(
        title.lower(),
        title,
        partial(_partitions, estimator),
        sweeps=K if _count_parameter(estimator) else None,
        sentence=f"the scikit-learn estimator {' '.join(repr(estimator).split())}",
        predict=predict_by_estimator if _predicts(estimator) else None,
        any_shape=not _predicts(estimator),
        euclidean_only=not _takes_distances(estimator),
        gives_up_with=(ValueError,),
    )
