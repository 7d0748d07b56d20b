"""A method's own rule for placing rows, with the parameters of one fit."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.schemas.fits import Fit
from partita.schemas.model import StoredRule
from partita.stages.fit.estimator import predict_by_estimator
from partita.stages.fit.methods import METHOD_NAMES, as_method
from partita.stages.fit.record import NOISE, Assignment, Method
from partita.stages.placement.parameters import NotStorable, from_json, to_json

ESTIMATOR = "estimator"
EMPTY = -1
"""In place of a cluster's number: the method has this label, but gave it to no fitted case."""


def _built_in(name: str) -> Callable[[Mapping[str, Any], Floats], Assignment] | None:
    if name == ESTIMATOR:
        return predict_by_estimator
    return as_method(name).predict if name in METHOD_NAMES else None


@dataclass(frozen=True)
class Rule:
    """`Method.predict`, its parameters, and the method's label for each cluster in the order of `numbers`."""

    method: str
    predict: Callable[[Mapping[str, Any], Floats], Assignment]
    parameters: Mapping[str, Any]
    labels: Ints
    numbers: Ints

    @classmethod
    def of(cls, method: Method, fit: Fit, numbers: Ints | None = None) -> Self | None:
        """The rule of a fit whose clusters bear `numbers`. None if rows go to the nearest point instead."""
        if not (method.predict and fit.attrs["parameters"]):
            return None
        name = ESTIMATOR if method.predict is predict_by_estimator else method.name
        labels = fit["label"].values
        return cls(
            name,
            method.predict,
            fit.attrs["parameters"],
            labels,
            np.arange(len(labels)) + 1 if numbers is None else numbers,
        )

    @classmethod
    def restored(cls, stored: StoredRule) -> Self | None:
        """The rule in a model's file. None if it needs code or parameters that the file cannot hold."""
        if stored.parameters is None or not (predict := _built_in(stored.method)):
            return None
        return cls(
            stored.method, predict, from_json(stored.parameters), np.array(stored.labels), np.array(stored.clusters)
        )

    def stored(self) -> StoredRule:
        parameters = None
        with suppress(NotStorable):
            parameters = to_json(dict(self.parameters)) if self.predict is _built_in(self.method) else None
        return StoredRule(
            method=self.method, parameters=parameters, labels=self.labels.tolist(), clusters=self.numbers.tolist()
        )

    def __call__(self, x: Floats) -> Assignment:
        """For rows of X, the clusters' numbers, with 0 for noise, and the probabilities in the order of `numbers`."""
        found = self.predict(self.parameters, x)
        numbers = np.full(max(self.labels.max(), found.labels.max(initial=0)) + 2, EMPTY)
        numbers[self.labels], numbers[NOISE] = self.numbers, 0
        clusters = numbers[np.maximum(found.labels, NOISE)]
        if found.probabilities is None:
            return Assignment(clusters, None, found.distance)
        probabilities = found.probabilities[:, self.labels]
        likeliest = self.numbers[probabilities.argmax(axis=1)]
        return Assignment(np.where(clusters == EMPTY, likeliest, clusters), probabilities, found.distance)


def cluster_probabilities(method: Method, fit: Fit, x: Floats | None) -> Floats | None:
    """Each fitted object's probability of each cluster, from the fit or else from its rule, if either has any."""
    if "probability" in fit:
        return fit["probability"].values
    rule = Rule.of(method, fit)
    return None if rule is None or x is None else rule(x).probabilities
