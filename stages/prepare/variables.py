"""Works out what each column of a table is: numbers, ordered or unordered categories, yes/no, or dates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from partita.schemas.arrays import Floats
from partita.schemas.errors import Refusal, listed
from partita.schemas.prepared import Column
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Declared, Table
from partita.stages.prepare import faults
from partita.stages.prepare.bare_numbers import bare_numbers
from partita.stages.prepare.entries import Entries, clean_entries, clean_numbers
from partita.stages.prepare.extent import Extent, extents
from partita.stages.prepare.levels import level_codes, observed_levels, without_blank_words, yes_no_levels
from partita.stages.prepare.missing_codes import beyond_chance, no_answers, stray_codes
from partita.stages.prepare.ratings import rating_orders
from partita.stages.prepare.spelling import (
    COMMA_NUMBER,
    DATE,
    PADDED,
    QUANTITY,
    folded,
    matching,
    parse,
    spell,
    text_of,
    units_of,
)
from partita.stages.prepare.toml_text import setting

_MOST_BANDS = 12  # A few entries such as "2 rooms" or "<5" are categories; many are measurements.
_LISTED_AT_ONCE = 100
_UNDECLARED = Declared()


@dataclass(slots=True)
class Variable:
    """A cleaned column. The levels of categories are listed only on demand, as free text has very many."""

    column: Column
    numbers: Floats
    """Each row's number as typed, or NaN."""
    extent: Extent
    entries: Entries | None = None
    """The cells of a column that is not all numbers."""
    looks_like: Literal["dates", "codes"] | None = None
    fault: faults.Fault | None = None
    """Refused only if the column is used."""
    typed_by_user: bool = False
    strays: Mapping[float, int] | None = None
    """The undeclared codes that were read as blanks, each with its number of cells."""
    unanswered: tuple[str, ...] = ()
    """The words and labels, such as "Don't know", that were read as blanks."""
    recognised: bool = False
    """Its order is that of a rating scale which its words belong to."""

    @property
    def blanks(self) -> int:
        filled = self.extent.filled if self.entries is None else self.entries.counts[self.entries.filled].sum()
        return len(self.numbers) - int(filled)

    def coded(self) -> tuple[Column, Floats, list[list[str]]]:
        """The finished column, each row's value, and the spellings that were taken as one level."""
        if self.fault:
            raise Refusal(" ".join(self.fault))
        if self.entries is None:
            return self.column, self.numbers, []
        levels, merged = observed_levels(self.entries)
        column = _with(self.column, levels=self.column.levels or levels)
        return column, level_codes(self.entries, column)[0], merged


def examine(table: Table, data: DataSettings, names: Sequence[str], rating_scales: bool = False) -> dict[str, Variable]:
    """Clean the named columns and give each a type. `data` must hold plain names, as `expanded` gives them."""
    cells = table.cells if len(names) == table.cells.shape[1] else table.cells[list(names)]
    bare_names, block = bare_numbers(cells)
    bare = dict(zip(bare_names, zip(block, extents(block), strict=True), strict=True))
    types = {name: key for key in ("cyclic", "numeric", "nominal", "ordinal") for name in data.named_in(key)}
    ruled = {*types, *data.missing, *data.valid, *data.recode, *table.declared, *table.questions}
    variables = {
        name: _examine(name, table, data, types.get(name), bare.get(name))
        if name in ruled or name not in bare
        else _numeric(Column(name=name), *bare[name])
        for name in names
    }
    if rating_scales:
        variables |= _rating_scales(variables)
    return variables | _without_strays(variables, table, data)


def _with(column: Column, **changes: Any) -> Column:
    return column.model_copy(update=changes)


def _examine(
    name: str, table: Table, data: DataSettings, given: str | None, bare: tuple[Floats, Extent] | None
) -> Variable:
    """One column, with the type that is `given` in the settings, or the file's, or that which its cells show."""
    cells, declared = table.cells[name], table.declared.get(name, _UNDECLARED)
    column = _rules(name, table, data)
    listed_levels = tuple(map(spell, data.ordinal.get(name, ())))
    unanswered = () if column.literal or given == "nominal" else no_answers(declared, but=listed_levels)
    if unanswered := tuple(code for code in unanswered if code not in listed_levels):
        column = _with(column, missing=(*column.missing, *unanswered))
    if given in ("numeric", "cyclic"):
        variable = _from_cells(cells, column, bare, must_be_numbers=True)
    elif given == "nominal":
        variable = _nominal(clean_entries(cells, column), column)
    elif given == "ordinal" or _is_ordered(cells):
        variable = _ordinal(clean_entries(cells, column), column, listed_levels or _own_order(cells, column))
    elif isinstance(cells.dtype, pd.CategoricalDtype):
        variable = _categories(clean_entries(cells, column), column)
    elif cells.dtype.kind in "mM":
        variable = _nominal(clean_entries(cells, column), column, "dates")
    else:
        variable = _as_declared(cells, column, declared) or _from_cells(cells, column, bare)
    variable.typed_by_user = given is not None
    variable.unanswered += tuple(declared.labels[code] for code in unanswered)
    return variable


