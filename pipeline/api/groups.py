"""`data.by`: the same study for each group of a table's rows, just as if the group were the whole table."""

import gc
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from partita.cache.store import Store
from partita.pipeline.api.analysis import Analysis
from partita.pipeline.api.inputs import Input
from partita.pipeline.api.plans import Plan
from partita.pipeline.api.result import Result
from partita.pipeline.files.grouping import rows_by_group
from partita.pipeline.files.manifest import FORMAT, MODEL, sha256
from partita.pipeline.files.provenance import manifest_of
from partita.pipeline.files.subfolders import groups_with_models, subfolder_names
from partita.pipeline.graph.engine import Engine
from partita.pipeline.graph.processes import on_processes
from partita.pipeline.graph.progress import progress_for
from partita.pipeline.graph.upkeep import store_for_run
from partita.schemas.errors import Refusal, listed
from partita.schemas.findings import Findings
from partita.schemas.groups import DTYPES, MAX_GROUPS, BatchSummary, GroupLine
from partita.schemas.notices import Notice
from partita.schemas.settings import Settings

Action = Callable[[GroupLine, Result], Any]
"""What to do with a group's result, in the process that made it. Only what it returns is kept."""

# A small study spends much of its time in Python, where threads take turns, so small groups go to processes.
SMALL_CELLS, SMALL_ROWS = 1_000_000, 5000
GROUPS_PER_PROCESS, BYTES_PER_PROCESS = 3, 10**9
GROUPS_BETWEEN_TRIMS = 100


@dataclass(frozen=True)
class _Study:
    """One group's study, with all that another process needs to run it."""

    line: GroupLine
    analysis: Analysis
    given: Input
    store: Store | None

    def attempt(self, action: Action) -> tuple[GroupLine, Any]:
        """What became of the group, and what `action` returned, or None."""
        try:
            with Engine(self.analysis.resources, self.store) as engine:
                result = self.analysis.conduct(self.given, engine)
            line = replace(self.line, status="ok", **_figures(result))
            return line, action(line, result)
        except Refusal as refusal:
            return replace(self.line, status="refused", reason=str(refusal)), None
        except Exception as error:
            return replace(self.line, status="failed", reason=f"{type(error).__name__}: {error}"), None
        finally:
            gc.collect(0)


def _figures(result: Result) -> dict[str, Any]:
    """The figures of groups.csv. Biclustering and decision trees have few of them."""
    summary = result.summary
    chosen = summary.get("chosen")
    codes = dict.fromkeys(each["code"] for each in summary["warnings"] if each.get("solution") in (None, chosen))
    figures = {"objects": summary.get("objects"), "warnings": " ".join(codes) or None}
    if result.manifest["study"] == "cluster":
        stability = result.findings.tables["solutions"].set_index("solution")["stability"][chosen]
        figures |= {"chosen": chosen, "k": summary["clusters"], "stability": stability}
        figures["clustered"] = summary["verdict"]["clustered"]
    return figures


