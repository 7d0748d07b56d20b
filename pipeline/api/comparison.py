"""What changed between two runs, or between two waves of data."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from partita.pipeline.api.batch import load_result
from partita.pipeline.api.result import Result
from partita.pipeline.files.succession import content_of
from partita.pipeline.prediction.predictor import Predictor
from partita.pipeline.text.answer import Answer
from partita.pipeline.text.changes import changes
from partita.pipeline.text.formatting import amount, counted, grid, page, paragraph
from partita.schemas.bands import AGREEMENT
from partita.schemas.errors import Refusal, listed
from partita.schemas.summary import Transition
from partita.schemas.table import Table
from partita.stages.indices.groups import crosstab
from partita.stages.placement.transitions import transitions
from partita.stages.prepare.toml_text import toml_value
from partita.stages.resampling.agreement import adjusted_rand

NOTABLE_SHIFT = 0.2
"""A mean or share is shown if it moved by this many of the earlier sample's standard deviations."""
MOST_LINES = 12


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How run B differs from run A. In its tables, `a` and `b` are the two runs' clusters, and 0 is noise."""

    settings: dict[str, tuple[Any, Any]]
    """The settings that differ, with each run's value."""
    rows: pd.DataFrame
    """A line for each of B's rows: its `key`, `a`, `b`, and whether A `shared` it or else A's model placed it."""
    ari: float | None
    """The adjusted Rand index on the rows that the runs share, or on the placed ones if they share none."""
    transitions: list[Transition]
    """Which clusters stayed, split, merged, are new or are gone."""
    shares: pd.DataFrame
    """A line for each transition, with the share of its clusters in each run."""
    profiles: pd.DataFrame
    """The means and level shares of each cluster that stayed, with the `shift` in standard deviations."""
    notes: list[str]

    @property
    def moves(self) -> pd.DataFrame:
        """The number of rows `n` that went from each of A's clusters to each of B's."""
        return self.rows.groupby(["a", "b"]).size().reset_index(name="n")

    @property
    def moved(self) -> pd.DataFrame:
        """The shared rows whose cluster in B does not carry on their cluster in A."""
        linked = [(0, 0), *((a, b) for each in self.transitions for a in each.earlier for b in each.later)]
        stayed = pd.MultiIndex.from_frame(self.rows[["a", "b"]]).isin(linked)
        return self.rows.loc[self.rows["shared"] & ~stayed, ["key", "a", "b"]]

    def as_json(self) -> dict[str, Any]:
        """All of it but `rows`, as plain JSON values."""
        tables = {"moves": self.moves, "moved": self.moved, "shares": self.shares, "profiles": self.profiles}
        return {
            "settings": {key: {"a": a, "b": b} for key, (a, b) in self.settings.items()},
            "shared": int(self.rows["shared"].sum()),
            "placed": int((~self.rows["shared"]).sum()),
            "ari": self.ari,
            "transitions": [asdict(each) for each in self.transitions],
            **{
                name: json.loads(table.to_json(orient="records", double_precision=15)) for name, table in tables.items()
            },
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return page(*_blocks(self))


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if not prefix and isinstance(value, Mapping):
            yield from _flat(value, f"{key}.")
        else:
            # Only a file's name is kept, since a folder holds its paths relative to itself.
            is_path = f"{prefix}{key}" in ("data.path", "output.match") and isinstance(value, str)
            yield f"{prefix}{key}", Path(value).name if is_path else value


def _differing_settings(a: Result, b: Result) -> dict[str, tuple[Any, Any]]:
    first, second = (dict(_flat(each.manifest["settings"])) for each in (a, b))
    return {key: (value, second[key]) for key, value in first.items() if second.get(key, value) != value}


def _clusters_by_key(result: Result, by_id: bool) -> pd.Series:
    labels = result.findings.tables["labels"]
    keys = labels.iloc[:, int(by_id)]
    return labels[result.summary["chosen"]].astype("int64").set_axis(keys if keys.name == "row" else keys.astype(str))


def _placed(a: Result, b: Result, lines: Any) -> pd.DataFrame:
    """What A's model says of the rows on these lines of B's labels."""
    if a.findings.model is None or b.summary["kind"] != "cases":
        raise Refusal("A has no model of cases to place them by.")
    rows = b.findings.tables["labels"]["row"].to_numpy()[lines]
    cells = b.findings.tables["clustered"].iloc[rows - 1].reset_index(drop=True)
    return Predictor(a.findings.model, a.findings.code).added_columns(Table(cells))


def _paired_rows(a: Result, b: Result) -> tuple[pd.DataFrame, list[str]]:
    """B's rows with their clusters in both runs, and whether A's model found them unusual."""
    of_cases = a.summary["kind"] == b.summary["kind"] == "cases"
    by_id = of_cases and all(each.manifest["settings"]["data"]["id"] for each in (a, b))
    digests = [content_of(each.manifest["input"]) for each in (a, b)]
    earlier, later = (_clusters_by_key(each, by_id) for each in (a, b))
    has_keys = by_id or (digests[0] is not None and digests[0] == digests[1] if of_cases else True)
    known = earlier.reindex(later.index).to_numpy(float, copy=True) if has_keys else np.full(len(later), np.nan)
    shared, unusual, notes = ~np.isnan(known), np.zeros(len(later), bool), []
    if not shared.all():
        try:
            placed = _placed(a, b, ~shared)
            known[~shared] = placed["cluster"].to_numpy(float, na_value=np.nan)
            unusual[~shared] = placed["cluster_unusual"].to_numpy(bool, na_value=False)
        except Refusal as refusal:
            notes.append(f"Left out: {counted(int((~shared).sum()), 'row')} that only B has. {refusal}")
    rows = pd.DataFrame({"key": later.index, "a": known, "b": later.to_numpy(), "shared": shared, "unusual": unusual})
    return rows.dropna(subset="a").astype({"a": "int64"}).reset_index(drop=True), notes


def _shares(a: Answer, b: Answer, found: list[Transition]) -> pd.DataFrame:
    def share(answer: Answer, clusters: tuple[int, ...]) -> float:
        return float(answer.shares[list(clusters)].sum())

    lines = [(t.change, list(t.earlier), list(t.later), share(a, t.earlier), share(b, t.later)) for t in found]
    return pd.DataFrame(lines, columns=["change", "a", "b", "share_a", "share_b"])


def _profiles(a: Answer, b: Answer, found: list[Transition]) -> pd.DataFrame:
    columns = ["a", "b", "variable", "level", "value_a", "value_b", "shift"]
    if "profiles" not in a.findings.tables or "profiles" not in b.findings.tables:
        return pd.DataFrame(columns=columns)
    pairs = pd.DataFrame([(*t.earlier, *t.later) for t in found if t.change == "stayed"], columns=["a", "b"], dtype=int)
    first, second = (
        answer.profiles.rename(columns={"cluster": run, "value": f"value_{run}"})
        for answer, run in ((a, "a"), (b, "b"))
    )
    lines = pairs.merge(first).merge(second[["b", "variable", "level", "value_b"]])
    return lines.assign(shift=(lines["value_b"] - lines["value_a"]) / lines["spread"])[columns]


def _cluster_study(name: str, run: Any) -> Result:
    result = load_result(Path(run)) if isinstance(run, str | PathLike) else run
    if not isinstance(result, Result) or result.manifest["study"] != "cluster" or "labels" not in result.tables:
        raise Refusal(f"compare takes two cluster studies, and {name} is not one. Name the folder of such a run.")
    return result


def compare_runs(earlier: Any, later: Any) -> Comparison:
    """How the chosen clusters of a `later` result, or of the one in that folder, differ from the `earlier` one's."""
    a, b = _cluster_study("A", earlier), _cluster_study("B", later)
    first, second = Answer(a.findings), Answer(b.findings)
    rows, notes = _paired_rows(a, b)
    ari, found = None, []
    if len(rows):
        basis = rows[rows["shared"]] if rows["shared"].sum() > 1 else rows
        ari = adjusted_rand(crosstab(basis["a"].to_numpy(), basis["b"].to_numpy()))
        found = transitions(
            rows["a"].to_numpy(), rows["b"].to_numpy(), first.shares.index.tolist(), rows["unusual"].to_numpy()
        )
    shares, profiles = _shares(first, second, found), _profiles(first, second, found)
    return Comparison(_differing_settings(a, b), rows.drop(columns="unusual"), ari, found, shares, profiles, notes)


def _table(title: str, header: list[str], lines: list[list[str]], left: list[int]) -> str:
    rest = f"\n  and {len(lines) - MOST_LINES:,} more, which --json gives" if len(lines) > MOST_LINES else ""
    return f"{title}\n{grid(header, lines[:MOST_LINES], left)}{rest}" if lines else ""


def _blocks(comparison: Comparison) -> Iterator[str]:
    def setting(value: Any) -> str:
        return "(default)" if value is None else toml_value(value)[:40]

    shared, moved = int(comparison.rows["shared"].sum()), comparison.moved
    if comparison.ari is not None:
        placed = len(comparison.rows) - shared
        basis = f"the {counted(shared, 'row')} that both have" if shared > 1 else "B's rows as A's model places them"
        yield paragraph(
            f"On {basis}, the adjusted Rand index is {AGREEMENT.rated(comparison.ari)}."
            + (f" A's model placed the other {placed:,}." if placed and shared > 1 else "")
        )
    yield "\n".join(map(paragraph, [changes(comparison.transitions), *comparison.notes]))
    differing = [[key, setting(a), setting(b)] for key, (a, b) in comparison.settings.items()]
    yield _table("Settings that differ", ["setting", "A", "B"], differing, [0, 1, 2]) or "The settings are the same."
    shares = [
        [line.change, listed(line.a), listed(line.b), f"{line.share_a:.1%}", f"{line.share_b:.1%}"]
        for line in comparison.shares.itertuples()
    ]
    yield _table("Shares", ["change", "in A", "in B", "share in A", "share in B"], shares, [0, 1, 2])
    moves = sorted(moved.groupby(["a", "b"])["key"], key=lambda group: -len(group[1]))
    lines = [[str(a), str(b), f"{len(keys):,}", listed(keys, 5)] for (a, b), keys in moves]
    yield _table("Rows that moved", ["from", "to", "rows", "which"], lines, [3])
    shifted = comparison.profiles[comparison.profiles["shift"].abs() >= NOTABLE_SHIFT]
    lines = [
        [str(line.b), line.variable, amount(line.value_a), amount(line.value_b), f"{line.shift:+.2f}"]
        if pd.isna(line.level)
        else [
            str(line.b),
            f"{line.variable} {line.level}",
            f"{line.value_a:.0%}",
            f"{line.value_b:.0%}",
            f"{line.shift:+.2f}",
        ]
        for line in shifted.sort_values("shift", key=abs, ascending=False, kind="stable").itertuples()
    ]
    yield _table("Profiles that shifted", ["cluster", "variable", "in A", "in B", "in sd"], lines, [1])
