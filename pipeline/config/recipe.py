"""One line of the grid: a preparation, a method and a metric, with the values to sweep."""

from dataclasses import dataclass
from typing import Any

from partita.schemas.recipe import FitOptions, MetricOptions, Preparation, Value
from partita.schemas.summary import Account
from partita.stages.dissimilarity.metrics import GIVEN
from partita.stages.dissimilarity.record import Metric
from partita.stages.fit.record import Method


@dataclass(frozen=True, eq=False)
class Recipe:
    """A way to cluster a table. It gives a solution for each of its `values`."""

    preparation: Preparation
    method: Method
    metric: Metric
    options: FitOptions
    values: tuple[Value, ...]
    """Those of the parameter that the method sweeps. Empty while they depend on the data, as after a cut by height."""
    objection: str | None = None
    """Why it is skipped, if it is."""

    @property
    def parts(self) -> dict[str, Any]:
        """What tells it from other recipes, by the names of the settings. None does not apply."""
        return {
            "scale": self.preparation.scale,
            "method": self.method.name,
            "metric": None if self.metric is GIVEN else self.metric.name,
            "linkage": self.options.linkage if self.method.grows_tree else None,
            "transform": self.preparation.transform,
            "reduce": self.preparation.reduce,
        }

    @property
    def name(self) -> str:
        parts = self.parts
        metric = parts["metric"] if self.method.needs_metric else None
        return "-".join(filter(None, (self.preparation.name, parts["method"], metric, parts["linkage"])))

    def solution(self, value: Value) -> str:
        """The name of its solution at one value."""
        swept = self.method.sweeps
        return self.name if swept is None or value is None else f"{self.name}-{swept.prefix or swept.name}{value:g}"


def account_of(method: Method, options: FitOptions, metric: Metric, metric_options: MetricOptions) -> Account:
    """A method and a metric in their records' own words."""
    sentence, metric_sentence = method.described(options), metric.described(metric_options)
    return Account(
        method=method.title,
        sentence=sentence,
        references={words: work for words, work in method.references.items() if words in sentence},
        any_shape=method.any_shape,
        metric=metric.title,
        metric_sentence=metric_sentence,
        metric_references={words: work for words, work in metric.references.items() if words in metric_sentence},
        takes_scale=metric.default_scale is not None,
        squared=metric.squared,
    )
