"""The verdict as tasks: null draws in fixed batches, and a last step that alone knows the significance."""

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.settings import Settings
from partita.stages.verdict.decision import decide, null_depths


def verdict_task(points: Node, settings: Settings) -> Node:
    """The `Verdict` on Euclidean `points`."""
    checks, seed = settings.checks, settings.seed
    batches = [task("verdict", null_depths, points, batch, seed) for batch in in_batches(checks.verdict)]
    return task("verdict", decide, points, batches, checks.significance, seed)
