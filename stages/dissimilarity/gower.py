"""Gower's (1971) coefficient for mixed columns, with Podani's (1999) ordinal scoring on request."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from partita.schemas.errors import Refusal, listed
from partita.schemas.notices import Notice
from partita.stages.dissimilarity.record import Learned, Metric

if TYPE_CHECKING:
    import xarray as xr

    from partita.schemas.arrays import Bools, Floats, Ints
    from partita.schemas.recipe import MetricOptions
    from partita.schemas.settings import GowerSettings

INTERVAL, NOMINAL, ASYMMETRIC, PODANI, CYCLIC = 0, 1, 2, 3, 4
_SCORES = {
    "interval": INTERVAL,
    "log": INTERVAL,
    "ordinal": INTERVAL,
    "nominal": NOMINAL,
    "asymmetric": ASYMMETRIC,
    "podani": PODANI,
    "cyclic": CYCLIC,
}
# The weight of a shared absence: too small to change a sum, but two empty rows come out at 0, not 0/0.
ABSENT = 1e-300
_ROWS_FOR_MEAN = 300


def _gower(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    """The parameters are a score and a weight for each variable. A Podani variable has two features.

    One more parameter, if there is one, is the dissimilarity of two rows that share no variable.
    """
    last = len(parameters) - 1
    unknown = 1.0 if last % 2 else parameters[last]
    # Without blanks or special scores, every pair of a row counts the same weights, which are summed once.
    alike = True
    for v in range(0, last, 2):
        alike &= parameters[v] == INTERVAL or parameters[v] == NOMINAL
    for j in range(len(others)):
        for o in range(others.shape[1]):
            alike &= others[j, o] == others[j, o]
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        counted = d if alike else d.copy()
        j, total = 0, 0.0
        for v in range(0, last, 2):
            score, weight = parameters[v], parameters[v + 1]
            x, y = rows[i, j], others[j]
            j += 2 if score == PODANI else 1
            if x != x:
                continue
            total += weight
            if alike and score == INTERVAL:
                for o in range(len(d)):
                    d[o] += weight * abs(x - y[o])
            elif alike:
                for o in range(len(d)):
                    d[o] += weight if x != y[o] else 0.0
            elif score == INTERVAL:
                for o in range(len(d)):
                    d[o] += weight * abs(x - y[o]) if y[o] == y[o] else 0.0
                    counted[o] += weight if y[o] == y[o] else 0.0
            elif score == CYCLIC:
                for o in range(len(d)):
                    d[o] += weight * min(abs(x - y[o]), 2 - abs(x - y[o])) if y[o] == y[o] else 0.0
                    counted[o] += weight if y[o] == y[o] else 0.0
            elif score == PODANI:
                x_last, y_last = rows[i, j - 1], others[j - 1]
                for o in range(len(d)):
                    d[o] += weight * max(x - y_last[o], y[o] - x_last, 0.0) if y[o] == y[o] else 0.0
                    counted[o] += weight if y[o] == y[o] else 0.0
            else:
                if_equal = ABSENT * weight if score == ASYMMETRIC and x == 0 else weight
                for o in range(len(d)):
                    differs = weight if abs(x - y[o]) > 0 else 0.0
                    d[o] += differs
                    counted[o] += if_equal if x == y[o] else differs
        if alike:
            for o in range(len(d)):
                d[o] = d[o] / total if total > 0 else unknown
        else:
            for o in range(len(d)):
                d[o] = d[o] / counted[o] if counted[o] > 0 else unknown


def gower_type(name: str, column_type: str, settings: GowerSettings) -> str:
    """How Gower's coefficient treats a column: interval, log, cyclic, nominal, asymmetric, ordinal or podani."""
    if column_type == "cyclic":
        return column_type
    if name in settings.asymmetric:
        return "asymmetric"
    if name in settings.log:
        return "log"
    if column_type == "ordinal":
        return "podani" if settings.ordinal_scoring == "podani" else "ordinal"
    return "interval" if column_type == "numeric" else "nominal"


def _learn_variable(name: str, column_type: str, column: Floats, rows: Ints, settings: GowerSettings) -> dict[str, Any]:
    import numpy as np

    kind = gower_type(name, column_type, settings)
    values = column[~np.isnan(column)]
    learned: dict[str, Any] = {"type": kind, "weight": settings.weights.get(name, 1.0)}
    if kind == "asymmetric" and not np.isin(values, (0, 1)).all():
        raise Refusal(
            f"gower.asymmetric names {name}, which has more than two values, so none of them means absence. "
            "Recode it to 0 and 1, or remove it from the list."
        )
    if kind == "log":
        if column_type not in ("numeric", "binary") or values.min() < 0:
            fault = f"{values.min():g} in row {rows[np.nanargmin(column)]}" if values.min() < 0 else column_type
            raise Refusal(f"gower.log needs numbers of at least 0, but {name} is {fault}. Remove it from the list.")
        learned["shift"] = float(values.min() == 0)
        values = np.log(values + learned["shift"])
    if kind == "podani":
        levels, counts = np.unique(values, return_counts=True)
        learned |= {"levels": levels.tolist(), "counts": counts.tolist()}
    elif _SCORES[kind] == INTERVAL:
        learned |= {"least": float(values.min()), "range": float(np.ptp(values)) or 1.0}
    return learned


