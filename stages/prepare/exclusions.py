"""The columns that an analysis leaves out unless it is told otherwise."""

import re

import numpy as np

from partita.schemas.arrays import Floats
from partita.schemas.settings.data import DataSettings
from partita.stages.prepare.entries import Entries
from partita.stages.prepare.variables import Variable

IDENTIFIER = "an identifier"
COUNTER = "an identifier (a row counter)"
DISTINCT_TEXT = "text that is nearly all distinct"
DATES = "dates or times"

_FEWEST_TO_JUDGE = 5
_ADDED = re.compile(r"(cluster(_(name|silhouette|confidence|distance|unusual))?|BC\d+_k\d+|(cv_)?predicted)(_input)*")
# The patterns below see a name as lower-case words: "CustomerID" is "customer id".
_SURELY_ID = re.compile(
    r"id( .*)?|(.* )?(uuid|guid|identifier|(u|p|cust|customer|user|case|resp|subj|member|row|person|hh)?id)"
)
_PERHAPS_ID = re.compile(
    r"unnamed \d+|index level \d+|(.* )?(no|nr|num|number|key|code|ref|serial|phone|seqn)|index|row|obs"
    r"|case|record|subject|respondent|participant|patient|member|customer|account|client|user|employee|student"
    r"|household|site|plot|quadrat|transect|station|sample"
)
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|dob)|date .*")


def reason_to_leave_out(variable: Variable, rows: int, data: DataSettings) -> str | None:
    """Why the column is no variable. A type in the settings shows that it is neither an id nor free text."""
    if _ADDED.fullmatch(variable.column.name):
        return "added by an earlier run"
    if 2 * variable.blanks > rows:
        return "empty" if variable.blanks == rows else "over half blank"
    typed_by_user = any(variable.column.name in typed for typed in (data.numeric, data.nominal, data.ordinal))
    if typed_by_user or variable.column.type in ("binary", "ordinal"):
        return None
    if variable.looks_like == "dates":
        return DATES
    words = _words(variable.column.name)
    if variable.column.type == "numeric":
        return _not_a_measure(words, variable.numbers)
    if _SURELY_ID.fullmatch(words) and _nearly_distinct(variable, rows, share=0.5):
        return IDENTIFIER
    return DISTINCT_TEXT if _nearly_distinct(variable, rows, share=0.9) else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _nearly_distinct(variable: Variable, rows: int, share: float) -> bool:
    distinct = int(variable.content.filled.sum()) if isinstance(variable.content, Entries) else 0
    return distinct >= _FEWEST_TO_JUDGE and distinct >= share * (rows - variable.blanks)


def _not_a_measure(words: str, numbers: Floats) -> str | None:
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return None
    if _DATE_NAME.fullmatch(words) and numbers.min() > 10_000 and not words.endswith("to date"):
        return DATES  # 20240131, a spreadsheet's day number, or seconds since 1970
    if (numbers != np.floor(numbers)).any():
        return None
    if _SURELY_ID.fullmatch(words):
        return IDENTIFIER
    counts_up = len(numbers) >= _FEWEST_TO_JUDGE and numbers.max() == numbers.min() + len(numbers) - 1
    if (counts_up or _PERHAPS_ID.fullmatch(words)) and len(np.unique(numbers)) == len(numbers):
        return COUNTER if counts_up else IDENTIFIER
    return None
