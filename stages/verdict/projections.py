"""The search for groups in projections of the measured variables, which the data and null tables undergo alike.

A view is a way to choose lines: directly, between groups fitted across a few directions, or within sectors of a
plane. Its gain is in nats.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.verdict.cleaning import standardised
from partita.stages.verdict.directions import families, is_flat, stacked, symmetrised, whitened
from partita.stages.verdict.mixtures import Mixtures, fit_mixtures, refined
from partita.stages.verdict.peaks import group_gain

LINES = {"variable": 3.6, "component": 4, "blend": 6, "split": 4, "split of logs": 5, "wide split of logs": 7.5}
"""The views along one line. Each has an allowance: about the most by which one cloud of any shape outdoes the null."""
SPACES = {(0, 2, 3): 6.5, (0, 3, 4): 5.5, (0, 4, 5): 6, (1, 2, 3): 5.5, (1, 4, 5): 7, (2, 2, 3): 7}
"""The views across several directions, as a family of them and numbers of directions and groups, with allowances."""
PLANES = {0: 8, 1: 8}
"""The views within sectors of a plane, as the family whose first two directions span it, with allowances."""
ALLOWANCES = np.array([*LINES.values(), *SPACES.values(), *PLANES.values()])

FIT_CASES = 600
SPLIT_STEPS = 10
CASES_PER_COMPONENT = 25
SECTORS, BEARINGS = 8, 6
LEAST_PART = 10
NULL_CASES, NULL_VARIABLES = 250, 40
"""Chance gains shrink as cases are added, so null tables of this size are a safe stand-in for longer ones."""


@dataclass(frozen=True)
class Cloud:
    """The size of a null table: independent variables, of which as many as in the data are flat and the rest normal."""

    cases: int
    flat: int
    normal: int

    @classmethod
    def like(cls, table: Floats) -> Self:
        """The cloud that stands for `table`."""
        flat = min(int(is_flat(table).sum()), NULL_VARIABLES)
        return cls(min(table.shape[1], NULL_CASES), flat, min(len(table), NULL_VARIABLES) - flat)

    def draw(self, rng: np.random.Generator) -> Floats:
        """A standardised null table."""
        rows = rng.random((self.flat, self.cases)), rng.standard_normal((self.normal, self.cases))
        return standardised(np.vstack(rows))


def _splits(*scores: Floats) -> Floats:
    """For each set of components, the discriminants of two-group mixtures that start by halving the leading ones."""
    spaces = stacked(scores)[:, None]
    above = spaces[:, 0, :3, None] > 0
    slopes = refined(spaces, np.concatenate([above, ~above], axis=2).astype(np.float32), SPLIT_STEPS).slopes
    lines: Floats = (slopes[:, :, 0] - slopes[:, :, 1]) @ spaces[:, 0]
    return lines


def _pair_gains(spaces: Floats, mixtures: Mixtures, groups: list[int]) -> Floats:
    """For each mixture, the sum of the gains along the lines between its groups, over the root of their number."""
    space, a, b = np.array([(s, a, b) for s, k in enumerate(groups) for a in range(k) for b in range(a)]).T
    pair, scores, products = np.arange(len(space)), mixtures.scores(spaces), mixtures.slopes @ mixtures.centres.mT
    lines, rates = scores[space, a] - scores[space, b], products[space, a] - products[space, b]
    rates /= (rates[pair, a] - rates[pair, b] + 1e-6)[:, None]
    on_boundary = scores[space] - rates[:, :, None] * lines[:, None]
    # Only cases that face the pair's common boundary count. That region is convex, so it carves no valley itself.
    facing = on_boundary.max(axis=1) < on_boundary[pair, a] + 1e-3
    kept = facing & (np.maximum(scores[space, a], scores[space, b]) == scores.max(axis=1)[space])
    many = kept.sum(axis=1) >= LEAST_PART
    sums = np.bincount(space[many], np.maximum(group_gain(lines[many], kept[many]), 0), len(groups))
    return sums / np.sqrt(np.subtract(groups, 1))


def _sector_gain(plane: Floats) -> float:
    """The sum of the best gains within each sector of a whitened plane, over the root of their number.

    Rings and spirals overlap in every projection of the whole, but not in those of a sector, which is convex.
    """
    if len(plane) < 2:
        return 0.0
    sector = np.floor(np.arctan2(*plane) * SECTORS / (2 * np.pi)).astype(int) % SECTORS
    sizes, angles = np.bincount(sector, minlength=SECTORS), np.arange(BEARINGS) * np.pi / BEARINGS
    # Each sector's cases stand at the start of a row, so that the rows are no longer than the largest.
    kept = np.arange(sizes.max()) < sizes[:, None]
    lines = np.zeros((BEARINGS, *kept.shape))
    lines[:, kept] = np.c_[np.cos(angles), np.sin(angles)] @ plane[:, np.argsort(sector, kind="stable")]
    gains = group_gain(np.vstack([*lines]), np.tile(kept, (BEARINGS, 1))).reshape(BEARINGS, SECTORS)
    return float(gains[:, sizes >= LEAST_PART].max(axis=0, initial=0).sum() / np.sqrt(SECTORS))


def search(table: Floats, rng: np.random.Generator) -> Floats:
    """The best gain in each view of the standardised `table`, and never less than 0."""
    scores, _, blends = directions = families(table)
    # Skewed variables bend a cloud, and parts of a bent cloud look like groups, so parts are judged on logarithms.
    if (symmetric := symmetrised(table)) is not table:
        directions = families(symmetric)
    logs, wide = directions[0], np.clip(table.shape[1] // CASES_PER_COMPONENT, 4, 10)
    lines = [table, scores[:1], blends[:2], *_splits(scores[:4], logs[:4], logs[:wide])]
    along = np.maximum.reduceat(group_gain(np.vstack(lines)), np.cumsum([0, *map(len, lines[:-1])]))
    # The best of more variables than a null table has is better by chance alone.
    along[0] -= np.log(max(len(table) / NULL_VARIABLES, 1))
    spaces = stacked([directions[family][:size, :FIT_CASES] for family, size, _ in SPACES])
    groups = [k for _, _, k in SPACES]
    across = _pair_gains(spaces, fit_mixtures(spaces, groups, rng), groups)
    return np.maximum(np.r_[along, across, [_sector_gain(whitened(directions[family][:2])) for family in PLANES]], 0)
