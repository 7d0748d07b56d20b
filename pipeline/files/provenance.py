"""The record of how a run was made, from which it can be repeated."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from partita.cache.installation import installation
from partita.pipeline.config.auto import is_auto
from partita.pipeline.config.grid import expand
from partita.pipeline.files.locations import absolute
from partita.pipeline.files.manifest import FORMAT, MANIFEST, MODEL, json_bytes, model_file, sha256
from partita.schemas.errors import Refusal
from partita.schemas.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

STAGES = ("prepare", "dissimilarity", "fit", "indices", "resampling", "ordination")


def with_defaults(settings: Settings, solutions: "pd.DataFrame") -> Settings:
    """The settings of a cluster study, with each default written out that came out alike for all recipes."""
    if is_auto(settings):
        return settings
    recipes, cluster, found = expand(settings), settings.cluster, {}
    for part in ("scale", "method", "metric", "linkage"):
        values = {recipe.parts[part] for recipe in recipes if part != "metric" or recipe.method.needs_metric} - {None}
        if getattr(cluster, part) is None and len(values) == 1:
            found[part] = tuple(values)
    # The default range shrinks to fit each recipe's data, where a typed one is refused.
    ks, possible = solutions["k"].unique().tolist(), [recipe for recipe in recipes if not recipe.objection]
    # A baseline is among the solutions without being asked for.
    sweep_k = cluster.height is None and all(r.method.sweeps_k and not r.method.has_baseline for r in recipes)
    if sweep_k and (solutions["status"] == "ok").sum() == len(ks) * len(possible):
        found["k"] = tuple(sorted(ks))
    return settings.model_copy(update={"cluster": cluster.model_copy(update=found)})


def settings_record(settings: Settings) -> dict[str, Any]:
    """The settings as JSON values, with absolute paths. None stands for a default that the run settles."""
    record = settings.model_dump(mode="json")
    record["bootstrap_seed"] = settings.resampling_seed
    for section, key in (("data", "path"), ("output", "match")):
        if isinstance(record[section][key], str):
            record[section][key] = os.fspath(absolute(Path(record[section][key])))
    return record


def inputs_of(record: dict[str, Any]) -> list[Path]:
    """The files that a run with these settings reads, and so must not replace."""
    path, match = record["data"]["path"], record["output"]["match"]
    return [*([Path(path)] if path else []), *([Path(match), Path(match) / MODEL] if isinstance(match, str) else [])]


def _digest(path: Path | None) -> str | None:
    if path and path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file() and not file.name.startswith((".", "_")))
        listing = json_bytes({file.relative_to(path).as_posix(): sha256(file) for file in files})
        return hashlib.sha256(listing).hexdigest()
    return sha256(path) if path and path.is_file() else None


def input_record(settings: Settings) -> dict[str, Any]:
    """Where the table came from and its digest, which are None for data in memory; and a matched model's digest."""
    path, match = settings.data.path, settings.output.match
    record = {"path": path and os.fspath(absolute(path)), "sha256": _digest(path)}
    return record | ({"match_sha256": _digest(model_file(match))} if isinstance(match, Path) else {})


def check_record(manifest: dict[str, Any], folder: Path) -> None:
    """Refuse a manifest that has lost the account of its run."""
    match manifest:
        case {
            "settings": {"data": dict(), "cluster": {"method": list() | None}},
            "input": {"path": str() | None, "sha256": str() | None},
            "versions": dict(),
        }:
            return
    raise Refusal(f"{folder / MANIFEST} is damaged: it does not say how the run was made. Run the analysis again.")


def manifest_of(settings: Settings, given: dict[str, Any], counts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    idle = {"computed": 0, "cached": 0, "seconds": 0.0}
    stages = {stage: counts.get(stage, idle) for stage in (*STAGES, *sorted(counts))}
    return {
        "format": FORMAT,
        "study": settings.study,
        "settings": settings_record(settings),
        "input": given,
        "versions": installation(),
        "stages": {stage: count | {"seconds": round(count["seconds"], 3)} for stage, count in stages.items()},
    }
