"""How often the verdict sees clusters, in simulated tables without and with groups.

    python benchmarks/verdict.py [--tables 4] [--seed 0] [--kind Arc]
    python benchmarks/verdict.py FOLDER...

It prints the tables of docs/verdict.md. Each kind is drawn `tables` times at each size. The first of those without
groups is also cut in three by k-means, to see how many of the boundaries are taken for valleys. Given folders
of CSV files with known groups in columns truth1, truth2, ..., it names those that are not called clustered.
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.cluster import KMeans
from verdict_tables import MIXTURES, OTHER_GROUPS, WITHOUT_GROUPS

from partita.stages.verdict.boundaries import boundaries
from partita.stages.verdict.decision import Examination, decide, examine, null_gains
from partita.stages.verdict.projections import Cloud

KINDS = WITHOUT_GROUPS | MIXTURES | OTHER_GROUPS
ROWS = (100, 300, 1000, 5000)
VARIABLES = (2, 5, 10, 30)
SEED, DRAWS, SIGNIFICANCE = 42, range(39), 0.05
"""The default settings."""


def matrix(table: pd.DataFrame) -> xr.DataArray:
    types = ["nominal" if dtype.kind == "i" else "numeric" for dtype in table.dtypes]
    x = xr.DataArray(table.to_numpy(float), coords={"object": table.index.values, "variable": list(map(str, table))})
    return x.assign_coords(type=("variable", types))


@cache
def cloud_gains(cloud: Cloud | None) -> xr.Dataset:
    """Many tables have the same null tables."""
    return null_gains(Examination(cloud=cloud), DRAWS, SEED)


def is_clustered(x: xr.DataArray) -> bool:
    examination = examine(x, SEED)
    nulls = null_gains(examination, DRAWS, SEED) if examination.survey else cloud_gains(examination.cloud)
    return bool(decide(examination, [nulls], SIGNIFICANCE).clustered)


def share_of_valleys(x: xr.DataArray) -> float:
    scores = ((x - x.mean("object")) / x.std("object")).fillna(0).values
    labels = KMeans(3, n_init=3, random_state=0).fit_predict(scores) + 1
    return float(np.mean([boundary.valley is True for boundary in boundaries(x, labels, SEED)]))


def trial(kind: str, rows: int, variables: int, number: int, seed: int) -> dict[str, object]:
    rng = np.random.default_rng([seed, crc32(kind.encode()), rows, variables, number])
    x = matrix(pd.DataFrame(KINDS[kind](rng, rows, variables)))
    found = {"kind": kind, "rows": rows, "variables": variables, "Clustered": is_clustered(x)}
    return found | ({"Valleys": share_of_valleys(x)} if kind in WITHOUT_GROUPS and number == 0 else {})


def read(path: Path) -> xr.DataArray:
    table = pd.read_csv(path)
    table = table.drop(columns=table.filter(regex=r"^truth\d").columns)
    words = table.select_dtypes(exclude="number").columns
    coded = table.assign(**{name: table[name].astype("category").cat.codes.replace(-1, np.nan) for name in words})
    return matrix(coded).assign_coords(type=("variable", np.where(table.columns.isin(words), "nominal", "numeric")))


def show(shares: pd.DataFrame, corner: str) -> None:
    print(f"| {corner} | {' | '.join(map(str, shares))} |\n{'|---' * (shares.shape[1] + 1)}|")
    for name, line in shares.iterrows():
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in line)} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--tables", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kind", choices=KINDS, action="append", help="only this kind; may be repeated")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        paths = sorted(folder.glob("*.csv*"))
        missed = [path.name for path in paths if not is_clustered(read(path))]
        print(f"{folder.name}: {len(paths) - len(missed)} of {len(paths)} are clustered. Missed: {missed}")
    if arguments.folders:
        return
    for title, kinds in (("No groups", WITHOUT_GROUPS), ("Normal groups", MIXTURES), ("Other groups", OTHER_GROUPS)):
        wanted = [kind for kind in kinds if kind in (arguments.kind or kinds)]
        if cases := list(product(wanted, ROWS, VARIABLES, range(arguments.tables))):
            trials = pd.DataFrame([trial(*case, arguments.seed) for case in cases])
            trials = trials.set_index(["kind", "rows", "variables"]).astype(float)
            shares = trials.groupby("kind", sort=False).mean()
            by_rows = trials["Clustered"].groupby(["kind", "rows"], sort=False).mean().unstack()
            shares = shares.join(by_rows.add_suffix(" rows"))
            show(pd.concat([shares, shares.mean().to_frame("All").T]), title)


if __name__ == "__main__":
    main()
