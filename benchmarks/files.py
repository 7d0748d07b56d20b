"""Reading and writing CSV files, beside pandas' and Arrow's own calls, in seconds of CPU on one thread.

    python benchmarks/files.py [small|tall|wide ...]

partita keeps each cell as typed, finds the layout and guards against formulas. The others do none of that.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv
from tables import blobs

from partita.pipeline.files.csv_tables import write_csv
from partita.pipeline.readers import read_table

SHAPES = {"small": (300, 8), "tall": (1_000_000, 8), "wide": (200, 100_000)}


def seconds(call: Callable[[], object]) -> float:
    """The best of as many calls as fit in a second."""
    times: list[float] = []
    while sum(times) < 1:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def measure(name: str, path: Path) -> None:
    numbers = blobs(*SHAPES[name])
    with path.open("wb") as file:
        write_csv(numbers, file, escape=False)
    one_block = csv.ReadOptions(use_threads=False, block_size=path.stat().st_size + 1)
    reads = (lambda: read_table(path), lambda: pd.read_csv(path), lambda: csv.read_csv(path, one_block).to_pandas())
    print(f"| {name} | read |", *(f"{seconds(call):.3g} |" for call in reads), flush=True)
    for job, frame in (("write numbers", numbers), ("write text", read_table(path).cells)):
        writes = (
            lambda frame=frame: write_csv(frame, io.BytesIO(), escape=True),
            lambda frame=frame: frame.to_csv(io.BytesIO(), index=False),
            lambda frame=frame: csv.write_csv(pa.Table.from_pandas(frame), io.BytesIO()),
        )
        print(f"| {name} | {job} |", *(f"{seconds(call):.3g} |" for call in writes), flush=True)


if __name__ == "__main__":
    pa.set_cpu_count(1)
    print("| Table | Job | partita | pandas | Arrow |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for shape in sys.argv[1:] or SHAPES:
            measure(shape, Path(folder, "table.csv"))
