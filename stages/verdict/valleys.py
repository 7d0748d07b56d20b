"""How much thinner the cases lie between two centres than a single peak allows."""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.kernel import kernel
from partita.stages.verdict.mixtures import Mixture

POWER = -1 / 3
WIDTH = 0.7
CUT = 0.4
STRETCH = 1.0


@kernel(fastmath=True)
def _depth(
    y: Floats,
    shares: Floats,
    centres: Floats,
    slopes: Floats,
    power: float,
    width: float,
    cut: float,
    stretch: float,
) -> tuple[float, float]:
    (d, n), k = y.shape, len(shares)
    s, g = np.zeros((k, n)), np.zeros((k, k))
    for j in range(k):
        for v in range(d):
            slope = slopes[j, v]
            for i in range(n):
                s[j, i] += slope * y[v, i]
            for c in range(k):
                g[j, c] += slope * centres[c, v]
    t, keep, pooled, w = np.empty(n), np.empty(n), np.zeros(n), np.empty((3, n))
    counts = np.empty(3)
    best = -9.0
    for a in range(k):
        for b in range(a):
            ab = g[a, a] + g[b, b] - 2 * g[a, b]
            near = ab > 1e-6
            for c in range(k):
                if max(g[a, a] + g[c, c] - 2 * g[a, c], g[b, b] + g[c, c] - 2 * g[b, c]) < 0.64 * ab:
                    near = False
            if not near:
                continue
            origin = g[a, b] - g[a, a]
            for i in range(n):
                t[i], keep[i] = (s[b, i] - s[a, i] - origin) / ab, 1.0
            for c in range(k):
                tc = (g[c, b] - g[c, a] - origin) / ab
                off = g[a, a] + g[c, c] - 2 * g[a, c] - tc * tc * ab
                if c != a and c != b and 0 < tc < 1 and off > 4:
                    limit = cut * off + g[a, c] - g[a, a]
                    for i in range(n):
                        keep[i] *= s[c, i] - s[a, i] - t[i] * tc * ab < limit
            m = min(max(0.5 + np.log(shares[a] / shares[b]) / ab, 0.25), 0.75)
            h = min(m, 1 - m) * stretch
            for j in range(3):
                count, at, scale = 0.0, m + (j - 1) * h, 1 / (width * h)
                for i in range(n):
                    w[j, i] = keep[i] * max(1 - ((t[i] - at) * scale) ** 2, 0.0)
                    count += w[j, i]
                counts[j] = count + 0.5
            mean = (0.5 * (counts[0] ** power + counts[2] ** power)) ** (1 / power)
            wa, wb = 0.5 * (counts[0] / mean) ** (power - 1), 0.5 * (counts[2] / mean) ** (power - 1)
            total, squares = 0.0, 1.0
            for i in range(n):
                e = wa * w[0, i] + wb * w[2, i] - w[1, i]
                pooled[i] += e
                total += e
                squares += e * e
            best = max(best, total / np.sqrt(squares))
    total, squares = 0.0, 1.0
    for i in range(n):
        total += pooled[i]
        squares += pooled[i] ** 2
    return total / np.sqrt(squares), best


def valley_depth(y: Floats, mixture: Mixture) -> tuple[float, float]:
    """The z-score of all valleys between neighbouring centres together, and of the deepest."""
    return _depth(y, *mixture, POWER, WIDTH, CUT, STRETCH)