def _unshared_pair(present: Bools) -> list[int] | None:
    """The positions of two rows that have no variable in common, if there are any."""
    import numpy as np

    if present.all(axis=0).any():
        return None
    filled = present.sum(axis=1)
    sparse = np.flatnonzero(filled + filled.min() <= present.shape[1])  # Fuller rows must overlap with every row.
    patterns, first = np.unique(present[sparse], axis=0, return_index=True)
    indicators = patterns.astype(np.float32)
    for start in range(0, len(patterns), 256):
        if len(pairs := np.argwhere(indicators[start : start + 256] @ indicators.T == 0)):
            return list(sparse[first[pairs[0] + (start, 0)]])
    return None


def _warn_of_unshared(x: xr.DataArray) -> Notice | None:
    import numpy as np

    if not (pair := _unshared_pair(~np.isnan(x.values))):
        return None
    a, b = sorted(x["object"].values[pair])
    return Notice(
        "nothing_shared",
        f"Some rows, such as {a} and {b}, have no variable in common. Such a pair is taken to be as far apart as "
        'the average pair. Compare with incomplete = "impute", or exclude the emptiest columns.',
    )


def _parameters(variables: list[dict[str, Any]], unshared: float | None = None) -> list[float]:
    pairs = [float(value) for v in variables for value in (_SCORES[v["type"]], v["weight"])]
    return pairs if unshared is None else [*pairs, unshared]


def _mean_dissimilarity(x: Floats, variables: list[dict[str, Any]]) -> float:
    """Over the pairs that share a variable, among evenly spread rows."""
    import numpy as np

    from partita.stages.dissimilarity.blocks import Dissimilarity

    marked = {"variables": variables, "parameters": _parameters(variables, -1.0), "unshared": -1.0}
    d = Dissimilarity.between(x[:: -(-len(x) // _ROWS_FOR_MEAN)], GOWER, marked).block()
    known = d[np.triu(d >= 0, 1)]
    return float(known.mean()) if len(known) else 1.0


def _learn(x: xr.DataArray, options: MetricOptions) -> Learned:
    import numpy as np

    cyclic = x["period"].values > 0 if "period" in x.coords else np.zeros(x.shape[1], dtype=bool)
    width, rows = x.shape[1] - int(cyclic.sum()) // 2, x["object"].values  # The sines come last.
    names, types = x["variable"].values.tolist(), np.where(cyclic, "cyclic", x["type"].values).tolist()
    variables = [_learn_variable(str(names[j]), types[j], x.values[:, j], rows, options.gower) for j in range(width)]
    present = ~np.isnan(x.values[:, np.flatnonzero([variable["weight"] for variable in variables])])
    if not present.size:
        raise Refusal("Every weight in gower.weights is 0. At least one column needs a weight above 0.")
    if len(empty := rows[~present.any(axis=1)]):
        raise Refusal(
            f"Row {empty.min()} has values only in columns of weight 0, so Gower's coefficient cannot compare it. "
            "Move those columns to data.describe."
        )
    if not _unshared_pair(present):
        return {"variables": variables, "parameters": _parameters(variables)}
    unshared = _mean_dissimilarity(x.values, variables)
    return {"variables": variables, "parameters": _parameters(variables, unshared), "unshared": unshared}


def _embed(x: Floats, learned: Learned) -> Floats:
    import numpy as np

    # The block loop trusts these to index the features, and a stored model may be damaged.
    if learned["parameters"] != _parameters(learned["variables"], learned.get("unshared")):
        raise ValueError("Gower's parameters do not agree with its variables")
    features, width = [], len(learned["variables"])
    sines = iter(x.T[width:])
    for values, variable in zip(x.T[:width], learned["variables"], strict=True):
        if variable["type"] == "cyclic":
            features.append(np.arctan2(next(sines), values) / np.pi)  # Opposite points are 1 apart.
        elif variable["type"] == "podani":
            # Podani's corrected difference is the gap from one level's last rank to the other's first.
            below = np.cumsum([0, *variable["counts"]])
            first = below[np.searchsorted(variable["levels"], values, "left")] + 1
            last = np.maximum(below[np.searchsorted(variable["levels"], values, "right")], first)
            span = max(below[-2] + 1 - below[1], 1)
            features += [np.where(np.isnan(values), np.nan, ranks / span) for ranks in (first, last)]
        elif _SCORES[variable["type"]] == INTERVAL:
            if variable["type"] == "log":
                values = values + variable.get("shift", 0)
                values = np.log(np.where(values > 0, values, np.nan))
            features.append((values - variable["least"]) / variable["range"])
        else:
            features.append(values)
    return np.column_stack(features)


def _sentence(options: MetricOptions) -> str:
    gower = options.gower
    weights = listed(f"{weight:g} for {column}" for column, weight in gower.weights.items())
    phrases = {
        f"a log scale for {listed(gower.log)}": gower.log,
        f"shared absences ignored in {listed(gower.asymmetric)}": gower.asymmetric,
        f"weights of {weights}": gower.weights,
        "tie-corrected ranks for ordinal variables (Podani 1999)": gower.ordinal_scoring == "podani",
    }
    used = "; ".join(phrase for phrase, applies in phrases.items() if applies)
    return "Gower's coefficient (Gower 1971)" + (used and f", with {used}")


_REFERENCES = {
    "Gower 1971": (
        "Gower, J. C. (1971). A general coefficient of similarity and some of its properties. Biometrics 27, 857–871."
    ),
    "Podani 1999": (
        "Podani, J. (1999). Extending Gower's general coefficient of similarity to ordinal characters. "
        "Taxon 48, 331–340."
    ),
}
GOWER = Metric(
    "gower",
    "Gower's coefficient",
    _gower,
    _learn,
    _embed,
    warn=_warn_of_unshared,
    reads=("gower",),
    references=_REFERENCES,
    sentence=_sentence,
    accepts="any",
    default_scale=None,
    squared=True,
    has_means=False,
    cases_only=True,
)
