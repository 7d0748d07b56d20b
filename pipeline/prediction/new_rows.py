"""How a table of new rows is read: like the run's own table, as far as that says anything about it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from partita.pipeline.config.configure import READER_KEYS, validated
from partita.pipeline.files.manifest import sha256
from partita.schemas.prepared import Column
from partita.schemas.settings import DataSettings

# Another export may keep its rows on another sheet, or end with a case. Neither mistake would show.
_OF_ONE_FILE = ("sheet", "footer_rows")


def _kind(path: Path | None) -> str | None:
    return None if path is None else Path(path.name.lower().removesuffix(".gz")).suffix


def inherited(manifest: dict[str, Any] | None, given: DataSettings) -> dict[str, Any]:
    """The run's reader settings that suit the table at `given.path`, but for those that `given` sets."""
    if manifest is None:
        return {}
    run = validated({"data": {key: manifest["settings"]["data"].get(key) for key in ("path", *READER_KEYS)}}).data
    if _kind(run.path) != _kind(given.path):
        return {}
    own = run.model_dump(include=set(READER_KEYS) - given.model_fields_set, exclude_defaults=True)
    shared = {key: value for key, value in own.items() if key not in _OF_ONE_FILE}
    if own != shared and given.path and given.path.is_file() and sha256(given.path) == manifest["input"]["sha256"]:
        return own
    return shared


def reading(given: DataSettings, from_run: dict[str, Any], columns: Sequence[Column]) -> DataSettings:
    """The reader's settings. It must not take a level for a number, nor query a column that the model ignores."""
    roles = {
        "kind": "table",
        "columns": tuple(column.name for column in columns),
        "nominal": tuple(column.name for column in columns if column.type == "nominal"),
    }
    return given.model_copy(update=from_run | roles)
