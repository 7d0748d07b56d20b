"""Seeded tables with known groups, as untidy as real ones, for fitting and checking the judge of `method = "auto"`.

Every generator takes a NumPy generator and gives a table and each row's group, which is −1 for a row of none.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import special_ortho_group

Array = NDArray[np.float64]
Labelled = tuple[pd.DataFrame, NDArray[np.int64]]


def _between(rng: Generator, low: float, high: float) -> float:
    """A draw that is uniform in its logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _groups(rng: Generator, rows: int = 900) -> tuple[int, NDArray[np.int64]]:
    """A number of groups, mostly small, and the rows of each, in equal or unequal shares."""
    k = rng.choice([2, 3, 4, 5, 6, 7, 8, 10], p=[0.25, 0.3, 0.13, 0.1, 0.07, 0.06, 0.05, 0.04])
    n = max(_between(rng, 45, rows), 18 * k)
    shares = rng.dirichlet(np.full(k, rng.choice([2.5, 6, 100])))
    return k, np.repeat(np.arange(k), np.maximum(n * shares, 7).astype(int))


def _centres(rng: Generator, k: int, width: int, apart: float) -> Array:
    """Centres whose closer neighbours are about `apart`. Some come in families, and some stand far off."""
    draws = rng.normal(size=(rng.choice([2, 8]), k, width)) * rng.lognormal(0, 0.35, (k, 1))
    centres = max(draws, key=lambda each: pdist(each).min() / pdist(each).mean())
    if k > 2 and rng.random() < 0.35:
        centres += rng.normal(size=(3, width))[rng.integers(3, size=k)] * rng.uniform(0.5, 1.5)
    nearest = KDTree(centres).query(centres, 2)[0][:, 1]
    return (centres - centres.mean(axis=0)) * apart / np.quantile(nearest, 0.25)


def _scatter(rng: Generator, groups: NDArray[np.int64], width: int) -> Array:
    """Deviations from the centres: each group has its own shape and volume, and may be skewed or bent."""
    z = rng.normal(size=(len(groups), width))
    unlike, skew, bend = rng.uniform(0, 0.5), rng.choice([0.01, 0.2, 0.4]), rng.choice([0, 0, 0.25])
    for group in np.unique(groups):
        own = np.expm1(skew * z[groups == group]) / skew
        own[:, -1] += bend * (own[:, 0] ** 2 - 1)
        own *= rng.lognormal(0, unlike, width) * rng.lognormal(0, unlike / 2)
        z[groups == group] = own @ special_ortho_group.rvs(width, random_state=rng)
    freedom = rng.choice([6, 15, 1000])
    return z / np.sqrt(rng.chisquare(freedom, (len(z), 1)) / freedom)


def _recorded(rng: Generator, x: Array) -> pd.DataFrame:
    """Values as they are written down: skewed, floored, rounded, mistyped and in their own units."""
    n, p = x.shape
    shared_unit = rng.random() < 0.25
    x = (x - x.mean(axis=0)) / (x.std() if shared_unit else x.std(axis=0))
    skewed, floored, coarse = (rng.random(p) < rng.choice([0, 0, share, 2 * share]) for share in (0.45, 0.15, 0.15))
    x += rng.uniform(4, 9, 1 if shared_unit else p)
    for j in range(p):
        if skewed[j] and not shared_unit:
            x[:, j] = np.exp(x[:, j] * rng.uniform(0.25, 1))
        if floored[j]:
            x[:, j] = np.maximum(x[:, j] - np.quantile(x[:, j], rng.uniform(0.1, 0.6)), 0)
        step = x[:, j].std() * (rng.uniform(0.3, 0.9) if coarse[j] else _between(rng, 0.005, 0.15))
        x[:, j] = np.round(x[:, j] / step) * step
    if rng.random() < 0.25:
        slips = rng.integers(1, 5)
        x[rng.integers(n, size=slips), rng.integers(p, size=slips)] *= rng.choice([0.1, 2, 10], slips)
    return pd.DataFrame(x if shared_unit else x * 10 ** rng.uniform(-1, 2, p)).add_prefix("x")


