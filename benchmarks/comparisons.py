"""The rows of `breadth.py`: some work of partita's, and what it is measured against."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import fastcluster
import kmedoids
import numpy as np
import pandas as pd
import pyreadstat
import xarray as xr
from processes import measure, partita_run
from scipy.spatial import KDTree, distance
from sklearn import cluster, mixture, neighbors, pipeline, preprocessing, tree
from tables import blobs, mixed

from partita.pipeline import run
from partita.pipeline.readers import read_table
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.dissimilarity.metrics import METRICS
from partita.stages.fit.linkage.records import LINKAGES
from partita.stages.fit.partition import fit

Job = Callable[[], object]
Jobs = tuple[Job, Job]
Keywords = dict[str, Any]
Shape = tuple[int, int]

K = 5
ONLY_THE_FIT: Keywords = {"gap": 0, "bootstrap": 0, "verdict": 0, "tendency": False, "mds": "none", "rules": False}
IN_A_PROCESS = "import sys, partita.pipeline as p; p.run(sys.argv[1], cache=False, quiet=True, **{}).write(sys.argv[2])"


@dataclass(frozen=True)
class Row:
    """`jobs()` makes the tables, and returns partita's job and the other. `floor` bounds their ratio."""

    name: str
    beside: str
    jobs: Callable[[], Jobs]
    floor: float | None = None


@dataclass(frozen=True)
class Sizes:
    folder: Path
    scale: float
    release: Path | None

    def of(self, rows: int, columns: int = 8) -> Shape:
        """The shape with its long side scaled."""
        return (round(rows * self.scale), columns) if rows >= columns else (rows, round(columns * self.scale))

    def shapes(self, tall: int) -> list[Shape]:
        """A small table, a tall one and a wide one."""
        return [self.of(150, 4), self.of(tall), self.of(200, 2000)]

    def csv(self, shape: Shape) -> Path:
        path = self.folder / f"{shape[0]}-{shape[1]}.csv"
        if not path.exists():
            table(shape).to_csv(path, index=False)
        return path


@lru_cache(2)
def table(shape: Shape) -> pd.DataFrame:
    return blobs(*shape)


def named(work: object, shape: Shape) -> str:
    if isinstance(work, dict):
        work = ", ".join(f"{key} = {value}" for key, value in work.items())
    return f"{work}, {shape[0]:,} × {shape[1]:,}"


def study(data: Any, **keywords: Any) -> Callable[[], Any]:
    return partial(run, data, cache=False, quiet=True, **keywords)


# Fits


def _medoids(x: Any, k: int) -> object:
    return kmedoids.fasterpam(distance.cdist(x, x).T, k, random_state=0, n_cpu=1)


def _tree(linkage: str, x: Any, k: int) -> object:
    if linkage in ("ward", "single", "centroid", "median") and x.shape[1] < 32:
        return fastcluster.linkage_vector(x, linkage)
    return fastcluster.linkage(distance.pdist(x), linkage.replace("mcquitty", "weighted"), preserve_input=False)


def _mixtures(x: Any, k: int) -> object:
    shapes = ("spherical", "diag", "tied", "full")[: 4 if len(x) > x.shape[1] else 2]
    return [mixture.GaussianMixture(k, covariance_type=shape, n_init=5, tol=1e-5).fit(x) for shape in shapes]


LIBRARIES: dict[str, tuple[str, Callable[[Any, int], object]]] = {
    "kmeans": ("KMeans, 25 starts", lambda x, k: cluster.KMeans(k, n_init=25, random_state=0).fit(x)),
    "pam": ("FasterPAM", _medoids),
    **{name: ("fastcluster", partial(_tree, name.replace("genie", "single"))) for name in LINKAGES},
    "mixture": ("GaussianMixture", _mixtures),
    "hdbscan": ("scikit-learn's HDBSCAN", lambda x, k: cluster.HDBSCAN(k, copy=True).fit(x)),
    "spectral": ("SpectralClustering", lambda x, k: cluster.SpectralClustering(k, affinity="nearest_neighbors").fit(x)),
}


def _choice(method: str) -> Keywords:
    return {"method": "hierarchical", "linkage": method} if method in LINKAGES else {"method": method}


def _stages(method: str, shape: Shape) -> Jobs:
    x = np.unique(table(shape), axis=0)
    matrix = xr.DataArray(x, coords={"object": range(len(x)), "variable": range(x.shape[1])})
    return lambda: fit(dissimilarity(matrix), [K], FitOptions(**_choice(method))), lambda: LIBRARIES[method][1](x, K)


def _run(method: str, shape: Shape, k: int = K) -> Jobs:
    data, sweep = table(shape), {} if method == "hdbscan" else {"k": k}
    ours = study(data, **_choice(method), **sweep, **ONLY_THE_FIT)
    return ours, lambda: LIBRARIES[method][1](preprocessing.scale(data.to_numpy()), k)


