"""Recovery, false alarms, CPU time and memory of the biclustering algorithms.

    python benchmarks/biclustering.py recovery [--matrices 50] [--rscript Rscript]
    python benchmarks/biclustering.py noise [--matrices 200]
    python benchmarks/biclustering.py scale

`recovery` fits 500 × 50 matrices with planted blocks, and with `--rscript` so does R's biclust. `noise`
counts Plaid's layers in noise. `scale` runs the whole command on 20,000 × 200 tables.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import consensus_score
from threadpoolctl import threadpool_limits

from partita.schemas.arrays import Bools, Floats
from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster.fit import ALGORITHMS

Members = tuple[Bools, Bools]
Planted = tuple[Floats, Members]
Fitted = tuple[float, Members]
Generator = np.random.Generator

AS_IN_R: dict[str, dict[str, Any]] = {"plaid": {"shuffles": 3}, "bimax": {"order": "discovery"}}
NOT_IN_BICLUST = {"fabia"}


def _stretches(rng: Generator, size: int, spans: list[tuple[float, float]]) -> Bools:
    """For each span of [0, 1), the lines that a random ranking puts there."""
    places = (rng.permutation(size) + 0.5) / size
    return np.array([(low <= places) & (places < high) for low, high in spans])


def _three(rng: Generator, n: int, p: int, width: float, step: float) -> Members:
    """Three blocks that take `width` of each axis. They overlap if `step` is less."""
    spans = [(block * step, block * step + width * (1 - block / 8)) for block in range(3)]
    return _stretches(rng, n, spans), _stretches(rng, p, spans)


def _cells(members: Members) -> Iterator[tuple[Any, int, int]]:
    return ((np.ix_(r, c), r.sum(), c.sum()) for r, c in zip(*members, strict=True))


def layers(rng: Generator, n: int, p: int) -> Planted:
    """Overlapping additive layers on row and column effects."""
    x = rng.normal(size=(n, 1)) + rng.normal(size=p) + rng.normal(0, 0.5, (n, p))
    members = _three(rng, n, p, width=0.18, step=0.14)
    for level, (cells, height, width) in enumerate(_cells(members)):
        x[cells] += 5 - level + rng.normal(0, 0.3, (height, 1)) + rng.normal(0, 0.3, width)
    return x, members


def peaks(rng: Generator, n: int, p: int) -> Planted:
    """Separate blocks of high values."""
    x, members = rng.normal(size=(n, p)), _three(rng, n, p, width=0.18, step=0.2)
    for cells, height, width in _cells(members):
        x[cells] = rng.uniform(3, 5, (height, width))
    return x, members


def parallels(rng: Generator, n: int, p: int) -> Planted:
    """Blocks of parallel rows, at the level of the noise around them."""
    x, members = rng.uniform(-5, 5, (n, p)), _three(rng, n, p, width=0.34, step=0.34)
    for cells, height, width in _cells(members):
        x[cells] = rng.normal(rng.uniform(-1, 1, (height, 1)) + rng.uniform(-1, 1, width), 0.2)
    return x, members


def products(rng: Generator, n: int, p: int) -> Planted:
    """Overlapping rank-one blocks, whose rows have either sign."""
    x, members = rng.normal(size=(n, p)), _three(rng, n, p, width=0.16, step=0.13)
    for cells, height, width in _cells(members):
        x[cells] += rng.normal(rng.choice([-2, 2], (height, 1)), 0.4) * rng.normal(2, 0.4, width)
    return x, members


def checkerboard(rng: Generator, n: int, p: int) -> Planted:
    """Nine tiles at three levels."""
    spans = [(0, 0.4), (0.4, 0.73), (0.73, 1)]
    rows, columns = _stretches(rng, n, spans), _stretches(rng, p, spans)
    levels = 7 + 3 * ((rows.argmax(axis=0)[:, None] + columns.argmax(axis=0)) % 3)
    return rng.normal(levels, 1.5), (rows.repeat(3, axis=0), np.tile(columns, (3, 1)))


PATTERNS: dict[str, Callable[[Generator, int, int], Planted]] = {
    "plaid": layers,
    "bimax": peaks,
    "cheng_church": parallels,
    "fabia": products,
    "spectral": checkerboard,
}


def fit_here(matrices: list[Floats], **options: Any) -> Iterator[Fitted]:
    settings = BiclusterSettings(**options)
    fit = ALGORITHMS[settings.method].fit
    fit(matrices[0], settings, 42)  # Compiling is not timed.
    for x in matrices:
        start = time.process_time()
        (blocks,) = fit(x, settings, 42)
        yield time.process_time() - start, (blocks.rows, blocks.columns)


def fit_in_r(matrices: list[Floats], method: str, rscript: str) -> Iterator[Fitted]:
    n, p = matrices[0].shape
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.csv" for number in range(len(matrices))]
        for path, x in zip(paths, matrices, strict=True):
            np.savetxt(path, x, delimiter=",")
        command = [rscript, Path(__file__).with_suffix(".R"), method, *paths]
        lines = subprocess.check_output(command, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    for seconds, *blocks in map(str.split, lines.splitlines()):
        marks = np.array([[mark == "1" for mark in block] for block in blocks], bool).reshape(-1, n + p)
        yield float(seconds), (marks[:, :n], marks[:, n:])


def recovery(matrices: int, rscript: str | None) -> Iterator[dict[str, Any]]:
    for method, pattern in PATTERNS.items():
        planted = [pattern(np.random.default_rng(seed), 500, 50) for seed in range(matrices)]
        xs = [x for x, _ in planted]
        runs = {"partita": fit_here(xs, method=method)}
        if method in AS_IN_R:
            runs[f"partita, {AS_IN_R[method]}"] = fit_here(xs, method=method, **AS_IN_R[method])
        if rscript and method not in NOT_IN_BICLUST:
            runs["biclust"] = fit_in_r(xs, method, rscript)
        for name, run in runs.items():
            seconds, found = zip(*run, strict=True)
            pairs = zip(found, planted, strict=True)
            scores = [consensus_score(ours, truth) if len(ours[0]) else 0 for ours, (_, truth) in pairs]
            yield {"method": method, "by": name, "recovery": np.mean(scores), "ms": 1000 * np.mean(seconds)}


def noise(matrices: int) -> Iterator[dict[str, Any]]:
    for shape in ((500, 50), (200, 6), (40, 10)):
        for kind in ("standard_normal", "random", "standard_exponential"):
            xs = [getattr(np.random.default_rng(seed), kind)(shape) for seed in range(matrices)]
            alarms = [len(rows) > 0 for _, (rows, _) in fit_here(xs, method="plaid")]
            yield {"shape": shape, "noise": kind, "share with a layer": np.mean(alarms)}


def scale() -> Iterator[dict[str, Any]]:
    for method, pattern in PATTERNS.items():
        with tempfile.TemporaryDirectory() as folder:
            x, _ = pattern(np.random.default_rng(0), 20_000, 200)
            pd.DataFrame(x).add_prefix("v").to_parquet(Path(folder) / "table.parquet")
            command = f"partita run table.parquet --mode biclusters --method {method} --scale none --quiet"
            run = subprocess.Popen([*command.split(), "--no-cache"], cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(run.pid, 0)
            run.returncode = os.waitstatus_to_exitcode(status)
        seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9  # Linux counts in KiB.
        yield {"method": method, "exit": run.returncode, "CPU seconds": seconds, "peak GB": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["recovery", "noise", "scale"])
    parser.add_argument("--matrices", type=int, help="how many matrices of each kind")
    parser.add_argument("--rscript", help="an Rscript that has the package biclust")
    arguments = parser.parse_args()
    lines = {
        "recovery": recovery(arguments.matrices or 50, arguments.rscript),
        "noise": noise(arguments.matrices or 200),
        "scale": scale(),
    }[arguments.what]
    with threadpool_limits(1):
        print(pd.DataFrame(lines).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
