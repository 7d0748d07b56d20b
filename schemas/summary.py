"""summary.json of a cluster study, as a typed model. None is an undefined figure."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from partita.schemas.notices import Notice
from partita.schemas.recipe import Value

Evidence = Literal["projection", "neighbourhood", "classes"]
"""Where groups were seen: along straight lines, among near neighbours, or in categories and ratings."""


class Part(BaseModel):
    """A part of a summary. What an earlier format lacks has a default, and NaN is written as null."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Excluded(Part):
    rows: int
    columns: dict[str, str]
    """Why each column was left out."""
    flat: int = 0
    """How many of the `rows` were complete, but had no correlation or cosine with another."""

    def rows_by_reason(self, usual: str = "incomplete") -> dict[str, int]:
        return {why: count for why, count in ((usual, self.rows - self.flat), ("flat", self.flat)) if count}


class Display(Part):
    """How a column is shown, as far as that is not by its name and its plain numbers."""

    question: str | None = None
    unit: str | None = None
    is_year: bool = False
    period: float | None = None


class Weights(Part):
    column: str
    effective_size: float
    """Kish's."""
    fitted: bool
    """The method took them. Shares and profiles are weighted either way."""


class Truth(Part):
    """The chosen solution's agreement with the known groups."""

    column: str
    ari: float
    ami: float


class RecipeParts(Part):
    scale: str
    method: str
    metric: str | None
    linkage: str | None
    transform: str | dict[str, str] = "none"
    reduce: Value = None


class Account(Part):
    """The chosen method and metric in their records' own words, so that a report needs neither record."""

    method: str
    sentence: str
    """Completes "The cases were clustered by"."""
    references: dict[str, str]
    """The works that `sentence` cites."""
    any_shape: bool
    metric: str
    metric_sentence: str
    """Completes "The cases were compared by"."""
    metric_references: dict[str, str]
    takes_scale: bool
    """Whether the metric measures the variables as the recipe scaled them."""
    squared: bool


class Tendency(Part):
    hopkins: float | None
    hopkins_sd: float | None
    duda_hart_ratio: float | None
    duda_hart_p: float | None


class VerdictFigures(Part):
    clustered: bool | None
    p: float | None
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Boundary:
    """How thinly the cases lie between two neighbouring clusters.

    Attributes
    ----------
    clusters
        The two clusters, the lower number first.
    depth
        1 less the density on the boundary over that in the thinner cluster: 0 in a continuum, 1 in an empty gap.
    valley
        Whether that is more than chance gives. None if there are too few cases to tell.
    """

    clusters: tuple[int, int]
    depth: float
    valley: bool | None


class ConsensusFigures(Part):
    ari: float | None
    pac: float | None


class Assessment(Part):
    """How a recipe's finalist was picked, and the tests on it."""

    k: int
    swept: str | None = "k"
    """The parameter that the recipe swept."""
    k_rule: str
    suggested: dict[str, Value]
    """The value of that parameter that each rule picks."""
    tendency: Tendency
    verdict: VerdictFigures
    consensus: ConsensusFigures


class RecipeFitted(Assessment):
    status: Literal["ok"]
    finalist: str


class RecipeDropped(Part):
    status: Literal["skipped", "failed"]
    reason: str


class Resampled(Part):
    refits: int
    failed: int


class MapFigures(Part):
    fit: float | None = None
    stress: float | None = None
    trustworthiness: float | None = None
    """That of a t-SNE map, which is also its `fit`."""
    additive_constant: float | None = None
    negative_share: float | None = None
    estimated: bool | None = None


class ComponentFigures(Part):
    explained: list[float] | None
    arrow_scale: float | None
    clustered: int | None = None
    """How many leading components were clustered in place of the variables."""


class RuleFigures(Part):
    accuracy: float | None


@dataclass(frozen=True)
class Pairing:
    """A new cluster's number, its size, and how many of its rows the earlier model gives that number."""

    cluster: int
    size: int
    overlap: int
    earlier_size: int


@dataclass(frozen=True)
class Transition:
    """Earlier clusters and later ones that "stayed", "split", "merged", are "new" or are "gone", and their rows."""

    change: str
    earlier: tuple[int, ...]
    later: tuple[int, ...]
    rows: int


class Rival(Part):
    """A solution that lost to the chosen one."""

    solution: str
    clusters: int
    score: float
    ari: float
    """With the chosen one."""


class Judged(Part):
    """How the judge chose."""

    score: float
    """The chosen solution's expected adjusted Rand index with the true groups, if those are among the candidates."""
    reasons: list[str]
    """The qualities that spoke for that solution, the weightiest first."""
    recipes: int
    candidates: int
    set_aside: int
    """The candidates that only repeat a category."""
    sample: int
    runner_up: Rival | None = None
    finer: Rival | None = None
    coarser: Rival | None = None
    rerun: dict[str, dict[str, Any]] | None = None
    """Under auto, the settings that give the chosen solution without a search, by table."""


class Summary(Assessment):
    """What a cluster study found."""

    format: int
    kind: Literal["cases", "variables", "dissimilarity"]
    objects: int
    variables: int | None
    cases: int | None = None
    columns: dict[str, str] = {}
    """The type of each clustered column."""
    excluded: Excluded
    imputed: dict[str, int] = {}
    placed: int = 0
    """The rows that were placed by the model, and took no part in the fit."""
    display: dict[str, Display] = {}
    weights: Weights | None = None
    truth: Truth | None = None
    chosen: str
    chosen_by: str
    judge: Judged | None = None
    answer: list[str] = []
    """Under auto, the answer in a few sentences, the bottom line first."""
    clusters: int
    noise: int = 0
    """The objects that are in no cluster."""
    recipe: RecipeParts
    account: Account | None = None
    boundaries: list[Boundary] = []
    """One for each pair of neighbouring clusters."""
    resamples: Resampled | None
    mds: MapFigures
    pca: ComponentFigures
    rules: RuleFigures
    names: dict[int, str]
    match: list[Pairing] | None
    transitions: list[Transition] = []
    """What became of the clusters of the run in `output.match`."""
    withheld: dict[str, str]
    """Why each missing figure is missing."""
    sampled: dict[str, int]
    """The size of the sample behind each figure that rests on one."""
    notes: list[str]
    warnings: list[Notice]
    recipes: dict[str, RecipeFitted | RecipeDropped]

    @property
    def own_warnings(self) -> list[Notice]:
        """Those on the table or on the chosen solution."""
        return [notice for notice in self.warnings if notice.solution in (None, self.chosen)]

    @property
    def dropped(self) -> dict[str, RecipeDropped]:
        return {name: recipe for name, recipe in self.recipes.items() if isinstance(recipe, RecipeDropped)}

    def as_json(self) -> dict[str, Any]:
        """Plain JSON values, with the answer before the tests on it."""
        values = json.loads(self.model_dump_json(exclude_unset=True))
        return {key: values[key] for key in sorted(values, key=lambda key: key in Assessment.model_fields)}
