"""The answer to whether there are clusters at all."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    """Whether the cases show evidence of clusters, and the Monte Carlo p-value behind it.

    Where there is no verdict both are None, and `reason` is a clause that says why.
    """

    clustered: bool | None
    p: float | None
    reason: str | None = None
