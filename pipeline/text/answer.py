"""A cluster study's findings, narrowed to the chosen solution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from partita.pipeline.text.formatting import amount
from partita.schemas.findings import Findings
from partita.schemas.recipe import Value
from partita.schemas.summary import Display, RecipeParts, Summary
from partita.stages.indices.records import RULES, Index

_PLAIN = Display()
_BEFORE_ITEM, _LONG_STEM = " - ", 20


@dataclass(frozen=True)
class Answer:
    """What the terminal and the report read."""

    findings: Findings

    @cached_property
    def summary(self) -> Summary:
        return Summary.model_validate(self.findings.summary)

    @property
    def indices(self) -> list[Index]:
        """Those that apply to the chosen method. A mixture's are its criteria, beside the silhouette."""
        rules = {"bic", "icl", "silhouette", self.summary.k_rule} if self.is_mixture else RULES
        return [index for rule, index in RULES.items() if rule in self.summary.suggested and rule in rules]

    @property
    def is_mixture(self) -> bool:
        return "bic" in self.summary.suggested

    @property
    def is_round(self) -> bool:
        """Whether round clusters were asked for, so that the words for a silhouette suit them."""
        return not (self.is_mixture or self.summary.answer or (self.summary.account and self.summary.account.any_shape))

    def display(self, variable: str) -> Display:
        return self.summary.display.get(variable, _PLAIN)

    @cached_property
    def stems(self) -> dict[str, list[str]]:
        """The long openings that the items of a battery share, as in "How much do you agree? - Price", with those."""
        items: dict[str, list[str]] = {}
        for variable, display in self.summary.display.items():
            items.setdefault((display.question or "").rpartition(_BEFORE_ITEM)[0], []).append(variable)
        return {stem: own for stem, own in items.items() if len(own) > 1 and len(stem) > _LONG_STEM}

    def label(self, variable: str, with_stem: bool = False) -> str:
        """A variable's name, with its question if it has one."""
        question = self.display(variable).question or ""
        stem, _, item = question.rpartition(_BEFORE_ITEM)
        question = item if stem in self.stems and not with_stem else question
        return f"{variable}: {question}" if question else variable

    def amount(self, variable: str, value: float, written: Callable[[float], str] = amount) -> str:
        """A value of a variable, with its percent or currency sign. A year has no thousands mark."""
        display = self.display(variable)
        if display.is_year:
            return f"{value:.0f}" if abs(value) >= 100 else written(value)
        if display.unit == "%":
            return f"{written(100 * value)}%"
        return f"{'-' * (value < 0)}{display.unit}{written(abs(value))}" if display.unit else written(value)

    def own(self, table: str) -> pd.DataFrame:
        """The chosen solution's lines of a table."""
        lines = self.findings.tables[table]
        return lines[lines["solution"] == self.summary.chosen]

    @cached_property
    def solution(self) -> pd.Series:
        return self.own("solutions").iloc[0]

    @cached_property
    def sweep(self) -> pd.DataFrame:
        """The chosen recipe's solutions."""
        solutions = self.findings.tables["solutions"]
        parts = solutions.filter(["recipe", *RecipeParts.model_fields]).astype(str).fillna("")
        return solutions[(parts == parts.loc[self.solution.name]).all(axis=1) & (solutions["status"] == "ok")]

    @cached_property
    def finalists(self) -> pd.DataFrame:
        """Each recipe's line of solutions.csv, the chosen one and then the best first."""
        solutions = self.findings.tables["solutions"]
        by = [figure for figure in ("chosen", "score", "stability") if figure in solutions]
        return solutions[solutions["finalist"]].sort_values(by, ascending=False, kind="stable")

    @cached_property
    def shares(self) -> pd.Series:
        """Each chosen cluster's share of the objects, or of their weight, by its number."""
        clusters = self.own("clusters").set_index("cluster")
        return clusters.get("share", clusters["size"] / self.summary.objects)

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """The chosen clusters' profiles.

        Each line gains its mean or share as `value`, the whole sample's `overall` value and `spread`, and `z`.
        """
        lines = self.own("profiles")
        is_overall = (lines["cluster"] == "all").to_numpy()
        overall, lines = lines[is_overall], lines[~is_overall]
        centre = overall["mean"].fillna(overall["share"]).to_numpy()
        spread = overall["sd"].fillna(np.sqrt(overall["share"] * (1 - overall["share"]))).to_numpy()
        centre, spread = (
            np.tile(each, len(lines) // len(overall)) for each in (centre, np.where(spread > 0, spread, np.nan))
        )
        value = lines["mean"].fillna(lines["share"])
        added = {"value": value, "overall": centre, "spread": spread, "z": (value - centre) / spread}
        return lines.assign(cluster=lines["cluster"].astype(int), **added)

    @property
    def swept(self) -> str:
        """The column of `sweep` that tells its lines apart."""
        return self.summary.swept or "k"

    @property
    def value(self) -> Value:
        """The chosen solution's entry in that column."""
        value: Value = self.own("solutions")[self.swept].tolist()[0]
        return value
