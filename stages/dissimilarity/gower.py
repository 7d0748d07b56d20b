"""Gower's (1971) coefficient for mixed columns, with Podani's (1999) ordinal scoring on request."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.record import Learned, Metric

if TYPE_CHECKING:
    import xarray as xr

    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import MetricOptions
    from partita.schemas.settings import GowerSettings

INTERVAL, NOMINAL, ASYMMETRIC, PODANI = 0, 1, 2, 3
_SCORES = {
    "interval": INTERVAL,
    "log": INTERVAL,
    "ordinal": INTERVAL,
    "nominal": NOMINAL,
    "asymmetric": ASYMMETRIC,
    "podani": PODANI,
}
# The weight of a shared absence: too small to change a sum, but two empty rows come out at 0, not 0/0.
ABSENT = 1e-300


def _gower(rows: Floats, others: Floats, parameters: Floats, out: Floats, start: int) -> None:
    """The parameters are a score and a weight for each variable. A Podani variable has two features."""
    # Without blanks or special scores, every pair of a row counts the same weights, which are summed once.
    alike = True
    for v in range(0, len(parameters), 2):
        alike &= parameters[v] == INTERVAL or parameters[v] == NOMINAL
    for j in range(len(others)):
        for o in range(others.shape[1]):
            alike &= others[j, o] == others[j, o]
    for i in range(len(rows)):
        d = out[i, start : start + others.shape[1]]
        counted = d if alike else d.copy()
        j, total = 0, 0.0
        for v in range(0, len(parameters), 2):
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
            elif score == PODANI:
                x_last, y_last = rows[i, j - 1], others[j - 1]
                for o in range(len(d)):
                    if y[o] == y[o]:
                        d[o] += weight * max(x - y_last[o], y[o] - x_last, 0.0)
                        counted[o] += weight
            else:
                if_equal = ABSENT * weight if score == ASYMMETRIC and x == 0 else weight
                for o in range(len(d)):
                    differs = weight if abs(x - y[o]) > 0 else 0.0
                    d[o] += differs
                    counted[o] += if_equal if x == y[o] else differs
        if alike:
            for o in range(len(d)):
                d[o] = d[o] / total if total > 0 else 1.0
        else:
            for o in range(len(d)):
                d[o] = d[o] / counted[o] if counted[o] > 0 else 1.0


def gower_type(name: str, column_type: str, settings: GowerSettings) -> str:
    """How Gower's coefficient treats a column: interval, log, nominal, asymmetric, ordinal or podani."""
    if name in settings.asymmetric:
        return "asymmetric"
    if name in settings.log:
        return "log"
    if column_type == "ordinal":
        return "podani" if settings.ordinal_scoring == "podani" else "ordinal"
    return "interval" if column_type == "numeric" else "nominal"


def _learn_variable(column: xr.DataArray, settings: GowerSettings) -> dict[str, Any]:
    import numpy as np

    name, column_type = str(column["variable"].item()), str(column["type"].item())
    kind = gower_type(name, column_type, settings)
    values = column.values[~np.isnan(column.values)]
    learned: dict[str, Any] = {"type": kind, "weight": settings.weights.get(name, 1.0)}
    if kind == "asymmetric" and (column_type == "nominal" or not np.isin(values, (0, 1)).all()):
        raise Refusal(
            f"gower.asymmetric names {name}, which is not a 0/1, true/false or yes/no column, so no value "
            "of it means absence. Recode it to 0 and 1, or remove it from the list."
        )
    if kind == "log":
        if column_type != "numeric" or values.min() <= 0:
            row = column["object"].values[np.nanargmin(column.values)]
            fault = f"is {values.min():g} in row {row}" if column_type == "numeric" else f"is {column_type}"
            raise Refusal(f"gower.log needs numbers above 0, but {name} {fault}. Remove it from the list.")
        values = np.log(values)
    if kind == "podani":
        levels, counts = np.unique(values, return_counts=True)
        learned |= {"levels": levels.tolist(), "counts": counts.tolist()}
    elif _SCORES[kind] == INTERVAL:
        learned |= {"least": float(values.min()), "range": float(np.ptp(values)) or 1.0}
    return learned


def _refuse_strangers(x: xr.DataArray, weights: list[float]) -> None:
    """Two rows that share no variable have no dissimilarity."""
    import numpy as np

    present = ~np.isnan(x.values[:, np.array(weights) > 0])
    if present.all(axis=0).any():
        return
    patterns, first = np.unique(present, axis=0, return_index=True)
    indicators = patterns.astype(np.float32)
    for start in range(0, len(patterns), 256):
        if len(pairs := np.argwhere(indicators[start : start + 256] @ indicators.T == 0)):
            a, b = sorted(x["object"].values[first[pairs[0] + (start, 0)]])
            raise Refusal(
                f"Rows {a} and {b} have no variable in common, so Gower's coefficient cannot compare them. "
                'Use incomplete = "drop" or "impute", or exclude the emptiest columns.'
            )


def _parameters(variables: list[dict[str, Any]]) -> list[float]:
    return [float(value) for v in variables for value in (_SCORES[v["type"]], v["weight"])]


def _learn(x: xr.DataArray, options: MetricOptions) -> Learned:
    variables = [_learn_variable(x[:, j], options.gower) for j in range(x.shape[1])]
    weights = [variable["weight"] for variable in variables]
    if not any(weights):
        raise Refusal("Every weight in gower.weights is 0. At least one column needs a weight above 0.")
    _refuse_strangers(x, weights)
    return {"variables": variables, "parameters": _parameters(variables)}


def _embed(x: Floats, learned: Learned) -> Floats:
    import numpy as np

    # The block loop trusts these to index the features, and a stored model may be damaged.
    if learned["parameters"] != _parameters(learned["variables"]):
        raise ValueError("Gower's parameters do not agree with its variables")
    features = []
    for values, variable in zip(x.T, learned["variables"], strict=True):
        if variable["type"] == "podani":
            # Podani's corrected difference is the gap from one level's last rank to the other's first.
            below = np.cumsum([0, *variable["counts"]])
            first = below[np.searchsorted(variable["levels"], values, "left")] + 1
            last = np.maximum(below[np.searchsorted(variable["levels"], values, "right")], first)
            span = max(below[-2] + 1 - below[1], 1)
            features += [np.where(np.isnan(values), np.nan, ranks / span) for ranks in (first, last)]
        elif _SCORES[variable["type"]] == INTERVAL:
            scored = np.log(np.where(values > 0, values, np.nan)) if variable["type"] == "log" else values
            features.append((scored - variable["least"]) / variable["range"])
        else:
            features.append(values)
    return np.column_stack(features)


GOWER = Metric(
    "gower",
    "Gower's coefficient",
    _gower,
    _learn,
    _embed,
    reads=("gower",),
    accepts="any",
    default_scale=None,
    squared=True,
    has_means=False,
    cases_only=True,
)
