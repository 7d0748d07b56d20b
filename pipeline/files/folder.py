"""Writes a result folder whole or not at all, and never at the cost of a file of the user's.

Importing this module loads no numerical library, so that a bad destination is refused at once.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from partita.cache.folder import ENTRIES
from partita.pipeline.files import swap
from partita.pipeline.files.locations import names_only, relative_to
from partita.pipeline.files.manifest import (
    DETAILS,
    FORMAT,
    MANIFEST,
    NETCDF,
    json_bytes,
    read_manifest,
    sha256,
    without_inventory,
)
from partita.pipeline.files.privacy import withheld_bits, withhold
from partita.pipeline.files.subfolders import subfolders_of
from partita.pipeline.files.workspace import occupied, workspace_of
from partita.schemas.errors import Refusal, listed

if TYPE_CHECKING:
    from partita.schemas.findings import Findings

# What systems, and partita itself, put into a folder that its owner would call empty.
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitignore", ENTRIES}


class WriteFailure(OSError):
    """The system did not take the output, as when the disk is full. The message is meant for the user."""


def check_destination(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuses a folder that a run must not or cannot write to. Changes nothing."""
    real = _real(folder)
    nearest = next(path for path in (real, *real.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise Refusal(f"Cannot write the results to {folder}: {nearest} is not a folder. Choose another name.")
    if not os.access(nearest, os.W_OK | os.X_OK | (os.R_OK if nearest == real else 0)):
        raise Refusal(f"Cannot write the results to {folder}: {nearest} is not writable. Choose another place.")
    for source in inputs:
        if source.is_dir() and _real(source) in real.parents and not (source / MANIFEST).exists():
            raise Refusal(f"Cannot write the results to {folder}: it lies in the input {source}. Choose another place.")
    if nearest == real:
        _check_inputs(folder, _earlier_files(folder), inputs)
        _check_groups(folder, inputs)


def write_folder(
    folder: Path,
    findings: "Findings",
    manifest: dict[str, Any],
    *,
    netcdf: bool,
    escape: bool,
    views: Mapping[str, Callable[[], bytes]],
    inputs: Sequence[Path],
) -> list[str]:
    """Writes a run's files, in the place of an earlier run's if there is one. They are as private as `inputs`.

    `views` gives the further files that are made from the findings, such as the report, by their names.

    Returns
    -------
    list of str
        A note for each file of the user's that had to be kept under another name.

    Raises
    ------
    Refusal
        As `check_destination`, or if one of the new files would replace an input.
    WriteFailure
        If the disk is full or fails. The earlier run is then as it was.
    """
    check_destination(folder, inputs)
    pages = {name: [view()] for name, view in views.items()}
    real = _real(folder)
    workspace = workspace_of(real)
    new = workspace / "new"
    with _explained(folder), occupied(workspace):
        notes = swap.recover(real, workspace)
        try:
            names = _write_run(new, findings, relative_to(manifest, real), netcdf=netcdf, escape=escape, pages=pages)
            _check_inputs(folder, names, inputs)
            private = withheld_bits(inputs, real, new.stat().st_gid)
            for path in (*new.iterdir(), new):
                withhold(path, private)
            notes += swap.install(real, workspace)
        finally:
            notes += swap.recover(real, workspace)
    return notes


@contextmanager
def replace_file(path: Path, inputs: Sequence[Path] = ()) -> Iterator[IO[bytes]]:
    """A binary file, as private as `inputs`, that takes the place of `path` if the block ends without an error."""
    if path.is_dir():
        raise Refusal(f"Cannot write to {path}: it is a folder. Name a file.")
    if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, is not replaced.
        with _explained(path), path.open("wb") as stream:
            yield stream
        return
    real = _real(path)
    part = real.with_name(f".{real.name[:48]}.{secrets.token_hex(4)}.part")
    with _explained(path):
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with _created(part) as file:
                if real.exists():
                    shutil.copymode(real, part)
                withhold(part, withheld_bits(inputs, real, part.stat().st_gid))
                yield file
            part.replace(real)
        finally:
            part.unlink(missing_ok=True)


def _real(path: Path) -> Path:
    """Unlike Path.resolve, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def _earlier_files(folder: Path) -> list[str]:
    """The files of the run that an existing folder holds. Refuses a folder that is someone else's."""
    if (folder / MANIFEST).exists():
        try:
            return [MANIFEST, *read_manifest(folder)["files"]]
        except Refusal as refusal:
            raise Refusal(
                f"{folder} is not empty, and its {MANIFEST} is damaged, another program's or a newer "
                "partita's. Choose a new or empty folder."
            ) from refusal
    workspace = workspace_of(_real(folder))
    others = sorted(p.name for p in _real(folder).iterdir() if p != workspace and not _is_clutter(p))
    # With a journal, it is a run's folder whose update was cut short or is going on just now.
    if others and not os.path.lexists(workspace / swap.JOURNAL) and not (folder / MANIFEST).exists():
        raise Refusal(
            f"{folder} is not empty and is not the folder of an earlier run: it holds {listed(others, 3)}. "
            "Choose a new or empty folder."
        )
    return []


def _is_clutter(path: Path) -> bool:
    """A folder that holds only a cache is clutter too: the run that is about to write may have made it."""
    if path.name in _CLUTTER:
        return True
    inside = list(path.glob("*")) if path.is_dir() and not path.is_symlink() else []
    return bool(inside) and all(map(_is_clutter, inside))


def _check_inputs(folder: Path, names: Iterable[str], inputs: Sequence[Path]) -> None:
    outputs = [folder / name for name in names if (folder / name).exists()]
    for source in inputs:
        if source.exists() and any(source.samefile(output) for output in outputs):
            raise Refusal(
                f"Writing to {folder} would replace the input {source}. "
                "Choose another folder, or give the input another name."
            )


def _check_groups(folder: Path, inputs: Sequence[Path]) -> None:
    """A batch replaces or removes the runs of an earlier batch's groups, so it may read none of them."""
    if (folder / MANIFEST).exists() and (groups := subfolders_of(_real(folder), read_manifest(folder))):
        _check_inputs(folder, ["."], inputs)
        for subfolder in {_real(source).parent for source in inputs}.intersection(groups.values()):
            _check_inputs(subfolder, _earlier_files(subfolder), inputs)


def _write_run(
    new: Path,
    findings: "Findings",
    manifest: dict[str, Any],
    *,
    netcdf: bool,
    escape: bool,
    pages: dict[str, list[bytes]],
) -> list[str]:
    from partita.pipeline.files.contents import contents
    from partita.pipeline.files.csv_reading import column_types
    from partita.pipeline.files.unused import without_unused

    manifest = {"format": FORMAT, **without_inventory(manifest)}
    new.mkdir()
    files = contents(findings, escape) | pages
    for name, chunks in files.items():
        with _created(new / name) as file:
            file.writelines(chunks)
    if netcdf:
        used = without_unused(findings, manifest)
        _write_layout(new / NETCDF, used, names_only(manifest))
        csv_only = {name: table for name, table in findings.tables.items() if used.tables[name] is not table}
    else:
        if findings.details:
            _write_layout(new / DETAILS, replace(findings, tables={}, summary={}, model=None, rules=None), {})
        csv_only = findings.tables
    if csv_only or not netcdf:
        manifest["csv"] = {"escaped": escape, "types": {name: column_types(table) for name, table in csv_only.items()}}
    manifest["files"] = {path.name: sha256(path) for path in sorted(new.iterdir())}
    with _created(new / MANIFEST) as file:
        file.write(json_bytes(manifest))
    return [MANIFEST, *manifest["files"]]


def _write_layout(path: Path, findings: "Findings", manifest: dict[str, Any]) -> None:
    from partita.pipeline.files.netcdf import write_netcdf

    write_netcdf(findings, manifest, path)
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def _created(path: Path) -> Iterator[IO[bytes]]:
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())  # Some file systems report a full disk only now.


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Free some space"
        elif isinstance(error, PermissionError) and error.filename:
            remedy = f"If {Path(os.fsdecode(error.filename)).name} is open in another program, close it and try again"
        else:
            remedy = "Try again"
        cause = error.strerror or error
        raise WriteFailure(f"Could not write {target}: {cause}. {remedy}, or write elsewhere.") from error
