"""Words pydantic's errors in the terms of an analysis file: the line as typed, its bound, and the remedy."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from partita.pipeline.resources import RESOURCE_KEYS
from partita.schemas.errors import Refusal, unknown
from partita.schemas.settings import Settings
from partita.schemas.settings.analysis import SECTIONS
from partita.schemas.settings.section import NOT_A_SWITCH, Section, plain
from partita.stages.prepare.toml_text import setting, toml_key, toml_value

STUDIES = {
    "cluster": ("clustering", "--mode cases"),
    "bicluster": ("biclustering", "--mode biclusters"),
    "decision_tree": ("a decision tree", "a [decision_tree] table"),
}
"""Each study's table, with what it is called and how to ask for it."""
_FAULTS_SHOWN = 3
_CHARACTERS_SHOWN = 80
_FORMS = {
    "int": "it must be a whole number",
    "float": "it must be a number",
    "bool": "it must be true or false",
    "string": "it must be text in quotes",
    "path": "it must be a path in quotes",
    "dict": "it must be a table of names and values",
    "tuple": "it must be a list",
}
"""By the first word of an error's type, for those that end in `_type`, `_parsing` or `_from_float`."""
_LENGTHS = {
    "missing": "it has too few values",
    "too_long": "it has too many values",
    "too_short": "it is empty",
    "string_too_short": "it is empty",
}


def misplaced(name: str, key: str, table: str) -> str | None:
    """Where `key` belongs, if it is a setting or a flag at all. The user wrote it as `name`, for `table`."""
    if key in RESOURCE_KEYS:
        return f"{name} is not a setting, since it never changes a result. Use the flag --{key}."
    homes = [home for home, section in SECTIONS.items() if key in section.model_fields]
    if not homes and key not in Settings.model_fields:
        return None
    if table in STUDIES and homes and homes[0] in STUDIES:
        (this, _), (other, switch) = STUDIES[table], STUDIES[homes[0]]
        return f"{key} is a setting of {other}, and {this} has none. Remove it, or switch to {other} with {switch}."
    place = f"under [{homes[0]}]" if homes else "at the top, above the first table"
    return f"The setting {name} is in the wrong place. Put {key} {place}."


def _example(model: type[Section], key: str) -> str:
    field = model.model_fields[key]
    return f" For example: {setting(key, field.examples[0] if field.examples else field.default)}."


def _reason(error: ErrorDetails, model: type[Section], key: str) -> str:
    kind, message = error["type"], error["msg"].removeprefix("Value error, ")
    if kind.endswith(("_type", "_parsing", "_from_float")):
        return f"{_FORMS.get(kind.partition('_')[0], 'it has the wrong form')}.{_example(model, key)}"
    if kind in _LENGTHS or message == NOT_A_SWITCH:
        return f"{_LENGTHS.get(kind, message)}.{_example(model, key)}"
    return f"{message.replace('Input should', 'it must').replace('String should', 'it must')}."


def _line(name: str, value: Any, inner: tuple[int | str, ...]) -> str:
    """The setting as typed; of a table of values, only the one at fault."""
    if isinstance(value, Mapping) and inner and inner[0] in value:
        name, value = f"{name}.{toml_key(inner[0])}", value[inner[0]]
    text = toml_value(plain(value))
    return f"{name} = {text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + '…'}"


def _of_a_table(error: ErrorDetails) -> str:
    """A fault of a whole table, or of the whole file."""
    reason = error["msg"].removeprefix("Value error, ")
    if not error["loc"]:
        return f"{reason}."
    name = error["loc"][0]
    if error["type"] == "value_error":
        return f"[{name}] {reason}."
    return f"{name} must be one table. Write [{name}] on a line of its own, and its settings below."


def _worded(error: ErrorDetails, tree: Mapping[str, Any]) -> tuple[str, str]:
    """The setting at fault, and what is wrong with it."""
    model: type[Section] = Settings
    place, table = error["loc"], ""
    if place and place[0] in SECTIONS:
        table = str(place[0])
        place, model, tree = place[1:], SECTIONS[table], tree[table]
    if not place:
        return table, _of_a_table(error)
    key = str(place[0])
    name = f"{table}.{key}" if table else key
    if key not in model.model_fields:
        what = f"key in [{table}]:" if table else "key:"
        return name, misplaced(name, key, table) or str(unknown(what, key, model.model_fields))
    if key not in tree:
        return name, f"The setting {name} is needed.{_example(model, key)}"
    if name == "cluster.mode" and str(tree[key]).startswith("bicluster"):
        return (
            name,
            "To find biclusters, use --mode biclusters, or a [bicluster] table in place of [cluster].",
        )
    if name == "data.missing" and isinstance(tree[key], list):
        return name, f"{name} needs the column of each code. For all: {setting(key, {'*': tree[key]})}."
    if error["type"] == "literal_error" and isinstance(error["input"], str):
        choices = error.get("ctx", {})["expected"].strip("'").replace("' or '", "', '").split("', '")
        return name, str(unknown(f"value for {name}:", error["input"], choices))
    return name, f"{_line(name, tree[key], place[1:])} is not allowed: {_reason(error, model, key)}"


def refusal_of(invalid: ValidationError, tree: Mapping[str, Any]) -> Refusal:
    """The first few faults of the nested tables in `tree`."""
    faults: dict[str, str] = {}
    for error in invalid.errors():
        # A union reports once for each of its members; the first says enough.
        faults.setdefault(*_worded(error, tree))
    return Refusal("\n".join(list(faults.values())[:_FAULTS_SHOWN]))
