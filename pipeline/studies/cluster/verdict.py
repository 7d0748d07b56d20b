"""The verdict and the boundaries as tasks. Null tables go in fixed batches, and only the last step knows the level.

Their stages are imported only if they are needed, as scipy.special is a tenth of the start-up.
"""

from partita.pipeline.graph.nodes import Node, task
from partita.pipeline.studies.cluster.spaces import Space
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.arrays import Ints
from partita.schemas.fits import Fit
from partita.schemas.geometry import Matrix
from partita.schemas.settings import Settings
from partita.schemas.summary import Boundary
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.fit.partition import labels_of, renumbered
from partita.stages.streams import sample


def _sampled(x: Matrix, size: int, seed: int, normalised: Dissimilarity | None) -> Matrix:
    rows = sample(len(x), size, seed)
    return x[rows] if normalised is None else x[rows].copy(data=normalised.features[rows])


def _sample_of(space: Space, settings: Settings) -> Node:
    """The sample's rows of X. Under a metric that ignores their lengths, they are of unit length."""
    normalised = space.on_demand if space.metric.normalises and not space.reduction else None
    return task("indices", _sampled, space.x, space.objects.sample_size, settings.seed, normalised, keep=False)


def _boundaries(x: Matrix, fit: Fit, numbers: Ints, seed: int) -> tuple[Boundary, ...]:
    from partita.stages.verdict.boundaries import boundaries

    labels = labels_of(fit)
    return boundaries(x, renumbered(labels[sample(len(labels), len(x), seed)], numbers), seed)


def verdict_task(space: Space, settings: Settings) -> Node:
    """The `Verdict` on the cases of a space."""
    from partita.stages.verdict.decision import decide, examine, null_gains

    checks, seed = settings.checks, settings.seed
    examination = task("verdict", examine, _sample_of(space, settings), seed)
    batches = [task("verdict", null_gains, examination, batch, seed) for batch in in_batches(checks.verdict)]
    return task("verdict", decide, examination, batches, checks.significance)


def boundaries_task(space: Space, fit: Node, numbers: Ints, settings: Settings) -> Node:
    """The boundaries between the clusters of a fit, which are given `numbers`."""
    return task("indices", _boundaries, _sample_of(space, settings), fit, numbers, settings.seed)
