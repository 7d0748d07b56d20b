"""From a table and its settings to findings, or to a plan."""

from partita.pipeline.graph.engine import Engine, Failed
from partita.pipeline.graph.nodes import task
from partita.pipeline.studies.bicluster.graph import Graph, build, matrix_node
from partita.pipeline.studies.bicluster.selection import Selection
from partita.pipeline.studies.bicluster.summary import solution_name, summarize
from partita.pipeline.studies.bicluster.tables import heatmap_tables, result_tables
from partita.pipeline.studies.outline import Outline, resting_bytes
from partita.pipeline.studies.replicates import in_batches
from partita.pipeline.studies.table_source import table_source
from partita.schemas.errors import Refusal
from partita.schemas.findings import Findings
from partita.schemas.prepared import Prepared
from partita.schemas.settings import BiclusterSettings, Settings
from partita.schemas.table import Table
from partita.stages.bicluster.fit import ALGORITHMS, check_size
from partita.stages.bicluster.heatmap import heatmap_bytes
from partita.stages.prepare.cases import prepare

COPIES_PER_TASK = 6
"""The most arrays of the matrix's size that a task holds at once."""


def conduct(table: Table, settings: Settings, engine: Engine) -> Findings:
    """Find the blocks, at one k or over a sweep, with the diagnostics that are asked for."""
    options = _options(settings)
    prepared, graph = _plan(table, options, settings, engine)
    values: Graph = engine.compute(graph, tolerate=len(graph.solutions) > 1)
    for needed in (values.matrix_msr, values.heatmap):
        if isinstance(needed, Failed):
            raise needed.error
    selection = Selection.of(values.solutions, settings.checks.significance)
    summary = summarize(prepared, selection, values.matrix_msr, values.heatmap, options, settings)
    return Findings(
        result_tables(table, prepared, selection, options.overlap),
        summary.model_dump(exclude_unset=True),
        heatmap_tables(values.heatmap, selection.chosen.solution, prepared.ids),
    )


def outline(table: Table, settings: Settings, engine: Engine) -> Outline:
    """What `conduct` would do."""
    options = _options(settings)
    prepared, graph = _plan(table, options, settings, engine)
    ks = options.ks
    recipe = solution_name(options, None) + (f", k = {'..'.join(map(str, sorted({ks[0], ks[-1]})))}" if ks else "")
    n, p = prepared.cases.shape
    resampled = settings.checks.bootstrap if options.resampled else 0
    # Beside the fits there is the heatmap, and there are the batches of replicates.
    at_once = min(engine.resources.workers, len(graph.solutions) * (1 + len(in_batches(resampled))) + 1)
    trees = heatmap_bytes(n, p, options.row_tree, options.column_tree, settings.sample_limit)
    return Outline([recipe], graph, resting_bytes(table) + at_once * COPIES_PER_TASK * 8 * n * p + trees)


def _plan(table: Table, options: BiclusterSettings, settings: Settings, engine: Engine) -> tuple[Prepared, Graph]:
    data = settings.data.model_copy(update={"path": None})
    node = task("prepare", prepare, table_source(table), data, sort=False, has_metric=False)
    prepared: Prepared = engine.trial(node)
    n, p = prepared.cases.shape
    check_size(n, p, options)
    return prepared, build(matrix_node(node, options), options, settings)


def _options(settings: Settings) -> BiclusterSettings:
    """The `[bicluster]` table, once it is clear that the rest of the settings go with it."""
    if (options := settings.bicluster) is None:
        raise Refusal("Biclustering needs a [bicluster] table, which may be empty.")
    algorithm = ALGORITHMS[options.method]
    if options.consensus and not algorithm.random:
        raise Refusal(
            f"consensus = true compares runs under different seeds, but {algorithm.title} is deterministic. "
            "Use stability = true instead."
        )
    if options.resampled and not settings.checks.bootstrap:
        raise Refusal(f"{options.resampled[0]} = true needs replications, but checks.bootstrap = 0. Set at least 10.")
    for key, given in {
        'data.kind = "dissimilarity"': settings.data.kind == "dissimilarity",
        'data.incomplete = "keep"': settings.data.incomplete == "keep",
        "data.cyclic": settings.data.cyclic,
        "data.sample_weight": settings.data.sample_weight,
        "output.dissimilarity": settings.output.dissimilarity,
        "output.match": settings.output.match,
        "output.names": settings.output.names,
    }.items():
        if given:
            raise Refusal(f"{key} does not apply to biclustering. Remove it.")
    return options
