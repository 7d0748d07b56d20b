"""Writes the reference pages from the code: `python docs/reference.py`."""

import inspect
import json
import re
import runpy
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from partita import Clusterer, pipeline
from partita.pipeline.api.plans import Plan
from partita.pipeline.api.result import Result
from partita.pipeline.config.auto import AUTO
from partita.pipeline.config.configure import SECTIONS
from partita.schemas import biclusters, tables, trees
from partita.schemas.notices import CODES
from partita.schemas.settings import Settings
from partita.schemas.settings.section import descriptions
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.methods import METHOD_NAMES
from partita.stages.indices.records import RULES
from partita.stages.prepare.toml_text import setting

NAMED_BY_RECORDS = {"metric": METRICS, "method": (AUTO, *METHOD_NAMES), "linkage": LINKAGES, "choose": RULES}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
STAGES = {
    "prepare": ("prepare.cases.prepare", "prepare.matrix.prepare_matrix", "prepare.scaling.analysis_matrix"),
    "dissimilarity": ("dissimilarity.measure.dissimilarity", "dissimilarity.measure.given_dissimilarity"),
    "fit": ("fit.partition.fit", "fit.tree.grow_tree"),
    "indices": ("indices.internal.indices", "indices.profiles.profiles", "indices.tendency.hopkins"),
    "resampling": (
        "resampling.bootstrap.resample",
        "resampling.stability.stability",
        "resampling.consensus.consensus",
    ),
    "ordination": (
        "ordination.components.principal_components",
        "ordination.classical.classical_scaling",
        "ordination.nonmetric.nonmetric_scaling",
    ),
}


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return "\n".join("| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in row) + " |" for row in rows)


def literals(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        if get_origin(annotation) is Literal:
            yield str(argument)
        else:
            yield from literals(argument)


def setting_line(section: str, key: str, field: FieldInfo) -> list[str]:
    names = NAMED_BY_RECORDS.get(key, ()) if section == "cluster" else ()
    allowed = [f"`{name}`" for name in dict.fromkeys((*names, *literals(field.annotation)))]
    allowed += [
        f"{sign} {getattr(rule, name):,}"
        for rule in field.metadata
        for name, sign in BOUNDS.items()
        if hasattr(rule, name)
    ]
    has_default = not (field.is_required() or field.default_factory) and field.default not in (None, (), {})
    default = f"`{json.dumps(field.default)}`" if has_default else ""
    example = f" For example, `{setting(key, field.examples[0])}`." if field.examples and not allowed else ""
    return [f"`{key}`", default, ", ".join(allowed), f"{descriptions(SECTIONS.get(section, Settings))[key]}{example}"]


def settings_reference() -> Iterator[str]:
    for name, model in {"": Settings, **SECTIONS}.items():
        yield f"## `[{name}]`\n\n{inspect.getdoc(model)}" if name else "## At the top"
        fields = {key: field for key, field in model.model_fields.items() if name or key not in SECTIONS}
        yield table(["Key", "Default", "Values", "Meaning"], (setting_line(name, *item) for item in fields.items()))


def column_name(pattern: str) -> str:
    return "`" + pattern.replace(r"\d+", "N").replace(".+", "RECIPE").removesuffix("$") + "`"


def files_reference() -> Iterator[str]:
    for title, module in (
        ("A cluster study", tables),
        ("Biclustering", biclusters),
        ("A decision tree", trees),
    ):
        yield f"## {title}\n\nThe schemas are `{module.__name__}.TABLES`."
        for name, schema in module.TABLES.items():
            yield f"### {name}.csv\n\n{schema.description or ''}".strip()
            yield table(
                ["Column", "Meaning"],
                ((column_name(key), c.description or "") for key, c in schema.columns.items()),
            )
    yield "## Warnings\n\n`--fail-on CODE,...` turns any of these into exit status 3."
    yield table(["Code", "When"], ((f"`{code}`", when) for code, when in CODES.items()))


def call(name: str, function: Any) -> str:
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    shown = [
        p.replace(default=...) if len(repr(p.default)) > 24 and p.default is not p.empty else p for p in parameters
    ]
    return name + str(inspect.Signature([p for p in shown if p.name != "self"])).replace("Ellipsis", "...")


def opening(thing: Any) -> str:
    """A docstring up to its first section."""
    return re.split(r"\n\n\w+\n-{3,}", inspect.getdoc(thing) or "")[0]


def members(owner: type, variable: str) -> str:
    public = {name: member for name, member in vars(owner).items() if name[0] != "_" and member.__doc__}
    lines = (
        (f"`{variable}.{call(name, member) if inspect.isfunction(member) else name}`", opening(member))
        for name, member in public.items()
    )
    return table(["Member", "Gives"], lines)


def python_reference() -> Iterator[str]:
    for name in ("run", "plan", "score", "load", "verify"):
        function = getattr(pipeline, name)
        yield f"## `{call(name, function)}`\n\n```text\n{inspect.getdoc(function)}\n```"
    yield f"## `Clusterer`\n\n```text\n{inspect.getdoc(Clusterer)}\n```"
    for owner in (Result, Plan):
        yield f"## {owner.__name__}\n\n{opening(owner)}"
        yield members(owner, owner.__name__.lower())
    yield "## The stages"
    yield "Each works alone, from a module under `partita.stages`. `examples/stages_by_hand.py` chains them."
    yield "Where one takes cases, X or a dissimilarity, it also takes a plain array or frame of numbers."
    lines = []
    for stage, paths in STAGES.items():
        for module, _, name in (path.rpartition(".") for path in paths):
            function = getattr(import_module(f"partita.stages.{module}"), name)
            lines.append((stage, f"`{module}`", f"`{call(name, function)}`", opening(function).split("\n\n")[0]))
    yield table(["Stage", "Module", "Function", "Does"], lines)


PAGES = {"settings.md": settings_reference, "files.md": files_reference, "python.md": python_reference}
MARK = "<!-- The rest of this page is written by docs/reference.py. -->"


def rewritten(page: Path) -> str:
    """The page's own introduction, then the part that comes from the code."""
    introduction = page.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + "\n\n".join([MARK, *PAGES[page.name]()]) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        page = Path(__file__).with_name(name)
        page.write_text(rewritten(page), encoding="utf-8")
    annotations = runpy.run_path(str(Path(__file__).with_name("annotations.py")))
    annotations["MODULE"].write_text(annotations["source"](), encoding="utf-8")
