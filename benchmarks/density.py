"""HDBSCAN, spectral clustering, Genie and t-SNE, beside the best library for each, and their memory at scale.

    pip install ".[benchmark]"
    python benchmarks/density.py [hdbscan] [spectral] [genie] [tsne] [memory]

The fits are timed in this process, compiled beforehand, with one thread on either side.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

import numba
import numpy as np
import xarray as xr
from processes import partita_run, planned_bytes
from sklearn import cluster, datasets, manifold
from sklearn.metrics import adjusted_rand_score
from tables import blobs, table_file
from threadpoolctl import threadpool_limits

from partita.schemas.arrays import Floats
from partita.schemas.recipe import FitOptions
from partita.schemas.settings import HdbscanSettings, SpectralSettings
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.fit.partition import fit, labels_of
from partita.stages.ordination import classical
from partita.stages.ordination.tsne import tsne as tsne_map

Job = Callable[[Floats], Any]


def between(x: Floats) -> Dissimilarity:
    return dissimilarity(xr.DataArray(x, coords={"object": range(len(x)), "variable": range(x.shape[1])}))


def side_by_side(name: str, x: Floats, ours: Job, peer: str, theirs: Job) -> tuple[Any, Any]:
    seconds, results = [], []
    for job in (ours, theirs):
        job(x[: min(len(x) // 10, 3000)])
        start = process_time()
        results.append(job(x))
        seconds.append(process_time() - start)
    size = f"{len(x):,} × {x.shape[1]}"
    print(f"{name}, {size}: {seconds[0]:.2f} s; {peer} {seconds[1]:.2f} s; {seconds[1] / seconds[0]:.1f}×")
    return results[0], results[1]


def fits(name: str, rows: int, value: int, options: FitOptions, peer: str, estimator: Any) -> None:
    def ours(x: Floats) -> Any:
        return labels_of(fit(between(x), [value], options)[0])

    labels = side_by_side(name, np.ascontiguousarray(blobs(rows)), ours, peer, estimator.fit_predict)
    print(f"  adjusted Rand index between them: {adjusted_rand_score(*labels):.4f}")


def hdbscan() -> None:
    import fast_hdbscan

    options = FitOptions("hdbscan", own=HdbscanSettings(min_samples=10))
    # fast_hdbscan's min_samples leaves out the point itself.
    fits("HDBSCAN", 100_000, 50, options, "fast_hdbscan", fast_hdbscan.HDBSCAN(min_cluster_size=50, min_samples=9))
    fits("HDBSCAN", 20_000, 50, options, "scikit-learn", cluster.HDBSCAN(50, 10, copy=True))


def spectral() -> None:
    peer = cluster.SpectralClustering(5, affinity="nearest_neighbors", eigen_solver="lobpcg", random_state=0)
    fits("Spectral", 20_000, 5, FitOptions("spectral", own=SpectralSettings()), "scikit-learn", peer)


def genie() -> None:
    import genieclust

    fits("Genie", 100_000, 5, FitOptions("hierarchical", "genie"), "genieclust", genieclust.Genie(n_clusters=5))


def tsne() -> None:
    def ours(x: Floats) -> Floats:
        d = between(x)
        return tsne_map(d, classical.classical_scaling(d))["coordinates"].values

    x = datasets.load_digits().data
    maps = side_by_side("t-SNE", x, ours, "scikit-learn", manifold.TSNE(max_iter=750, random_state=0).fit_transform)
    print("  trustworthiness:", np.round([manifold.trustworthiness(x, points) for points in maps], 4))


def memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = table_file(Path(folder), "blobs", 200_000)
        for flags in ("--method hdbscan", "--method spectral", "--linkage genie"):
            run, planned = partita_run(table, flags, Path(folder) / "out"), planned_bytes(table, flags)
            peaks = f"peak {run.peak_bytes / 1e6:,.0f} MB, planned {planned / 1e6:,.0f} MB"
            print(f"A whole study of 200,000 × 8, {flags}: {run.seconds:.0f} s, {peaks}")


PARTS = {part.__name__: part for part in (hdbscan, spectral, genie, tsne, memory)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    numba.set_num_threads(1)
    for name in parser.parse_args().parts or PARTS:
        with threadpool_limits(1):
            PARTS[name]()


if __name__ == "__main__":
    main()
