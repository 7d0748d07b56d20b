"""Whether a folder's files are what fresh findings would give."""

from collections.abc import Iterable
from pathlib import Path

from partita.pipeline.files.contents import contents
from partita.pipeline.files.manifest import (
    DETAILS,
    FORMAT,
    INDEX,
    NETCDF,
    REPORT,
    RULES,
    WORKBOOK,
    read_manifest,
    sha256,
)
from partita.pipeline.files.older import older_difference
from partita.schemas.findings import Findings

_BYTES_SHOWN = 40
_BY_DIGEST = (NETCDF, DETAILS, REPORT, INDEX, WORKBOOK)
"""These are not promised to repeat byte for byte, so they are held to the digests that the run recorded."""


def differences(folder: Path, findings: Findings, escape: bool) -> dict[str, str | None]:
    """For each CSV file, summary.json, model.json and rules.txt: None if identical, or else what differs.

    Covers the files of the folder's manifest and those of `findings`, and writes nothing. Of a folder in an older
    format, it covers the files, columns and keys that the folder has.
    """
    manifest = read_manifest(folder)
    digests, is_older = manifest["files"], manifest["format"] < FORMAT
    stored = [name for name in digests if name not in _BY_DIGEST]
    fresh = contents(findings, escape)
    found: dict[str, str | None] = {}
    for name in stored if is_older else dict.fromkeys([*stored, *fresh]):
        if name not in fresh:
            found[name] = "missing from the fresh run"
        elif not (folder / name).is_file():
            found[name] = "missing from the folder"
        elif is_older and name != RULES:
            found[name] = older_difference(folder / name, b"".join(fresh[name]))
        else:
            found[name] = _first_difference(folder / name, fresh[name])
    for name in filter(digests.get, _BY_DIGEST):
        if not (folder / name).is_file():
            found[name] = "missing from the folder"
        elif sha256(folder / name) != digests[name]:
            found[name] = "changed since the run"
    return found


def _first_difference(path: Path, chunks: Iterable[bytes]) -> str | None:
    """Compares a file with chunks of whole lines."""
    line = 1
    with path.open("rb") as file:
        for fresh in chunks:
            stored = file.read(len(fresh))
            if stored != fresh:
                return _describe(stored + file.read(_BYTES_SHOWN), fresh, line)
            line += fresh.count(b"\n")
        rest = file.read(_BYTES_SHOWN)
    return _describe(rest, b"", line) if rest else None


def _describe(stored: bytes, fresh: bytes, first_line: int) -> str:
    place = next((i for i, (a, b) in enumerate(zip(stored, fresh, strict=False)) if a != b), None)
    if place is None:
        place = min(len(stored), len(fresh))
    line = first_line + fresh.count(b"\n", 0, place)
    start = max(fresh.rfind(b"\n", 0, place) + 1, place - _BYTES_SHOWN)
    return f"line {line}: the folder has {_excerpt(stored, start)}, the fresh run {_excerpt(fresh, start)}"


def _excerpt(data: bytes, start: int) -> str:
    if start >= len(data):
        return "no such line"
    piece, newline, _ = data[start : start + 2 * _BYTES_SHOWN].partition(b"\n")
    before = "…" if start and data[start - 1 : start] != b"\n" else ""
    return repr(before + piece.decode(errors="ignore") + ("" if newline else "…"))
