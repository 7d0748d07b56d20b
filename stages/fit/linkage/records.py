"""The linkages, one record each, and the choice of an algorithm for each shape of table."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from partita.schemas.recipe import Purpose
from partita.stages.dissimilarity.record import Metric

SMALL = 512
"""Up to this many distinct objects, a matrix is both the quickest route and a trifle."""
WIDE = 32
"""From this many variables on, boxes no longer narrow a search for neighbours."""
WIDE_OBJECTS = 8192
"""A wide table gets a matrix that it could do without up to this many objects, or 16 for each variable."""
LARGE = 1024
"""Above this many objects, reading a column of a matrix mostly waits for memory."""
MOST_PAIRED = 1 / 4
"""A round merges at most this many pairs for each cluster, which keeps its working memory to half of the matrix."""

Route = Literal["matrix", "wide", "boxes", "stream"]
"""A matrix of d; a matrix from the tiled Euclidean kernel; searches among boxed points; one pass over d."""


class Update(IntEnum):
    """The Lance–Williams formulas, numbered for the kernels."""

    WARD = 0
    SINGLE = 1
    COMPLETE = 2
    AVERAGE = 3
    CENTROID = 4


@dataclass(frozen=True)
class Linkage:
    """A rule for the dissimilarity between two clusters."""

    name: str
    update: Update
    geometric: bool = False
    """It updates d², or d itself if the metric is squared already."""
    chains: bool = False
    """Clusters may take any shape, so an object belongs with its nearest object, not its nearest centre."""
    counts_members: bool = True
    """False: the two halves of a cluster count equally, whatever their sizes."""
    monotone: bool = True
    """No merge can be lower than the one before it."""
    balances: bool = False
    """A smallest cluster must merge while the sizes are too unequal, which is Genie's rule."""

    def needs_matrix(self, metric: Metric) -> bool:
        """Whether memory grows with the square of the number of objects."""
        return not (self.chains or (self.geometric and metric.has_points))

    def merges_in_rounds(self, n_distinct: int, purpose: Purpose) -> bool:
        """Whether a matrix of d has all its reciprocal nearest neighbours joined at once. A fit keeps R's order."""
        return self.monotone and not self.chains and n_distinct > LARGE and purpose != "fit"

    def route(self, metric: Metric, n_distinct: int, p: int) -> Route:
        """The algorithm that grows the tree. Only the shape decides, so that the bits never vary."""
        if n_distinct <= SMALL:
            return "matrix"
        wide = metric.has_points and p >= WIDE
        if self.needs_matrix(metric) or (wide and n_distinct <= max(WIDE_OBJECTS, 16 * p)):
            return "wide" if wide else "matrix"
        return "stream" if self.chains and (wide or not metric.euclidean) else "boxes"


LINKAGES = {
    linkage.name: linkage
    for linkage in (
        Linkage("ward", Update.WARD, geometric=True),
        Linkage("single", Update.SINGLE, chains=True),
        Linkage("complete", Update.COMPLETE),
        Linkage("average", Update.AVERAGE),
        Linkage("mcquitty", Update.AVERAGE, counts_members=False),
        Linkage("centroid", Update.CENTROID, geometric=True, monotone=False),
        Linkage("median", Update.CENTROID, geometric=True, counts_members=False, monotone=False),
        Linkage("genie", Update.SINGLE, chains=True, balances=True),
    )
}


def in_single_precision(n_distinct: int, purpose: Purpose) -> bool:
    """Whether the "matrix" route holds d in single precision, which is enough for a gap reference."""
    return purpose == "reference fit" and n_distinct > LARGE


def tree_bytes(linkage: Linkage, metric: Metric, n_distinct: int, p: int, purpose: Purpose = "fit") -> int:
    """The peak working memory of growing one tree, beside the dissimilarity itself."""
    n, table = n_distinct, 8 * n_distinct * p
    # Two strips of d are alive at a time.
    strips = 16 * min(n * n, max(1 << 16, n * min(p // 8, 32)))
    matrix = int(8 * n * n * (1 / 2 + MOST_PAIRED * linkage.merges_in_rounds(n, purpose)))
    return {
        "matrix": matrix // (1 + in_single_precision(n, purpose)) + 2 * table + strips,
        "wide": matrix + table + 150 * n + 512 * p,
        "boxes": 7 * table // 2 + 116 * n,
        "stream": 2 * table + strips + 60 * n,
    }[linkage.route(metric, n, p)]
