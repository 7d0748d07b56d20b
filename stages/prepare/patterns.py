"""Ranges and patterns of column names, such as "q1:q20" and "spend_*"."""

import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from partita.schemas.errors import unknown
from partita.schemas.settings.cluster import GowerSettings
from partita.schemas.settings.data import COLUMN_KEYS, RIVALS, DataSettings

T = TypeVar("T")
_SINGLE = ("id", "sample_weight", "truth")


class Names:
    """A table's column names, in order, to look ranges and patterns up in."""

    def __init__(self, names: Iterable[str]) -> None:
        self._places = {name: place for place, name in enumerate(names)}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def matching(self, entry: str) -> list[str]:
        """The columns that a name, a range or a pattern stands for. A name that matches as typed wins."""
        if entry in self:
            return [entry]
        for colon in (place for place, character in enumerate(entry) if character == ":"):
            ends = [self._places.get(end.strip(), -1) for end in (entry[:colon], entry[colon + 1 :])]
            if min(ends) >= 0:
                return list(self._places)[min(ends) : max(ends) + 1]
        # Survey exports have brackets in their names, so only * and ? are special.
        pattern = entry.replace("[", "[[]")
        return [name for name in self._places if fnmatchcase(name, pattern)]

    def check(self, entries: Iterable[str], setting: str, exact: bool = False) -> None:
        """Refuse an entry of a setting that stands for no column or, if it must be `exact`, is no name."""
        for entry in entries:
            if entry not in self and (exact or not self.matching(entry)):
                ends = (end.strip() for end in entry.split(":"))
                wrong = next((end for end in ends if end not in self), entry)
                raise unknown(f"column in {setting}:", wrong, self._places)

    def listed(self, entries: Iterable[str], but: Collection[str] = ()) -> tuple[str, ...]:
        """The columns that the entries stand for. Ranges and patterns pass over those in `but`."""
        return tuple(self.keyed(dict.fromkeys(entries), but))

    def keyed(
        self, table: Mapping[str, T], but: Collection[str] = (), merge: Callable[[T, T], T] | None = None
    ) -> dict[str, T]:
        """A table by column. A name beats a range or a pattern, and of those the later wins, unless they `merge`."""
        found: dict[str, T] = {}
        for entry in sorted(table, key=self.__contains__):
            for name in self.matching(entry) or [entry]:
                if name == entry or name not in but:
                    found[name] = merge(found[name], table[entry]) if merge and name in found else table[entry]
        return found


def expanded_gower(gower: GowerSettings, names: Names) -> GowerSettings:
    """The `[gower]` table with plain names in place of ranges and patterns. Refuses one that fits no column."""
    for key in ("weights", "asymmetric", "log"):
        names.check(getattr(gower, key), f"gower.{key}")
    lists = {"asymmetric": names.listed(gower.asymmetric), "log": names.listed(gower.log)}
    return gower.model_copy(update=lists | {"weights": names.keyed(gower.weights)})


def _more_codes(earlier: tuple[Any, ...], later: tuple[Any, ...]) -> tuple[Any, ...]:
    return later and earlier + later  # An empty list says that there are no codes.


_MERGES: dict[str, Callable[[Any, Any], Any]] = {"missing": _more_codes, "recode": operator.or_}


def expanded(data: DataSettings, columns: Iterable[str]) -> DataSettings:
    """The settings with plain names in place of ranges and patterns. An entry that matches no column stays."""
    if not (keys := [key for key in COLUMN_KEYS if key not in _SINGLE and data.named_in(key)]):
        return data
    names, plain = Names(columns), dict[str, Any]()
    # `columns` comes last, because its ranges and patterns give way to those of `exclude` and `describe`.
    for key in reversed(keys):
        rivals = [other for pair in RIVALS if key in pair for other in pair if other != key]
        taken = {name for other in (*rivals, *_SINGLE) for name in plain.get(other, data.named_in(other))}
        if isinstance(value := getattr(data, key), Mapping):
            plain[key] = names.keyed(value, taken, _MERGES.get(key))
        else:
            plain[key] = names.listed(value, taken)
    return data.model_copy(update=plain)
