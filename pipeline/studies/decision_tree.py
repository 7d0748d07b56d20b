"""The `[decision_tree]` study: a classification or regression tree for one column."""

import pandas as pd

from partita.pipeline.files.manifest import FORMAT
from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.prediction.annotate import annotated
from partita.pipeline.studies.outline import Outline, resting_bytes
from partita.pipeline.studies.table_source import table_source
from partita.schemas.errors import Refusal
from partita.schemas.findings import Findings
from partita.schemas.notices import Notice
from partita.schemas.prepared import Prepared
from partita.schemas.settings.analysis import Settings
from partita.schemas.settings.decision_tree import TreeSettings
from partita.schemas.summary import Excluded
from partita.schemas.table import Table
from partita.schemas.tree_summary import TreeSummary
from partita.schemas.trees import FittedTree
from partita.stages.prepare.cases import prepare
from partita.stages.trees.fit import Design, design, grow_tree, prune_tree
from partita.stages.trees.predict import predict
from partita.stages.trees.rules import tree_text

_MANY_DROPPED = 0.10


def conduct(table: Table, settings: Settings, engine: Engine) -> Findings:
    """Fit the tree, with its folds in parallel."""
    prepared_node, design_node, fitted_node = _tasks(table, settings)
    prepared = engine.trial(prepared_node)
    if engine.peek(fitted_node) is None:
        engine.trial(design_node)  # It may refuse the settings, and then nothing must have been written.
    fitted = engine.compute(fitted_node)
    every_row = prepared.cases.reindex(pd.RangeIndex(1, prepared.total_rows + 1))
    added = predict(fitted.model, every_row).assign(cv_predicted=fitted.cv_predicted)
    return Findings(
        {"pruning": fitted.pruning, "leaves": fitted.leaves, "predicted": annotated(table, added)},
        _summary(prepared, fitted, _tree_settings(settings)).model_dump(exclude_unset=True),
        {"nodes": fitted.nodes},
        fitted.model.model_dump(mode="json"),
        tree_text(fitted) if settings.output.rules else None,
    )


def outline(table: Table, settings: Settings, engine: Engine) -> Outline:
    """What `conduct` would do. The table is prepared and the settings are checked, but nothing is grown."""
    tree = _tree_settings(settings)
    prepared_node, design_node, fitted_node = _tasks(table, settings)
    planned: Design = engine.trial(design_node)
    variables, rows = planned.problem.values.shape
    kind = "classification" if planned.classes else "regression"
    # The values are held twice. Each growing tree holds its sorted rows twice, and some arrays per row.
    trees_at_once = min(engine.resources.workers, tree.folds + 1)
    peak = resting_bytes(table) + rows * (16 * variables + trees_at_once * (8 * variables + 64))
    recipe = f"{kind} tree for {tree.target}: {rows:,} rows, {variables:,} variables, {tree.folds} folds"
    return Outline([recipe], [prepared_node, fitted_node], peak)


def _tree_settings(settings: Settings) -> TreeSettings:
    """The `[decision_tree]` table, once the other tables are known to ask nothing that a tree cannot do."""
    if settings.decision_tree is None:
        raise Refusal("A decision tree needs a [decision_tree] table that names its `target`.")
    unusable = {
        'kind = "dissimilarity"': settings.data.kind == "dissimilarity",
        'incomplete = "impute"': settings.data.incomplete == "impute",
        "`sample_weight`": settings.data.sample_weight,
        "`describe`": settings.data.describe,
        "`match`": settings.output.match,
        "`names`": settings.output.names,
        "dissimilarity = true": settings.output.dissimilarity,
    }
    if given := [name for name, value in unusable.items() if value]:
        raise Refusal(f"A decision tree has no use for {' or '.join(given)}. Remove what is meant for clustering.")
    return settings.decision_tree


def _tasks(table: Table, settings: Settings) -> tuple[Node, Node, Node]:
    """The prepared cases, the design and the fitted tree."""
    tree = _tree_settings(settings)
    # Where the file lies changes no case, and how a tree is pruned does not change how it grows.
    data = settings.data.model_copy(update={"incomplete": "keep", "path": None})
    growth = tree.model_copy(update={"prune": "none"})
    prepared = task("prepare", prepare, table_source(table), data, accepts=("any",), spare=(tree.target,))
    planned = task("prepare", _design, prepared, growth, settings.seed, keep=False)
    whole = task("fit", grow_tree, planned)
    folds = [task("resampling", grow_tree, planned, number) for number in range(tree.folds)]
    return prepared, planned, task("pruning", prune_tree, planned, whole, folds, tree.prune)


def _design(prepared: Prepared, tree: TreeSettings, seed: int) -> Design:
    return design(prepared.cases, prepared.columns, tree, seed)


def _summary(prepared: Prepared, fitted: FittedTree, tree: TreeSettings) -> TreeSummary:
    model = fitted.model
    (chosen,) = fitted.pruning[fitted.pruning["chosen"]].drop(columns="chosen").to_dict("records")
    return TreeSummary(
        format=FORMAT,
        kind="decision_tree",
        objects=model.nodes[0].size,
        variables=len(model.columns),
        excluded=Excluded(rows=prepared.total_rows - model.nodes[0].size, columns=prepared.excluded_columns),
        target=model.target,
        tree="classification" if model.classes else "regression",
        classes=dict(zip(model.classes, model.nodes[0].counts, strict=True)),
        folds=tree.folds,
        prune=tree.prune,
        **{name: None if pd.isna(value) else value for name, value in chosen.items()},
        depth=int(fitted.nodes["depth"].max()),
        accuracy=fitted.accuracy,
        notes=list(prepared.notes),
        warnings=_notices(prepared, fitted, tree),
    )


def _notices(prepared: Prepared, fitted: FittedTree, tree: TreeSettings) -> list[Notice]:
    # The prepare stage counts only the rows that are blank throughout.
    notices = [notice for notice in prepared.notices if notice.code != "rows_dropped"]
    rows, used = prepared.total_rows, fitted.model.nodes[0].size
    if rows - used > _MANY_DROPPED * rows:
        message = (
            f"{rows - used:,} of {rows:,} rows ({1 - used / rows:.0%}) have no {tree.target!r} and were not "
            "learnt from. Their predictions hold only if they are like the other rows."
        )
        notices.append(Notice("rows_dropped", message))
    if len(fitted.leaves) == 1:
        reason = (
            'no split held up in cross-validation. prune = "none" shows the splits that were tried'
            if len(fitted.pruning) > 1
            else "no split was found. Lower `cp`, `min_split` or `min_leaf`"
        )
        rare = " If a rare class matters, set `priors` or `loss`." if fitted.model.classes else ""
        notices.append(Notice("no_splits", f"Every row gets the same prediction, as {reason}.{rare}"))
    return notices
