"""What partita is measured against: the same work, scripted on the fastest Python packages, on all cores.

    python benchmarks/peers.py kmeans|pam|ward|gower TABLE    the whole study
    python benchmarks/peers.py fits|tree TABLE                scikit-learn's k-means, or fastcluster's Ward, alone

The study is k = 2..10 with silhouette, Calinski–Harabasz and Davies–Bouldin; the gap statistic from 100
references; at k = 5, stability and consensus from 100 resamples; and classical scaling.
"""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import fastcluster
import kmedoids
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.cluster import hierarchy
from scipy.sparse.linalg import eigsh
from scipy.spatial import distance
from sklearn import cluster, metrics

Array = Any
KS, CHOSEN, REPLICATES = range(2, 11), 5, 100


def z_scores(table: pd.DataFrame) -> Array:
    return ((table - table.mean()) / table.std()).to_numpy().copy(order="C")


def gower(table: pd.DataFrame) -> Array:
    numbers = table.select_dtypes("number")
    levels = table.drop(columns=numbers.columns).apply(lambda column: column.factorize()[0])
    total = distance.pdist(numbers / (numbers.max() - numbers.min()), "cityblock")
    total += levels.shape[1] * distance.pdist(levels, "hamming")
    return distance.squareform(total / table.shape[1])


def medoid_fits(matrix: Array, ks: Sequence[int]) -> Iterator[Any]:
    # The package is quicker on a matrix in column order, and the transpose is that at no cost.
    return (kmedoids.fasterpam(matrix.T, k, random_state=0, n_cpu=1) for k in ks)


def partitions(method: str, x: Array, ks: Sequence[int], matrix: Array = None) -> list[Array]:
    if method == "ward":
        merges = fastcluster.linkage_vector(x, "ward")
        return [hierarchy.fcluster(merges, k, "maxclust") - 1 for k in ks]
    if method == "kmeans":
        return [cluster.KMeans(k, n_init=25, max_iter=100, random_state=0).fit_predict(x) for k in ks]
    return [fit.labels.astype(int) for fit in medoid_fits(distance.cdist(x, x) if matrix is None else matrix, ks)]


def centres(x: Array, labels: Array) -> Array:
    return np.stack([np.bincount(labels, column) for column in x.T], axis=1) / np.bincount(labels)[:, None]


def log_dispersions(x: Array, found: list[Array]) -> Array:
    return np.log([np.square(x - centres(x, labels)[labels]).sum() for labels in found])


def null_dispersions(method: str, low: Array, high: Array, rows: int, seed: int) -> Array:
    uniform = np.random.default_rng(seed).uniform(low, high, (rows, len(low)))
    return log_dispersions(uniform, partitions(method, uniform, KS))


def reassigned(method: str, x: Array, matrix: Array, seed: int) -> Array:
    n = len(matrix if x is None else x)
    drawn = np.unique(np.random.default_rng(seed).choice(n, n))
    if x is None:
        (fit,) = medoid_fits(matrix[np.ix_(drawn, drawn)], [CHOSEN])
        return matrix[drawn[fit.medoids]].argmin(axis=0)
    (labels,) = partitions(method, x[drawn], [CHOSEN])
    return distance.cdist(x, centres(x[drawn], labels)).argmin(axis=1)


def resampling(labels: Array, assignments: Array) -> dict[str, Any]:
    best = []
    for assigned in assignments:
        both = metrics.cluster.contingency_matrix(labels, assigned)
        best.append((both / (np.add.outer(both.sum(axis=1), both.sum(axis=0)) - both)).max(axis=1))
    indicators = (assignments.T[:, :, None] == np.arange(CHOSEN)).reshape(len(labels), -1).astype(np.float32)
    parted = 1 - distance.squareform(indicators @ indicators.T, checks=False) / len(assignments)
    pac = float(np.mean(np.abs(parted - 0.5) < 0.4))
    agreed = hierarchy.fcluster(fastcluster.linkage(parted, "average"), CHOSEN, "maxclust")
    return {
        "stability": np.mean(best, axis=0),
        "ari": metrics.adjusted_rand_score(labels, agreed),
        "pac": pac,
    }


def scaling_fit(matrix: Array, is_euclidean: bool) -> float:
    inner = np.square(matrix) / -2
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1)[:, None]
    leading, _ = eigsh(inner, k=2, which="LA")
    return float(leading.sum() / (np.trace(inner) if is_euclidean else np.abs(np.linalg.eigvalsh(inner)).sum()))


def study(method: str, table: pd.DataFrame) -> dict[str, Any]:
    x = None if method == "gower" else z_scores(table)
    matrix = gower(table) if x is None else distance.squareform(distance.pdist(x))
    found, on_all_cores = partitions(method, x, KS, matrix), Parallel(n_jobs=-1)
    answer = {"silhouette": [metrics.silhouette_score(matrix, labels, metric="precomputed") for labels in found]}
    if x is not None:
        for index in (metrics.calinski_harabasz_score, metrics.davies_bouldin_score):
            answer[index.__name__] = [index(x, labels) for labels in found]
        scores = x @ np.linalg.eigh(x.T @ x)[1]
        box = scores.min(axis=0), scores.max(axis=0), len(x)
        nulls = on_all_cores(delayed(null_dispersions)(method, *box, seed) for seed in range(REPLICATES))
        answer["gap"] = np.mean(nulls, axis=0) - log_dispersions(x, found)
    given = (None, matrix) if method in ("pam", "gower") else (x, None)
    assignments = on_all_cores(delayed(reassigned)(method, *given, seed) for seed in range(REPLICATES))
    chosen = found[KS.index(CHOSEN)]
    return answer | resampling(chosen, np.array(assignments)) | {"fit": scaling_fit(matrix, x is not None)}


def alone(job: str, table: pd.DataFrame) -> dict[str, Any]:
    """One library's work, timed without the imports and the reading."""
    x, began = z_scores(table), time.perf_counter()
    if job == "tree":
        values = fastcluster.linkage_vector(x, "ward")[:, 2]
    else:
        values = [cluster.KMeans(k, n_init=25, max_iter=100, random_state=0).fit(x).inertia_ for k in KS]
    return {"seconds": time.perf_counter() - began, "values": values}


if __name__ == "__main__":
    name, path = sys.argv[1:]
    answer = (alone if name in ("fits", "tree") else study)(name, pd.read_csv(path))
    print(json.dumps(answer, default=np.ndarray.tolist))
