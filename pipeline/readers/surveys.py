"""The extra header rows of Qualtrics and SurveyMonkey exports, which word the questions and are no respondents."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from partita.pipeline.readers.header import Row, is_number
from partita.schemas.settings.data import DataSettings
from partita.stages.prepare.frames import column_names

_QUALTRICS_FIELDS = {"responseid", "startdate", "enddate", "recordeddate"}
_QUESTION_NUMBER = re.compile(r"Q(ID)?\d.*")
_SINGLE_ANSWERS = ("Response", "Open-Ended Response")
_TITLE_ROWS = 10


class SurveyHeader(NamedTuple):
    names: list[str]
    questions: dict[str, str]
    start: int
    """The position of the names among the rows."""
    end: int
    """The position of the first respondent."""


def survey_header(rows: Sequence[Row], lines: Sequence[int], data: DataSettings, source: str) -> SurveyHeader | None:
    """The header of `rows`, which start on `lines`, if it is a survey export's."""
    if data.kind == "dissimilarity":
        return None
    if data.header_row is None:
        # Below a title, the header is the first row of several cells, or else the first full one.
        filled = [sum(map(bool, row)) for row in rows[:_TITLE_ROWS]]
        starts = [filled.index(cells) for cells in (next((n for n in filled if n > 1), 1), max(filled))] if rows else []
    else:
        starts = [lines.index(data.header_row)] if data.header_row in lines else []
    return next(filter(None, (_header_at(rows, start, source) for start in starts if start + 1 < len(rows))), None)


def _header_at(rows: Sequence[Row], start: int, source: str) -> SurveyHeader | None:
    first, second, *below = rows[start:]
    end = start + 2
    if _is_import_ids(second):
        questions: Row = []
    elif below and _is_import_ids(below[0]) and sum(map(bool, first)) >= sum(map(bool, second)):
        questions, end = second, end + 1
    elif _words_questions(first, second, below):
        questions = second
    elif _lists_items(first, second, below):
        questions = _with_items(first, second)
        first = numbered_repeats(questions)
    else:
        return None
    names = column_names(first, f"The header of {source}")
    return SurveyHeader(names, {name: text for name, text in zip(names, questions, strict=False) if text}, start, end)


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """The names, with a count behind each that has come before: a survey may ask one question twice."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    return unique


def _squeezed(cell: str) -> str:
    return re.sub("[ _]", "", cell).lower()


def _is_import_ids(row: Row) -> bool:
    return any(re.match(r"""\{["']ImportId""", cell) for cell in row)


def _words_questions(first: Row, second: Row, below: Sequence[Row]) -> bool:
    """Qualtrics: the second row spells out the export's own fields, or words the numbered columns of numbers."""
    if any(map(is_number, second)):
        return False
    pairs = list(zip(first, second, strict=False))
    if any(_squeezed(name) in ("v1", field) for name, text in pairs if (field := _squeezed(text)) in _QUALTRICS_FIELDS):
        return True
    numeric = {place for row in below[:5] for place, cell in enumerate(row) if is_number(cell)}
    texts = [text for place, (name, text) in enumerate(pairs) if place in numeric and _QUESTION_NUMBER.fullmatch(name)]
    return len(set(texts)) == len(texts) > 1 and all(text.endswith("?") or text.count(" ") > 2 for text in texts)


def _lists_items(first: Row, second: Row, below: Sequence[Row]) -> bool:
    """SurveyMonkey: the second row has no respondent's id, or says "Response" where no other row does."""
    if _squeezed(first[0]) == "respondentid" and not second[0] and all(row[0] for row in below):
        return "collectorid" in map(_squeezed, first) or not any(map(is_number, second))
    is_said_once = any(word in second and not any(word in row for row in below) for word in _SINGLE_ANSWERS)
    return is_said_once and sum(map(bool, first)) > 1 and not any(map(is_number, second))


def _with_items(first: Row, second: Row) -> list[str]:
    """A question stands above the first of its items only."""
    texts, question = [], ""
    for own, item in zip_longest(first, second, fillvalue=""):
        question = own or question
        texts.append(own if item in ("", *_SINGLE_ANSWERS) else f"{question} - {item}")
    return texts
