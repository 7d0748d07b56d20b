"""The one exception for input that cannot be used, and the wording that refusals share."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(ValueError):
    """Input or a setting that cannot be used. The message names the value, its bound and the remedy."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names joined by commas, cut short so that a message stays a few lines long."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def unknown(what: str, name: object, valid: Iterable[str]) -> Refusal:
    """The refusal of a name that is not among `valid`, with the nearest one that is."""
    by_folded = {option.casefold(): option for option in valid}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return Refusal(f"Unknown {what} {name!r}.{hint} Choose from: {listed(by_folded.values(), 20)}.")
