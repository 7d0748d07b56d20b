"""Works out what each column of a table is: numbers, ordered or unordered categories, yes/no, or dates."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats
from partita.schemas.errors import Refusal, listed
from partita.schemas.prepared import Column
from partita.schemas.settings.data import EVERY_COLUMN, DataSettings
from partita.schemas.table import Declared
from partita.stages.prepare import faults
from partita.stages.prepare.entries import Entries, arrow_text, clean_entries, clean_numbers
from partita.stages.prepare.levels import level_codes, observed_levels, yes_no_levels
from partita.stages.prepare.spelling import (
    COMMA_NUMBER,
    DATE,
    QUANTITY,
    folded,
    matching,
    parse,
    spell,
    text_of,
)
from partita.stages.prepare.toml_text import setting

_PADDED = r"^\s*0\d\d+\s*$"  # 007 and 02134 are codes; 07 may be an hour or a month.
_MOST_BANDS = 12  # A few entries such as "2 rooms" or "<5" are categories; many are measurements.


@dataclass(frozen=True)
class Variable:
    """A cleaned column. The levels of categories are listed only on demand, as free text has very many."""

    column: Column
    content: Floats | Entries
    looks_like: Literal["dates", "codes"] | None = None
    fault: faults.Fault | None = None
    """Refused only if the column is used."""

    @property
    def numbers(self) -> Floats:
        """Each row's number as typed, or NaN."""
        content = self.content
        return content.numbers[content.of_row] if isinstance(content, Entries) else content

    @property
    def blanks(self) -> int:
        if isinstance(self.content, Entries):
            return int(self.content.counts[~self.content.filled].sum())
        return int(np.isnan(self.content).sum())

    def coded(self) -> tuple[Column, Floats, list[list[str]]]:
        """The finished column, each row's value, and the spellings that were taken as one level."""
        if self.fault:
            raise Refusal(" ".join(self.fault))
        if not isinstance(self.content, Entries) or self.column.type == "numeric":
            return self.column, self.numbers, []
        levels, merged = observed_levels(self.content)
        column = _with(self.column, levels=self.column.levels or levels)
        return column, level_codes(self.content, column)[0], merged


def examine(name: str, cells: pd.Series, data: DataSettings, declared: Declared | None = None) -> Variable:
    """Clean a column and give it a type: the one in the settings, or the file's, or what its cells show."""
    column = _rules(name, data, declared or Declared())
    if name in data.numeric:
        return _from_cells(cells, _with(column, labels={}), must_be_numbers=True)
    if name in data.ordinal:
        order = tuple(map(spell, data.ordinal[name])) or _own_order(cells, column)
        return _ordinal(clean_entries(cells, column), column, order)
    if name in data.nominal:
        return _nominal(clean_entries(cells, column), column)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        if order := _own_order(cells, column):
            return _ordinal(clean_entries(cells, column), column, order)
        return _categories(clean_entries(cells, column), column)
    if cells.dtype.kind in "mM":
        return replace(_nominal(clean_entries(cells, column), column), looks_like="dates")
    if declared and (variable := _as_declared(cells, column, declared)):
        return variable
    return _from_cells(cells, _with(column, labels={}) if column.labels else column)


def _with(column: Column, **changes: Any) -> Column:
    return column.model_copy(update=changes)


def _rules(name: str, data: DataSettings, declared: Declared) -> Column:
    recode = data.recode.get(EVERY_COLUMN, {}) | data.recode.get(name, {})
    missing = (*data.missing.get(EVERY_COLUMN, ()), *data.missing.get(name, ()))
    return Column(
        name=name,
        role="described" if name in data.describe else "clustered",
        recode={spell(old): spell(new) for old, new in recode.items()},
        missing=(*map(spell, missing), *declared.missing),
        missing_ranges=declared.missing_ranges,
        valid=data.valid.get(name, data.valid.get(EVERY_COLUMN)),
        labels=declared.labels,
    )


def _as_declared(cells: pd.Series, column: Column, declared: Declared) -> Variable | None:
    """The categories that an SPSS or Stata file marks, by measurement level or by labelling them all."""
    if declared.measure == "scale" or not (declared.labels or cells.dtype.kind in "iuf"):
        return None
    entries = clean_entries(cells, column)
    is_labelled = entries.find([*column.labels, *column.recode.values()])[entries.filled] >= 0
    # A scale with only some points labelled, such as its ends, is spaced by its numbers.
    if declared.measure != "nominal" and cells.dtype.kind in "iuf" and not is_labelled.all():
        return None
    if declared.measure == "ordinal":
        return _ordinal(entries, column, _own_order(cells, column))
    return _categories(entries, column)


