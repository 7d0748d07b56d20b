"""The search for the best mixture: many starts are run briefly, and the best to convergence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import inf, log, prod

import numpy as np
from scipy.special import entr

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.errors import Refusal
from partita.stages.dissimilarity.blocks import first_identical
from partita.stages.fit.mixture.em import EM, SAME_OPTIMUM, Runs
from partita.stages.fit.mixture.model import Mixture
from partita.stages.fit.mixture.shapes import SHAPES, Shape
from partita.stages.fit.mixture.starts import Starts, statistics_of
from partita.stages.fit.mixture.table import MOST_CORRELATED, Table
from partita.stages.streams import stream

PRIOR = 0.1
ROUGH = 1e-4
"""The gain in log likelihood per row and cycle at which shapes are first compared."""
HORIZON = 100
"""A shape that would not take the lead in this many more such cycles is left there."""
MOST_ATTEMPTS = 6
"""How many of the best starts may end degenerate before a shape is given up."""
COLLAPSED = "a class collapses on to tied values or too few rows"


class NoSoundFit(Refusal):
    """No mixture of the size and shapes that were asked for is sound. The message says why."""


@dataclass(frozen=True)
class Effort:
    """How hard to look."""

    starts: int
    rows: int
    """The starts are compared on a sample of this many rows."""
    cycles: int
    """The cycles, of three EM steps, after each of which the worse half of the starts is dropped."""
    tolerance: float
    """The gain in log likelihood per row and cycle that counts as convergence."""
    most_cycles: int


THOROUGH = Effort(starts=24, rows=2000, cycles=1, tolerance=1e-6, most_cycles=300)
QUICK = Effort(starts=6, rows=1000, cycles=1, tolerance=ROUGH, most_cycles=30)


@dataclass(frozen=True)
class MixtureFit:
    """A mixture, and how well it fits the table. The figures count the effective number of rows."""

    mixture: Mixture
    covariance: str | None
    """The name of its shape, or None if the table has no numbers."""
    probabilities: Floats
    """Rows × clusters."""
    weights: Floats
    """Of the rows. They sum to the effective sample size."""
    log_likelihood: float
    free_parameters: int
    converged: bool

    @cached_property
    def labels(self) -> Ints:
        """The most probable cluster of each row, from 0."""
        return np.argmax(self.probabilities, axis=1)

    @property
    def bic(self) -> float:
        """Schwarz's (1978) criterion. Lower is better."""
        return -2 * self.log_likelihood + self.free_parameters * log(self.weights.sum())

    @property
    def icl(self) -> float:
        """BIC with a penalty for rows whose cluster is uncertain (Biernacki, Celeux & Govaert 2000)."""
        return self.bic - 2 * float(self.weights @ np.log(self.probabilities.max(axis=1)))

    @property
    def entropy(self) -> float | None:
        """1 if every row's cluster is certain, and 0 if all are equally likely. None for one cluster."""
        k = self.probabilities.shape[1]
        return (
            1 - float(np.average(entr(self.probabilities).sum(axis=1), weights=self.weights)) / log(k)
            if k > 1
            else None
        )


