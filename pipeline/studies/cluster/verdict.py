"""The verdict as tasks: null draws in fixed batches, and a last step that alone knows the significance."""

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.settings import Settings
from partita.stages.verdict.decision import decide, examine, null_depths


def verdict_task(points: Node, settings: Settings) -> Node:
    """The `Verdict` on Euclidean `points`."""
    checks, seed = settings.checks, settings.seed
    examination = task("verdict", examine, points, seed)
    batches = [task("verdict", null_depths, examination, batch, seed) for batch in in_batches(checks.verdict)]
    return task("verdict", decide, examination, batches, checks.significance)
