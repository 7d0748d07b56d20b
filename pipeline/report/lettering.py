"""Fitting the user's names, in any script, into a line."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from unicodedata import east_asian_width

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_BEFORE_A_NUMBER = re.compile(rf"[{_RIGHT_TO_LEFT}][^{_RIGHT_TO_LEFT}A-Za-z]*?(?=(?::| [<>]=?)\s-?\d| \(-?\d)")


def letters(text: str) -> int:
    """The width of a text, in which an East Asian character counts twice."""
    return len(text) if text.isascii() else sum(2 if east_asian_width(each) in "WF" else 1 for each in text)


def start_of(text: str, most: int) -> str:
    """As much of the text as fits in `most` letters."""
    start = text[:most]
    while (excess := letters(start) - most) > 0:
        start = start[: -((excess + 1) // 2)]
    return start


def end_of(text: str, most: int) -> str:
    return start_of(text[::-1], most)[::-1]


def clipped(name: object, most: int = 120) -> str:
    """At most `most` letters. The middle gives way, since long names tend to differ at their ends."""
    text = str(name)
    return text if letters(text) <= most else f"{start_of(text, most - 1 - most // 3)}…{end_of(text, most // 3)}"


def clipped_apart(names: Sequence[str], most: int) -> list[str]:
    """Each name `clipped`. Of names that would then look alike, the part in which they differ is shown."""
    short = [clipped(name, most) for name in names]
    alike: dict[str, set[str]] = {}
    for name, text in zip(names, short, strict=True):
        alike.setdefault(text, set()).add(name)

    def telling(name: str, others: set[str]) -> str:
        differs_at = max(sum(takewhile(bool, map(eq, name, other))) for other in others)
        start = max(name.rfind(" ", 0, differs_at) + 1, differs_at - most // 6)
        head = start_of(name, most // 4)
        rest = start_of(name[start:], most - letters(head) - 2)
        return f"{head}…{rest}{'…' * (start + len(rest) < len(name))}"

    return [
        telling(n, alike[text] - {n}) if len(alike[text]) > 1 else text for n, text in zip(names, short, strict=True)
    ]


def widest(texts: Iterable[str]) -> int:
    return max(map(letters, texts), default=0)


def numbers_apart(text: str) -> str:
    """Ends an Arabic or Hebrew name before its number, whose sign or `<` would otherwise be turned around."""
    return _BEFORE_A_NUMBER.sub("\\g<0>\N{LEFT-TO-RIGHT MARK}", text)