class Search:
    """Fits mixtures to one table. A fit depends on its k and shape, and never on which others are fitted.

    Parameters
    ----------
    x
        Rows × columns, with NaN for a blank. Sort the rows if their order must not matter.
    categorical
        Which columns are categories. Each of their distinct values is a level. The default is none.
    weights
        Sampling weights above 0.
    prior
        How many rows the prior lends to each class. 0 gives plain maximum likelihood.
    effort
        How many starts to try, and how far to run them.
    seed, purpose, replicate
        The random stream of the starts.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0], [8]], 100, axis=0)
    >>> search = Search(x)
    >>> best = min((search.best(k) for k in (1, 2, 3)), key=lambda fit: fit.bic)
    >>> np.bincount(best.labels).tolist()
    [100, 100]
    """

    def __init__(
        self,
        x: Floats,
        categorical: Bools | None = None,
        weights: Floats | None = None,
        *,
        prior: float = PRIOR,
        effort: Effort = THOROUGH,
        seed: int = 0,
        purpose: str = "fit",
        replicate: int = 0,
    ) -> None:
        categorical = np.zeros(x.shape[1], bool) if categorical is None else categorical
        weights = np.ones(len(x)) if weights is None else weights / weights.max()
        first, self._row_of = np.unique(first_identical(x), return_inverse=True)
        self._weights = weights * (weights.sum() / np.square(weights).sum())
        # Rounding keeps the last bits of the weights, which a constant factor changes, from steering the search.
        shares = (np.bincount(self._row_of, weights) / weights.sum()).astype(np.float32).astype(np.float64)
        shares = np.maximum(shares, np.finfo(np.float32).tiny)
        self._table = Table.of(x if len(first) == len(x) else x[first], shares / shares.sum(), categorical, prior)
        rows = min(max(effort.rows, len(first) // 50), 10 * effort.rows)
        self._sample = self._table.sample(rows, stream(seed, f"{purpose} mixture sample", replicate))
        self._cycles = max(effort.most_cycles * min(len(first), 5 * effort.rows) // len(first), 10)
        self._partitions: dict[int, Ints] = {}
        self._effort, self._stream = effort, (seed, f"{purpose} mixture", replicate)

    def shapes(self, names: Iterable[str] = SHAPES) -> list[Shape]:
        """The named shapes, less those that coincide with a simpler one on this table."""
        p = len(self._table.columns.numeric)
        if not p:
            return [SHAPES["diagonal"]]
        shapes = [shape for shape in SHAPES.values() if shape.name in names]
        return shapes if p > 1 else list({shape.own_volume: shape for shape in reversed(shapes)}.values())

    def best(self, k: int, covariances: Iterable[str] = SHAPES) -> MixtureFit:
        """The mixture of k classes with the lowest BIC among the shapes. Raises `NoSoundFit` if there is none."""
        return self.compare(k, covariances)[0]

    def compare(self, k: int, covariances: Iterable[str] = SHAPES) -> tuple[MixtureFit, dict[str, float | None]]:
        """`best`, and the BIC of each shape, which is None for a shape without a sound fit.

        A shape that is too far behind to win is not run to full convergence.
        """
        best, bics, reasons = None, dict[str, float | None](), []
        for shape in self.shapes(tuple(covariances)):
            found = self._fit(k, shape, inf if best is None else best.bic)
            bics[shape.name] = None if isinstance(found, str) else found.bic
            if isinstance(found, str):
                reasons.append(found)
            elif best is None or found.bic < best.bic - SAME_OPTIMUM * abs(best.bic):
                best = found
        if best is None:
            raise NoSoundFit(f"No mixture of {k} class{'es' * (k > 1)} is sound: {reasons[0]}.")
        return best, bics

    def each(self, k: int, covariances: Iterable[str] = SHAPES) -> Iterator[tuple[str, MixtureFit | str]]:
        """Each shape's name, with its mixture of k classes or the reason why it has none."""
        return ((shape.name, self._fit(k, shape, inf)) for shape in self.shapes(tuple(covariances)))

    @cached_property
    def _starts(self) -> Starts:
        return Starts(self._sample)

    def _free_parameters(self, k: int, shape: Shape) -> int:
        p = len(self._table.columns.numeric)
        return k - 1 + k * (p + self._table.level_parameters) + shape.parameters(k, p)

    def _objection(self, k: int, shape: Shape) -> str | None:
        """Why no start could succeed, if that is plain from the size of the table."""
        rows, columns, p = len(self._table.x), self._table.columns, len(self._table.columns.numeric)
        if shape.correlated and p > MOST_CORRELATED:
            return f"{shape.name} covariances take at most {MOST_CORRELATED} numeric columns, and there are {p}"
        least = max(k * shape.least_rows(p), k + p if shape.correlated else 0)
        if rows < least:
            return f"{f'{shape.name} covariances' if p else 'they'} need {least} distinct rows, and there are {rows}"
        free, cells = self._free_parameters(k, shape), prod(np.unique_counts(columns.level_column).counts.tolist())
        if not p and free >= cells:
            return f"{free} parameters cannot be told from only {cells} possible patterns of answers"
        return None

    # A start that degenerates turns into NaN, and is dropped.
    @np.errstate(all="ignore")
    def _fit(self, k: int, shape: Shape, bic_to_beat: float) -> MixtureFit | str:
        if objection := self._objection(k, shape):
            return objection
        if k not in self._partitions:
            self._partitions[k] = self._starts.draw(k, self._effort.starts, stream(*self._stream, k))
        brief, whole = (
            EM(table.features(shape.correlated), shape, table.prior(shape.correlated, k))
            for table in (self._sample, self._table)
        )
        found: MixtureFit | str = COLLAPSED
        starts = Runs.starting_at(statistics_of(self._partitions[k], k, brief.features))
        for run in islice(brief.race(starts, self._effort.cycles), MOST_ATTEMPTS):
            if self._sample is not self._table:
                run = whole.cycle(run)
            run = whole.converge(run, ROUGH, self._cycles)
            found = self._judge(whole, run, ROUGH)
            if isinstance(found, str):
                continue
            lead = (found.bic - bic_to_beat) / (2 * self._weights.sum())
            if run.gain[0] >= self._effort.tolerance and lead < HORIZON * ROUGH:
                run = whole.converge(run, self._effort.tolerance, self._cycles)
                found = self._judge(whole, run, ROUGH)
            if not isinstance(found, str):
                break
        return found

    def _judge(self, em: EM, run: Runs, tolerance: float) -> MixtureFit | str:
        """The fit that a run has reached, or why it is degenerate."""
        mixture, shape = Mixture.of(em.maximise(run.statistics), em.features), em.shape
        probabilities, mean = mixture.evaluate(self._table.features(shape.correlated, exact=True))
        k, p = mixture.means.shape
        if not np.isfinite(run.objective[0] + mean):
            return COLLAPSED
        least = np.bincount(probabilities.argmax(axis=1), minlength=k).min()
        if least < shape.least_rows(p):
            return COLLAPSED if least else "a class is left without rows"
        return MixtureFit(
            mixture,
            shape.name if p else None,
            probabilities if len(probabilities) == len(self._row_of) else probabilities[self._row_of],
            self._weights,
            mean * float(self._weights.sum()),
            self._free_parameters(k, shape),
            converged=bool(run.gain[0] < tolerance),
        )
