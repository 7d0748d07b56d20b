"""Solutions side by side over k, and the k to suggest."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from partita.schemas.biclusters import TABLES, BlockFigures, Sweep
from partita.schemas.contracts import checked

HIGH_OVERLAP = 0.3
LEAST_RISE = 0.05
"""A curve of variance explained that rises by less than this is flat."""


@dataclass(frozen=True)
class Suggestion:
    """A k, the name of the rule that gave it, and that rule in words."""

    k: int
    rule: str
    reason: str


@checked
def over_blocks(blocks: BlockFigures, significance: float = 0.05) -> dict[str, float]:
    """The means of the blocks' figures, each over the blocks where it is defined.

    Parameters
    ----------
    blocks
        The table of `describe_blocks`, with the columns of `block_stability` and `f_tests` if there are any.
    significance
        The level under which a p-value counts as significant.
    """
    means = {
        name: blocks[name].mean() for name in ("msr", "average_r", "stability", "f_row", "f_column") if name in blocks
    }
    counts = {f"{name}_blocks": int(blocks[name].count()) for name in ("msr", "average_r")}
    shares = {
        f"significant_{axis}": (blocks[f"p_{axis}"].dropna() < significance).mean()
        for axis in ("row", "column")
        if f"p_{axis}" in blocks
    }
    return {"blocks": len(blocks), **counts} | {name: float(v) for name, v in (means | shares).items()}


@checked
def tabulate_sweep(figures: Mapping[int, Mapping[str, float]], errors: Mapping[int, str]) -> Sweep:
    """One line for each k, with the gains, the flags and the suggested k marked.

    Parameters
    ----------
    figures
        For each k that was fitted, the figures of `describe_solution` and `over_blocks`, and any `consensus`.
    errors
        For each k that failed, why.
    """
    ks = pd.Index(sorted({*figures, *errors}), name="k")
    sweep = pd.DataFrame.from_dict(dict(figures), orient="index").reindex(ks).reset_index()
    sweep = sweep.astype(dict.fromkeys(("blocks", "msr_blocks", "average_r_blocks"), "Int64")).assign(
        status=np.where(ks.isin(errors), "failed", "ok"),
        reason=pd.array([errors.get(k) for k in ks], dtype="str"),
        fewer_blocks=lambda lines: lines["blocks"] < lines["k"],
        gain=sweep["explained"].diff(),
        high_overlap=sweep["overlap"] > HIGH_OVERLAP,
        stability=sweep.get("stability", np.nan),
    )
    for name in ("stability", "consensus"):
        if name in sweep and sweep[name].notna().any():
            sweep[f"best_{name}"] = sweep.index == sweep[name].idxmax()
    suggestion = suggest_k(sweep)
    sweep["suggested"] = sweep["k"] == (suggestion.k if suggestion else 0)
    return sweep[[name for name in TABLES["sweep"].columns if name in sweep]]


def suggest_k(sweep: pd.DataFrame) -> Suggestion | None:
    """The most stable k; failing that, the elbow of the variance explained; failing that, the first k.

    Examples
    --------
    >>> sweep = pd.DataFrame({"k": [2, 3, 4, 5], "explained": [0.08, 0.14, 0.19, 0.2]})
    >>> suggestion = suggest_k(sweep.assign(blocks=sweep["k"], stability=np.nan))
    >>> suggestion.k, suggestion.rule
    (4, 'elbow')
    """
    lines = sweep.set_index("k")
    if not lines["blocks"].sum():
        return None
    if lines["stability"].notna().any():
        return Suggestion(int(lines["stability"].idxmax()), "stability", "its blocks are the most stable")
    first, gains = int(lines["explained"].first_valid_index()), lines["explained"].diff()
    if lines["explained"].max() - lines["explained"][first] < LEAST_RISE:
        return Suggestion(first, "flat", "the variance explained rises by under 5 points over the range")
    if (elbows := (gains > 0) & (gains.shift(-1) < gains / 2)).any():
        return Suggestion(int(elbows.idxmax()), "elbow", "the next block gains under half as much variance")
    return Suggestion(first, "no_elbow", "the variance explained has no elbow in the range")
