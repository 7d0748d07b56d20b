"""From an analysis file, flags and keywords to `Settings`. It loads no numerical library."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from partita.pipeline.config.auto import WITHOUT_SEARCH, with_auto
from partita.pipeline.config.grid import expand
from partita.pipeline.config.messages import STUDIES, misplaced, refusal_of
from partita.pipeline.config.synonyms import refuse_synonyms
from partita.schemas.errors import Refusal, listed, unknown
from partita.schemas.settings import Settings
from partita.schemas.settings.analysis import SECTIONS

Tree = dict[str, Any]
READER_KEYS = ("sheet", "separator", "decimal", "encoding", "header_row", "footer_rows")
_PATHS = (("data", "path"), ("output", "match"))
_EITHER_OR = {"k": "height", "height": "k"}
_RIVAL_ROLES = {"columns": ("exclude", "describe"), "exclude": ("columns",), "describe": ("columns",)}


def _parsed(text: str, where: str) -> Tree:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines, at = text.split("\n"), re.search(r"at line (\d+)", str(error))
        line = lines[int(at[1]) - 1] if at else text.strip().rpartition("\n")[2]
        raise Refusal(
            f"{where} is not valid TOML: {error}.\n  {line.strip()[:100]}\nGive each key and table once. "
            'Text and ranges need straight quotes ("2..10"), and a path with backslashes needs single ones.'
        ) from None


def _anchored(tree: Tree, folder: Path) -> Tree:
    """`tree` with its paths taken from `folder`."""
    for section, key in _PATHS:
        if isinstance(tree.get(section), Mapping) and isinstance(path := tree[section].get(key), str | Path):
            # Path's own expanduser raises for a name such as ~old.csv.
            tree[section] = {**tree[section], key: folder / os.path.expanduser(path)}  # noqa: PTH111
    return tree


def read_analysis(path: Path) -> Tree:
    """The tables of an analysis file, with its paths made relative to the working folder."""
    try:
        tree = _parsed(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    return _anchored(tree, path.parent)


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


def _keywords_as_tables(keywords: Mapping[str, Any], file: Tree) -> Tree:
    """Each keyword in its section. A key that several studies have goes to the one that is being run."""
    refuse_synonyms(keywords)
    keywords = {key: value for key, value in keywords.items() if value is not None}
    tree: Tree = {key: keywords.pop(key) for key in Settings.model_fields if key in keywords}
    if str(keywords.get("mode")) == "biclusters":
        del keywords["mode"]
        tree.setdefault("bicluster", {})
    elif "mode" in keywords:
        tree.setdefault("cluster", {})
    if "target" in keywords:
        tree.setdefault("decision_tree", {})
    study = next((name for given in (tree, file) for name in reversed(STUDIES) if name in given), "cluster")
    homes = {
        key: name
        for name in (study, *(name for name in SECTIONS if name not in STUDIES))
        for key in SECTIONS[name].model_fields
    }
    for key, value in keywords.items():
        if key in homes:
            tree = merged(tree, {homes[key]: {key: value}})
        else:
            raise Refusal(misplaced(key, key, study) or unknown("setting", key, [*homes, *Settings.model_fields]))
    return tree


def _names(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _give_way(file: Tree, overrides: Tree) -> None:
    """Take from the file what contradicts the overrides: k against height, and a column's other role."""

    def tables(name: str) -> tuple[Tree, Mapping[str, Any]]:
        are_tables = isinstance(file.get(name), dict) and isinstance(overrides.get(name), Mapping)
        return (file[name], overrides[name]) if are_tables else ({}, {})

    cluster, over = tables("cluster")
    for key in _EITHER_OR.keys() & over.keys():
        cluster.pop(_EITHER_OR[key], None)
    data, over = tables("data")
    for key in _RIVAL_ROLES.keys() & over.keys():
        for rival in data.keys() & _RIVAL_ROLES[key]:
            data[rival] = [name for name in _names(data[rival]) if name not in _names(over[key])]


def validated(tree: Mapping[str, Any]) -> Settings:
    """The settings of nested tables, or a refusal that names what is wrong with them."""
    try:
        settings = Settings.model_validate(tree)
    except ValidationError as invalid:
        refuse_synonyms(str(error["loc"][-1]) for error in invalid.errors() if error["type"] == "extra_forbidden")
        raise refusal_of(invalid, tree) from None
    if settings.study != "cluster":
        return settings
    settings = with_auto(settings)
    recipes = [recipe for recipe in expand(settings) if not recipe.objection]
    models_blanks = not settings.cluster.reduce and any(recipe.method.accepts == "any" for recipe in recipes)
    all_take_blanks = all((recipe.method.accepts or recipe.metric.accepts) == "any" for recipe in recipes)
    if models_blanks and all_take_blanks and "incomplete" not in settings.data.model_fields_set:
        return settings.model_copy(update={"data": settings.data.model_copy(update={"incomplete": "keep"})})
    return settings


def configure(source: Path | None, keywords: Mapping[str, Any]) -> Settings:
    """The settings for a table or an analysis file at `source`, or for data in memory. Keywords win."""
    if source is not None and source.suffix.lower() == ".toml":
        file = read_analysis(source)
    else:
        file = _anchored({"data": {"path": source}}, Path())
    overrides = _anchored(_keywords_as_tables(keywords, file), Path())
    if keywords.get("mode") is not None:
        # The mode picks the study, whichever one the file describes.
        file = {key: value for key, value in file.items() if key not in STUDIES or key in overrides}
    _give_way(file, overrides)
    settings = validated(merged(file, overrides))
    if source is not None and settings.data.path is None:
        raise Refusal(f'{source} names no table. Add path = "your-table.csv" under [data].')
    return settings


def configure_only(source: Path | None, keywords: Mapping[str, Any], keys: Collection[str]) -> Settings:
    """As `configure`, for a command that reads only `keys`, and must not pass over another in silence."""
    tables = _keywords_as_tables(keywords, {})
    for name, table in tables.items():
        for key in table if isinstance(table, Mapping) else [name]:
            if key not in keys:
                raise Refusal(f"The setting {key} does not apply here. Choose from: {listed(keys, 20)}.")
    return configure(source, {**keywords, **WITHOUT_SEARCH})
