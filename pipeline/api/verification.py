"""Repeats a finished run from its manifest, without the cache, and compares the bytes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from partita.cache.installation import installation
from partita.pipeline.api.analysis import Analysis
from partita.pipeline.config.configure import validated
from partita.pipeline.files.manifest import read_manifest, sha256
from partita.pipeline.files.provenance import check_record, input_record
from partita.pipeline.resources import Resources
from partita.pipeline.text.formatting import page, paragraph
from partita.schemas.errors import Refusal
from partita.schemas.settings import Settings


@dataclass(frozen=True, repr=False)
class Verification:
    """How a repeat differs from the run. It is true if nothing does."""

    files: dict[str, str | None]
    """For each file, None if it is identical, or else where it first differs."""
    changes: list[str]
    """What is not as it was: the input, or a version."""

    def __bool__(self) -> bool:
        return not self.changes and not any(self.files.values())

    def __repr__(self) -> str:
        files = [paragraph(f"{name}: {'DIFFERS, ' + how if how else 'identical'}") for name, how in self.files.items()]
        answer = "The run is verified: every file is identical." if self else "The run is NOT verified."
        if self.changes and self.files and not any(self.files.values()):
            answer = "Every file agrees, but the run is NOT verified: something that it rests on has changed."
        return page("\n".join(files), "\n".join(map(paragraph, self.changes)), answer)


def _settings(manifest: dict[str, Any], folder: Path, table: Path | None) -> Settings:
    check_record(manifest, folder)
    record, path = manifest["settings"], table or manifest["input"]["path"]
    if path is None or manifest["input"]["sha256"] is None:
        raise Refusal(f"{folder} was made from data in memory, so it cannot be repeated. Run it from a file.")
    if not all(isinstance(each, str) for key in ("method", "metric") for each in record["cluster"][key] or ()):
        raise Refusal(
            f"{folder} was made with a scikit-learn clusterer or code of your own, which only its script can repeat."
        )
    if record.get("output", {}).get("match") is True:
        raise Refusal(f"{folder} was matched to a result in memory, which only its script can repeat.")
    if table is None and not Path(path).exists() and (here := Path(Path(path).name)).is_file():
        path = here if sha256(here) == manifest["input"]["sha256"] else path  # The folder has moved without it.
    if not Path(path).exists():
        raise Refusal(f"The input {path} is not there. If it has moved, name it with --table.")
    # The [cluster] table of another study holds the defaults of the release that wrote it.
    if any(record.get(study) is not None for study in ("bicluster", "decision_tree")):
        record = record | {"cluster": {}}
    return validated(record | {"data": record["data"] | {"path": path}})


def verify_folder(folder: Path, resources: Resources, table: Path | None = None) -> Verification:
    """Repeat the run in `folder`. `table` is where its input is now, if that has moved."""
    manifest = read_manifest(folder)
    settings = _settings(manifest, folder, table)
    given = input_record(settings)
    inputs = {"sha256": f"The input {settings.data.path}", "match_sha256": f"The model in {settings.output.match}"}
    changes = [
        f"{what} has changed since the run."
        for key, what in inputs.items()
        if given.get(key) != manifest["input"].get(key)
    ]
    then = manifest["versions"]
    changes += [
        f"The version of {name} was {then.get(name)} and is now {now}."
        for name, now in installation().items()
        if then.get(name) != now
    ]
    try:
        analysis = Analysis(settings, replace(resources, cache=None), group=manifest["input"].get("group"))
        return Verification(_differences(folder, analysis), changes)
    except Refusal as refusal:
        if not changes:
            raise
        return Verification({}, [*changes, f"The repeat was refused: {refusal}"])


def _differences(folder: Path, analysis: Analysis) -> dict[str, str | None]:
    """How each file differs from what the analysis gives now. A group's files go by their path in the folder."""
    from partita.pipeline.api.groups import Groups
    from partita.pipeline.files.compare import differences

    escape = analysis.settings.output.escape_formulas
    if not analysis.is_batch:
        return differences(folder, analysis.run().findings, escape)
    groups = Groups(analysis)
    outcomes = list(groups.run(lambda line, result: differences(folder / line.folder, result.findings, escape)))
    findings, _ = groups.index([line for line, _ in outcomes])
    of_groups = {f"{line.folder}/{name}": how for line, found in outcomes for name, how in (found or {}).items()}
    return differences(folder, findings, escape) | of_groups
