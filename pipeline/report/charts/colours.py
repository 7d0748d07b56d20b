"""The colours of clusters, and the scales that shade values."""

from dataclasses import dataclass

INK, SOFT, FAINT, GRID, WASH, ACCENT = "#1d2733", "#586474", "#a9b2bd", "#e7ebef", "#f4f6f9", "#1f4e79"
ALERT = "#b2182b"

# Six of Okabe and Ito's colours, then four of Paul Tol's. Both sets were made for colour-blind readers.
_DARK = ("#0072b2", "#009e73", "#d55e00", "#332288", "#882255", "#555555")
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#ddcc77", "#882255", "#555555"),
)
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")


def colour(group: int) -> str:
    """The colour of the cluster or block with this number. After ten they repeat. Noise, which is 0, is grey."""
    return _PALETTE[(group - 1) % len(_PALETTE)] if group else FAINT


def shape(group: int) -> str:
    """The symbol of its points, which tells apart the clusters that share a colour."""
    return _SHAPES[max(group - 1, 0) // len(_PALETTE) % len(_SHAPES)]


def ink_on(background: str) -> str:
    return "white" if background in _DARK else INK


DIVERGING = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")
SEQUENTIAL = ("#f7f9fb", "#c3d3e3", "#7c9fc0", "#3f6c98", "#173a5c")


@dataclass(frozen=True)
class Shades:
    """A colour scale from `low` to `high`. Values beyond take the colour of the end."""

    title: str
    low: float
    high: float
    colours: tuple[str, ...] = SEQUENTIAL
    format: str = ",.3~r"

    def ink(self, value: float) -> str:
        """The colour of text that can be read on the shade of `value`."""
        place = (value - self.low) / (self.high - self.low)
        is_dark = abs(place - 0.5) > 0.4 if self.colours == DIVERGING else place > 0.62
        return "white" if is_dark else INK
