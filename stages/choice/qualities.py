"""The qualities by which the judge compares the partitions of a pool, and the measures behind each."""

from collections.abc import Sequence

import numpy as np

from partita.schemas.arrays import Floats, Ints
from partita.stages.choice.likelihood import gains
from partita.stages.choice.points import Points
from partita.stages.choice.pool import Pool
from partita.stages.choice.preparations import TableKind
from partita.stages.choice.separation import separations
from partita.stages.choice.spread import between_clusters, within_clusters

QUALITIES = {
    "fit": (
        *("round_gain", "full_gain", "tied_share", "shortfall", "tied_shortfall", "diagonal_shortfall", "economy"),
        *("tied_step", "tied_next", "explained", "within_excess", "first_root", "pillai", "category_gain"),
        *("first_economy", "first_shortfall", "explained_contrast", "diagonal_shortfall_contrast"),
    ),
    "separation": (
        *("distance", "least_distance", "distance_contrast", "valley", "isolation", "few_links", "core"),
        "persistence",
    ),
    "wholeness": ("inner_distance", "inner_core", "kurtosis", "least_kurtosis", "elongation"),
    "agreement": ("found_by_recipes", "recurrence", "centrality", "near_copies", "same_k"),
    "balance": ("evenness", "smallest", "unlike_volumes", "log_k"),
    "breadth": ("lone_category", "pure_category", "top_category", "by_numbers", "by_numbers_alone"),
}
"""The measures of each quality."""
OF_THE_TABLE = ("is_flat", "has_categories", "log_rows", "dimension", "uneven_density", "first_axis")
"""These are the same for every partition. They change how much each of the others counts."""
MEASURES = (*(name for names in QUALITIES.values() for name in names), *OF_THE_TABLE)

SAME_CLUSTER = 0.8
"""The Jaccard index from which two clusters count as one."""
SAME_PARTITION = 0.95
"""The adjusted Rand index from which two partitions do."""


def _best_by_k(pool: Pool, values: Floats) -> Floats:
    """The pool's greatest value at each number of clusters, up to one more than it has. One cluster has 0."""
    best = np.full(pool.k.max() + 2, -np.inf)
    np.maximum.at(best, pool.k, values)
    best[1] = 0
    return best


def _of_fit(pool: Pool, points: Points) -> dict[str, Floats]:
    """A shortfall is from the pool's best. Economy is what a partition explains for each unit of its entropy."""
    found, spread = gains(pool, points), between_clusters(pool, points)
    best, up_to_k = np.maximum(found.tied, found.full), np.maximum.accumulate(_best_by_k(pool, found.tied))
    tightness = -np.log(np.maximum(1 - spread["explained"], 1e-4))
    return spread | {
        "round_gain": np.arcsinh(2 * found.spherical),
        "full_gain": np.arcsinh(2 * found.full),
        "tied_share": np.maximum(found.tied / max(found.tied.max(), 0.05), -1),
        "shortfall": np.tanh(2 * (best.max() - best)),
        "tied_shortfall": np.tanh(2 * (found.tied.max() - found.tied)),
        "diagonal_shortfall": np.tanh(2 * (found.diagonal.max() - found.diagonal)),
        "tied_step": np.tanh(4 * (found.tied - up_to_k[pool.k - 1])),
        "tied_next": np.tanh(4 * (up_to_k[pool.k + 1] - found.tied)),
        "within_excess": np.tanh(3 * (_best_by_k(pool, tightness)[pool.k] - tightness)),
        "economy": np.log(np.maximum(1 + best / pool.entropy, 0.3)),
        "category_gain": np.log1p(np.maximum(found.categories, 0) / pool.entropy),
        "lone_category": found.purest_category**4 - found.next_purest**4,
        "pure_category": found.purest_category**8,
        "top_category": found.top_category,
    }


