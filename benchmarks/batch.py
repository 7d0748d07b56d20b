"""A batch by group against a command for each group, and its memory at a tenth of the groups.

    python benchmarks/batch.py [--groups 200] [--commands 10] [--flags "--method kmeans"]

The time of all the commands is estimated from the first few.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from processes import partita_run
from tables import table_file

ROWS = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--groups", type=int, default=200)
    parser.add_argument("--commands", type=int, default=10)
    parser.add_argument("--flags", default="")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = pd.read_csv(table_file(folder, "blobs", ROWS * arguments.groups))
        table["store"] = [f"store {number}" for number in np.arange(len(table)) // ROWS]

        def run(first: int, groups: int, flags: str = ""):
            table[first * ROWS : (first + groups) * ROWS].to_csv(folder / "stores.csv", index=False)
            return partita_run(folder / "stores.csv", f"{arguments.flags} {flags}", folder / f"out-{first}-{groups}")

        run(0, 1)  # Compiles the kernels.
        alone = np.mean([run(group, 1).seconds for group in range(arguments.commands)])
        print("| Groups | Batch | Commands | Ratio | Peak of a process |\n|---|---|---|---|---|")
        for groups in (max(6, arguments.groups // 10), arguments.groups):
            batch = run(0, groups, "--set data.by=store")
            times = f"{batch.seconds:.1f} s | {alone * groups:.1f} s | {batch.seconds / alone / groups:.2f}"
            print(f"| {groups} | {times} | {batch.peak_bytes / 1e6:,.0f} MB |")


if __name__ == "__main__":
    main()
