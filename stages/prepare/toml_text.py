"""Writes names and values as an analysis file spells them. The standard library only reads TOML."""

import json
import re
from collections.abc import Mapping


def toml_key(name: object) -> str:
    return str(name) if re.fullmatch(r"[A-Za-z0-9_-]+", str(name)) else toml_value(str(name))


def toml_value(value: object) -> str:
    """A value on one line, whatever characters it holds."""
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    return "".join(map(_printable, json.dumps(str(value), ensure_ascii=False)))


def _printable(character: str) -> str:
    return character if character.isprintable() else f"\\U{ord(character):08X}"


def setting(key: str, value: object) -> str:
    """The line to put in an analysis file."""
    return f"{key} = {toml_value(value)}"
