"""Writes the types by which editors complete `run`'s keywords and a result's tables. `reference.py` calls it."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from partita.schemas import biclusters, tables, trees
from partita.schemas.settings import Settings
from partita.schemas.settings.analysis import SECTIONS
from partita.schemas.settings.output import EarlierResult
from partita.schemas.settings.section import Ks, descriptions, section_in

MODULE = Path(__file__).parent.parent / "pipeline/api/annotations.py"
HEAD = '''"""What editors complete. `python docs/reference.py` writes this from the settings and the schemas."""

# fmt: off
# ruff: noqa: E501
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from partita.pipeline.resources import ResourceKeywords

if TYPE_CHECKING:
    import pandas as pd
'''
PLAIN = {Path: "str | PathLike[str]", EarlierResult: "TableAttributes", Any: "Any"}


def accepted(annotation: Any) -> Iterator[str]:
    """The types that a keyword may have. Where a list is taken, so is one value."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation == Ks:
        yield from ("int", "str", "Iterable[int]")
    elif origin is Annotated:
        yield from accepted(arguments[0])
    elif origin in (Union, UnionType):
        yield from (each for argument in arguments if argument is not NoneType for each in accepted(argument))
    elif origin is Literal:
        yield f"Literal[{', '.join(map(json.dumps, arguments))}]"
    elif origin is tuple:
        one = list(accepted(arguments[0]))
        yield from (*(one if Ellipsis in arguments else ()), f"Iterable[{' | '.join(one)}]")
    elif origin is dict or section_in(annotation):
        yield "Mapping[Any, Any]"
    else:
        yield from PLAIN.get(annotation, annotation.__name__).split(" | ")


def member(name: str, annotation: str, description: str | None) -> str:
    text = " ".join((description or "").split()).replace("\\", "\\\\").replace('"', "'")
    return textwrap.indent(f"{name}: {annotation}" + (f'\n"""{text}"""' if text else ""), "    ")


def keywords() -> Iterator[str]:
    fields: dict[str, list[FieldInfo]] = {}
    described = {name: inspect.getdoc(section) for name, section in SECTIONS.items()}
    for model in (Settings, *SECTIONS.values()):
        for name, field in model.model_fields.items():
            fields.setdefault(name, []).append(field)
            described.setdefault(name, descriptions(model).get(name))
    for name, (first, *others) in fields.items():
        types = [each for field in (first, *others) for each in accepted(field.rebuild_annotation())]
        types += ['Literal["biclusters"]'] if name == "mode" else []
        annotation = "Any" if "Any" in types else " | ".join(dict.fromkeys([*types, "None"]))
        yield member(name, annotation, described[name])


def attributes() -> Iterator[str]:
    schemas = trees.TABLES | biclusters.TABLES | tables.TABLES
    for name in sorted({*schemas, "predicted", "dissimilarity"} - {"labels"}):
        yield member(name, '"pd.DataFrame"', schemas[name].description if name in schemas else None)


def source() -> str:
    classes = {
        "TableAttributes": ("The tables that a result may have.", attributes()),
        "Keywords(ResourceKeywords, total=False)": (
            "Every setting by its key, and every table by its name.",
            keywords(),
        ),
    }
    texts = (
        f'class {name}:\n    """{text}"""\n\n' + "\n".join(lines) + "\n" for name, (text, lines) in classes.items()
    )
    return "\n\n".join([HEAD, *texts])