class Groups:
    """The groups of an analysis with `data.by`. Making one reads the table, and refuses a column that cannot serve."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._given = analysis, analysis.read()
        self.by = str(analysis.settings.data.by)
        self._rows = rows_by_group(self._given.table, self.by)
        if not 0 < len(self._rows) <= MAX_GROUPS:
            raise Refusal(
                f"data.by is {self.by!r}, which has {len(self._rows):,} different values. A batch takes from 1 to "
                f"{MAX_GROUPS:,} groups: name a column of categories, or split the table."
            )
        names = subfolder_names(self._rows)
        self.pending = [
            GroupLine(value, "pending", rows=len(rows), folder=names[value]) for value, rows in self._rows.items()
        ]
        match = analysis.settings.output.match
        self._earlier = groups_with_models(match) if isinstance(match, Path) else {}

    def run(self, action: Action, first_action: Action | None = None) -> Iterator[tuple[GroupLine, Any]]:
        """What became of each group in order, and what `action` returned for it, or None if it has no result.

        Until one group has a result they run here, with `first_action` if there is one. So wrong settings are
        refused before anything is touched, and the kernels are compiled once.
        """
        resources = self._analysis.resources
        store = store_for_run(resources.cache) if resources.cache else None
        with closing(progress_for(resources.quiet)) as progress:
            progress.expect({"groups": len(self.pending)})
            for count, outcome in enumerate(self._outcomes(action, first_action or action, store), 1):
                progress.advance("groups", 1)
                if store and (count % GROUPS_BETWEEN_TRIMS == 0 or count == len(self.pending)):
                    store.trim(always=True)
                yield outcome

    def _outcomes(self, action: Action, first_action: Action, store: Store | None) -> Iterator[tuple[GroupLine, Any]]:
        waiting, stopped = deque(self.pending), []
        while (outcome := self._study(waiting.popleft(), store).attempt(first_action))[0].status != "ok":
            stopped.append(outcome[0])
            if not waiting:
                largest = max(stopped, key=lambda line: line.rows)
                raise Refusal(f"No group of {self.by} has a result. For {largest.group!r}: {largest.reason}")
        yield from [*((line, None) for line in stopped), outcome]
        if (processes := self._processes()) > 1:
            yield from on_processes(
                waiting,
                lambda line: partial(self._study(line, store, processes).attempt, action),
                lambda line: (replace(line, status="failed", reason="Its process was killed, or crashed."), None),
                processes,
            )
        else:
            yield from (self._study(line, store).attempt(action) for line in waiting)

    def _processes(self) -> int:
        """How many groups to run at once. Large ones, a cluster's and the user's own code use one process."""
        settings, resources = self._analysis.settings, self._analysis.resources
        rows = max(map(len, self._rows.values()))
        is_small = rows <= SMALL_ROWS and rows * self._given.table.cells.shape[1] <= SMALL_CELLS
        named = (*(settings.cluster.method or ()), *(settings.cluster.metric or ()))
        if not is_small or resources.scheduler or not all(isinstance(each, str) for each in named):
            return 1
        return max(
            1, min(resources.workers, len(self._rows) // GROUPS_PER_PROCESS, resources.memory // BYTES_PER_PROCESS)
        )

    def _study(self, line: GroupLine, store: Store | None, share: int = 1) -> _Study:
        """A group's study, with one of `share` equal parts of the workers and the memory."""
        whole = self._analysis.resources
        resources = replace(whole, workers=whole.workers // share, memory=whole.memory // share, cache=None, quiet=True)
        settings, given = self._settings(line.group), self._given.of_group(line.group, self._rows[line.group])
        if self._earlier:
            match = settings.output.match
            given.record["match_sha256"] = sha256(match / MODEL) if isinstance(match, Path) else None
        return _Study(line, Analysis(settings, resources, group=line.group), given, store)

    def _settings(self, group: str) -> Settings:
        """A group is matched to its own earlier model. A new group has none, and so no names either."""
        settings = self._analysis.settings
        if not self._earlier:
            return settings
        match = self._earlier.get(group)
        changes = {"match": match, "names": settings.output.names if match else {}}
        return settings.model_copy(update={"output": settings.output.model_copy(update=changes)})

    def plan(self) -> Plan:
        """The plan of the largest group, with the memory of all the processes that would run."""
        largest = max(self.pending, key=lambda line: line.rows)
        processes = self._processes()
        study = self._study(largest, None, processes)
        plan = replace(study.analysis, resources=self._analysis.resources).plan_for(study.given)
        heading = f"{len(self.pending):,} groups by {self.by}. This is the plan of the largest, {largest.group!r}."
        peak = plan.peak_bytes * (processes + (processes > 1)) + self._given.table.cells.memory_usage().sum()
        return replace(
            plan, outline=replace(plan.outline, recipes=[heading, *plan.outline.recipes], peak_bytes=int(peak))
        )

    def index(self, lines: list[GroupLine]) -> tuple[Findings, dict[str, Any]]:
        """The findings and the manifest of the batch as a whole."""
        warned = defaultdict(list)
        for line in lines:
            for code in ["group_refused"] if line.status == "refused" else (line.warnings or "").split():
                warned[code].append(line.group)
        summary = BatchSummary(
            format=FORMAT,
            kind="groups",
            by=self.by,
            statuses=dict(Counter(line.status for line in lines)),
            warnings=[Notice(code, f"In {listed(map(repr, groups))}.") for code, groups in warned.items()],
        )
        line_of_row = np.empty(len(self._given.table.cells), np.int32)
        for position, rows in enumerate(self._rows.values()):
            line_of_row[rows] = position
        findings = Findings(
            {"groups": pd.DataFrame(lines).astype(DTYPES)},
            summary.model_dump(),
            {"rows": pd.DataFrame({"line": line_of_row})},
        )
        manifest = manifest_of(self._analysis.settings, self._given.recorded(findings), {})
        del manifest["stages"]
        return findings, manifest | {"study": "groups", "groups": {line.group: line.folder for line in lines}}
