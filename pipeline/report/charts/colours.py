"""The colours of clusters, and the scales that shade values."""

from dataclasses import dataclass

INK, SOFT, FAINT, GRID, WASH, ACCENT = "#1d2733", "#586474", "#a9b2bd", "#e7ebef", "#f4f6f9", "#1f4e79"
ALERT = "#b2182b"

# Six of Okabe and Ito's colours, then four of Paul Tol's. Both sets were made for colour-blind readers.
_SAFE = "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 332288 ddcc77 882255 555555"
# Each of these is the colour furthest in Oklab from all before it.
_FURTHER = (
    "22ee77 9966ff 006600 ffaaff 8811aa 887700 00eeee dd2266 552200 88aa00 5544cc ffaaaa 4488ff aa2200 dd66ee "
    "8866aa 77cc99 aa99ee 996666 004433 bbdd00 bb2299 ff6677 551155 aa9966 007777 009900 223355 774400 ff66bb"
)
_PALETTE = tuple(f"#{digits}" for digits in f"{_SAFE} {_FURTHER}".split())
_LEVELS = ("#8dd3c7", "#bebada", "#fb8072", "#80b1d3", "#fdb462", "#b3de69", "#fccde5", "#bc80bd", "#ffed6f")
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")


def colour(group: int) -> str:
    """The colour of the cluster or block with this number. After forty they repeat. Noise, which is 0, is grey."""
    return _PALETTE[(group - 1) % len(_PALETTE)] if group else FAINT


def level_colour(place: int) -> str:
    """A pale colour for a category's level, which no cluster has. They are from Brewer's Set3."""
    return _LEVELS[place % len(_LEVELS)]


def shape(group: int) -> str:
    """The symbol of its points. It changes after every ten clusters, as their colours grow closer."""
    return _SHAPES[max(group - 1, 0) // 10 % len(_SHAPES)]


def ink_on(background: str) -> str:
    red, green, blue = bytes.fromhex(background[1:])
    return "white" if 0.299 * red + 0.587 * green + 0.114 * blue < 135 else INK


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
