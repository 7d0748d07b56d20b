"""The peak memory of whole runs against `partita plan`, which must be at or above it, and not far above.

    python benchmarks/memory.py [--only PATTERN] [--workers 2]

Each table is about the smallest on which its part of the plan outweighs the libraries. The runs have few gap
references and resamples, which take turns on the workers and so cost time and not memory.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from processes import partita_run, planned_bytes
from tables import table_file

MOST_EXCESS = 1.6
FEW = "--set checks.gap=4 --set checks.bootstrap=20"
RUNS = {
    "first": ("blobs", 300, f"--method kmeans {FEW}"),
    "small": ("blobs", 300, f"--method kmeans {FEW}"),
    "kmeans": ("blobs", 300_000, f"--method kmeans {FEW}"),
    "kmeans-tall": ("blobs", 1_000_000, f"--method kmeans {FEW}"),
    "ward": ("blobs", 100_000, f"--linkage ward {FEW}"),
    "gower": ("mixed", 100_000, f"--metric gower {FEW}"),
    "pam": ("blobs", 20_000, f"--method pam {FEW}"),
    "likert": ("likert", 20_000, f"--method kmeans {FEW}"),
    "wide-kmeans": ("wide", 2000, f"--method kmeans {FEW}"),
    "wide-ward": ("wide", 2000, f"--linkage ward {FEW}"),
    "wide-correlation": ("wide", 2000, f"--mode variables --metric correlation --linkage average {FEW}"),
    "mixture": ("blobs", 50_000, f"--method mixture --k 2..5 {FEW}"),
    "hdbscan": ("blobs", 50_000, f"--method hdbscan {FEW}"),
    "spectral": ("blobs", 30_000, f"--method spectral {FEW}"),
    "genie": ("blobs", 50_000, f"--linkage genie {FEW}"),
    "reduce": ("wide", 2000, f"--method kmeans --set cluster.reduce=10 {FEW}"),
    "survey": ("survey", 100_000, f"--method kmeans --set data.sample_weight=w --set data.truth=known {FEW}"),
    "tree": ("mixed", 200_000, "--set decision_tree.target=v7"),
    "bicluster": ("wide", 2000, "--set bicluster.method=plaid"),
    "average": ("blobs", 10_000, f"--linkage average {FEW}"),
    "many-k": ("blobs", 2000, f"--k 2..100 --linkage ward {FEW}"),
    "single": ("blobs", 100_000, f"--linkage single {FEW}"),
    "wide-pam": ("wide", 2000, f"--method pam {FEW}"),
    "wide-variables": ("wide", 2000, f"--mode variables {FEW}"),
    "very-wide": ("very_wide", 200, f"--linkage ward {FEW}"),
    "ward-first": ("blobs", 100_000, f"--linkage ward {FEW}"),
    "hdbscan-tall": ("blobs", 200_000, f"--method hdbscan {FEW}"),
    "genie-tall": ("blobs", 200_000, f"--linkage genie {FEW}"),
    "auto": ("blobs", 2000, FEW),
    "auto-first": ("blobs", 2000, FEW),
    "auto-tall": ("mixed", 50_000, FEW),
    "auto-wide": ("wide", 2000, FEW),
}
"""A run whose name ends in "first" starts without compiled kernels."""


def peak_bytes(name: str, folder: Path, workers: int) -> int:
    kind, rows, flags = RUNS[name]
    with tempfile.TemporaryDirectory() as kernels:
        variables = {"NUMBA_CACHE_DIR": kernels} if name.endswith("first") else {}
        table = table_file(folder, kind, rows)
        return partita_run(table, f"{flags} --workers {workers}", folder / name, variables).peak_bytes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="a regular expression for the runs' names")
    parser.add_argument("--workers", type=int, default=2)
    arguments, missed = parser.parse_args(), []
    print("| Run | Table | Peak | Planned | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(re.compile(arguments.only).search, RUNS):
            kind, rows, flags = RUNS[name]
            peak = peak_bytes(name, Path(folder), arguments.workers)
            planned = planned_bytes(table_file(Path(folder), kind, rows), f"{flags} --workers {arguments.workers}")
            sizes = f"{peak / 1e6:,.0f} MB | {planned / 1e6:,.0f} MB"
            print(f"| {name} | {kind}, {rows:,} | {sizes} | {planned / peak:.2f} |", flush=True)
            if not peak <= planned <= MOST_EXCESS * peak:
                missed.append(name)
    if missed:
        print(f"The plan is under the peak, or over {MOST_EXCESS} times it, for {', '.join(missed)}.", file=sys.stderr)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
