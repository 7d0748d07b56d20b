"""The result of a run with `data.by`, and its folder: a subfolder for each group, groups.csv and an index page."""

import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

import cloudpickle
import pandas as pd

from partita.pipeline.api.analysis import Analysis
from partita.pipeline.api.frames import input_index
from partita.pipeline.api.groups import Groups
from partita.pipeline.api.result import Result
from partita.pipeline.files.folder import check_destination, write_folder
from partita.pipeline.files.manifest import INDEX, read_manifest
from partita.pipeline.files.provenance import inputs_of
from partita.pipeline.files.stored import read_folder
from partita.pipeline.files.subfolders import remove_run, subfolders_of
from partita.pipeline.files.succession import check_names_fit
from partita.pipeline.prediction.groups import GroupPredictor
from partita.pipeline.prediction.predictor import Predictor
from partita.pipeline.report import page_of
from partita.schemas.errors import Refusal, unknown
from partita.schemas.findings import Findings
from partita.schemas.groups import GroupLine


@dataclass(frozen=True, eq=False, repr=False)
class Batch(Result):
    """The results of a study for each group. `batch.groups` is groups.csv, and `batch["north"]` a group's `Result`.

    The groups' results are not held in memory: each is read when it is asked for.
    """

    _fetch: Callable[[str], Result]

    @property
    def groups(self) -> pd.DataFrame:
        """A line for each group, as in groups.csv."""
        return self.tables["groups"]

    def _statuses(self) -> dict[str, str]:
        return dict(zip(self.manifest["groups"], self.groups["status"], strict=True))

    def __iter__(self) -> Iterator[str]:
        """The groups that have a result."""
        return (group for group, status in self._statuses().items() if status == "ok")

    def __contains__(self, group: object) -> bool:
        return self._statuses().get(str(group)) == "ok"

    def __len__(self) -> int:
        return int((self.groups["status"] == "ok").sum())

    def __getitem__(self, group: object) -> Result:
        """A group's result, by its value as text. One that has none is refused with the reason."""
        group, statuses = str(group), self._statuses()
        if group not in statuses:
            raise unknown("group", group, statuses)
        if statuses[group] != "ok":
            reason = self.groups["reason"].fillna("The batch was stopped.")[list(statuses).index(group)]
            raise Refusal(f"The group {group!r} has no result. {reason}")
        return self._fetch(group)

    def items(self) -> Iterator[tuple[str, Result]]:
        """Each group that has a result, with that result."""
        return ((group, self._fetch(group)) for group in self)

    def labels_of(self, solution: str | int | None = None, *, k: int | None = None) -> pd.Series:
        """Each row's cluster within its own group, aligned with the input. The parameters are as for a `Result`."""
        lines = self.findings.details["rows"]["line"]
        rows = lines.groupby(lines).indices
        position = {group: line for line, group in enumerate(self.manifest["groups"])}
        labels = pd.Series(pd.NA, input_index(self.findings, self.manifest, len(lines)), "Int64", "cluster")
        for group, result in self.items():
            if result.summary["kind"] == "variables":
                raise Refusal("In variable mode each group has labels of its own: ask for `batch[group].labels`.")
            labels.iloc[rows[position[group]]] = result.labels_of(solution, k=k).array
        return labels

    def _predictor(self) -> Predictor:
        predictors = {group: result._predictor() for group, result in self.items() if result.findings.model}
        return GroupPredictor(self.summary["by"], predictors)

    def write(self, folder: str | PathLike[str]) -> list[str]:
        """Write a subfolder for each group, each whole or not at all, then groups.csv and index.html.

        Returns a note for each file of the user's that had to be kept under another name.
        """
        folder = Path(folder)
        subfolders = subfolders_of(folder, self.manifest)
        notes = _begin(folder, self.findings, self.manifest)
        for group, result in self.items():
            notes += _named(subfolders[group], result.write(subfolders[group]))
        return notes + _finish(folder, self.findings, self.manifest)


