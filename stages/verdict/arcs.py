"""The rival to groups that projections cannot rule out: an even arc, whose shadow has a peak at either end.

An arc is a chain of many equal normal components on a part of an ellipse, as in the generative topographic mapping
of Bishop, Svensén and Williams (1998). It is compared with free mixtures by penalised likelihood.
"""

import numpy as np

from partita.schemas.arrays import Floats
from partita.stages.verdict.directions import families, stacked
from partita.stages.verdict.mixtures import fit_mixtures, refined

DIRECTIONS = 3
FIT_CASES = 400
LINKS, STEPS = 16, 20
TURNS = (0.5, 1.7, 2.4, 3.0)
"""Half of the angle through which an arc turns. The least is as good as a parabola."""
GROUPS = (2, 3, 5, 8)
THIN = 0.4
"""An arc that gains fewer nats a case may hide a finer pattern, such as a spiral, so it meets a finer rival too."""
LEAST_BEND = 2.5
"""The nats in each direction by which an arc must outdo a straight line."""


def _starts(space: Floats) -> list[tuple[float, Floats]]:
    """Turns, each with a guess at the cases' order: by their angle from the widest opening, or along an axis."""
    angles = np.arctan2(space[0], space[1])
    rising = np.sort(angles)
    opening = rising[np.diff(rising, append=rising[0] + 2 * np.pi).argmax()]
    return [*((turn, (opening - angles) % (2 * np.pi)) for turn in TURNS), *((TURNS[0], axis) for axis in space[:2])]


def _chain_gains(space: Floats) -> tuple[float, float]:
    """The log likelihood that the best arc and the best straight line gain over a single normal."""
    turns, guesses = map(np.array, zip(*_starts(space), strict=True))
    angles = np.outer(turns, np.linspace(-1, 1, LINKS))
    basis = np.linalg.qr(np.stack([np.ones_like(angles), np.sin(angles), np.cos(angles)], axis=-1))[0].astype("f")
    links = guesses.argsort().argsort() * LINKS // space.shape[1]
    weights = (links[:, None] == np.arange(LINKS)[:, None]).astype(np.float32)
    bent, straight = refined(space, weights, STEPS, basis), refined(space, weights[-2:], STEPS, basis[-2:, :, :2])
    return bent.gain(space).max(), straight.gain(space).max()


def _grouped_gain(spaces: Floats, rivals: tuple[int, ...], rng: np.random.Generator) -> float:
    """What the best mixture in any of the `spaces` gains, less a nat for each parameter that it has beyond an arc's."""
    groups, repeated = rivals * len(spaces), spaces.repeat(len(rivals), axis=0)
    penalties = (spaces.shape[1] + 1) * np.subtract(groups, 3)
    return float(np.max(fit_mixtures(repeated, groups, rng).gain(repeated) - penalties))


def is_arc(table: Floats, rng: np.random.Generator) -> bool:
    """Whether an even arc fits the standardised `table` better than a straight line or any number of groups does."""
    directions = [family[:DIRECTIONS, :FIT_CASES] for family in families(table)]
    if len(directions[0]) < 2:
        return False
    # In two variables, the families all span the same plane.
    spaces = stacked(directions[: 1 if len(table) == 2 else None])
    bent, straight = np.max([_chain_gains(space) for space in spaces], axis=0)
    rivals = GROUPS if bent > THIN * spaces.shape[2] else (*GROUPS, LINKS)
    # Groups in a row are hard to find among other directions, so they are fitted to each leading one alone.
    return bool(
        bent > straight + LEAST_BEND * spaces.shape[1]
        and bent > _grouped_gain(stacked([family[:1] for family in directions]), (3, 4, 5), rng)
        and bent > _grouped_gain(spaces, rivals, rng)
    )
