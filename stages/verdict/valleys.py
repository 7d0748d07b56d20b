"""How much thinner the cases lie between neighbouring centres than a single peak allows.

Along the line through two centres, cases are counted in three equal windows: one on the boundary between the
groups and one on either side. Under a single peak the middle count is at least the lesser of the outer
two, and under a smooth one at least a power mean of them, which is much the keener test.
"""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.kernel import kernel
from partita.stages.verdict.mixtures import Mixture

POWER = -1 / 3
"""0, the geometric mean, would hold for log-concave densities only. This allows the tails of t₂."""
ALLOWANCE = 1.25
"""The most standard errors that the keener test may add, lest many cases make a valley of a shoulder."""
WIDTH = 0.7
"""A window's reach, as a share of the distance to the next."""
BETWEEN = 0.8
"""Two centres are no neighbours if a third is nearer to both than this share of their distance."""
ASIDE = 2.0
"""A third group is kept out of the windows if it lies this many standard deviations off the line."""
CUT = 0.4
"""The share of the way to that group from which cases are left out."""
OUT_OF_REACH = -9.0

_inner = kernel(fastmath=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@_inner
def _add_shortfall(place: Floats, middle: float, windows: Floats, shortfall: Floats) -> None:
    """Add each case's part in the middle window's shortfall from the power mean, and from the lesser."""
    step, n = min(middle, 1 - middle), len(place)
    # Half a case keeps an empty window from having all the weight.
    left = right = 0.5
    for w in range(3):
        count = 0.0
        for i in range(n):
            offset = (place[i] - middle - (w - 1) * step) / (WIDTH * step)
            windows[w, i] = max(1 - offset * offset, 0.0)
            count += windows[w, i]
        left += count if w == 0 else 0.0
        right += count if w == 2 else 0.0
    mean = ((left**POWER + right**POWER) / 2) ** (1 / POWER)
    lesser = 0 if left < right else 2
    left, right = (left / mean) ** (POWER - 1) / 2, (right / mean) ** (POWER - 1) / 2
    for i in range(n):
        shortfall[0, i] += left * windows[0, i] + right * windows[2, i] - windows[1, i]
        shortfall[1, i] += windows[lesser, i] - windows[1, i]


@kernel(fastmath=True, _nrt=False, no_cfunc_wrapper=True)
def _shortfalls(
    shares: Floats, gram: Floats, products: Floats, place: Floats, windows: Floats, shortfall: Floats
) -> None:
    """`gram` and `products` are the centres' inner products with each other and with the cases."""
    k, n = products.shape
    for a in range(k):
        for b in range(a):
            ab = gram[a, a] + gram[b, b] - 2 * gram[a, b]
            origin, neighbours = gram[a, b] - gram[a, a], ab > 1e-6
            for i in range(n):
                place[i] = (products[b, i] - products[a, i] - origin) / ab
            for c in range(k):
                ac, bc = gram[a, a] + gram[c, c] - 2 * gram[a, c], gram[b, b] + gram[c, c] - 2 * gram[b, c]
                neighbours &= max(ac, bc) >= BETWEEN * BETWEEN * ab
                along = gram[c, b] - gram[c, a] - origin
                aside = ac - along * along / ab
                if 0 < along < ab and aside > ASIDE * ASIDE:
                    # The cut is parallel to the line, so it cannot carve a valley of its own.
                    limit = CUT * aside + gram[a, c] - gram[a, a]
                    for i in range(n):
                        beyond = products[c, i] - products[a, i] - place[i] * along > limit
                        place[i] = OUT_OF_REACH if beyond else place[i]
            if neighbours:
                boundary = 0.5 + np.log(shares[a] / shares[b]) / ab
                _add_shortfall(place, min(max(boundary, 0.25), 0.75), windows, shortfall)


def valley_depth(y: Floats, mixture: Mixture) -> float:
    """The shortfall of the cases `y` in all valleys of the `mixture` together, in standard errors."""
    n, slopes = y.shape[1], mixture.slopes
    shortfall = np.zeros((2, n))
    gram, products = slopes.dot(mixture.centres.T), slopes.dot(y)
    _shortfalls(mixture.shares, gram, products, np.empty(n), np.empty((3, n)), shortfall)
    smooth, strict = shortfall.sum(axis=1) / np.sqrt(1 + np.vecdot(shortfall, shortfall))
    return float(min(smooth, strict + ALLOWANCE))
