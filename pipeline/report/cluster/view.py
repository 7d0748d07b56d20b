"""A cluster study's findings, narrowed to the chosen solution."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from partita.pipeline.report.document import Cell, Withheld
from partita.pipeline.report.lettering import clipped
from partita.pipeline.text import sentences
from partita.schemas.arrays import Ints
from partita.schemas.findings import Findings
from partita.schemas.recipe import MetricOptions
from partita.stages.dissimilarity.metrics import metric_named
from partita.stages.dissimilarity.record import Metric
from partita.stages.indices.records import Index

MOST_CLUSTERS = 60
"""Of more, a figure with a place for each shows the first."""
ONE_CLUSTER = "it needs at least 2 clusters"
_UNITS = {"zscore": " on z-scores", "range": " on values scaled to 0–1", "robust": " on robust z-scores", "none": ""}
_LINKAGES = {"ward": "Ward's", "mcquitty": "McQuitty's"}
_METHODS = {"kmeans": "k-means", "pam": "partitioning around medoids"}
_NOUNS = {"cases": "row", "variables": "variable", "dissimilarity": "object"}


@dataclass(frozen=True)
class View:
    findings: Findings
    settings: Mapping[str, Any]

    @property
    def summary(self) -> dict[str, Any]:
        return self.findings.summary

    @property
    def k(self) -> int:
        return int(self.summary["k"])

    @property
    def count(self) -> int:
        """The number of clusters: k, unless a scikit-learn clusterer gave fewer."""
        return int(self.summary["clusters"])

    @property
    def indices(self) -> list[Index]:
        return sentences.indices(self.summary)

    @property
    def noun(self) -> str:
        """What one clustered object is called."""
        return _NOUNS[self.summary["kind"]]

    @property
    def of_cases(self) -> bool:
        return bool(self.summary["kind"] == "cases")

    def metric(self, name: str | None) -> Metric:
        return metric_named(name, MetricOptions(self.settings["cluster"]["minkowski_p"]))

    @property
    def units(self) -> str:
        """The chosen dissimilarity, and the scale that it was measured on."""
        recipe = self.summary["recipe"]
        return self.metric(recipe["metric"]).title + _UNITS[recipe["scale"]]

    @property
    def method(self) -> str:
        """The chosen method in words."""
        method, linkage = self.summary["recipe"]["method"], self.summary["recipe"]["linkage"]
        if linkage:
            return f"agglomerative hierarchical clustering with {_LINKAGES.get(linkage, linkage)} linkage"
        return _METHODS.get(method, f"the scikit-learn estimator {method}")

    def own(self, table: str) -> pd.DataFrame:
        """The chosen solution's lines of a table."""
        lines = self.findings.tables[table]
        return lines[lines["solution"] == self.summary["chosen"]]

    @cached_property
    def solution(self) -> pd.Series:
        return self.own("solutions").iloc[0]

    @cached_property
    def sweep(self) -> pd.DataFrame:
        """The chosen recipe at each k."""
        solutions, recipe = self.findings.tables["solutions"], self.summary["chosen"].rpartition("-k")[0]
        return solutions[solutions["solution"].str.rpartition("-k")[0] == recipe]

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """The clusters that are shown one by one, with each one's `medoid` in words."""
        clusters = self.own("clusters").head(MOST_CLUSTERS)
        medoids = [f"row {medoid}" if self.of_cases else str(medoid) for medoid in clusters["medoid"]]
        if "medoid_id" in clusters:
            medoids = [f"{clipped(name)} ({row})" for name, row in zip(clusters["medoid_id"], medoids, strict=True)]
        return clusters.assign(medoid=medoids)

    @property
    def groups(self) -> list[int]:
        return list(self.clusters["cluster"].tolist())

    @property
    def only_some(self) -> str:
        return f"Only the first {MOST_CLUSTERS} of the {self.k:,} clusters are shown." if self.k > MOST_CLUSTERS else ""

    def given_name(self, cluster: int) -> str:
        """The user's own name for a cluster, or nothing."""
        name: str = self.summary["names"].get(str(cluster), "")
        return "" if name == f"Cluster {cluster}" else name

    def name(self, cluster: int) -> str:
        given = self.given_name(cluster)
        return f"Cluster {cluster}: {given}" if given else f"Cluster {cluster}"

    def cell(self, cluster: int) -> Cell:
        return Cell(self.given_name(cluster), cluster)

    def object_names(self, positions: Ints) -> list[str]:
        """The name, the id or else the row of the objects on these lines of labels.csv."""
        labels = self.findings.tables["labels"]
        if self.of_cases and not self.settings["data"]["id"]:
            return [f"Row {row}" for row in labels["row"].iloc[positions].tolist()]
        return [clipped(name, 48) for name in labels.iloc[positions, int(self.of_cases)].tolist()]

    def sample_note(self, figure: str) -> str:
        size = self.summary["sampled"].get(figure)
        return f"From a sample of {size:,}." if size else ""

    def withheld(
        self, name: str, title: str, figure: str | None = None, otherwise: str = "it does not apply here"
    ) -> Withheld:
        """In the place of `name`, the summary's reason for `figure`, which is `name` by default."""
        return Withheld(name, title, self.summary["withheld"].get(figure or name, otherwise))
