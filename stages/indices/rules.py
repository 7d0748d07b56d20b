"""The rules that suggest a k, one record each. They read figures by k, in which NaN is undefined."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isnan, nan, sqrt

Curve = Mapping[int, float]
Curves = Mapping[str, Curve]
HARTIGAN_THRESHOLD = 10
LEAST_BEND = 0.05


@dataclass(frozen=True)
class Rule:
    name: str
    title: str
    pick: Callable[[Curves], int | None]


def hartigan_index(wss: Curve, n: int) -> dict[int, float]:
    """(W_k / W_{k+1} − 1)(n − k − 1), where k + 1 was fitted."""
    return {k: (w / wss[k + 1] - 1) * (n - k - 1) if wss.get(k + 1, 0) > 0 else nan for k, w in wss.items()}


def _defined(curve: Curve) -> dict[int, float]:
    return {k: curve[k] for k in sorted(curve) if not isnan(curve[k])}


def _extreme(figure: str, best: Callable[..., int | None]) -> Callable[[Curves], int | None]:
    def pick(curves: Curves) -> int | None:
        curve = _defined(curves[figure])
        return best(curve, key=curve.get, default=None)

    return pick


def _first_small_gain(curves: Curves) -> int | None:
    return next((k for k, value in _defined(curves["hartigan"]).items() if value <= HARTIGAN_THRESHOLD), None)


def _elbow(curves: Curves) -> int | None:
    wss = _defined(curves["wss"])
    if len(wss) < 3 or (span := max(wss.values()) - min(wss.values())) == 0:
        return None
    first, last = min(wss), max(wss)
    slope = (wss[last] - wss[first]) / span
    below = {
        k: (slope * (k - first) / (last - first) - (w - wss[first]) / span) / sqrt(1 + slope**2) for k, w in wss.items()
    }
    bend = max(below, key=below.__getitem__)
    return bend if below[bend] >= LEAST_BEND else None


def _gap(curves: Curves) -> int | None:
    gap, se = _defined(curves["gap"]), curves["gap_se"]
    settled = (k for k in gap if k + 1 in gap and gap[k] >= gap[k + 1] - se[k + 1])
    return next(settled, max(curves["gap"]) if gap else None)


RULES = {
    rule.name: rule
    for rule in (
        Rule("silhouette", "the highest mean silhouette", _extreme("silhouette", max)),
        Rule("calinski_harabasz", "the highest Calinski–Harabasz index", _extreme("calinski_harabasz", max)),
        Rule("davies_bouldin", "the lowest Davies–Bouldin index", _extreme("davies_bouldin", min)),
        Rule("dunn", "the highest Dunn index", _extreme("dunn", max)),
        Rule("gap", "the gap statistic", _gap),
        Rule("elbow", "the elbow of the sum of squares", _elbow),
        Rule("hartigan", "Hartigan's rule", _first_small_gain),
    )
}
