"""What every part of a cluster study's report reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from partita.pipeline.config.recipe import account_of
from partita.pipeline.report.charts.marks import with_key
from partita.pipeline.report.document import Cell, Withheld
from partita.pipeline.report.figure import Spec
from partita.pipeline.report.lettering import clipped, clipped_apart
from partita.pipeline.text.answer import Answer
from partita.pipeline.text.formatting import counted
from partita.schemas.arrays import Ints
from partita.schemas.recipe import FitOptions, MetricOptions
from partita.schemas.settings.cluster import GowerSettings
from partita.schemas.summary import Account
from partita.stages.dissimilarity.metrics import metric_named
from partita.stages.fit.methods import METHOD_NAMES, method_of
from partita.stages.fit.record import Method
from partita.stages.trees.rules import quoted

MOST_CLUSTERS = 60
"""Of more, a figure with a place for each shows the first."""
ONE_CLUSTER = "it needs at least 2 clusters"
_UNITS = {"zscore": " on z-scores", "range": " on values scaled to 0–1", "robust": " on robust z-scores", "none": ""}
_NOUNS = {"cases": "row", "variables": "variable", "dissimilarity": "object"}


@dataclass(frozen=True)
class View(Answer):
    """The answer with the settings that gave it, and the words that the report uses for its parts."""

    settings: Mapping[str, Any]

    @property
    def k(self) -> int:
        return self.summary.k

    @property
    def count(self) -> int:
        """The number of clusters: k, unless the method gave fewer."""
        return self.summary.clusters

    @property
    def noun(self) -> str:
        """What one clustered object is called."""
        return _NOUNS[self.summary.kind]

    @property
    def of_cases(self) -> bool:
        return bool(self.summary.kind == "cases")

    @cached_property
    def account(self) -> Account:
        """The method and the metric in words. A folder of format 1 has only their names."""
        if self.summary.account:
            return self.summary.account
        parts, cluster = self.summary.recipe, self.settings["cluster"]
        options = FitOptions(**{key: cluster[key] for key in ("algorithm", "starts", "swaps")})
        method = parts.method if parts.method in METHOD_NAMES else Method(parts.method, parts.method, NotImplemented)
        options = replace(options, method=method, linkage=parts.linkage or options.linkage)
        metric_options = MetricOptions(cluster["minkowski_p"], GowerSettings(**self.settings["gower"]))
        return account_of(method_of(options), options, metric_named(parts.metric, metric_options), metric_options)

    @property
    def units(self) -> str:
        """The chosen dissimilarity, and the scale that it was measured on."""
        if kept := self.summary.pca.clustered:
            return f"{self.account.metric} on {counted(kept, 'principal component')}"
        return self.account.metric + (_UNITS[self.summary.recipe.scale] if self.account.takes_scale else "")

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """The clusters that are shown one by one, with each one's `medoid` in words."""
        clusters = self.own("clusters").head(MOST_CLUSTERS)
        medoids = [f"row {medoid}" if self.of_cases else str(medoid) for medoid in clusters["medoid"]]
        if "medoid_id" in clusters:
            medoids = [f"{clipped(name)} ({row})" for name, row in zip(clusters["medoid_id"], medoids, strict=True)]
        return clusters.assign(medoid=medoids, share=clusters["cluster"].map(self.shares))

    @property
    def groups(self) -> list[int]:
        return list(self.clusters["cluster"].tolist())

    @property
    def only_some(self) -> str:
        return f"Only the first {MOST_CLUSTERS} of the {self.k:,} clusters are shown." if self.k > MOST_CLUSTERS else ""

    def given_name(self, cluster: int) -> str:
        """The user's own name for a cluster, or nothing."""
        name = self.summary.names.get(cluster, "")
        return "" if name == f"Cluster {cluster}" else name

    def name(self, cluster: int) -> str:
        given = self.given_name(cluster)
        return f"Cluster {cluster}: {given}" if given else f"Cluster {cluster}" if cluster else "Noise"

    @cached_property
    def titles(self) -> dict[int, str]:
        """The user's own names for the clusters that have one."""
        return {cluster: name for cluster in self.summary.names if (name := self.given_name(cluster))}

    def with_key(self, spec: Spec, always: bool = False, above: float = 0) -> Spec:
        """A chart under a key to the clusters, if they have names or `always`."""
        groups = [*self.groups, *[0] * bool(self.summary.noise)]
        return with_key(spec, groups, self.titles, above) if always or self.titles else spec

    @property
    def questions_in_rules(self) -> str:
        """The questions behind the variables that the rules name."""
        conditions = self.findings.details["rule_nodes"]["condition"].tolist()
        asked = (name for name, display in self.summary.display.items() if display.question)
        return "; ".join(
            self.label(name) for name in asked if any(c.startswith(f"{quoted(name)} ") for c in conditions)
        )

    def cell(self, cluster: int) -> Cell:
        return Cell(self.given_name(cluster), cluster)

    def object_names(self, positions: Ints) -> list[str]:
        """The name, the id or else the row of the objects on these lines of labels.csv."""
        labels = self.findings.tables["labels"]
        if self.of_cases and not self.settings["data"]["id"]:
            return [f"Row {row}" for row in labels["row"].iloc[positions].tolist()]
        return clipped_apart([str(name) for name in labels.iloc[positions, int(self.of_cases)].tolist()], 48)

    def sample_note(self, figure: str) -> str:
        size = self.summary.sampled.get(figure)
        return f"From a sample of {size:,}." if size else ""

    def withheld(
        self, name: str, title: str, figure: str | None = None, otherwise: str = "it does not apply here"
    ) -> Withheld:
        """In the place of `name`, the summary's reason for `figure`, which is `name` by default."""
        return Withheld(name, title, self.summary.withheld.get(figure or name, otherwise))