def methods(sizes: Sizes) -> Iterator[Row]:
    """One fit, through the stages and through `run`, which also prepares the table and takes the indices."""
    for shape, method in product(sizes.shapes(4000), LIBRARIES):
        yield Row(named(f"{method} by the stages", shape), LIBRARIES[method][0], partial(_stages, method, shape))
        yield Row(named(f"{method} by run", shape), LIBRARIES[method][0], partial(_run, method, shape))


# Whole studies


def _siblings(shape: Shape, own: Keywords, shared: Keywords) -> Jobs:
    data, metric = table(shape), METRICS[own.get("metric", "euclidean")]
    if metric.accepts == "binary" or metric.needs_counts:
        data = data.clip(lower=0)
        own = own | ({} if metric.needs_counts else {"transform": "presence"})
    return study(data, **shared | own), study(table(shape), **shared)


def _beside_euclidean(shape: Shape, method: str, metric: Keywords, **checks: Any) -> Row:
    jobs = partial(_siblings, shape, metric, _choice(method) | checks)
    return Row(named(f"{method}, {' '.join(map(str, metric.values()))}", shape), "Euclidean", jobs, 4)


def metrics(sizes: Sizes) -> Iterator[Row]:
    """Each metric beside Euclidean distance, in a study with a fifth of the references and resamples."""
    others: list[Keywords] = [{"metric": name} for name in METRICS if name not in ("euclidean", "minkowski")]
    others += [{"metric": "minkowski", "minkowski_p": power} for power in (3, 1.5, 2.7)]
    for shape, metric in product(sizes.shapes(3000), others):
        record = METRICS[metric["metric"]]
        for method in ("kmeans", "pam", "ward", "average", "single", "hdbscan", "spectral"):
            if (method != "kmeans" or record.has_points) and not (record.whitens and shape[0] <= shape[1]):
                yield _beside_euclidean(shape, method, metric, gap=20, bootstrap=20)


def _weighted(shape: Shape, method: str) -> Jobs:
    data = table(shape)
    weighted = data.assign(wt=np.random.default_rng(0).lognormal(0, 0.5, len(data)))
    return study(weighted, sample_weight="wt", **_choice(method)), study(data, **_choice(method))


def _decision_tree(shape: Shape) -> Jobs:
    data = table(shape)
    target = np.where(data.sum(axis=1) > 0, "above", "below")
    # A fit, and ten more for its cross-validation.
    return study(data.assign(y=target), target="y"), lambda: [
        tree.DecisionTreeClassifier(min_samples_leaf=7).fit(data, target) for _ in range(11)
    ]


def _command(sizes: Sizes, shape: Shape) -> Jobs:
    path, out = sizes.csv(shape), sizes.folder / f"out-{shape[0]}-{shape[1]}"
    return partial(partita_run, path, "", out), lambda: study(path)().write(out)


def studies(sizes: Sizes) -> Iterator[Row]:
    """Each kind of study beside the default one."""
    kinds: list[Keywords] = [{"method": name} for name in ("pam", "mixture", "hdbscan", "spectral", "auto")]
    kinds += [{"linkage": name} for name in ("ward", "average", "genie")]
    kinds += [{"reduce": 3}, {"mds": "tsne"}, {"mds": "nonmetric"}, {"choose": "stability"}]
    kinds += [{"mode": "variables"}, {"mode": "biclusters"}]
    for shape in sizes.shapes(3000):
        for kind in kinds:
            yield Row(named(kind, shape), "the default study", partial(_siblings, shape, kind, {}))
        for method in ("kmeans", "pam", "ward"):
            yield Row(named(f"{method} with weights", shape), "without", partial(_weighted, shape, method))
        yield Row(named("decision tree", shape), "scikit-learn's", partial(_decision_tree, shape))
        yield Row(named("the command", shape), "run and write", partial(_command, sizes, shape))


# Prediction and files


def _predict(method: str, fitted: Shape, rows: int) -> Jobs:
    both = table((fitted[0] + rows, fitted[1]))
    data, new = both[: fitted[0]], both[fitted[0] :]
    result = study(data, **_choice(method), **({} if method == "hdbscan" else {"k": K}), **ONLY_THE_FIT)()
    if method in LINKAGES and fitted[1] < 32:
        return partial(result.predict, new), lambda: KDTree(data).query(new)
    last = {
        "kmeans": cluster.KMeans(K),
        "pam": cluster.KMeans(K),
        "mixture": mixture.GaussianMixture(K, covariance_type="diag"),
    }
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), last.get(method, neighbors.KNeighborsClassifier(1)))
    return partial(result.predict, new), partial(model.fit(data, result.labels.to_numpy(int)).predict, new)


