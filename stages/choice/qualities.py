"""The qualities by which the judge compares the partitions of a pool, and the measures behind each."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.choice.likelihood import gains
from partita.stages.choice.points import Points
from partita.stages.choice.pool import Pool
from partita.stages.choice.separation import separations

QUALITIES = {
    "fit": ("gain", "tied_gain", "economy", "round_economy", "joint_gain", "joint_economy"),
    "separation": ("valley", "distance", "isolation", "few_links", "weakest_neck"),
    "wholeness": ("inner_distance", "inner_isolation", "inner_border"),
    "agreement": ("found_by_recipes", "recurrence"),
    "balance": ("evenness", "log_k"),
    "breadth": ("lone_category", "top_category"),
}
"""The measures of each quality."""
SAME_CLUSTER = 0.8
"""The Jaccard index from which two clusters count as one."""


def _of_fit(pool: Pool, points: Points, entropy: Floats) -> dict[str, Floats]:
    """Gains are set against the pool's best. Economy is what a partition explains for each unit of its entropy."""
    found = gains(pool, points)
    best = np.maximum(found.tied, found.full)
    return {
        "gain": np.tanh(2 * (best - best.max())),
        "tied_gain": np.maximum(found.tied / max(found.tied.max(), 0.05), -1),
        "economy": np.log(np.maximum(1 + best / entropy, 0.3)),
        "round_economy": np.log(np.maximum(1 + found.spherical / entropy, 0.3)),
        "joint_gain": np.tanh(2 * (found.tied - found.tied.max())),
        "lone_category": found.lone_category,
        "top_category": found.top_category,
    }


def _of_separation(pool: Pool, points: Points) -> dict[str, Floats]:
    """An inner measure is that of the best separated cluster that any candidate finds within one of this partition."""
    found = separations(pool, points)
    return {
        **{name: pool.mean(found[name]) for name in ("valley", "distance", "isolation", "few_links")},
        **{f"inner_{name}": pool.mean(pool.best_part(found[name])) for name in ("distance", "isolation", "border")},
        "weakest_neck": pool.least(found["neck"]),
    }


def _of_agreement(pool: Pool, by_recipe: Sequence[Ints]) -> dict[str, Floats]:
    """How near each recipe comes to a partition, and how often its clusters recur among all the candidates."""
    agreement, sizes = pool.agreement(pool), pool.sizes.astype(np.float32)
    is_same = pool.overlaps * np.float32(1 + 1 / SAME_CLUSTER) > sizes[:, None] + sizes
    counts = np.bincount(np.concatenate(by_recipe), minlength=len(pool.k))
    return {
        "found_by_recipes": np.mean([agreement[:, own].max(axis=1) for own in by_recipe], axis=0),
        "recurrence": pool.mean(np.sqrt(is_same @ (counts / counts.sum())[pool.partition_of].astype(np.float32))),
    }


def measures(pool: Pool, views: Sequence[Points], by_recipe: Sequence[Ints]) -> dict[str, Floats]:
    """Each measure of each partition. `by_recipe` lists the partitions that each recipe found.

    A measure among points is the mean over the `views`. Those that concern categories are taken in the first alone.
    """
    entropy = -pool.mean(np.log(pool.sizes / pool.rows))
    each = [_of_fit(pool, points, entropy) | _of_separation(pool, points) for points in views]
    return {
        **{name: np.mean([view[name] for view in each], axis=0) for name in each[0]},
        **{name: each[0][name] for name in ("joint_gain", "lone_category", "top_category")},
        "joint_economy": each[0]["economy"],
        **_of_agreement(pool, by_recipe),
        "evenness": entropy / np.log(pool.k),
        "log_k": np.log(pool.k),
    }
