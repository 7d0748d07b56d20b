"""scikit-learn's words for our settings."""

from collections.abc import Iterable

from partita.schemas.errors import Refusal

_OURS = {
    "n_clusters": "k",
    "n_components": "k (or reduce, for principal components)",
    "random_state": "seed",
    "n_jobs": "workers",
    "n_init": "starts",
    "max_iter": "iterations",
    "affinity": "metric",
    "distance_threshold": "height",
    "covariance_type": "covariance",
    "verbose": "quiet",
}


def refuse_synonyms(keys: Iterable[str]) -> None:
    for key in keys:
        if key in _OURS:
            raise Refusal(f"{key} is scikit-learn's word. Here it is {_OURS[key]}.")
