"""Every method, metric and kind of study, on small, tall and wide tables, beside a library call or a fast sibling.

    pip install ".[benchmark]"
    python benchmarks/breadth.py [floors] [methods] [metrics] [studies] [predict] [readers]
        [--only PATTERN] [--scale 0.6] [--cpu] [--release FOLDER]

It prints each row as it is measured, then the worst ratios, and fails if a row is above its floor. `floors` takes a
few minutes. Its rows beside release 0.1.0 need that in a folder: in a checkout of it, pip install --no-deps -t FOLDER .
"""

import argparse
import os
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from comparisons import PARTS, Job, Sizes

from partita.schemas.errors import Refusal

ENOUGH = 0.3
"""Seconds. A job is repeated until it has taken as long, and its best time counts."""
LONG = 10.0
"""Seconds. A job that takes longer runs once, as loading its kernels then hardly counts."""
NOTICED = 0.25
"""Seconds. Below this, a ratio shows only the fixed cost of checking a call's arguments and results."""


def cpu_seconds() -> float:
    """Of this process and those that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def seconds(job: Job, clock: Callable[[], float]) -> float:
    times: list[float] = []
    while not times or (times[0] < LONG and sum(times[1:]) < ENOUGH and len(times) < 200):
        began = clock()
        job()
        times.append(clock() - began)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    parser.add_argument("--only", default="", help="A regular expression that a row's name must match.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies the long side of every table.")
    parser.add_argument("--cpu", action="store_true", help="Compare processor time, as on a busy machine.")
    parser.add_argument("--release", type=Path, help="The folder that holds release 0.1.0.")
    arguments = parser.parse_args()
    clock = cpu_seconds if arguments.cpu else time.perf_counter
    warnings.simplefilter("ignore")
    if arguments.release:
        # As a namespace package, it would lose to the installed one wherever it stood on the path.
        (arguments.release / "partita" / "__init__.py").touch()

    found, missed = [], 0
    print("| Work | partita | Beside it | Its time | Ratio | Floor |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        sizes = Sizes(Path(folder), arguments.scale, arguments.release)
        for part in arguments.parts or PARTS:
            for row in PARTS[part](sizes):
                if not re.search(arguments.only, row.name):
                    continue
                try:
                    ours, theirs = (seconds(job, clock) for job in row.jobs())
                except Refusal as refusal:
                    print(f"| {row.name} | refused: {refusal} |")
                    missed += row.floor is not None
                else:
                    is_missed = row.floor is not None and ours / theirs > row.floor
                    floor = "" if row.floor is None else f"{row.floor:.2g}×{', missed' * is_missed}"
                    cells = row.name, f"{ours:.3g} s", row.beside, f"{theirs:.3g} s", f"{ours / theirs:.2f}×", floor
                    line = f"| {' | '.join(cells)} |"
                    print(line, flush=True)
                    found.append((ours / theirs, ours, line))
                    missed += is_missed
    for title, least in (("The worst ratios:", 0), (f"The worst of what takes over {NOTICED} s:", NOTICED)):
        worst = [line for _, ours, line in sorted(found, reverse=True) if ours > least]
        print(f"\n{title}", *worst[:5], sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
