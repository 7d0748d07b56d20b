"""What is being clustered: the cases or the variables of a table, or the objects of a given matrix."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from partita.pipeline.config.auto import is_auto, with_blanks_filled
from partita.pipeline.config.recipe import Recipe
from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.nodes import Node, source, task
from partita.pipeline.studies.table_source import table_source
from partita.schemas.arrays import Ints
from partita.schemas.errors import Refusal
from partita.schemas.notices import Notice
from partita.schemas.prepared import GivenMatrix, Prepared
from partita.schemas.settings import GowerSettings, Settings
from partita.schemas.table import Table
from partita.stages.dissimilarity.weights import exact_weights
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.incomplete import imputed_notice
from partita.stages.prepare.matrix import prepare_matrix
from partita.stages.prepare.patterns import Names, expanded_gower
from partita.stages.streams import sample

Kind = Literal["cases", "variables", "dissimilarity"]
KEY_COLUMNS = {"cases": "row", "variables": "variable", "dissimilarity": "name"}
LEAST_OBJECTS = 3
MOST_DESCRIBED_LEVELS = 1000
EXACT_PAIRS_UP_TO = 50_000
"""The most objects for which silhouette, Dunn and cophenetic look at every pair."""
WORTH_KEEPING = 32 * 2**20
"""An array above this many bytes is quicker to make again than to write, check and read."""


@dataclass(frozen=True, eq=False)
class Objects:
    """The objects, in the sorted order that every stage works in."""

    kind: Kind
    names: Any
    """Each object's row number or name."""
    order: Ints
    """The objects' positions in the order of the user's table."""
    sampled: Ints | None
    """The positions of the sample, if there are more objects than `sample_size`."""
    notices: Sequence[Notice]
    preparation: Node
    prepared: Prepared | None = None
    matrix: Node | None = None
    flat: int = 0
    """The number of rows that were left out because a metric cannot measure them."""
    header: Names = field(default_factory=lambda: Names(()))
    """All of the table's columns, which ranges and patterns refer to."""
    gower: GowerSettings = field(default_factory=GowerSettings)
    """The `[gower]` table, with plain names."""
    keeps_blanks: bool = False
    filled: "Objects | None" = None
    """Under auto, the same cases with their blanks filled in, for the recipes that take none."""
    observed: pd.DataFrame | None = None
    """If the search filled the blanks in, the cases as they were, by row."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def key_column(self) -> str:
        return KEY_COLUMNS[self.kind]

    @property
    def sample_size(self) -> int:
        return len(self) if self.sampled is None else len(self.sampled)

    @property
    def measured(self) -> Ints | None:
        """The positions of the objects whose pairs are looked at, if that is not all."""
        return self.sampled if len(self) > EXACT_PAIRS_UP_TO else None

    def take(self, positions: Ints, settings: Settings) -> "Objects":
        """The cases at these positions, with their sample drawn afresh."""
        assert self.prepared
        names = self.names[positions]
        sampled, prepared = _sample(len(names), settings), self.prepared.take(positions)
        return replace(self, names=names, order=np.argsort(names), sampled=sampled, prepared=prepared, filled=None)

    def among(self, positions: Ints, settings: Settings) -> "Objects":
        """As `take`, with the same rows of `filled`."""
        taken = self.take(positions, settings)
        if self.filled is None:
            return taken
        return replace(
            taken, filled=self.filled.take(np.flatnonzero(np.isin(self.filled.names, taken.names)), settings)
        )

    def filled_in(self, used: Collection[str]) -> "Objects":
        """`filled` for a recipe on the `used` columns: only their blanks are reported, and profiles count no fill."""
        assert self.filled
        assert self.prepared
        prepared = self.filled.prepared
        assert prepared
        imputed = {name: count for name, count in prepared.imputed.items() if name in used}
        notices = [each for each in self.filled.notices if each.code != "imputed"]
        notices += filter(None, [imputed_notice(imputed, prepared.total_rows)])
        return replace(
            self.filled, prepared=replace(prepared, imputed=imputed), notices=notices, observed=self.prepared.cases
        )

    def by_column(self, transform: Any) -> Any:
        """A transform as it is, or a table of them with plain names."""
        return transform if isinstance(transform, str) else self.header.keyed(transform)

    @cached_property
    def lines(self) -> Ints:
        """Each object's line in labels.csv, from 0."""
        return np.argsort(self.order)

    @cached_property
    def cases(self) -> Node:
        """The analysed variables, keyed by content: an edit to any other column changes no key after this."""
        assert self.prepared
        return source(self.prepared.cases)

    @cached_property
    def columns(self) -> Node:
        """The records of the analysed and the described variables, of which a wide table has too many to hash twice."""
        assert self.prepared
        return source(self.prepared.columns)

    @cached_property
    def weights(self) -> Node | None:
        """The cases' sampling weights, if they have any, in a form that their unit cannot change."""
        if self.prepared is None or self.prepared.weights is None:
            return None
        return source(exact_weights(self.prepared.weights.to_numpy(), len(self.prepared.weights)))

    @cached_property
    def groups(self) -> pd.Categorical | None:
        """The cases' known groups, if `data.truth` names any."""
        truth = self.prepared.truth if self.prepared and self.kind == "cases" else None
        return None if truth is None or truth.isna().all() else pd.Categorical(truth)

    @cached_property
    def profiled(self) -> Node:
        assert self.prepared
        cases, described = self.prepared.cases, self.prepared.described
        if self.observed is not None:
            cases = self.observed.reindex(index=cases.index, columns=cases.columns)
        elif described.columns.empty:
            return self.cases
        return source(pd.concat([cases, described], axis=1))