def _measured(rng: Generator, traits: Array, p: int) -> Array:
    """`p` columns that reflect the traits, beside a size factor, other factors and columns of noise."""
    n, width = traits.shape
    loadings = np.linalg.qr(rng.normal(size=(p, width)) ** rng.choice([1, 3]))[0].T
    x = traits @ loadings + rng.normal(size=(n, p)) * rng.uniform(0.15, 0.7) * rng.lognormal(0, 0.3, p)
    if rng.random() < 0.35:
        x += rng.normal(size=(n, 1)) * rng.uniform(0.6, 1.2, p) * _between(rng, 0.4, 4)
    for _ in range(rng.integers(1 + min(p // 4, 5))):
        x += rng.normal(size=(n, 1)) * rng.normal(size=p) * rng.uniform(0.5, 2) / np.sqrt(p)
    if rng.random() < 0.2:
        x += rng.integers(2, size=(n, 1)) * rng.normal(size=p) * rng.uniform(1, 2.5) / np.sqrt(p)
    noise = rng.normal(size=(n, rng.integers(1 + p // 2) * (rng.random() < 0.35)))
    return np.column_stack([x, noise])


def _numbers(rng: Generator, k: int, groups: NDArray[np.int64], p: int, apart: float) -> pd.DataFrame:
    width = min(p, rng.integers(2, max(k, 3) + 3))
    return _recorded(rng, _measured(rng, _centres(rng, k, width, apart)[groups] + _scatter(rng, groups, width), p))


def measurements(rng: Generator) -> Labelled:
    """Species or varieties, measured in a few to a few dozen ways."""
    k, groups = _groups(rng)
    return _numbers(rng, k, groups, int(_between(rng, 3, 36)), _between(rng, 3.5, 9)), groups


def diagnoses(rng: Generator) -> Labelled:
    """A large, tight group of the healthy, and looser groups that lead away from it."""
    k, n, p = rng.choice([2, 2, 3, 3, 4]), int(_between(rng, 120, 700)), int(_between(rng, 4, 25))
    healthy = rng.uniform(0.4, 0.7)
    groups = np.sort(rng.choice(k, n, p=[healthy, *np.full(k - 1, (1 - healthy) / (k - 1))]))
    ways = rng.normal(size=(k, 4))
    ways *= rng.uniform(5, 10, (k, 1)) / np.linalg.norm(ways, axis=1, keepdims=True)
    ill = (groups > 0)[:, None]
    severity = ill * rng.lognormal(0, rng.uniform(0.15, 0.4), (n, 1))
    traits = severity * ways[groups] + _scatter(rng, groups, 4) * np.where(ill, rng.uniform(1.2, 2.5), 1)
    return _recorded(rng, _measured(rng, traits, p)), groups


def sizes(rng: Generator) -> Labelled:
    """Varieties that differ in size and a little in shape, with columns that are worked out from the others."""
    k, p = rng.choice([2, 3, 3, 4, 5]), rng.integers(3, 8)
    groups = np.repeat(np.arange(k), (_between(rng, 20, 200) * rng.lognormal(0, rng.choice([0, 0.4]), k)).astype(int))
    steps = np.cumsum(rng.uniform(1.5, 4, k))
    traits = _scatter(rng, groups, p) + _centres(rng, k, p, rng.uniform(1, 3.5))[groups]
    size = steps[groups] + traits[:, 0]
    lengths = np.exp(size[:, None] * rng.uniform(0.03, 0.1) * rng.uniform(0.5, 1, p) + traits * rng.uniform(0.02, 0.05))
    lengths[:, 0] = np.exp(size * rng.uniform(0.03, 0.1))
    powers = rng.choice([-1, 0, 0, 1, 1, 2], (p, rng.integers(4)))
    derived = np.exp(np.log(lengths) @ powers + rng.normal(0, 0.01, (len(groups), powers.shape[1])))
    x = np.column_stack([lengths, derived])
    return pd.DataFrame((x * 10 ** rng.uniform(0.5, 2, x.shape[1])).round(2)).add_prefix("x"), groups


def tidy(rng: Generator) -> Labelled:
    """Normal groups in more than three dimensions, few or many, as a textbook draws them."""
    k, p = int(_between(rng, 2, 25)), int(_between(rng, 4, 40))
    shares = rng.lognormal(0, rng.choice([0, 0.6]), k)
    groups = np.repeat(np.arange(k), (_between(rng, 20, 1200 / k) * shares).astype(int) + 8)
    spreads = rng.lognormal(0, rng.choice([0, 0.3]), (k, 1)) * rng.lognormal(0, rng.choice([0, 0.3]), (k, p))
    x = _centres(rng, k, p, _between(rng, 3.5, 12))[groups] + rng.normal(size=(len(groups), p)) * spreads[groups]
    return pd.DataFrame(x).add_prefix("x"), groups


def wide(rng: Generator) -> Labelled:
    """Few rows and many columns, as from a gene chip or a spectrometer."""
    k, groups = _groups(rng, 250)
    p, width = int(_between(rng, 50, 400)), k + 4
    traits = _centres(rng, k, width, _between(rng, 4, 10))[groups] + _scatter(rng, groups, width)
    x = traits @ rng.normal(size=(width, p)) ** 3 / 4 + rng.normal(size=(len(groups), p)) * rng.uniform(1, 4)
    x = x + rng.normal(0, 3, p)
    return pd.DataFrame(x * rng.lognormal(0, rng.choice([0.1, 1]), p)).add_prefix("x"), groups


def ratings(rng: Generator) -> Labelled:
    """Answers on one short scale, with traits and a habit of agreeing that vary within the groups."""
    k, groups = _groups(rng)
    n, p, top = len(groups), rng.integers(max(6, 2 * k), 32), rng.choice([4, 5, 7, 10])
    x = _centres(rng, k, p, _between(rng, 3.5, 7))[groups] + rng.normal(size=(n, p))
    x += rng.normal(size=(n, 1)) * rng.uniform(0, 0.6) + rng.normal(size=(n, 2)) @ rng.normal(0, 0.3, (2, p))
    x = x / x.std() * top / 3.5 + top * rng.choice([0.2, 0.55])
    return pd.DataFrame(np.clip(np.round(x), 1, top)).add_prefix("q"), groups


def _categories(rng: Generator, k: int, groups: NDArray[np.int64], p: int, strength: float) -> pd.DataFrame:
    """Answers that depend on the group to varying degrees, on a trait, and sometimes on each other."""
    trait, dependence, most = rng.normal(size=(len(groups), 1)), rng.choice([0, 0.5, 1]), rng.choice([2, 4, 6])
    columns = []
    for _ in range(p):
        levels = rng.integers(2, most + 1)
        effects = rng.normal(size=(k, levels))
        effects = (effects - effects.mean(axis=0)) * strength * rng.choice([0.1, 0.7, 1, 1.6])
        odds = effects[groups] + rng.normal(0, 0.6, levels) + trait * rng.normal(size=levels) * dependence
        answers = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
        if columns and rng.random() < 0.1 * dependence:
            answers = np.where(rng.random(len(groups)) < 0.85, columns[-1], answers)
        columns.append(answers)
    return pd.DataFrame(np.array(list("abcdef"))[np.column_stack(columns)]).add_prefix("c")


def _with_blanks(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    return table.mask(rng.random(table.shape) < rng.choice([0, 0, 0.02, 0.1]))


def classes(rng: Generator) -> Labelled:
    """Latent classes behind categories."""
    k, groups = _groups(rng)
    return _with_blanks(rng, _categories(rng, k, groups, rng.integers(6 + k, 36), _between(rng, 1.2, 3.5))), groups


def taxa(rng: Generator) -> Labelled:
    """Kinds in a family tree. Each trait arose on one branch or two, and a few individuals lack it or have it."""
    k, groups = _groups(rng, 500)
    tree, slips = cut_tree(linkage(rng.normal(size=(k, 3)), "average")).T[:-1], _between(rng, 0.02, 0.15)
    traits = []
    for _ in range(rng.integers(5 + 2 * k, 16 + 3 * k)):
        branches = [(cut := tree[rng.integers(k - 1)]) == rng.choice(cut) for _ in range(rng.choice([1, 1, 2]))]
        chances = np.where(np.any(branches, axis=0), 1 - slips, slips) if rng.random() < 0.8 else rng.random(k)
        chances = np.where(rng.random(k) < 0.12, rng.random(k), chances)
        traits.append(np.where(rng.random(len(groups)) < chances[groups], "yes", "no"))
    return _with_blanks(rng, pd.DataFrame(np.column_stack(traits)).add_prefix("t")), groups


def mixed(rng: Generator) -> Labelled:
    """Numbers beside categories. Either may carry the groups, and a category such as sex may shift the numbers."""
    k, groups = _groups(rng)
    apart, strength = [(6, 0.1), (5.5, 1), (3.5, 1.5), (2, 2.2)][rng.integers(4)]
    numbers = _numbers(rng, k, groups, rng.integers(3, 11), apart * rng.uniform(0.8, 1.4))
    categories = _categories(rng, k, groups, rng.integers(1, 5) if apart > 5 else rng.integers(5, 14), strength)
    if rng.random() < 0.5:
        sex = rng.integers(2, size=len(groups))
        within = (numbers - numbers.groupby(groups).transform("mean")).std().to_numpy()
        numbers += np.outer(sex, within * rng.uniform(0, 1.6, len(within)))
        categories["sex"] = np.array(["f", "m"])[sex]
    return _with_blanks(rng, numbers.join(categories)), groups


def with_label(rng: Generator, table: pd.DataFrame, groups: NDArray[np.int64]) -> Labelled:
    """The table with its groups left in as a column, as analysts leave it, and perhaps a related and an idle one."""
    n, k, names = len(groups), groups.max() + 1, np.array([f"level {j}" for j in range(groups.max() + 4)])
    related = np.where(rng.random(n) < rng.uniform(0.5, 0.95), rng.integers(3, size=k)[groups], rng.integers(3, size=n))
    others = {"site": names[related], "batch": names[rng.integers(2, size=n)]}
    return table.assign(kind=names[groups], **{c: values for c, values in others.items() if rng.random() < 0.5}), groups


def with_categories(rng: Generator, table: pd.DataFrame, groups: NDArray[np.int64]) -> Labelled:
    """The table with a few more categories: idle ones, ones that go with the groups, and one that shifts numbers."""
    n, k, names, table = len(groups), groups.max() + 1, np.array(list("abcde")), table.copy()
    if rng.random() < 0.4:
        sex, numbers = rng.integers(2, size=n), table.select_dtypes("float")
        within = (numbers - numbers.groupby(groups).transform("mean")).std()
        table[numbers.columns] += np.outer(sex, within * rng.uniform(0.5, 1.5, len(within)) * rng.uniform(0.3, 1.5))
        table["sex"] = names[sex]
    for j in range(rng.integers(1, 4)):
        levels, related = rng.integers(2, 6), rng.random(k) < rng.choice([0, 0.5, 0.8])
        table[f"c{j}"] = names[
            np.where(related[groups], rng.integers(levels, size=k)[groups], rng.integers(levels, size=n))
        ]
    return table, groups


def labelled(rng: Generator) -> Labelled:
    """Measurements beside a column that names their groups."""
    return with_label(rng, *(measurements, measurements, diagnoses, sizes, mixed)[rng.integers(5)](rng))


def _cloud(rng: Generator, parts: list[Array], noisy: float) -> Labelled:
    """Point clouds as one table, with a chance of `noisy` that stray points lie among them."""
    x, groups = np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    if rng.random() < noisy:
        margin = 0.1 * np.ptp(x, axis=0)
        count = int(len(x) * _between(rng, 0.01, 0.25))
        strays = rng.uniform(x.min(axis=0) - margin, x.max(axis=0) + margin, (count, x.shape[1]))
        x, groups = np.vstack([x, strays]), np.append(groups, np.full(count, -1))
    return pd.DataFrame(x).add_prefix("x"), groups


def blobs(rng: Generator) -> Labelled:
    """From two to fifty round or oval groups in two or three dimensions, apart or touching."""
    k, width, apart = int(_between(rng, 2, 52)), rng.choice([2, 2, 2, 3]), _between(rng, 3.3, 8)
    unlike, oval = rng.choice([0, 0.2, 0.5]), rng.choice([0, 0.2, 0.5])
    spreads, centres, reach = rng.lognormal(0, unlike, k), [np.zeros(width)], apart / 2
    while len(centres) < k:
        centre, reach = rng.uniform(-reach, reach, width), reach * rng.choice([1.002, 1.01])
        needed = apart * (spreads[: len(centres)] + spreads[len(centres)]) / 2
        if (np.linalg.norm(centres - centre, axis=1) > needed).all():
            centres.append(centre)
    sizes = rng.lognormal(0, rng.choice([0, 0, 0.5, 1.1]), k)
    sizes = np.maximum(sizes / sizes.sum() * max(_between(rng, 150, 2000), 40 * k), 15).astype(int)
    parts = [
        centre + spread * (rng.normal(size=(size, width)) * rng.lognormal(0, oval, width)) @ _turn(rng, width)
        for centre, spread, size in zip(centres, spreads, sizes, strict=True)
    ]
    return _cloud(rng, parts, 0.15)


def _turn(rng: Generator, width: int) -> Array:
    return special_ortho_group.rvs(width, random_state=rng)


def _along(rng: Generator, n: int) -> Array:
    """Positions from 0 to 1, at random or evenly, as in a figure that was drawn by hand."""
    return rng.random(n) if rng.random() < 0.6 else (np.arange(n) + rng.random(n)) / n


def _polar(radius: Array | float, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _figure(rng: Generator, n: int) -> Array:
    """A blob, disc, slab, line, arc, ring or wave of about unit size."""
    t, blur = _along(rng, n), rng.normal(size=(n, 2)) * _between(rng, 0.015, 0.1)
    figures = [
        rng.normal(size=(n, 2)) * rng.uniform(0.12, 0.35, 2),
        _polar(np.sqrt(t) * rng.uniform(0.4, 1), np.arange(n) * 2.4) + blur / 2,
        np.column_stack([t - 0.5, rng.random(n) - 0.5]) * rng.uniform(0.4, 2, 2),
        np.column_stack([3 * t - 1.5, 0 * t]) + blur,
        _polar(1.2, t * rng.uniform(2, 4.5)) + blur,
        _polar(1.2, t * 2 * np.pi) + blur,
        np.column_stack([3 * t - 1.5, 0.4 * np.sin(t * rng.uniform(5, 12))]) + blur,
    ]
    return figures[rng.choice(7, p=[0.22, 0.2, 0.2, 0.12, 0.12, 0.07, 0.07])] @ _turn(rng, 2)


def shapes(rng: Generator) -> Labelled:
    """Figures of any shape and density, set as close as a gap allows, and sometimes bridged."""
    k, gap = rng.choice([2, 2, 3, 3, 4, 5, 6, 7, 9]), _between(rng, 0.1, 0.6)
    each = _between(rng, 60, 1800 / k)
    parts = [_figure(rng, int(each))]
    while len(parts) < k:
        size = rng.lognormal(0, 0.4)
        figure, placed = (
            size * _figure(rng, int(max(each * size * rng.lognormal(0, 0.3), 25))),
            KDTree(np.vstack(parts)),
        )
        moves = (figure + rng.normal(size=2) * 0.2 * 1.03**step for step in range(1000))
        parts.append(next(moved for moved in moves if placed.query(moved)[0].min() > gap))
    if rng.random() < 0.2:
        distances, nearest = KDTree(parts[0]).query(parts[1])
        start, end = parts[1][distances.argmin()], parts[0][nearest[distances.argmin()]]
        parts[0] = np.vstack([parts[0], np.linspace(start, end, 7) + rng.normal(0, 0.02, (7, 2))])
    return _cloud(rng, parts, 0.3)


def nested(rng: Generator) -> Labelled:
    """Groups that wind round or run beside each other: shells, spirals, moons, links, stripes and rays."""
    k, kind, blur = rng.choice([2, 2, 3, 3, 4, 5]), rng.integers(6), _between(rng, 0.03, 0.16)
    each, width, turns = _between(rng, 100, 1600 / k), rng.choice([2, 2, 3]), rng.uniform(0.6, 1.5)
    core, length, wave = rng.choice([0.1, 1]), rng.uniform(3, 12), rng.choice([0, 0.5])
    parts = []
    for j in range(k):
        t = _along(rng, int(each * rng.lognormal(0, 0.25)))
        ways, side = rng.normal(size=(len(t), width)), (-1) ** j
        radius = 0.6 + t * turns * k
        figures = [
            (j + core) * ways / np.linalg.norm(ways, axis=1, keepdims=True),
            _polar(radius, 2 * np.pi * (t * turns + j / k)),
            _polar(1.8, side * np.pi * t) + np.array([2 * j, -0.4 * side]),
            np.insert(_polar(1, 2 * np.pi * t), 1 + j % 2, 0, axis=1) + np.array([1.25 * j, 0, 0]),
            np.column_stack([length * t, j + wave * np.sin(length * t)]),
            _polar(0.4 + 3 * t, np.full(len(t), 2 * np.pi * j / max(k, 3))),
        ]
        parts.append(figures[kind] + rng.normal(size=figures[kind].shape) * blur)
    return _cloud(rng, parts, 0.25)


_OF_NUMBERS = measurements, diagnoses, sizes, tidy, wide, ratings, blobs, shapes, nested
KINDS: dict[str, Callable[[Generator], Labelled]] = {
    kind.__name__: kind for kind in (*_OF_NUMBERS, classes, taxa, mixed, labelled)
}


def redrawn(rng: Generator, table: pd.DataFrame, groups: NDArray[np.int64]) -> Labelled:
    """Another point cloud from a given one: turned, thinned, blurred, and perhaps without a group or with strays."""
    names, x = np.unique(groups[groups >= 0]), table.to_numpy()
    names = rng.permutation(names)[int(len(names) > 2 and rng.random() < 0.4) :]
    is_kept = rng.random(len(x)) < min(rng.uniform(0.6, 1.2), _between(rng, 500, 2500) / len(x))
    spacing = np.median(KDTree(x).query(x, 2)[0][:, 1])
    x = (x + rng.normal(size=x.shape) * spacing * rng.uniform(0, 0.5)) @ _turn(rng, x.shape[1])
    return _cloud(rng, [x[is_kept & (groups == name)] for name in names], 0.15)


def variation(rng: Generator, table: pd.DataFrame, groups: NDArray[np.int64]) -> Labelled:
    """Another table from a real one: some of its groups, rows and columns, and perhaps some numbers as categories."""
    names, sizes = np.unique(groups, return_counts=True)
    names = names[(sizes >= 8) & (names >= 0)]
    kept = rng.choice(names, rng.integers(2, len(names) + 1), replace=False)
    chances = rng.uniform(0.4, 1, groups.max() + 1)[groups] * np.isin(groups, kept)
    chances *= min(_between(rng, 100, 900) / chances.sum(), 1.4)
    rows, p = rng.random(len(groups)) < chances, table.shape[1]
    table = table.iloc[rows, np.sort(rng.choice(p, max(round(p * rng.uniform(0.6, 1)), min(p, 4)), replace=False))]
    if p > 6 and rng.random() < 0.2:
        numbers = table.select_dtypes("number")
        for name in numbers.columns[rng.random(numbers.shape[1]) < rng.choice([0.4, 1])]:
            level = np.ceil(table[name].rank(pct=True) * rng.integers(2, 5))
            table = table.assign(**{name: level.map(dict(enumerate("abcde")))})
    return table.reset_index(drop=True), groups[rows]
