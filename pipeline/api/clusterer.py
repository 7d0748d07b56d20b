"""A study as a scikit-learn estimator."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from partita.pipeline.api.analysis import Analysis
from partita.pipeline.api.scoring import OF_A_FIT, score_labels
from partita.pipeline.config.synonyms import refuse_synonyms
from partita.schemas.arrays import Ints
from partita.stages.prepare.sources import as_frame

P = ParamSpec("P")
R = TypeVar("R")


def _in_our_words(method: Callable[P, R]) -> Callable[P, R]:
    @wraps(method)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        refuse_synonyms(kwargs)
        return method(*args, **kwargs)

    return checked


class Clusterer(ClusterMixin, BaseEstimator):
    """`run` as a scikit-learn clusterer. It takes categories and blanks, and picks k by itself.

    Parameters
    ----------
    k, method, metric, linkage, scale, choose, columns, exclude, incomplete, gap, bootstrap, verdict, seed
        The settings of these names. None is the setting's default.
    settings
        Any other keywords of `run`, such as `{"transform": "log1p"}`.
    workers, cache, quiet
        As for `run`, but by default nothing is cached and no progress is shown.

    Attributes
    ----------
    labels_
        Each row's cluster from 0, which is one less than in `result_`. -1 is noise, or a row that was left out.
    n_clusters_
        The number of clusters.
    result_
        The whole study.

    Examples
    --------
    >>> model = Clusterer(k=2).fit([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]])
    >>> model.labels_.tolist(), model.predict([[9.2, 7.5]]).tolist()
    ([0, 0, 0, 1, 1], [1])
    """

    @_in_our_words
    def __init__(
        self,
        k: int | str | Iterable[int] | None = None,
        *,
        method: Any = None,
        metric: Any = None,
        linkage: str | Iterable[str] | None = None,
        scale: str | Iterable[str] | None = None,
        choose: int | str | None = None,
        columns: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        incomplete: str | None = None,
        gap: int | None = None,
        bootstrap: int | None = None,
        verdict: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        workers: int | None = None,
        cache: Any = False,
        quiet: bool = True,
    ) -> None:
        self.k = k
        self.method = method
        self.metric = metric
        self.linkage = linkage
        self.scale = scale
        self.choose = choose
        self.columns = columns
        self.exclude = exclude
        self.incomplete = incomplete
        self.gap = gap
        self.bootstrap = bootstrap
        self.verdict = verdict
        self.seed = seed
        self.settings = settings
        self.workers = workers
        self.cache = cache
        self.quiet = quiet

    @_in_our_words
    def set_params(self, **params: Any) -> Self:
        """Change parameters, as on any scikit-learn estimator."""
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the study on the rows of `X`, a table or an array. `y` is ignored."""
        self.result_ = Analysis.of(self._table(X, reset=True), self._keywords()).run()
        self.labels_ = _from_zero(self.result_.labels)
        self.n_clusters_ = self.result_.summary["clusters"]
        return self

    def predict(self, X: Any) -> Ints:
        """The cluster of each row of `X`, numbered as `labels_` is."""
        check_is_fitted(self)
        return _from_zero(self.result_.predict(self._table(X, reset=False))["cluster"])

    def score(self, X: Any, y: Any = None) -> float:
        """The mean silhouette of the predicted clusters of `X`, or 0 if there is only one. `y` is ignored.

        It is measured under the chosen recipe's scale and metric, so it can compare only models that share those.
        """
        labels = self.predict(X)
        if len(np.unique(labels[labels >= 0])) < 2:
            return 0.0
        fitted, recipe = self._keywords(), self.result_.summary["recipe"]
        keywords = {key: value for key, value in fitted.items() if key not in (*OF_A_FIT, "names")}
        keywords |= {part: recipe[part] for part in ("scale", "metric") if _are_names(fitted.get(part))}
        keywords |= {"verdict": 0, "tendency": False, "mds": "none", "rules": False}
        judged = score_labels(self._table(X, reset=False), labels, keywords)
        return float(judged.solutions.query("chosen")["silhouette"].item())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _keywords(self) -> dict[str, Any]:
        given = {key: value for key, value in self.get_params(deep=False).items() if value is not None}
        settings = given.pop("settings", {})
        return {"kind": "table", **given, **settings}

    def _table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """A table keeps its types. An array must hold numbers, and its columns are the fitted ones by position."""
        if hasattr(X, "columns"):
            table = as_frame(X)
            validate_data(self, table, reset=reset, skip_check_array=True)
        else:
            checks = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan", "ensure_min_samples": 3 if reset else 1}
            table = as_frame(validate_data(self, X, reset=reset, dtype=np.float64, **checks))
        if reset:
            self._columns = table.columns
        return table.set_axis(self._columns, axis=1)


def _are_names(given: Any) -> bool:
    """Whether a setting is unset or names its values. The user's own code cannot be looked up by its name."""
    return all(isinstance(each, str | None) for each in (given if isinstance(given, list | tuple) else [given]))


def _from_zero(clusters: pd.Series) -> Ints:
    labels: Ints = clusters.to_numpy(np.int64, na_value=0) - 1
    return labels
