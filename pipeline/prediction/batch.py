"""The `predict` command: a file of new rows goes through a model chunk by chunk, and replaces nothing of value."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from partita.pipeline.files.csv_tables import write_csv
from partita.pipeline.files.folder import replace_file
from partita.pipeline.files.manifest import MANIFEST, read_manifest, sha256
from partita.pipeline.files.provenance import check_record
from partita.pipeline.files.subfolders import groups_with_models
from partita.pipeline.prediction.groups import GroupPredictor
from partita.pipeline.prediction.new_rows import inherited, reading
from partita.pipeline.prediction.predictor import Predictor, read_model
from partita.pipeline.readers import read_chunks
from partita.pipeline.text.formatting import counted
from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings
from partita.stages.prepare.toml_text import setting

CELLS_AT_ONCE = 1_000_000


def predict_file(location: Path, data: DataSettings, out: Path, *, escape: bool, force: bool) -> Iterator[str]:
    """Write the rows at `data.path` with their predictions to `out`. Yields lines that say how it goes."""
    assert data.path is not None
    manifest = _manifest_in(location)
    predictor = _predictor_at(location, manifest)
    _check_output(out, data.path, location)
    if not force and out.is_file() and out.stat().st_size and not _is_prediction(out, predictor, location):
        raise Refusal(
            f"Writing to {out} would replace a file that is no earlier prediction. Give --out another name, or "
            "add --force."
        )
    if from_run := inherited(manifest, data):
        yield f"Reading with the run's {', '.join(setting(*each) for each in from_run.items())}; --set overrides."
    rows = max(CELLS_AT_ONCE // max(len(predictor.columns), 10), 1)
    chunks = read_chunks(data.path, reading(data, from_run, predictor.columns), rows)
    # The first chunk shows a missing column before anything is written.
    first = predictor.predict(next(chunks))
    with replace_file(out, [data.path]) as file:
        write_csv(first, file, escape=escape)
        for chunk in chunks:
            write_csv(predictor.predict(chunk), file, escape=escape, header=False)
    yield f"Wrote {counted(predictor.rows, 'row')} to {out}."
    if predictor.unplaced:
        yield f"Left empty: {counted(predictor.unplaced, 'row')} with a blank or an unusable value."
    yield from predictor.drift_warnings()


def _predictor_at(location: Path, manifest: dict[str, Any] | None) -> Predictor:
    if manifest is None or "groups" not in manifest:
        return Predictor(read_model(location))
    predictors = {group: Predictor(read_model(folder)) for group, folder in groups_with_models(location).items()}
    return GroupPredictor(manifest["settings"]["data"]["by"], predictors)


def _manifest_in(folder: Path) -> dict[str, Any] | None:
    if not (folder / MANIFEST).is_file():
        return None
    manifest = read_manifest(folder)
    check_record(manifest, folder)
    return manifest


def _check_output(out: Path, table: Path, location: Path) -> None:
    """Refuse what not even --force allows: to replace the new rows, the model or another file of its run."""
    manifest = _manifest_in(location)
    of_run = [location / name for name in (MANIFEST, *manifest["files"])] if manifest else []
    for given in (table, location, *of_run):
        if out.is_file() and given.is_file() and out.samefile(given):
            raise Refusal(f"Writing to {out} would replace {given}. Give --out another name.")
    if out.suffix.lower() not in ("", ".csv", ".txt"):
        raise Refusal(f"The predictions are a CSV file, which {out.name} is no name for. End --out in .csv.")


def _is_prediction(path: Path, predictor: Predictor, location: Path) -> bool:
    """Whether a file ends in a prediction's columns, and is not the table that the model was made from."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            header = next(csv.reader(file))
        manifest = _manifest_in(location if location.is_dir() else location.parent)
    except (UnicodeError, csv.Error):
        return False
    except Refusal:  # A lone model may lie beside another program's manifest.
        manifest = None
    added, needed = predictor.added_names, {column.name for column in predictor.columns}
    # Any table might end in a column `predicted`, so a tree's has to have the tree's variables too.
    if header[-1:] != ["cluster_unusual"] and not (header[-len(added) :] == added and needed <= set(header)):
        return False
    return manifest is None or manifest["input"]["sha256"] != sha256(path)