def _prediction(method: str, fitted: Shape, rows: int, floor: float | None = None) -> Row:
    beside = "KDTree" if method in LINKAGES and fitted[1] < 32 else "scikit-learn's pipeline"
    return Row(named(f"predict {rows:,} by {method}", fitted), beside, partial(_predict, method, fitted, rows), floor)


def predict(sizes: Sizes) -> Iterator[Row]:
    for shape, method in product(sizes.shapes(4000), ("kmeans", "pam", "ward", "mixture", "hdbscan", "spectral")):
        for rows in (1, round(2e6 * sizes.scale / shape[1])):
            yield _prediction(method, shape, rows)


FORMATS: dict[str, tuple[Callable[[pd.DataFrame, Path], object], Callable[[Path], object]]] = {
    "csv": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "csv.gz": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "feather": (pd.DataFrame.to_feather, pd.read_feather),
    "xlsx": (lambda frame, path: frame.to_excel(path, index=False), partial(pd.read_excel, engine="calamine")),
    "sav": (pyreadstat.write_sav, pyreadstat.read_sav),
    "dta": (pyreadstat.write_dta, pyreadstat.read_dta),
}


def _read(sizes: Sizes, shape: Shape, ending: str) -> Jobs:
    path, (write, read) = sizes.folder / f"table.{ending}", FORMATS[ending]
    write(mixed(shape[0]) if shape[1] == 8 else table(shape), path)
    return partial(read_table, path), partial(read, path)


def readers(sizes: Sizes) -> Iterator[Row]:
    for shape, ending in product(sizes.shapes(50_000), FORMATS):
        yield Row(named(f"read {ending}", shape), "pandas or pyreadstat", partial(_read, sizes, shape, ending))


# The floors


def _given(rows: int) -> Jobs:
    pairs = distance.pdist(table((rows, 8)))
    ours = study(distance.squareform(pairs), kind="dissimilarity", linkage="average", k=K, **ONLY_THE_FIT)
    return ours, partial(fastcluster.linkage, pairs, "average")


def _releases(sizes: Sizes, shape: Shape, keywords: Keywords) -> Jobs:
    def job(shape: Shape, keywords: Keywords, is_old: bool) -> Job:
        out, variables = sizes.folder / f"{is_old}-{shape[0]}-{shape[1]}", {"PYTHONPATH": str(sizes.release)}
        command = [sys.executable, "-c", IN_A_PROCESS.format(keywords), sizes.csv(shape), out]
        return partial(measure, command, variables if is_old else None)

    # These studies are too long to run twice, so a short one compiles their kernels.
    for is_old in (False, True):
        job((200, min(shape[1], 100)), keywords | {"gap": 2, "bootstrap": 10}, is_old)()
    return job(shape, keywords, False), job(shape, keywords, True)


def floors(sizes: Sizes) -> Iterator[Row]:
    """What was once slower than a plain library call, and must not be again."""
    for power in (3, 2.7):
        yield _beside_euclidean(sizes.of(3000), "pam", {"metric": "minkowski", "minkowski_p": power})
    for method in ("ward", "single", "average", "centroid"):
        for metric in ({"metric": "manhattan"}, {"metric": "minkowski", "minkowski_p": 2.7}):
            yield _beside_euclidean(sizes.of(3000), method, metric)
    for method, shape, k, floor in (
        ("kmeans", sizes.of(20_000, 384), 20, 1),
        ("ward", sizes.of(200, 15_000), K, 2),
        ("kmeans", sizes.of(150, 4), 3, 3),
    ):
        yield Row(named(f"{method} by run", shape), LIBRARIES[method][0], partial(_run, method, shape, k), floor)
    rows = sizes.of(4000)[0]
    yield Row(named("average, a given matrix", (rows, rows)), "fastcluster", partial(_given, rows), 4)
    yield _prediction("ward", sizes.of(50_000), sizes.of(200_000)[0], 1)
    for rows in (1, sizes.of(1_000_000)[0]):
        yield _prediction("kmeans", sizes.of(2000), rows, 3)
    slow_studies: list[tuple[Shape, Keywords]] = [
        (sizes.of(200, 15_000), {}),
        (sizes.of(200, 15_000), {"linkage": "ward"}),
        (sizes.of(2000, 1000), {"method": "kmeans"}),
        (sizes.of(2000), {"method": "kmeans", "k": "2..100"}),
    ]
    for shape, keywords in slow_studies if sizes.release else ():
        yield Row(
            named(keywords or "the default study", shape),
            "release 0.1.0",
            partial(_releases, sizes, shape, keywords),
            1 / 3,
        )


PARTS = {part.__name__: part for part in (floors, methods, metrics, studies, predict, readers)}
