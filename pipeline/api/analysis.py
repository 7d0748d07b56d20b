"""An analysis is settings, data and resources. It can be run or planned."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from partita.pipeline.config.configure import configure
from partita.pipeline.files.provenance import input_record, manifest_of, with_defaults
from partita.pipeline.resources import RESOURCE_KEYS, Resources
from partita.schemas.errors import Refusal, unknown
from partita.schemas.notices import Notice
from partita.schemas.settings import Settings

if TYPE_CHECKING:
    from partita.pipeline.api.inputs import Input
    from partita.pipeline.api.plans import Plan
    from partita.pipeline.api.result import Result
    from partita.pipeline.graph.engine import Engine
    from partita.schemas.findings import Findings


@dataclass(frozen=True)
class Analysis:
    """Making one checks the settings and loads no numerical library, so a refusal comes at once."""

    settings: Settings
    resources: Resources
    data: Any = None
    """A table in memory. None: the table is at `settings.data.path`."""
    group: str | None = None
    """One value of `data.by`, to study that group alone."""

    @classmethod
    def of(cls, source: Any, keywords: Mapping[str, Any]) -> Self:
        """The analysis of a path, a DataFrame or an array, with settings and resources as keywords."""
        keywords = dict(keywords)
        resources = Resources.resolve(**{key: keywords.pop(key) for key in RESOURCE_KEYS if key in keywords})
        if not isinstance(source, str | PathLike):
            settings = configure(None, keywords)
            if source is None or settings.data.path is not None:
                raise Refusal("Give the data once: a DataFrame, a 2-D array or a path, as the first argument.")
            return cls(settings, resources, source)
        return cls(configure(Path(source), keywords), resources)

    def run(self) -> "Result":
        """Read the table and do the study, or one for each group."""
        from partita.pipeline.graph.engine import Engine

        if self.is_batch:
            from partita.pipeline.api.batch import run_batch

            return run_batch(self)
        with Engine(self.resources) as engine:
            return self.conduct(self.read(), engine)

    def plan(self) -> "Plan":
        """What `run` would do."""
        if self.is_batch:
            from partita.pipeline.api.groups import Groups

            return Groups(self).plan()
        return self.plan_for(self.read())

    @property
    def is_batch(self) -> bool:
        return self.settings.data.by is not None and self.group is None

    def read(self) -> "Input":
        """The table, or the rows of `group`."""
        from partita.pipeline.api.inputs import Input
        from partita.pipeline.files.grouping import rows_by_group
        from partita.pipeline.readers import read_table

        record, source = input_record(self.settings), self.source()
        table = read_table(source, self.settings.data, self.resources.memory)
        given = Input(table, None if self.data is None else source.index, record)
        if self.group is None:
            return given
        groups = rows_by_group(table, str(self.settings.data.by))
        if self.group not in groups:
            raise unknown("group", self.group, groups)
        return given.of_group(self.group, groups[self.group])

    def conduct(self, given: "Input", engine: "Engine") -> "Result":
        """The study of a table that has been read."""
        from partita.pipeline.api.result import Result
        from partita.pipeline.files.unused import annotated_name, used_columns
        from partita.pipeline.prediction.annotate import with_unused_as_typed
        from partita.schemas.contracts import each_value_once

        settings, table = self.settings, given.table
        with each_value_once():
            findings = self._study().conduct(table, settings, engine)
        findings.summary["notes"] = [*table.notes, *findings.summary["notes"]]
        if settings.study == "cluster":
            settings = with_defaults(settings, findings.tables["solutions"])
        manifest = manifest_of(settings, given.recorded(findings), engine.counts)
        if name := annotated_name(findings):
            findings.tables[name] = with_unused_as_typed(findings.tables[name], table, used_columns(findings, manifest))
        if settings.output.escape_formulas:
            _warn_of_formulas(findings)
        return Result(findings, manifest)

    def plan_for(self, given: "Input") -> "Plan":
        """What `conduct` would do."""
        from partita.pipeline.api.plans import Plan
        from partita.pipeline.graph.engine import Engine

        with Engine(replace(self.resources, quiet=True)) as engine:
            outline = self._study().outline(given.table, self.settings, engine)
            return Plan(outline, engine.survey(outline.tasks), self.resources.memory)

    def _study(self) -> Any:
        return import_module(f"partita.pipeline.studies.{self.settings.study}")

    def source(self) -> Any:
        """The table's path, or else a DataFrame."""
        from partita.stages.prepare.sources import as_frame

        return self.settings.data.path if self.data is None else as_frame(self.data, self.resources.memory)


def _warn_of_formulas(findings: "Findings") -> None:
    from partita.pipeline.files.csv_tables import count_formulas

    if cells := count_formulas(*findings.tables.values()):
        message = (
            f"Text that a spreadsheet would run as a formula has a leading ' in the CSV files ({cells:,} in "
            "all). Set output.escape_formulas = false if only programs will read them."
        )
        findings.summary["warnings"].append(asdict(Notice("cells_escaped", message)))
