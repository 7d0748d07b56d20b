"""How often the verdict and three classical tests see clusters, in tables without and with groups.

    python benchmarks/verdict.py [--tables 10] [--classical 2] [--seed 0]

It prints the tables of docs/verdict.md. Each kind is drawn `tables` times at each size. The classical tests, of which
the gap statistic is slow, see only the first `classical` of those.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from joblib import Parallel, delayed
from verdict_tables import GROUPED, SINGLE_PEAKED

from partita.schemas.bands import HOPKINS
from partita.schemas.recipe import FitOptions
from partita.stages.dissimilarity.blocks import Dissimilarity
from partita.stages.dissimilarity.measure import dissimilarity
from partita.stages.fit.partition import fit
from partita.stages.indices.gap import gap_statistic, observed_dispersions, reference_box, reference_dispersions
from partita.stages.indices.records import RULES
from partita.stages.indices.tendency import duda_hart, hopkins
from partita.stages.ordination.components import principal_axes
from partita.stages.verdict.decision import verdict

KINDS = SINGLE_PEAKED | GROUPED
ROWS = (100, 300, 1000, 5000)
VARIABLES = (2, 5, 10, 30)
GAP_REFERENCES = 20


def classical_tests(points: Dissimilarity, seed: int) -> dict[str, bool]:
    ks, options = range(1, min(points.distinct, 3) + 1), FitOptions(swaps=0)
    fits = fit(points, ks, options)
    box = reference_box(points, principal_axes(points))
    references = reference_dispersions(points, box, ks, options, range(GAP_REFERENCES), seed)
    gap = gap_statistic(observed_dispersions(points, fits), references)
    return {
        "Hopkins": HOPKINS.word(hopkins(points, seed).mean) == "uneven",
        "Duda–Hart": duda_hart(points, fits[1]).p <= 0.05,
        "Gap": RULES["gap"].pick({name: gap[name].to_series().to_dict() for name in ("gap", "gap_se")}) != 1,
    }


def trial(kind: str, rows: int, variables: int, number: int, seed: int, classical: bool) -> dict[str, object]:
    rng = np.random.default_rng([seed, list(KINDS).index(kind), rows, variables, number])
    values = KINDS[kind](rng, rows, variables)
    scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    names = [f"v{j}" for j in range(variables)]
    x = xr.DataArray(scores, coords={"object": range(rows), "variable": names})
    points = dissimilarity(x)
    run_seed = int(rng.integers(2**31))
    found = {"kind": kind, "rows": rows, "variables": variables, "Verdict": verdict(x, seed=run_seed).clustered}
    return found | (classical_tests(points, run_seed) if classical else {})


def show(shares: pd.DataFrame, corner: str) -> None:
    print(f"| {corner} | {' | '.join(map(str, shares))} |\n{'|---' * (shares.shape[1] + 1)}|")
    for name, line in shares.iterrows():
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in line)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables", type=int, default=10)
    parser.add_argument("--classical", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cases = product(KINDS, ROWS, VARIABLES, range(arguments.tables))
    jobs = (delayed(trial)(*case, arguments.seed, case[-1] < arguments.classical) for case in cases)
    trials = pd.DataFrame(Parallel(n_jobs=-1)(jobs)).set_index(["kind", "rows", "variables"]).astype(float)
    for title, kinds in (("False alarms", SINGLE_PEAKED), ("Groups found", GROUPED)):
        part = trials.loc[list(kinds)]
        show(pd.concat([part.groupby("kind", sort=False).mean(), part.mean().to_frame("All").T]), title)
        show(part["Verdict"].groupby(["rows", "variables"]).mean().unstack(), f"{title}, by rows and variables")


if __name__ == "__main__":
    main()
