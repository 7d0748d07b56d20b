"""Writes the analysis file that `partita init` prints, from the settings model and a look at the table."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from partita.pipeline.config.auto import DECIDED_BY_AUTO
from partita.pipeline.readers import read_table
from partita.schemas.errors import Refusal, listed
from partita.schemas.settings import DataSettings, Settings
from partita.schemas.settings.section import descriptions
from partita.schemas.table import Table
from partita.stages.prepare import bookkeeping
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.faults import quoted
from partita.stages.prepare.identifiers import checked_names
from partita.stages.prepare.matrix import looks_like_matrix
from partita.stages.prepare.selection import checked_settings
from partita.stages.prepare.spelling import spell
from partita.stages.prepare.toml_text import setting, toml_key
from partita.stages.prepare.variables import Variable, examine

_WIDTH = 100
_FEW_VALUES = 7
_ID_REASONS = (bookkeeping.IDENTIFIER, bookkeeping.COUNTER, bookkeeping.ROW_NAMES, bookkeeping.FREE_TEXT)


@dataclass
class _Advice:
    """What the table shows about its settings."""

    overview: list[str] = field(default_factory=list)
    needed: dict[str, Any] = field(default_factory=dict)
    """Values under [data] that the file should carry."""
    likely: dict[str, Any] = field(default_factory=dict)
    """Values under [data] that only the user can confirm. They stand in place of the usual examples."""


def starter_file(path: Path, data: DataSettings) -> str:
    """A commented analysis file for the table at `path`, which runs as it is. It keeps what `data` sets."""
    table = read_table(path, data)
    if data.kind == "dissimilarity" or (data.kind is None and looks_like_matrix(table)):
        advice = _Advice(["The table is a matrix of dissimilarities."], {"kind": "dissimilarity"})
    else:
        advice = _advise(table, data)
    given = data.model_dump(mode="json", exclude_defaults=True)
    values = {"data": given | advice.needed | {"path": path.as_posix()}}
    head = ["Save this as analysis.toml, and start it with: partita run analysis.toml", ""]
    lines = [_comment(line) for line in (*head, *table.notes, *advice.overview)]
    return "\n".join([*lines, "", *_section(Settings, values, {"data": advice.likely})]) + "\n"


def _advise(table: Table, data: DataSettings) -> _Advice:
    plain = checked_settings(table, data)
    rows, width = table.cells.shape
    advice = _Advice([f"The table has {rows} rows and {width} columns:", ""])
    lines = [("column", "type", "blanks", "")]
    for name, variable in examine(table, plain, table.cells.columns.tolist()).items():
        kind = "date" if variable.looks_like == "dates" else variable.column.type
        lines.append((toml_key(name), kind, str(variable.blanks), _remark(variable, table, data, advice)))
    pad = min(max(len(name) for name, *_ in lines), 30)
    advice.overview += [f"  {name:{pad}}  {kind:7}  {blanks:>6}  {note}" for name, kind, blanks, note in lines]

    prepare(table, data.model_copy(update=advice.needed), sort=False, accepts=["any"])
    return advice


def _remark(variable: Variable, table: Table, data: DataSettings, advice: _Advice) -> str:
    """What to know about a column. Any setting that follows from it goes into `advice`."""
    name = variable.column.name
    if reason := bookkeeping.reason_to_leave_out(variable, table):
        if reason in _ID_REASONS and not (data.id or "id" in advice.needed) and _can_be_id(name, table, data):
            advice.needed["id"] = name
            return "looks like the id"
        if reason == bookkeeping.WEIGHT:
            advice.likely.setdefault("sample_weight", name)
        return f"left out by default: {reason}"
    if variable.fault:
        advice.needed.setdefault("exclude", list(data.exclude)).append(name)
        return f"excluded below. {variable.fault.problem}"
    column, values, _ = variable.coded()
    if variable.strays:
        advice.likely.setdefault("missing", {})[name] = []
        return f"read as blank: {listed(map(spell, variable.strays))}. If that is a value, see `missing`"
    if not column.keeps_numbers:
        if column.type == "nominal":
            advice.likely.setdefault("describe", []).append(name)
        return listed(map(quoted, column.levels), 5)
    distinct = np.unique(values[~np.isnan(values)])
    if 1 < len(distinct) <= min(_FEW_VALUES, len(values) // 3) and not (distinct % 1).any():
        advice.likely.setdefault("nominal", []).append(name)
        return f"only {listed(map(spell, distinct.tolist()))}: if these are categories, see `nominal`"
    return f"{distinct[0]:g} to {distinct[-1]:g}"


def _can_be_id(name: str, table: Table, data: DataSettings) -> bool:
    try:
        checked_names(table.cells[name], name)
    except Refusal:
        return False
    return name not in (*data.named_in("columns"), *data.describe)


def _section(model: type[BaseModel], values: Mapping[str, Any], likely: Mapping[str, Any]) -> Iterator[str]:
    """A model's settings, each under its description, and then its tables."""
    defaults = model().model_dump(mode="json")
    for name, spec in model.model_fields.items():
        default = defaults[name]
        if isinstance(spec.annotation, type) and issubclass(spec.annotation, BaseModel):
            yield from ("", f"[{name}]")
            yield from _section(spec.annotation, values.get(name, {}), likely.get(name, {}))
        elif description := descriptions(model).get(name):
            yield from map(_comment, textwrap.wrap(description, _WIDTH))
            if name in values or default not in (None, [], {}):
                is_open = name in DECIDED_BY_AUTO and name not in values
                yield "# " * is_open + setting(name, values.get(name, default))
            elif spec.examples:
                yield "# " + setting(name, likely.get(name, spec.examples[0]))


def _comment(text: str) -> str:
    one_line = "".join(character if character.isprintable() else " " for character in text)
    return f"# {one_line}".rstrip()