def _own_order(cells: pd.Series, column: Column) -> tuple[str, ...]:
    """The levels of an ordered Categorical or of labelled codes, with those that no row has."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        entries = clean_entries(pd.Series(cells.dtype.categories), column)
        names = pd.Series(entries.text.take(entries.of_row).drop_null().to_pylist(), dtype=object)
        return tuple(names[~folded(text_of(names)).to_pandas().duplicated()])
    if column.labels:
        codes = [*column.labels, *map(spell, cells.dropna().unique().tolist())]
        return observed_levels(clean_entries(pd.Series(codes), column))[0]
    return ()


def _from_cells(cells: pd.Series, column: Column, must_be_numbers: bool = False) -> Variable:
    numbers = clean_numbers(cells, column)
    if numbers is not None and (must_be_numbers or not _has_padded_codes(cells, numbers)):
        return _numeric(numbers, column, faults.infinity(column.name, numbers))
    entries = clean_entries(cells, column)
    if not must_be_numbers:
        if entries.mostly(matching(entries.text, DATE)):
            return replace(_nominal(entries, column), looks_like="dates")
        if matching(entries.text, _PADDED).any() and not matching(entries.text, r"\d\.\d").any():
            return replace(_nominal(entries, column), looks_like="codes")
        if not _mostly_numbers(entries):
            return _categories(entries, column)
    if fault := faults.unreadable(column.name, entries):
        return Variable(column, entries.without(~entries.has_value), fault=fault)
    return _numeric(entries.numbers[entries.of_row], column)


def _has_padded_codes(cells: pd.Series, numbers: Floats) -> bool:
    if cells.dtype.kind in "iuf" or (numbers > np.floor(numbers)).any():
        return False
    return bool(matching(arrow_text(cells), _PADDED).any())


def _mostly_numbers(entries: Entries) -> bool:
    if not entries.has_value.any() or entries.mostly(entries.is_number):
        return True
    pattern = f"{COMMA_NUMBER}|{QUANTITY}" if entries.has_value.sum() > _MOST_BANDS else COMMA_NUMBER
    return entries.mostly(entries.is_number | matching(entries.text, pattern))


def _numeric(numbers: Floats, column: Column, fault: faults.Fault | None = None) -> Variable:
    blank = np.isnan(numbers)
    if ((numbers == 0) | (numbers == 1) | blank).all() and not blank.all():
        column = _with(column, type="binary", levels=("0", "1"))
    return Variable(column, numbers, fault=fault)


def _categories(entries: Entries, column: Column) -> Variable:
    levels = yes_no_levels(entries)
    if entries.has_value.any() and np.isin(entries.numbers[entries.has_value], (0, 1)).all():
        levels = (column.labels.get("0", "0"), column.labels.get("1", "1"))
    if levels is None:
        return _nominal(entries, column)
    column = _with(column, type="binary", levels=levels, worded=True)
    return Variable(column, entries.without(~entries.has_value))


def _nominal(entries: Entries, column: Column) -> Variable:
    if column.labels:  # The levels then sort as they would in a text file that held the labels.
        entries = replace(entries, numbers=parse(entries.text))
    if entries.mostly(entries.is_number):
        entries = entries.without(~entries.has_value)
    return Variable(_with(column, type="nominal"), entries)


def _ordinal(entries: Entries, column: Column, levels: tuple[str, ...]) -> Variable:
    name = column.name
    keys = folded(text_of(levels)).to_pylist()
    if len(set(keys)) < len(keys):
        raise Refusal(f"`ordinal` lists a level of {name!r} twice: {listed(levels)}. List each once.")
    known = entries.find(levels) >= 0 if levels else entries.is_number
    fault = None
    if (strange := entries.has_value & ~known).any():
        position, cell = entries.first(strange)
        problem = f"none of its levels ({listed(levels)})" if levels else "not a number, so [] gives no order"
        fault = faults.Fault(
            f"Row {position + 1} of the ordinal column {name!r} holds {faults.quoted(cell)}, which is {problem}.",
            f"List all the levels in order, or add {setting('missing', {name: [cell[:200]]})}.",
        )
    column = _with(column, type="ordinal", levels=levels)
    return Variable(column, entries.without(~known & ~strange), fault=fault)
