"""The constraints that a mixture can put on the covariances of its classes."""

from typing import NamedTuple


class CovarianceShape(NamedTuple):
    """What the covariance matrices of the classes look like, and what they have in common."""

    name: str
    correlated: bool
    """Columns may covary within a class."""
    pooled: bool = False
    """The matrices are proportional to one that all classes share."""
    round: bool = False
    """The matrices are proportional to the identity."""
    own_volume: bool = True
    """The classes may differ in spread."""

    def parameters(self, k: int, p: int) -> int:
        """The number of free parameters in k covariance matrices of p columns."""
        if self.round:
            return k
        entries = p * (p + 1) // 2 if self.correlated else p
        return entries + (k - 1) * self.own_volume if self.pooled else k * entries

    def least_rows(self, p: int) -> int:
        """The number of distinct rows below which a class's own covariance is singular."""
        if not (p and self.own_volume):
            return 1
        return p + 1 if self.correlated and not self.pooled else 2


SHAPES = {
    shape.name: shape
    for shape in (
        CovarianceShape("spherical", correlated=False, round=True),
        CovarianceShape("diagonal", correlated=False),
        CovarianceShape("tied", correlated=True, pooled=True, own_volume=False),
        CovarianceShape("scaled", correlated=True, pooled=True),
        CovarianceShape("full", correlated=True),
    )
}
"""From simple to free: mclust's VII, VVI, EEE, VEE and VVV."""
