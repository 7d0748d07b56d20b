"""The parts that a report is made of. The template has a macro for each, named after its class."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from partita.pipeline.report.figure import Figure
from partita.pipeline.report.lettering import widest
from partita.schemas.errors import Refusal, unknown


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""
    """A class of the style sheet: `lead`, `note`, or none."""


@dataclass(frozen=True)
class Withheld:
    """Stands in the place of a figure that this result does not have."""

    name: str
    title: str
    reason: str


@dataclass(frozen=True)
class Cell:
    text: str = ""
    group: int | None = None
    """The cluster or block whose badge stands before the text."""
    picked: bool = False
    link: str = ""
    """The relative address that the text leads to."""


@dataclass(frozen=True)
class TableBlock:
    title: str
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    numeric: Sequence[bool]
    caption: str = ""
    chosen: int | None = None
    """The position of the row that is the answer."""
    folded: bool = False


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    remark: str = ""


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Card:
    """A cluster or a block at a glance."""

    group: int
    title: str
    size: str
    share: float
    traits: Sequence[str]
    facts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]

    @property
    def columns(self) -> int:
        """How many stand side by side: fewer if their lines are long, or if that leaves none alone in a row."""
        is_wordy = widest(trait for card in self.cards for trait in card.traits) > 60
        return 2 if is_wordy or len(self.cards) in (1, 2, 4) else 3


@dataclass(frozen=True)
class Listing:
    title: str
    entries: Sequence[tuple[str, str]]
    """A label, which may be empty, and a text."""
    style: str = ""
    """A class of the style sheet: `warnings`, `references`, `settings`, or none."""


@dataclass(frozen=True)
class Panels:
    """Figures side by side, as far as the page is wide."""

    figures: Sequence[Figure | Withheld]

    @property
    def withheld(self) -> dict[str, list[str]]:
        """The titles of the missing figures, by their reason."""
        titles: dict[str, list[str]] = {}
        for each in self.figures:
            if isinstance(each, Withheld):
                titles.setdefault(each.reason, []).append(each.title)
        return titles


Block = Text | Withheld | TableBlock | Tiles | Cards | Listing | Panels | Figure


@dataclass(frozen=True)
class Chapter:
    title: str
    blocks: Sequence[Block]


def section(title: str, blocks: Iterable[Block | None]) -> Chapter:
    """A section of the blocks that have anything to say."""
    return Chapter(title, [b for b in blocks if b is not None and not (isinstance(b, Text) and not b.text)])


@dataclass(frozen=True)
class Document:
    kind: str
    source: str | None
    """The input's file name, without its folder."""
    title: str
    sections: Sequence[Chapter]

    def _slots(self) -> Iterator[Figure | Withheld]:
        for part in self.sections:
            for block in part.blocks:
                if isinstance(block, Panels):
                    yield from block.figures
                elif isinstance(block, Figure | Withheld):
                    yield block

    @property
    def figures(self) -> dict[str, Figure]:
        return {slot.name: slot for slot in self._slots() if isinstance(slot, Figure)}

    def figure(self, name: str) -> Figure:
        """One figure. A withheld one is refused with its reason."""
        slot = next((slot for slot in self._slots() if slot.name == name), None)
        if slot is None:
            raise unknown("figure", name, self.figures)
        if isinstance(slot, Withheld):
            raise Refusal(f"This result has no figure {name!r}: {slot.reason}.")
        return slot
