"""Fits and scores the judge behind `method = "auto"`.

    python benchmarks/judge.py fit FOLDER > weights.py    # takes about ten minutes; goes in stages/choice
    python benchmarks/judge.py score FOLDER

FOLDER has subfolders of CSV tables whose known groups are in columns named truth0, truth1, ... Every fourth table of
each subfolder is held back, and takes no part in the fit. The others are joined by simulated tables, and by
variations of those that have more than three columns.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
from labelled_tables import KINDS, redrawn, variation
from scipy.optimize import minimize

from partita import run
from partita.pipeline.api.analysis import Analysis
from partita.pipeline.config.grid import expand
from partita.pipeline.graph.engine import Engine
from partita.pipeline.studies.cluster.objects import prepare_objects
from partita.pipeline.studies.cluster.search import Search
from partita.stages.indices.groups import crosstab
from partita.stages.resampling.agreement import adjusted_rand

SIMULATED = {
    "measurements": 300, "diagnoses": 70, "sizes": 70, "tidy": 50, "wide": 50, "ratings": 40, "classes": 90,
    "mixed": 160, "blobs": 130, "shapes": 170, "nested": 110,
}  # fmt: skip
VARIATIONS, REDRAWINGS = 20, 4
GIVEN = 3
"""A table of the folder counts as this many that were made."""
TOLERANCE = 0.04
"""A candidate that falls short of the best index by this much is e times less of a target."""
EXPECTED, RIDGE = 3, 0.002

_SHARED = "found_by_recipes recurrence evenness log_k round_economy valley inner_distance inner_border"
_OF_CATEGORIES = "joint_economy lone_category top_category"
ACCOUNTS = {
    "points": [
        f"gain tied_gain distance isolation {_SHARED}".split(),
        f"isolation inner_isolation few_links weakest_neck {_SHARED}".split(),
    ],
    "measurements": [f"gain tied_gain economy distance isolation few_links weakest_neck {_SHARED}".split()],
    "categories": [
        f"joint_gain economy distance isolation weakest_neck found_by_recipes evenness {_OF_CATEGORIES}".split()
    ],
}
"""The measures that each account weighs, for each kind of table."""


@dataclass(frozen=True)
class Example:
    """A table with known groups. `make` gives the table and its truths, in which −1 is no group."""

    name: str
    source: str
    make: Callable[[], tuple[pd.DataFrame, ...]]
    is_held_back: bool = False
    weight: float = 1


def _read(path: Path) -> tuple[pd.DataFrame, ...]:
    table = pd.read_csv(path)
    truths = table.filter(regex=r"^truth\d")
    return table.drop(columns=truths.columns), *(pd.factorize(truth)[0] for _, truth in truths.items())


def _rng(name: str) -> np.random.Generator:
    return np.random.default_rng(crc32(name.encode()))


def _is_cloud(table: pd.DataFrame) -> bool:
    return table.shape[1] <= 3 and all(table.dtypes == "float64")


def _varied(path: Path, name: str) -> tuple[pd.DataFrame, ...]:
    table, *truths = _read(path)
    rng = _rng(name)
    return (redrawn if _is_cloud(table) else variation)(rng, table, truths[rng.integers(len(truths))])


def examples(folder: Path) -> Iterator[Example]:
    for subfolder in sorted(path for path in folder.iterdir() if path.is_dir()):
        for i, path in enumerate(sorted(subfolder.glob("*.csv*"))):
            name, is_held_back = path.name.split(".")[0], i % 4 == 3
            yield Example(name, subfolder.name, partial(_read, path), is_held_back, GIVEN)
            for j in range(REDRAWINGS if _is_cloud(_read(path)[0]) else VARIATIONS):
                yield Example(f"{name}~{j}", "varied", partial(_varied, path, f"{name}~{j}"), is_held_back)
    for kind, count in SIMULATED.items():
        for j in range(count):
            yield Example(f"{kind}~{j}", "simulated", partial(KINDS[kind], _rng(f"{kind}~{j}")))


@dataclass(frozen=True)
class Searched:
    """The candidates of one example: their measures, and their adjusted Rand index with the best of its truths."""

    kind: str
    measures: dict[str, np.ndarray]
    ari: np.ndarray
    weight: float


def search(example: Example) -> Searched:
    table, *truths = example.make()
    analysis = Analysis.of(table, {"method": "auto", "cache": False, "quiet": True, "workers": 1})
    settings, recipes = analysis.settings, expand(analysis.settings)
    with Engine(analysis.resources) as engine:
        found = Search(prepare_objects(analysis.read().table, settings, recipes, engine), recipes, settings, engine)
        evidence = engine.compute(found.evidence(engine))
    truths = [truth[found.sample.names - 1] for truth in truths]
    ari = [
        max(adjusted_rand(crosstab(own[t >= 0], t[t >= 0])) for t in truths) for own in evidence.partitions.astype(int)
    ]
    return Searched(evidence.kind, evidence.measures, np.array(ari), example.weight)


def fit(searches: list[Searched], accounts: list[list[str]]) -> list[dict[str, float]]:
    """The weights under which the odds fall on the candidates that are nearest to the truth.

    The loss is the cross-entropy with a target that favours those, less the expected index, plus a ridge.
    """
    names = sorted({name for account in accounts for name in account})
    x = np.vstack([np.column_stack([each.measures[name] for name in names]) for each in searches])
    centre, spread = x.mean(axis=0), x.std(axis=0)
    x = np.column_stack([(x - centre) / spread, np.ones(len(x))])
    used = np.array([[*(name in account for name in names), True] for account in accounts])
    ari, counts = np.concatenate([each.ari for each in searches]), [len(each.ari) for each in searches]
    table, starts = np.repeat(range(len(counts)), counts), np.cumsum([0, *counts[:-1]])
    weight = np.array([each.weight * each.ari.max() for each in searches])
    weight = (weight / weight.sum())[table]

    def log_shares(log_odds):
        log_odds = log_odds - np.maximum.reduceat(log_odds, starts)[table]
        return log_odds - np.log(np.add.reduceat(np.exp(log_odds), starts))[table]

    target = np.exp(log_shares(ari / TOLERANCE))

    def loss(w):
        by_account = (w.reshape(used.shape) * used) @ x.T
        log_odds = np.logaddexp.reduce(by_account)
        shares = np.exp(logs := log_shares(log_odds))
        regret = ari - np.add.reduceat(shares * ari, starts)[table]
        slopes = weight * (shares - target - EXPECTED * shares * regret) * np.exp(by_account - log_odds)
        value = -weight @ (target * logs + EXPECTED * shares * ari) + RIDGE * w @ w
        return value, (slopes @ x * used).ravel() + 2 * RIDGE * w

    # Each account starts from its first measure, which tells them apart.
    start = np.array([[*(2.0 * (name == account[0]) for name in names), 0] for account in accounts])
    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B").x.reshape(used.shape) * used
    return [
        {name: round(float(w[names.index(name)] / spread[names.index(name)]), 2) for name in account}
        | {"constant": round(float(w[-1] - w[:-1] @ (centre / spread)), 2)}
        for account, w in zip(accounts, found, strict=True)
    ]


def weights_module(searches: list[Searched]) -> str:
    """The source of stages/choice/weights.py, before it is formatted."""
    weights = {kind: fit([s for s in searches if s.kind == kind], accounts) for kind, accounts in ACCOUNTS.items()}
    return (
        '"""The judge\'s weights, for each kind of table and each account. benchmarks/judge.py writes this file."""\n\n'
        f"WEIGHTS: dict[str, list[dict[str, float]]] = {weights}"
    )


def score(example: Example) -> float:
    """The index of the default run with the best truth. Noise and rows that are left out count as one more cluster."""
    table, *truths = example.make()
    labels = run(table, cache=False, quiet=True).labels.fillna(0).to_numpy(int)
    return max(adjusted_rand(crosstab(labels[truth >= 0], truth[truth >= 0])) for truth in truths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["fit", "score"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    found = list(examples(arguments.folder))
    if arguments.action == "fit":
        print(weights_module([search(example) for example in found if not example.is_held_back]))
        return
    lines = [(each.source, each.is_held_back, each.name, score(each)) for each in found if each.weight == GIVEN]
    scores = pd.DataFrame(lines, columns=["folder", "held_back", "table", "ari"])
    print(scores.round(2).to_string(index=False))
    for by in (["folder"], ["folder", "held_back"]):
        print(scores.groupby(by)["ari"].agg(["count", "mean"]).round(3))


if __name__ == "__main__":
    main()
