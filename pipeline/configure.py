"""From an analysis file, flags and keywords to `Settings`. It loads no numerical library."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from partita.pipeline.grid import expand
from partita.schemas.errors import Refusal, unknown
from partita.schemas.settings import Settings
from partita.schemas.settings.section import Section

Tree = dict[str, Any]
STUDIES = ("cluster", "bicluster", "decision_tree")
SECTIONS: dict[str, type[Section]] = {
    name: model
    for name, field in Settings.model_fields.items()
    for model in (field.annotation, *get_args(field.annotation))
    if isinstance(model, type) and issubclass(model, Section)
}
_PATHS = (("data", "path"), ("output", "match"))
_EITHER_OR = {"k": "height", "height": "k"}
_FAULTS_SHOWN = 3


def _parsed(text: str, where: str) -> Tree:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Refusal(
            f"{where} is not valid TOML: {error}. Text needs straight quotes, and a path with backslashes "
            "needs single ones."
        ) from None


def read_analysis(path: Path) -> Tree:
    """The tables of an analysis file, with its paths made relative to the working folder."""
    try:
        tree = _parsed(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    for section, key in _PATHS:
        if isinstance(tree.get(section), dict) and isinstance(tree[section].get(key), str):
            tree[section][key] = path.parent / Path(tree[section][key]).expanduser()
    return tree


def assignment(text: str) -> Tree:
    """`section.key=VALUE` as nested tables. A value that is not TOML, such as a bare word, is text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise Refusal(f"--set {text} gives no value. Write section.key=VALUE, such as checks.gap=50.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        is_word = not any(mark in value for mark in "[]{}\"'")
        return _parsed(f"{key}='{value.strip()}'" if is_word else text, f"--set {text}")


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> Tree:
    """`base` with `over` laid on it, table by table."""
    result = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def _keywords_as_tables(keywords: Mapping[str, Any], studies: set[str]) -> Tree:
    """Each keyword in its section. A key that several studies have goes to the one that is being run."""
    keywords = {key: value for key, value in keywords.items() if value is not None}
    tree: Tree = {key: keywords.pop(key) for key in Settings.model_fields if key in keywords}
    if keywords.get("mode") == "biclusters":
        del keywords["mode"]
        tree.setdefault("bicluster", {})
    if "target" in keywords:
        tree.setdefault("decision_tree", {})
    study = next((name for name in reversed(STUDIES) if name in tree or name in studies), "cluster")
    homes = {
        key: name
        for name, section in SECTIONS.items()
        if name == study or name not in STUDIES
        for key in section.model_fields
    }
    for key, value in keywords.items():
        if key not in homes:
            raise unknown(f"setting for a [{study}] study:", key, [*homes, *Settings.model_fields])
        tree = merged(tree, {homes[key]: {key: value}})
    return tree


def _explained(error: ErrorDetails) -> str:
    path = [part for part in error["loc"] if isinstance(part, str)]
    section = SECTIONS.get(path[0]) if path else None
    if error["type"] == "extra_forbidden":
        key = path[-1]
        inside = section is not None and len(path) > 1
        homes = [name for name, other in SECTIONS.items() if key in other.model_fields]
        if key in Settings.model_fields or homes:
            place = f"under [{homes[0]}]" if homes else "at the top, above the first table"
            return f"The setting {'.'.join(path)} is in the wrong place. Put {key} {place}."
        valid = section.model_fields if section and inside else Settings.model_fields
        return str(unknown(f"key in [{path[0]}]:" if inside else "key:", key, valid))
    name = ".".join(path[: 2 if section else 1])
    if error["type"] == "literal_error" and isinstance(error["input"], str) and section:
        choices = error.get("ctx", {})["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return str(unknown(f"value for {name}:", error["input"], choices))
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    if error["type"] == "missing":
        return f"The setting {name} is needed. Add it."
    if isinstance(error["input"], Mapping) and len(path) < 2:
        return f"{f'[{name}] ' if name else ''}{reason}."
    return f"{name} = {error['input']!r} is not allowed: {reason}."


def validated(tree: Mapping[str, Any]) -> Settings:
    """The settings of nested tables, or a refusal that names what is wrong with them."""
    try:
        settings = Settings.model_validate(tree)
    except ValidationError as invalid:
        faults: dict[object, str] = {}
        for error in invalid.errors():
            # A union reports once for each of its members; the first says enough.
            setting = error["loc"][: 2 if SECTIONS.keys() & error["loc"][:1] else 1]
            faults.setdefault(setting, _explained(error))
        raise Refusal("\n".join(list(faults.values())[:_FAULTS_SHOWN])) from None
    if settings.study == "cluster":
        expand(settings)
    return settings


def configure(source: Path | None, keywords: Mapping[str, Any]) -> Settings:
    """The settings for a table or an analysis file at `source`, or for data in memory. Keywords win."""
    if source is not None and source.suffix.lower() == ".toml":
        tree = read_analysis(source)
    else:
        tree = {"data": {"path": source}}
    overrides = _keywords_as_tables(keywords, set(tree))
    if isinstance(tree.get("cluster"), dict) and isinstance(overrides.get("cluster"), Mapping):
        for key in _EITHER_OR.keys() & overrides["cluster"].keys():
            tree["cluster"].pop(_EITHER_OR[key], None)
    settings = validated(merged(tree, overrides))
    if source is not None and settings.data.path is None:
        raise Refusal(f'{source} names no table. Add path = "your-table.csv" under [data].')
    return settings
