"""The mixtures of one table, at any k and covariance shape."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from math import inf, prod

import numpy as np

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.errors import Refusal
from partita.schemas.settings.mixture import PRIOR
from partita.stages.dissimilarity.blocks import first_identical
from partita.stages.fit.mixture.criteria import MixtureFit
from partita.stages.fit.mixture.em import EM, Runs
from partita.stages.fit.mixture.model import Mixture
from partita.stages.fit.mixture.race import ROUGH, SAME_OPTIMUM, THOROUGH, Effort, Race
from partita.stages.fit.mixture.rows import MOST_CORRELATED, DistinctRows
from partita.stages.fit.mixture.shapes import SHAPES, CovarianceShape
from partita.stages.fit.mixture.starts import Starts
from partita.stages.streams import stream

VARYING_GAINS, CONVERGING_GAINS = 0.15, 0.01
"""The most log likelihood per row that each is expected to bring. A shape that trails by more is spared it."""
LONG, LONG_STEPS = 10, 24
"""A table of more than this many samples gets only so many steps on all its rows."""
DEGENERATE = "from every start a class empties, or collapses on to tied values or too few rows"


class NoSoundFit(Refusal):
    """No mixture of the size and shapes that were asked for is sound. The message says why."""


class MixtureSearch:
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
    >>> search = MixtureSearch(x)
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
        self._table = DistinctRows.of(
            x if len(first) == len(x) else x[first], shares / shares.sum(), categorical, prior
        )
        effort = effort if len(self._table.columns.numeric) else effort.for_latent_classes()
        self._sample = self._table.sample(
            effort.sample_size(len(first)), stream(seed, f"{purpose} mixture sample", replicate)
        )
        self._partitions: dict[int, Ints] = {}
        self._effort, self._stream = effort, (seed, f"{purpose} mixture", replicate)

    def shapes(self, names: Iterable[str] = SHAPES) -> list[CovarianceShape]:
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

    def _free_parameters(self, k: int, shape: CovarianceShape) -> int:
        p = len(self._table.columns.numeric)
        return k - 1 + k * (p + self._table.level_parameters) + shape.parameters(k, p)

    def _objection(self, k: int, shape: CovarianceShape) -> str | None:
        """Why no start could succeed, if that is plain from the size of the table."""
        rows, columns, p = len(self._table.x), self._table.columns, len(self._table.columns.numeric)
        if not (np.isfinite(self._table.variances) & (self._table.variances > 0)).all():
            return "the values are too large or too small to square, and need a scale"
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
    def _fit(self, k: int, shape: CovarianceShape, bic_to_beat: float) -> MixtureFit | str:
        if objection := self._objection(k, shape):
            return objection
        if k not in self._partitions:
            self._partitions[k] = self._starts.draw(k, self._effort.starts, stream(*self._stream, k))
        brief, whole = (
            EM(table.features(shape.correlated), shape, table.prior(shape.correlated, k))
            for table in (self._sample, self._table)
        )
        race = Race(brief, k, self._effort, len(self._table.x))
        run = race.winner(self._partitions[k])
        if run and race.patience and self._may_win(self._judged(whole, run), VARYING_GAINS, bic_to_beat):
            run = race.improved(run, self._starts, stream(*self._stream, k, 1))
        return (run and self._on_all_rows(whole, run, bic_to_beat)) or DEGENERATE

    def _may_win(self, fit: MixtureFit | None, gain: float, bic_to_beat: float) -> bool:
        """Whether a fit would lead with this `gain` in log likelihood per row."""
        return fit is None or bool(fit.bic - 2 * gain * self._weights.sum() < bic_to_beat)

    def _on_all_rows(self, em: EM, run: Runs, bic_to_beat: float) -> MixtureFit | None:
        """The sample's optimum, converged on the whole table as far as it may matter."""
        effort, rows = self._effort, len(self._table.x)
        steps = effort.most_steps
        if rows > LONG * effort.rows:
            steps, fit = LONG_STEPS, self._judged(em, run)
            # A fit to a sample is expected to trail that to all rows by this much.
            if fit and not self._may_win(fit, fit.free_parameters / (2 * len(self._sample.x)), bic_to_beat):
                return fit
        if self._sample is not self._table:
            run = em.converge(Runs.starting_at(run.statistics), ROUGH, steps)
        fit = self._judged(em, run)
        if fit and run.gain[0] >= effort.tolerance and self._may_win(fit, CONVERGING_GAINS, bic_to_beat):
            return self._judged(em, em.converge(run, effort.tolerance, steps, window=8)) or fit
        return fit

    def _judged(self, em: EM, run: Runs) -> MixtureFit | None:
        """The fit that a run has reached, unless it is degenerate."""
        mixture, shape = Mixture.of(em.maximise(run.statistics), em.features), em.shape
        probabilities, mean = mixture.evaluate(self._table.features(shape.correlated, exact=True))
        k, p = mixture.means.shape
        if not (np.isfinite(run.objective[0] + mean) and em.fills(probabilities.argmax(axis=1), k)):
            return None
        return MixtureFit(
            mixture,
            shape.name if p else None,
            probabilities if len(probabilities) == len(self._row_of) else probabilities[self._row_of],
            self._weights,
            mean * float(self._weights.sum()),
            self._free_parameters(k, shape),
            converged=bool(run.gain[0] < ROUGH),
        )
