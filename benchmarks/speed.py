"""Speed and memory, as ratios measured side by side. Run it on a machine that is doing nothing else.

    pip install ".[benchmark]"
    python benchmarks/speed.py [studies] [search] [scale] [shapes] [growth] [extras] [startup] [--repeats 3]

It prints the tables of docs/performance.md. Every run is a whole process, from the CSV file to the result folder.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from processes import PARTITA, Measured, measure, partita_run, peer, planned_bytes
from tables import table_file

Lines = Iterator[Sequence[str]]
AS_THE_SCRIPT = (
    "--choose 5 --set checks.verdict=0 --set output.report=false --set output.rules=false --set output.netcdf=false"
    " --set output.workbook=false"
)
STUDIES = {
    "kmeans": ("blobs", 2000, "--method kmeans"),
    "pam": ("blobs", 2000, "--method pam"),
    "ward": ("blobs", 5000, "--linkage ward"),
    "gower": ("mixed", 5000, "--metric gower"),
}
SHAPES = (
    ("blobs", 100_000, "--linkage single"),
    ("mixed", 200_000, "--metric gower"),
    ("wide", 2000, "--method kmeans"),
    ("wide", 2000, "--method pam"),
    ("wide", 2000, "--linkage ward"),
    ("wide", 2000, "--mode variables"),
    ("wide", 2000, "--mode variables --metric correlation --linkage average"),
    ("likert", 20_000, "--method kmeans"),
    ("blobs", 2000, "--k 2..100 --method kmeans"),
    ("blobs", 2000, "--k 2..100 --method kmeans --set checks.gap=0"),
    ("blobs", 2000, "--k 2..100 --method pam"),
    ("blobs", 2000, "--k 2..100 --linkage ward"),
)
GROWTH = (
    ("blobs", 100_000, "--method kmeans"),
    ("blobs", 20_000, "--method pam"),
    ("blobs", 20_000, "--linkage ward"),
    ("blobs", 20_000, "--linkage single"),
    ("blobs", 2000, "--linkage average"),
)
ONLY_THE_FIT = "--set checks.gap=0 --set checks.bootstrap=0 --set checks.verdict=0"
LIBRARIES = "import dask.threaded, joblib, numba, pandas, pandera.pandas, pandera.xarray, scipy.linalg, xarray"


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeats: int
    script: Path | None

    @property
    def out(self) -> Path:
        return self.folder / "out"

    def run(self, kind: str, rows: int, flags: str) -> Measured:
        return partita_run(table_file(self.folder, kind, rows), flags, self.out)

    def compile_for(self, kind: str, flags: str) -> None:
        """A small run that takes the same code paths, sampling included."""
        few = "--set checks.gap=2 --set checks.bootstrap=10"
        for sampling in ("", "--set sample_size=1000"):
            self.run(kind, 2000 if kind == "wide" else 2500, f"{flags} {few} {sampling}")

    def medians(self, *jobs: Callable[[], Measured]) -> list[float]:
        """The jobs take turns, so that a slow spell of the machine hits them alike."""
        rounds = [[job().seconds for job in jobs] for _ in range(self.repeats)]
        return [median(times) for times in zip(*rounds, strict=True)]

    def memory(self, kind: str, rows: int, flags: str, found: Measured) -> list[str]:
        planned = planned_bytes(table_file(self.folder, kind, rows), flags)
        return [megabytes(found.peak_bytes), megabytes(planned)]


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def studies(bench: Bench) -> Lines:
    yield "Study", "Table", "Script", "partita", "Ratio", "One worker", "Two against one"
    for name, (kind, rows, method) in STUDIES.items():
        flags = f"{method} {AS_THE_SCRIPT}"
        bench.run(kind, rows, flags)
        theirs, ours, one = bench.medians(
            partial(peer, name, table_file(bench.folder, kind, rows), bench.script),
            partial(bench.run, kind, rows, flags),
            partial(bench.run, kind, rows, f"{flags} --workers 1"),
        )
        times = (f"{theirs:.1f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}×", f"{one:.2f} s", f"{one / ours:.2f}×")
        yield name, f"{kind}, {rows:,}", *times


def search(bench: Bench) -> Lines:
    yield "Table", "The default study", "Peak", "Planned", "With `--method kmeans`", "Ratio"
    for flags in ("", "--method kmeans"):
        bench.compile_for("blobs", flags)
    for kind, rows in (("blobs", 2000), ("wide", 2000), ("blobs", 1_000_000)):
        auto, kmeans = (bench.run(kind, rows, flags) for flags in ("", "--method kmeans"))
        times = f"{kmeans.seconds:.1f} s", f"{auto.seconds / kmeans.seconds:.2f}"
        yield f"{kind}, {rows:,}", f"{auto.seconds:.1f} s", *bench.memory(kind, rows, "", auto), *times


def scale(bench: Bench) -> Lines:
    yield "Study", "partita", "Peak", "Planned", "The library alone", "Ratio", "Agreement"
    for job, rows, flags in (("fits", 1_000_000, "--method kmeans"), ("tree", 100_000, "--linkage ward")):
        bench.compile_for("blobs", flags)
        ours = bench.run("blobs", rows, flags)
        theirs = json.loads(peer(job, table_file(bench.folder, "blobs", rows)).output)
        file, column = ("solutions", "wss") if job == "fits" else ("merges", "height")
        excess = pd.read_csv(bench.out / f"{file}.csv")[column].to_numpy() / np.array(theirs["values"]) - 1
        yield (
            f"{flags}, {rows:,} rows",
            f"{ours.seconds:.1f} s",
            *bench.memory("blobs", rows, flags, ours),
            f"{theirs['seconds']:.1f} s",
            f"{theirs['seconds'] / ours.seconds:.1f}×",
            f"{column} from {excess.min():+.1e} to {excess.max():+.1e}",
        )


def shapes(bench: Bench) -> Lines:
    yield "Table", "Study", "Time", "Peak", "Planned"
    for kind, rows, flags in SHAPES:
        bench.compile_for(kind, flags.replace("2..100", "2..3"))
        found = bench.run(kind, rows, flags)
        yield (
            f"{kind}, {rows:,}",
            f"`{flags}`",
            f"{found.seconds:.1f} s",
            *bench.memory(kind, rows, flags, found),
        )


def growth(bench: Bench) -> Lines:
    yield "Method", "n", "Fit at n", "Fit at 10n", "Run at n", "Run at 10n", "Peak at n", "Peak at 10n"
    for kind, rows, method in GROWTH:
        bench.compile_for(kind, method)
        fits, runs = [], []
        for size in (rows, 10 * rows):
            runs.append(bench.run(kind, size, f"{method} {ONLY_THE_FIT}"))
            fits.append(json.loads((bench.out / "manifest.json").read_text())["stages"]["fit"]["seconds"])
        times = (f"{seconds:.2f} s" for seconds in (*fits, *(run.seconds for run in runs)))
        yield f"`{method}`", f"{rows:,}", *times, *(megabytes(run.peak_bytes) for run in runs)


def extras(bench: Bench) -> Lines:
    yield "Default study", "With", "Without", "Time with ÷ without"
    bench.run("blobs", 2000, "")
    for name, rows, off in (
        ("The verdict", 2000, "--set checks.verdict=0"),
        ("The report", 2000, "--set output.report=false"),
        ("A second worker", 20_000, "--workers 1"),
    ):
        full, less = bench.medians(partial(bench.run, "blobs", rows, ""), partial(bench.run, "blobs", rows, off))
        yield f"{name}, {rows:,} rows", f"{full:.2f} s", f"{less:.2f} s", f"{full / less:.2f}"


def startup(bench: Bench) -> Lines:
    yield "Start-up", "Time"
    table = table_file(bench.folder, "blobs", 2000)
    warm = [PARTITA, "run", table, "--quiet", "--out", bench.out, "--cache", bench.folder / "cache"]
    measure(warm)
    jobs = {
        "`partita --help`": partial(measure, [PARTITA, "--help"]),
        "A refused setting": partial(measure, [PARTITA, "run", table, "--k", "0"], status=2),
        "Importing the libraries": partial(measure, [sys.executable, "-c", LIBRARIES]),
        "A repeated default study": partial(measure, warm),
    }
    for name, seconds in zip(jobs, bench.medians(*jobs.values()), strict=True):
        yield name, f"{seconds:.2f} s"
    for kind, _, flags in (("blobs", 2000, "--method auto"), *STUDIES.values()):
        with tempfile.TemporaryDirectory() as kernels:
            first = partita_run(table_file(bench.folder, kind, 2000), flags, bench.out, {"NUMBA_CACHE_DIR": kernels})
        yield f"An installation's first study, `{flags}`", f"{first.seconds:.1f} s"


PARTS = {part.__name__: part for part in (studies, search, scale, shapes, growth, extras, startup)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    parser.add_argument("--repeats", type=int, default=3, help="Short runs report the median of this many.")
    parser.add_argument("--script", type=Path, help="A script of your own to measure the studies against.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts or PARTS:
            for number, cells in enumerate(PARTS[name](Bench(Path(folder), arguments.repeats, arguments.script))):
                print("|", " | ".join(cells), "|", flush=True)
                if number == 0:
                    print("|---" * len(cells) + "|")
            print()


if __name__ == "__main__":
    main()