def load_result(folder: Path) -> Result:
    """The result in a folder, which is a `Batch` if it has groups."""
    findings, manifest = read_folder(folder)
    if manifest["study"] != "groups":
        return Result(findings, manifest)
    subfolders = subfolders_of(folder.absolute(), manifest)
    return Batch(findings, manifest, lambda group: Result(*read_folder(subfolders[group])))


def run_batch(analysis: Analysis) -> Batch:
    """Run every group. The results wait in a temporary file, which has no name and goes with the batch."""
    groups, spool, lines = Groups(analysis), _Spool(), []
    for line, packed in groups.run(_pack):
        lines.append(line)
        if packed:
            spool.add(line.group, packed)
    return Batch(*groups.index(lines), spool.result)


def write_batch(analysis: Analysis, folder: Path) -> tuple[Result, list[str]]:
    """Run every group, and write each one's subfolder as it finishes. Also returns the notes of `Batch.write`."""
    groups, lines = Groups(analysis), []
    notes: list[str] = []

    def write_first(line: GroupLine, result: Result) -> list[str]:
        check_destination(folder / line.folder, inputs_of(result.manifest["settings"]))
        return _begin(folder, *groups.index(groups.pending)) + _write_group(folder, line, result)

    for line, its_notes in groups.run(partial(_write_group, folder), write_first):
        lines.append(line)
        notes += its_notes or ()
    findings, manifest = groups.index(lines)
    notes += _finish(folder, findings, manifest)
    return Result(findings, manifest), notes


def _pack(line: GroupLine, result: Result) -> bytes:
    return zlib.compress(cloudpickle.dumps(result), 1)


class _Spool:
    """Packed results in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (It lives as long as this object.)
        weakref.finalize(self, self._file.close)
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = Lock()

    def add(self, group: str, packed: bytes) -> None:
        self._places[group] = self._file.tell(), self._file.write(packed)

    def result(self, group: str) -> Result:
        start, size = self._places[group]
        with self._lock:
            self._file.seek(start)
            packed = self._file.read(size)
        return cloudpickle.loads(zlib.decompress(packed))


def _write_group(folder: Path, line: GroupLine, result: Result) -> list[str]:
    subfolder = folder / line.folder
    return _named(subfolder, result.write(subfolder))


def _named(subfolder: Path, notes: Iterable[str]) -> list[str]:
    return [f"In {subfolder.name}: {note}" for note in notes]


def _begin(folder: Path, findings: Findings, manifest: dict[str, Any]) -> list[str]:
    """Mark every group as pending, so that a batch that is cut short does not pass for a finished one.

    The results of an earlier batch's groups that are no more are removed.
    """
    check_names_fit(folder, manifest["settings"]["output"], manifest["input"])
    gone: set[Path] = set()
    with suppress(Refusal):
        gone = {*subfolders_of(folder, read_manifest(folder)).values()} - {*subfolders_of(folder, manifest).values()}
    pending = findings.tables["groups"].assign(status="pending")
    summary = findings.summary | {"statuses": {"pending": len(pending)}}
    notes = _write_index(folder, Findings({"groups": pending}, summary, findings.details), manifest)
    for subfolder in gone:
        remove_run(subfolder)
    return notes


def _finish(folder: Path, findings: Findings, manifest: dict[str, Any]) -> list[str]:
    """Write the index. A group that is now refused loses its earlier results; one that failed keeps them."""
    for subfolder, status in zip(
        subfolders_of(folder, manifest).values(), findings.tables["groups"]["status"], strict=True
    ):
        if status == "refused":
            remove_run(subfolder)
    return _write_index(folder, findings, manifest)


def _write_index(folder: Path, findings: Findings, manifest: dict[str, Any]) -> list[str]:
    return write_folder(
        folder,
        findings,
        manifest,
        netcdf=False,
        escape=manifest["settings"]["output"]["escape_formulas"],
        views={INDEX: lambda: page_of(findings, manifest).encode()},
        inputs=inputs_of(manifest["settings"]),
    )
