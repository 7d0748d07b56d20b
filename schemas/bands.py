"""The conventional words for the ranges of a figure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bands:
    """Each band's lower bound and word, highest first, and the word for what lies below them all."""

    steps: tuple[tuple[float, str], ...]
    below: str

    @property
    def least(self) -> float:
        return self.steps[-1][0]

    def word(self, value: float) -> str:
        return next((word for bound, word in self.steps if value >= bound), self.below)

    def figure(self, value: float) -> str:
        """Two decimals, or more where rounding would carry the figure into another band than its word's."""
        digits = next((d for d in range(2, 6) if self.word(round(value, d)) == self.word(value)), 6)
        return f"{value:z.{digits}f}"

    def rated(self, value: float) -> str:
        """The figure with its word in brackets."""
        return f"{self.figure(value)} ({self.word(value)})"


SILHOUETTE = Bands(((0.70, "strong"), (0.50, "reasonable"), (0.25, "weak")), "no substantial structure")
STABILITY = Bands(((0.85, "highly stable"), (0.75, "stable"), (0.60, "doubtful")), "not to be trusted")
AGREEMENT = Bands(((0.90, "excellent"), (0.80, "good"), (0.65, "moderate")), "poor")
ENTROPY = Bands(((0.80, "crisp"), (0.60, "fairly clear")), "blurred")
COPHENETIC = Bands(((0.75, "faithful"),), "a rough picture of the distances")
HOPKINS = Bands(((0.75, "uneven"), (0.25, "as if at random")), "regular")
STRESS = Bands(((0.1, "poor"), (0.05, "fair"), (0.025, "good")), "excellent")
