"""The tasks of a biclustering run.

Every k has nodes and cache entries of its own, which a sweep shares with the single run at that k.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import xarray as xr

from partita.pipeline.graph.nodes import Node, batched, task
from partita.pipeline.studies.replicates import in_batches
from partita.schemas.prepared import Prepared
from partita.schemas.settings import BiclusterSettings, Settings
from partita.schemas.settings.cluster import Scale
from partita.stages.bicluster.f_ratios import f_tests, random_ratios
from partita.stages.bicluster.figures import describe_blocks, describe_solution, matrix_msr
from partita.stages.bicluster.fit import ALGORITHMS, find_biclusters
from partita.stages.bicluster.heatmap import arrange_heatmap
from partita.stages.bicluster.overlap import Cells
from partita.stages.bicluster.stability import block_stability, consensus_score, resample_blocks, reseed
from partita.stages.prepare.scaling import analysis_matrix

K = int | None
"""None stands for the number of blocks that a method chooses itself."""


@dataclass(frozen=True)
class Graph:
    """All the nodes of a run. Once computed, the same fields hold their values."""

    solutions: dict[K, dict[str, Any]]
    """For each k: `solution`, `blocks`, `figures`, and those of `stability`, `f_tests` and `consensus` that
    were asked for."""
    matrix_msr: Any
    heatmap: Any


def matrix_node(prepared: Node, options: BiclusterSettings) -> Node:
    return task("prepare", _matrix, prepared, options.scale, keep=False)


def build(a: Node, options: BiclusterSettings, settings: Settings) -> Graph:
    """The graph over the analysis matrix `a`."""
    ks: list[K] = [*options.ks] or [None]
    solutions: dict[K, dict[str, Any]] = {}
    for group in [ks] if ALGORITHMS[options.method].nested else [[k] for k in ks]:
        solutions |= zip(group, _solutions(a, group, options, settings), strict=True)
    heatmap = task(
        "ordination",
        arrange_heatmap,
        a,
        row_tree=options.row_tree,
        column_tree=options.column_tree,
        standardized=options.scale == "zscore",
        sample_size=settings.sample_limit,
        seed=settings.seed,
    )
    return Graph(solutions, task("indices", matrix_msr, a), heatmap)


def _solutions(a: Node, ks: list[K], options: BiclusterSettings, settings: Settings) -> list[dict[str, Node]]:
    """The nodes of those k that one run of the algorithm serves."""
    algorithm = options.algorithm_only
    fits = batched("fit", _fit, ks, a, algorithm, settings.seed)
    nodes = [
        {
            "solution": fit,
            "blocks": task("indices", describe_blocks, a, fit),
            "figures": task("indices", describe_solution, a, fit),
        }
        for fit in fits
    ]
    if options.stability:
        for of_k, batches in zip(nodes, _replicated(_resample, fits, settings, a, algorithm), strict=True):
            of_k["stability"] = task("resampling", block_stability, batches)
    if options.f_statistics:
        for of_k, batches in zip(nodes, _replicated(_draw, fits, settings, a), strict=True):
            of_k["f_tests"] = task("resampling", f_tests, a, of_k["solution"], batches)
    if options.consensus:
        for of_k, batches in zip(nodes, _replicated(_reseed, ks, settings, a, algorithm), strict=True):
            of_k["consensus"] = task("resampling", _consensus, batches)
    return nodes


def _replicated(
    function: Callable[..., Sequence[Any]], items: Sequence[Any], settings: Settings, *args: Any
) -> list[tuple[Node, ...]]:
    """For each item, its node in each batch of replicates."""
    batches = (
        batched("resampling", function, items, *args, settings.resampling_seed, part)
        for part in in_batches(settings.checks.bootstrap)
    )
    return list(zip(*batches, strict=True))


def _matrix(prepared: Prepared, scale: Scale) -> xr.DataArray:
    return analysis_matrix(prepared.cases, scale)


def _fit(a: xr.DataArray, algorithm: BiclusterSettings, seed: int, ks: list[K]) -> list[xr.Dataset]:
    return find_biclusters(a, algorithm.at(ks), seed)


def _resample(
    a: xr.DataArray, algorithm: BiclusterSettings, seed: int, replicates: range, solutions: list[xr.Dataset]
) -> list[xr.Dataset]:
    return resample_blocks(a, solutions, algorithm, seed, replicates)


def _draw(a: xr.DataArray, seed: int, replicates: range, solutions: list[xr.Dataset]) -> list[xr.Dataset]:
    return random_ratios(a, solutions, seed, replicates)


def _reseed(
    a: xr.DataArray, algorithm: BiclusterSettings, seed: int, replicates: range, ks: list[K]
) -> list[list[Cells]]:
    return reseed(a, algorithm.at(ks), seed, replicates)


def _consensus(batches: Sequence[list[Cells]]) -> float:
    return consensus_score(list(chain(*batches)))
