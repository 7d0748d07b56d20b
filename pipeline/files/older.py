"""Compares a file of an older format with a fresh one, on the columns and keys that the older one has.

Another release may sum in another order, so numbers need only agree to nine digits. It may word its messages
anew, so those need only be there. It may give a verdict where the older one had none.
"""

import csv
import io
import json
import math
import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

_MAY_DIFFER = re.compile(r"format|notes|(withheld|excluded\.columns)\..*|(.*\.)?(message|reason)", re.DOTALL)
_NO_VERDICT = {"clustered": None, "p": None}


def older_difference(path: Path, fresh: bytes) -> str | None:
    """Where a CSV or JSON file first differs from its `fresh` content, or None."""
    try:
        if path.suffix == ".csv":
            return _in_table(path.read_bytes(), fresh)
        then, now = json.loads(path.read_bytes()), json.loads(fresh)
        if isinstance(then, dict) and then.get("verdict") == _NO_VERDICT:
            then.get("withheld", {}).pop("verdict", None)
            now["warnings"] = [each for each in now["warnings"] if each["code"] != "no_evidence"]
        return _in_json(then, now, "")
    except (ValueError, csv.Error) as error:
        return f"it cannot be read: {error}"


def _in_table(stored: bytes, fresh: bytes) -> str | None:
    old, new = (csv.DictReader(io.StringIO(text.decode(), newline="")) for text in (stored, fresh))
    for line, (then, now) in enumerate(zip_longest(old, new), 2):
        if then is None or now is None:
            return f"line {line}: {'the folder' if then is None else 'the fresh run'} has no such line"
        if difference := _in_json(then, now, ""):
            return f"line {line}, {difference}"
    return None


def _in_json(then: Any, now: Any, place: str) -> str | None:
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if not (isinstance(then, dict) and isinstance(now, dict)):
        return None if _agree(then, now) else f"{place}: the folder has {then!r:.80}, the fresh run {now!r:.80}"
    for key, value in then.items():
        inner = f"{place}.{key}" if place else str(key)
        if key not in now:
            return f"{inner}: missing from the fresh run"
        if value in (now[key], _NO_VERDICT) or _MAY_DIFFER.fullmatch(inner):
            continue
        if difference := _in_json(value, now[key], inner):
            return difference
    return None


def _agree(then: Any, now: Any) -> bool:
    try:
        return bool(then == now) or math.isclose(float(then), float(now), rel_tol=1e-9, abs_tol=1e-12)
    except (TypeError, ValueError):
        return False
