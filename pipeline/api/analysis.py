"""A job is settings, data and resources. It can be run or planned."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from partita.pipeline.config.configure import configure
from partita.pipeline.files.provenance import input_record, manifest_of, with_defaults
from partita.pipeline.resources import RESOURCE_KEYS, Resources
from partita.schemas.errors import Refusal
from partita.schemas.notices import Notice
from partita.schemas.settings import Settings

if TYPE_CHECKING:
    from partita.pipeline.api.plans import Plan
    from partita.pipeline.api.result import Result
    from partita.schemas.findings import Findings


@dataclass(frozen=True)
class Analysis:
    """Making one checks the settings and loads no numerical library, so a refusal comes at once."""

    settings: Settings
    resources: Resources
    data: Any = None
    """A table in memory. None: the table is at `settings.data.path`."""

    @classmethod
    def of(cls, source: Any, keywords: Mapping[str, Any]) -> Self:
        """From a path, a DataFrame or an array, with settings and resources as keywords."""
        keywords = dict(keywords)
        resources = Resources.resolve(**{key: keywords.pop(key) for key in RESOURCE_KEYS if key in keywords})
        if not isinstance(source, str | PathLike):
            settings = configure(None, keywords)
            if source is None or settings.data.path is not None:
                raise Refusal("Give the data once: a DataFrame, a 2-D array or a path, as the first argument.")
            return cls(settings, resources, source)
        return cls(configure(Path(source), keywords), resources)

    def run(self) -> "Result":
        from partita.cache.keys import token
        from partita.pipeline.api.result import Result
        from partita.pipeline.files.unused import annotated_name, used_columns
        from partita.pipeline.graph.engine import Engine
        from partita.pipeline.prediction.annotate import with_unused_as_typed
        from partita.pipeline.readers import read_table
        from partita.schemas.contracts import each_value_once

        with Engine(self.resources) as engine, each_value_once():
            given = input_record(self.settings)
            data = self.source()
            table = read_table(data, self.settings.data, self.resources.memory)
            findings = self._study().conduct(table, self.settings, engine)
        given["columns"] = table.cells.shape[1]
        if self.data is not None:
            given["token"] = token(table.cells)
        index: Any = getattr(data, "index", None)
        if hasattr(index, "to_frame") and not _is_plain(index):
            given["index_names"] = [name if isinstance(name, int | None) else str(name) for name in index.names]
            levels = index.set_names([f"level_{level}" for level in range(index.nlevels)])
            findings.details["index"] = levels.to_frame(index=False)
        settings = self.settings
        if settings.study == "cluster":
            settings = with_defaults(settings, findings.tables["solutions"])
        manifest = manifest_of(settings, given, engine.counts)
        if name := annotated_name(findings):
            findings.tables[name] = with_unused_as_typed(findings.tables[name], table, used_columns(findings, manifest))
        if settings.output.escape_formulas:
            _warn_of_formulas(findings)
        return Result(findings, manifest)

    def plan(self) -> "Plan":
        from partita.pipeline.api.plans import Plan
        from partita.pipeline.graph.engine import Engine
        from partita.pipeline.readers import read_table

        with Engine(replace(self.resources, quiet=True)) as engine:
            table = read_table(self.source(), self.settings.data, self.resources.memory)
            outline = self._study().outline(table, self.settings, engine)
            return Plan(outline, engine.survey(outline.tasks), self.resources.memory)

    def _study(self) -> Any:
        return import_module(f"partita.pipeline.studies.{self.settings.study}")

    def source(self) -> Any:
        """The table's path, or else a DataFrame."""
        from partita.stages.prepare.sources import as_frame

        return self.settings.data.path if self.data is None else as_frame(self.data, self.resources.memory)


def _is_plain(index: Any) -> bool:
    return type(index).__name__ == "RangeIndex" and (index.start, index.step, index.name) == (0, 1, None)


def _warn_of_formulas(findings: "Findings") -> None:
    from partita.pipeline.files.csv_tables import count_formulas

    if cells := sum(count_formulas(table) for table in findings.tables.values()):
        message = (
            f"Text that a spreadsheet would run as a formula has a leading ' in the CSV files ({cells:,} in "
            "all). Set output.escape_formulas = false if only programs will read them."
        )
        findings.summary["warnings"].append(asdict(Notice("cells_escaped", message)))
