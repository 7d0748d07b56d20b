"""Fits and scores the judge behind `method = "auto"`.

    python benchmarks/judge.py fit FOLDER > weights.py    # takes about 20 minutes; goes in stages/choice
    python benchmarks/judge.py score FOLDER

FOLDER has subfolders of CSV tables whose known groups are in columns named truth1, truth2, ... Every fourth table of
each subfolder is held back, and takes no part in the fit. The others are joined by variations of themselves, and by
simulated tables.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
from labelled_tables import KINDS, redrawn, variation, with_categories, with_label
from scipy.special import softmax

from partita import run
from partita.pipeline.api.analysis import Analysis
from partita.pipeline.config.grid import expand
from partita.pipeline.graph.engine import Engine
from partita.pipeline.studies.cluster.objects import prepare_objects
from partita.pipeline.studies.cluster.search import Search
from partita.stages.choice.network import Network
from partita.stages.choice.qualities import MEASURES
from partita.stages.indices.groups import crosstab
from partita.stages.resampling.agreement import adjusted_rand

SIMULATED = {
    "measurements": 300, "diagnoses": 70, "sizes": 70, "tidy": 50, "wide": 50, "ratings": 40, "classes": 120,
    "taxa": 70, "mixed": 260,
    "labelled": 80, "blobs": 130, "shapes": 170, "nested": 110,
}  # fmt: skip
ADDITIONS = [None] * 20 + [with_label] * 4 + [with_categories] * 10
"""What is added to each variation of a table."""
REDRAWINGS = 4
GIVEN = 3
"""A table of the folder counts as this many that were made."""
TOLERANCE = 0.03
"""A candidate that falls short of the best index by this much is e times less of a target."""
EXPECTED, RIDGE, DROPOUT = 3, 0.0015, 0.1
NETWORKS, UNITS = 4, 16
EPOCHS, BATCH, RATE = 25, 24, 0.01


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


def _varied(
    path: Path, name: str, addition: Callable[..., tuple[pd.DataFrame, ...]] | None
) -> tuple[pd.DataFrame, ...]:
    table, *truths = _read(path)
    rng = _rng(name)
    varied = (redrawn if _is_cloud(table) else variation)(rng, table, truths[rng.integers(len(truths))])
    return addition(rng, *varied) if addition else varied


def examples(folder: Path) -> Iterator[Example]:
    for subfolder in sorted(path for path in folder.iterdir() if path.is_dir()):
        for i, path in enumerate(sorted(subfolder.glob("*.csv*"))):
            name, is_held_back = path.name.split(".")[0], i % 4 == 3
            yield Example(name, subfolder.name, partial(_read, path), is_held_back, GIVEN)
            for j, addition in enumerate([None] * REDRAWINGS if _is_cloud(_read(path)[0]) else ADDITIONS):
                make = partial(_varied, path, f"{name}~{j}", addition)
                yield Example(f"{name}~{j}", "varied", make, is_held_back)
    for kind, count in SIMULATED.items():
        for j in range(count):
            yield Example(f"{kind}~{j}", "simulated", partial(KINDS[kind], _rng(f"{kind}~{j}")))


@dataclass(frozen=True)
class Searched:
    """The candidates of one example: their measures, and their adjusted Rand index with the best of its truths."""

    measures: np.ndarray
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
    return Searched(evidence.measures, np.array(ari), example.weight)


def _slopes(network: Network, batch: list[Searched], rng: np.random.Generator) -> list[np.ndarray]:
    """The loss's gradient in the four kinds of weight.

    The loss is the cross-entropy with a target that favours the candidates nearest to the truth, less the expected
    index, plus a ridge. Each table hides some of its measures, so that none is relied on alone.
    """
    tables, slopes = [], []
    for each in batch:
        z = network.standardized(each.measures) * (rng.random(len(MEASURES)) > DROPOUT) / (1 - DROPOUT)
        units = np.maximum(z @ network.hidden + network.bias, 0)
        shares = softmax(z @ network.direct + units @ network.output)
        slope = shares - softmax(each.ari / TOLERANCE) - EXPECTED * shares * (each.ari - shares @ each.ari)
        tables.append((z, units))
        slopes.append(slope * each.weight / BATCH)
    (z, units), slope = map(np.vstack, zip(*tables, strict=True)), np.concatenate(slopes)
    by_unit = np.outer(slope, network.output) * (units > 0)
    return [
        slope @ z + 2 * RIDGE * network.direct,
        z.T @ by_unit + 2 * RIDGE * network.hidden,
        by_unit.sum(axis=0),
        slope @ units + 2 * RIDGE * network.output,
    ]


def _trained(searches: list[Searched], rng: np.random.Generator) -> Network:
    """By Adam (Kingma & Ba 2015), at a rate that falls over the second half."""
    measures, p = np.vstack([each.measures for each in searches]), len(MEASURES)
    hidden, output = rng.normal(0, 0.5 / np.sqrt(p), (p, UNITS)), rng.normal(0, 0.3, UNITS)
    network = Network(measures.mean(axis=0), measures.std(axis=0), np.zeros(p), hidden, np.zeros(UNITS), output)
    means, squares = ([np.zeros_like(weights) for weights in network[2:]] for _ in range(2))
    orders = (rng.permutation(len(searches)) for _ in range(EPOCHS))
    batches = [batch for order in orders for batch in np.array_split(order, len(order) // BATCH)]
    for step, batch in enumerate(batches, 1):
        rate, slopes = (
            RATE * min(1, 2.01 - 2 * step / len(batches)),
            _slopes(network, [searches[i] for i in batch], rng),
        )
        for weights, slope, mean, square in zip(network[2:], slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            weights -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
    return network


def fit(searches: list[Searched]) -> Network:
    """The mean of several networks, as one. A table counts the more, the nearer any candidate comes to its truth."""
    weights = np.array([each.weight * each.ari.max() for each in searches])
    searches = [replace(each, weight=weight) for each, weight in zip(searches, weights / weights.mean(), strict=True)]
    centre, spread, direct, hidden, bias, output = zip(
        *(_trained(searches, np.random.default_rng(seed)) for seed in range(NETWORKS)), strict=True
    )
    direct, output = np.mean(direct, axis=0), np.hstack(output) / NETWORKS
    return Network(centre[0], spread[0], direct, np.hstack(hidden), np.hstack(bias), output)


def weights_module(network: Network) -> str:
    """The source of stages/choice/weights.py."""
    about = "The judge's weights, as `Network.from_text` reads them. benchmarks/judge.py writes this file."
    return f'"""{about}"""\n\n# ruff: noqa: E501\nWEIGHTS = """\\\n{network.as_text()}\n"""'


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
        print(weights_module(fit([search(example) for example in found if not example.is_held_back])))
        return
    lines = [(each.source, each.is_held_back, each.name, score(each)) for each in found if each.weight == GIVEN]
    scores = pd.DataFrame(lines, columns=["folder", "held_back", "table", "ari"])
    print(scores.round(2).to_string(index=False))
    for by in (["folder"], ["folder", "held_back"]):
        print(scores.groupby(by)["ari"].agg(["count", "mean"]).round(3))


if __name__ == "__main__":
    main()