def _sample(n: int, settings: Settings) -> Ints | None:
    sampled = sample(n, settings.sample_limit, settings.seed)
    return sampled if len(sampled) < n else None


def _refuse_unusable(header: Names, prepared: Prepared, settings: Settings) -> None:
    header.check(settings.cluster.fit_on or (), "cluster.fit_on", exact=True)
    for transform in settings.cluster.transform or ():
        header.check(() if isinstance(transform, str) else transform, "transform")
    for column in prepared.columns:
        if column.role == "described" and len(column.levels) > MOST_DESCRIBED_LEVELS:
            raise Refusal(
                f"{column.name} has {len(column.levels):,} different values, and a described category may "
                f"have {MOST_DESCRIBED_LEVELS:,}. Remove it from data.describe; it stays in clustered.csv."
            )


def _prepared(table: Table, settings: Settings, recipes: Sequence[Recipe], engine: Engine) -> Objects:
    keep = 8 * table.cells.size <= WORTH_KEEPING
    kind: Kind
    if settings.data.kind == "dissimilarity":
        node = task("prepare", prepare_matrix, table_source(table), keep=keep)
        given: GivenMatrix = engine.trial(node)
        kind, names, lines, notices = (
            "dissimilarity",
            given.matrix["object"].values,
            given.order,
            given.notices,
        )
        content: dict[str, Any] = {"matrix": source(given.matrix, None if keep else node)}
    else:
        accepts = {each.method.accepts or each.metric.accepts for each in recipes if not each.objection}
        node = task(
            "prepare",
            prepare,
            table_source(table),
            settings.data.model_copy(update={"path": None}),
            accepts=["any"] if settings.cluster.fit_on or is_auto(settings) else sorted(accepts),
            presence=any(each.preparation.transform == "presence" for each in recipes),
            mode=settings.cluster.mode,
            describe_rest=is_auto(settings),
            keep=keep,
        )
        prepared: Prepared = engine.trial(node)
        header = Names(table.cells.columns.tolist())
        _refuse_unusable(header, prepared, settings)
        kind, notices = settings.cluster.mode, prepared.notices
        content = {"prepared": prepared, "header": header, "gower": expanded_gower(settings.gower, header)}
        names = (prepared.cases.index if kind == "cases" else prepared.cases.columns).to_numpy()
        lines = names if kind == "cases" else np.arange(len(names))
    if (n := len(names)) < LEAST_OBJECTS:
        noun = "objects" if kind == "dissimilarity" else kind
        raise Refusal(f"There are {n} {noun} to cluster, and at least {LEAST_OBJECTS} are needed.")
    content["keeps_blanks"] = settings.data.incomplete == "keep"
    return Objects(kind, names, np.argsort(lines), _sample(n, settings), notices, node, **content)


def prepare_objects(table: Table, settings: Settings, recipes: Sequence[Recipe], engine: Engine) -> Objects:
    """Run the prepare stage."""
    filled = _prepared(table, filling := with_blanks_filled(settings), recipes, engine)
    if filling is settings or not (filled.prepared and filled.prepared.imputed):
        return filled
    with_blanks = _prepared(table, settings, recipes, engine)
    return replace(with_blanks, filled=filled) if len(with_blanks) == len(filled) else filled