def _is_ordered(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered


def _rules(name: str, table: Table, data: DataSettings) -> Column:
    """What the settings and the file say about a column."""
    declared = table.declared.get(name, _UNDECLARED)
    recode = {spell(old): spell(new) for old, new in data.recode.get(name, {}).items()}
    levels = [*data.ordinal.get(name, ()), *recode.values()]
    return Column(
        name=name,
        recode=recode,
        missing=(*map(spell, data.missing.get(name, ())), *declared.missing),
        missing_ranges=declared.missing_ranges,
        valid=data.valid.get(name),
        labels=declared.labels,
        literal=data.missing.get(name) == (),
        match_case=_told_apart((spell(level), level) for level in levels) or _told_apart(recode.items()),
        period=data.cyclic.get(name),
        question=table.questions.get(name),
    )


def _told_apart(meanings: Iterable[tuple[str, object]]) -> bool:
    """Whether two spellings that differ only by letter case have different meanings."""
    pairs = {(spelling.strip(), str(meaning)) for spelling, meaning in meanings}
    return len({spelling.lower() for spelling, _ in pairs}) < len({(s.lower(), meaning) for s, meaning in pairs})


def _as_declared(cells: pd.Series, column: Column, declared: Declared) -> Variable | None:
    """The categories that an SPSS or Stata file marks, by measurement level or by labelling them all."""
    if declared is _UNDECLARED or declared.measure == "scale" or not (declared.labels or cells.dtype.kind in "iuf"):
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
    if _is_ordered(cells):
        entries = clean_entries(pd.Series(cells.dtype.categories), column)
        names = pd.Series(entries.text.to_pylist(), entries.keys.to_pylist()).take(entries.of_row).dropna()
        return tuple(names[~names.index.duplicated()])
    if column.labels:
        codes = [*column.labels, *map(spell, cells.dropna().unique().tolist())]
        return observed_levels(clean_entries(pd.Series(codes), column))[0]
    return ()


def _from_cells(
    cells: pd.Series, column: Column, bare: tuple[Floats, Extent] | None, must_be_numbers: bool = False
) -> Variable:
    column = _with(column, labels={}) if column.labels else column
    if bare and not column.recode:
        numbers = clean_numbers(bare[0], column)
        return _numeric(column, numbers, bare[1] if numbers is bare[0] else None, must_be_numbers)
    entries = clean_entries(cells, column)
    if not must_be_numbers:
        if entries.mostly(matching(entries.text, DATE)):
            return _nominal(entries, column, "dates")
        if matching(entries.text, PADDED).any() and not matching(entries.text, r"\d\.\d").any():
            return _nominal(entries, column, "codes")
        if not _mostly_numbers(entries):
            return _categories(entries, column)
    if fault := faults.unreadable(column.name, entries):
        return replace(_of_entries(column, entries.without(~entries.has_value)), fault=fault)
    column = _with(column, unit=pc.max(units_of(entries.text.filter(entries.is_number))).as_py())
    return _numeric(column, entries.numbers[entries.of_row], must_be_numbers=must_be_numbers)


def _mostly_numbers(entries: Entries) -> bool:
    if not entries.has_value.any() or entries.mostly(entries.is_number):
        return True
    pattern = f"{COMMA_NUMBER}|{QUANTITY}" if entries.has_value.sum() > _MOST_BANDS else COMMA_NUMBER
    return entries.mostly(entries.is_number | matching(entries.text, pattern))


def _numeric(column: Column, numbers: Floats, extent: Extent | None = None, must_be_numbers: bool = False) -> Variable:
    low, high, _, two_valued = extent = extent or extents(numbers[None])[0]
    if low == -np.inf or high == np.inf:
        return Variable(column, numbers, extent, fault=faults.infinity(column.name, numbers))
    if low in (0, 1) and high in (0, 1) and (two_valued or low == high) and not column.period:
        column = _with(column, type="binary", levels=("0", "1"))
    elif two_valued and not must_be_numbers:
        column = _with(column, type="binary")
    return Variable(column, numbers, extent)


def _of_entries(column: Column, entries: Entries) -> Variable:
    numbers = entries.numbers[entries.of_row]
    return Variable(column, numbers, extents(numbers[None])[0], entries)


def _categories(entries: Entries, column: Column) -> Variable:
    levels = yes_no_levels(entries)
    if entries.has_value.any() and np.isin(entries.numbers[entries.has_value], (0, 1)).all():
        levels = (column.labels.get("0", "0"), column.labels.get("1", "1"))
    if levels is None:
        return _nominal(entries, column)
    return _of_entries(_with(column, type="binary", levels=levels, worded=True), entries.without(~entries.has_value))


def _nominal(entries: Entries, column: Column, looks_like: Literal["dates", "codes"] | None = None) -> Variable:
    if column.labels:  # The levels then sort as they would in a text file that held the labels.
        entries = replace(entries, numbers=parse(entries.text))
    blank_words: tuple[str, ...] = ()
    if entries.mostly(entries.is_number):
        entries = entries.without(~entries.has_value)
    elif not column.literal:
        entries, blank_words = without_blank_words(entries, but=column.recode.values())
    # The levels of a short list decide whether it is yes/no or a rating scale.
    levels = observed_levels(entries)[0] if entries.filled.sum() <= _LISTED_AT_ONCE else ()
    variable = _of_entries(_with(column, type="nominal", levels=levels), entries)
    return replace(variable, looks_like=looks_like, unanswered=blank_words)


def _ordinal(entries: Entries, column: Column, levels: tuple[str, ...]) -> Variable:
    name = column.name
    if len(folded(text_of(levels), column.match_case).unique()) < len(levels):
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
    variable = _of_entries(_with(column, type="ordinal", levels=levels), entries.without(~known & ~strange))
    return replace(variable, fault=fault)


def _rating_scales(variables: Mapping[str, Variable]) -> dict[str, Variable]:
    """The columns of words that are rating scales, as ordinal columns."""
    worded = {
        name: each for name, each in variables.items() if each.column.type == "nominal" and not each.typed_by_user
    }
    found = {}
    for name, order in rating_orders({name: each.column.levels for name, each in worded.items()}).items():
        column, entries = worded[name].column, worded[name].entries
        assert entries
        unranked = tuple(level for level in column.levels if level not in order)
        if unranked and column.literal:
            continue
        column = _with(column, missing=(*column.missing, *unranked))
        variable = _ordinal(entries.without(entries.find(order) < 0), column, order)
        found[name] = replace(variable, unanswered=worded[name].unanswered + unranked, recognised=True)
    return found


def _without_strays(variables: Mapping[str, Variable], table: Table, data: DataSettings) -> dict[str, Variable]:
    """The columns that hold a code such as 999, with blanks in its place."""
    found = {}
    for name, variable in variables.items():
        if not (codes := stray_codes(variable.numbers, variable.extent)):
            continue
        column = variable.column
        is_ranked = column.type == "numeric" or (column.type == "ordinal" and not data.ordinal.get(name))
        if is_ranked and not (column.literal or column.valid or variable.fault or name == data.sample_weight):
            labels = table.declared.get(name, _UNDECLARED).labels
            # A label such as "97 or more" shows that a code is a value.
            if codes := [code for code in codes if not re.search(r"\d", labels.get(spell(code), ""))]:
                found[name] = codes
    return {name: _blanked(variables[name], codes) for name, codes in beyond_chance(found, len(variables)).items()}


def _blanked(variable: Variable, codes: list[float]) -> Variable:
    column = _with(variable.column, missing=(*variable.column.missing, *map(spell, codes)))
    if variable.entries is None:
        clean = _numeric(column, clean_numbers(variable.numbers, column), must_be_numbers=variable.typed_by_user)
    else:
        is_code = np.isin(variable.entries.numbers, codes)
        gone = variable.entries.text.filter(is_code).to_pylist()
        column = _with(column, levels=tuple(level for level in column.levels if level not in gone))
        clean = _of_entries(column, variable.entries.without(is_code))
    strays = {code: int((variable.numbers == code).sum()) for code in codes}
    return replace(clean, typed_by_user=variable.typed_by_user, strays=strays, unanswered=variable.unanswered)