def _of_separation(pool: Pool, points: Points) -> dict[str, Floats]:
    """An inner measure is that of the best separated cluster that any candidate finds within one of this partition."""
    found = separations(pool, points)
    return {
        **{name: pool.mean(found[name]) for name in ("distance", "few_links", "core", "persistence")},
        **{name: pool.total(found[name]) / pool.k for name in ("valley", "isolation")},
        **{f"inner_{name}": pool.mean(pool.best_part(found[name])) for name in ("distance", "core")},
        "least_distance": pool.least(found["distance"]),
    }


def _of_agreement(pool: Pool, by_recipe: Sequence[Ints], on_numbers: Sequence[bool]) -> dict[str, Floats]:
    """How near each recipe comes to a partition, and how often it and its clusters recur among all the candidates."""
    agreement, sizes = pool.agreement(pool), pool.sizes.astype(np.float32)
    is_same = pool.overlaps * np.float32(1 + 1 / SAME_CLUSTER) > sizes[:, None] + sizes
    counts = np.bincount(np.concatenate(by_recipe), minlength=len(pool.k))
    nearest = np.array([agreement[:, own].max(axis=1) for own in by_recipe])
    by_recipes = nearest.mean(axis=0)
    by_numbers = nearest[list(on_numbers)] if any(on_numbers) else nearest
    at_k = (pool.k[:, None] == pool.k) * counts
    return {
        "found_by_recipes": by_recipes,
        # A partition that the categories make by themselves is not found again without them.
        "by_numbers": by_numbers.mean(axis=0) - by_recipes,
        "by_numbers_alone": by_numbers.max(axis=0) - 1,
        "recurrence": pool.mean(np.sqrt(is_same @ (counts / counts.sum())[pool.partition_of].astype(np.float32))),
        "centrality": agreement @ counts / counts.sum(),
        "near_copies": np.log(np.maximum((agreement > SAME_PARTITION) @ counts, 1) / len(by_recipe)),
        # In place of the partition itself stands half of a typical recipe, as it may be alone at its k.
        "same_k": ((agreement * at_k).sum(axis=1) - 1 + by_recipes / 2) / (at_k.sum(axis=1) - 0.5),
    }


def _of_the_table(points: Points) -> dict[str, float]:
    """The intrinsic dimension (Levina & Bickel 2004), how much the density varies, and the first axis's share."""
    distances = points.near.distances + 1e-9
    dimension = max(1 / max(np.log(distances[:, -1:] / distances[:, :-1]).mean(), 0.01), 1)
    return {
        "log_rows": np.log(len(distances)),
        "dimension": np.log(dimension),
        "uneven_density": np.log(np.log(distances.mean(axis=1)).std() * dimension + 1e-3),
        "first_axis": points.scores[:, 0].var(),
    }


def measures(
    pool: Pool, views: Sequence[Points], by_recipe: Sequence[Ints], on_numbers: Sequence[bool], kind: TableKind
) -> Floats:
    """Partitions × `MEASURES`, given the partitions that each recipe found, and whether it left categories out.

    A measure among points is the mean over the `views`, and a contrast is its value in the first less that in the last.
    Only the first view has the categories.
    """
    each = [_of_fit(pool, v) | _of_separation(pool, v) | within_clusters(pool, v) | _of_the_table(v) for v in views]
    first, last = each[0], each[-1]
    found = {
        **{name: sum(view[name] for view in each) / len(each) for name in first},
        **{name: first[name] for name in ("lone_category", "pure_category", "top_category")},
        **{f"{name}_contrast": first[name] - last[name] for name in ("explained", "diagonal_shortfall", "distance")},
        "first_economy": first["economy"],
        "first_shortfall": first["tied_shortfall"],
        **_of_agreement(pool, by_recipe, on_numbers),
        "evenness": pool.entropy / np.log(pool.k),
        "smallest": np.log(pool.least(pool.sizes) / pool.rows * pool.k),
        "log_k": np.log(pool.k),
        "is_flat": kind == "points",
        "has_categories": kind == "categories",
    }
    return np.column_stack(np.broadcast_arrays(*(found[name] for name in MEASURES)))
