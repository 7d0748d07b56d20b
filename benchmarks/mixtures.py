"""Mixtures against scikit-learn, mclust and StepMix: CPU time on one thread, and the optimum that each reaches.

    pip install ".[benchmark]"
    python benchmarks/mixtures.py [sklearn] [mclust] [stepmix] [million] [--rscript PATH]

It prints the table of docs/mixtures.md. scikit-learn and StepMix get five starts.
`mclust` needs R with that package. The peers take minutes.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from processes import partita_run, planned_bytes
from sklearn.mixture import GaussianMixture
from stepmix import StepMix
from tables import blobs, table_file
from threadpoolctl import threadpool_limits

from partita.stages.fit.mixture import SHAPES, MixtureSearch

ROWS, STARTS = 5000, 5
SKLEARN_SHAPES = {"spherical": "spherical", "diagonal": "diag", "tied": "tied", "full": "full"}
Sweep = tuple[float, np.ndarray]
"""The CPU seconds, and the lowest BIC at each k."""


def timed(bics: Callable[[], list[float]]) -> Sweep:
    began = time.process_time()
    found = np.array(bics())
    return time.process_time() - began, found


def ours(x: np.ndarray, most: int, shapes: Sequence[str], categorical: bool = False) -> Sweep:
    def sweep(rows: np.ndarray) -> list[float]:
        # The peers have no prior.
        search = MixtureSearch(rows, np.full(x.shape[1], categorical), prior=0)
        return [search.best(k, shapes).bic for k in range(1, most + 1)]

    sweep(x[:300])  # Loading the kernels is not timed.
    return timed(lambda: sweep(x))


def compared(name: str, own: Sweep, peer: Sweep) -> Sequence[str]:
    excess = own[1] - peer[1]
    bics = f"{own[1].min() - peer[1].min():+.1f} at the best k; {excess.min():+.1f} to {excess.max():+.1f} over all"
    return name, f"{own[0]:.1f} s", f"{peer[0]:.1f} s", f"{peer[0] / own[0]:.0f}×", bics


def sklearn(arguments: argparse.Namespace, folder: Path) -> Sequence[str]:
    x = blobs(ROWS).to_numpy()

    def bic(k: int, shape: str) -> float:
        return GaussianMixture(k, covariance_type=shape, n_init=STARTS, tol=1e-5, random_state=0).fit(x).bic(x)

    peer = timed(lambda: [min(bic(k, shape) for shape in SKLEARN_SHAPES.values()) for k in range(1, 11)])
    return compared("5,000 × 8, four shapes, k = 1..10: `GaussianMixture`", ours(x, 10, list(SKLEARN_SHAPES)), peer)


def mclust(arguments: argparse.Namespace, folder: Path) -> Sequence[str]:
    command = [arguments.rscript, Path(__file__).with_suffix(".R"), table_file(folder, "blobs", ROWS)]
    seconds, *bics = map(float, subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    own = ours(blobs(ROWS).to_numpy(), 10, list(SHAPES))
    return compared("The same, five shapes: `Mclust(G = 1:10)`", own, (seconds, np.array(bics)))


def stepmix(arguments: argparse.Namespace, folder: Path) -> Sequence[str]:
    rng = np.random.default_rng(0)
    chances = rng.beta(2, 2, (4, 20))[rng.choice(4, ROWS, p=[0.4, 0.3, 0.2, 0.1])]
    x = (rng.random(chances.shape) < chances).astype(float)

    def bic(k: int) -> float:
        return StepMix(k, measurement="binary", n_init=STARTS, random_state=0, verbose=0, progress_bar=0).fit(x).bic(x)

    peer = timed(lambda: [bic(k) for k in range(1, 9)])
    return compared("5,000 × 20 yes/no, k = 1..8: `StepMix`", ours(x, 8, list(SHAPES), categorical=True), peer)


def million(arguments: argparse.Namespace, folder: Path) -> Sequence[str]:
    table, flags = table_file(folder, "blobs", 1_000_000), "--method mixture"
    run = partita_run(table, flags, folder / "out")
    memory = f"Peak {run.peak_bytes / 1e9:.2f} GB, planned {planned_bytes(table, flags) / 1e9:.2f} GB"
    return "1,000,000 × 8, the whole study on all cores", f"{run.seconds:.0f} s", "", "", memory


PARTS = {part.__name__: part for part in (sklearn, mclust, stepmix, million)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="Default: all.")
    parser.add_argument("--rscript", default="Rscript", help="The Rscript that has mclust.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers report every start that has not converged.
    print("| Sweep | partita | Peer | Ratio | BIC less the peer's |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in arguments.parts or PARTS:
            print("|", " | ".join(PARTS[name](arguments, Path(folder))), "|", flush=True)


if __name__ == "__main__":
    main()
