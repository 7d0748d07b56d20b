"""A finite mixture: normal classes for numbers, and latent classes for categories."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from partita.schemas.settings import MixtureSettings
from partita.stages.fit.record import NOISE, Assignment, Method, Parameter, Partition, Shape

if TYPE_CHECKING:
    from partita.schemas.arrays import Floats
    from partita.schemas.recipe import FitOptions
    from partita.stages.dissimilarity.blocks import Dissimilarity
    from partita.stages.fit.mixture import Effort, MixtureFit, MixtureSearch

Bics = Mapping[str, float | None]


def _own(options: FitOptions) -> MixtureSettings:
    return options.own or MixtureSettings()


def _effort(options: FitOptions) -> Effort:
    from partita.stages.fit.mixture import QUICK, RESAMPLE, THOROUGH

    if _own(options).effort == "quick":
        return QUICK
    return RESAMPLE if options.purpose == "refit" else THOROUGH


def _search(d: Dissimilarity, options: FitOptions) -> MixtureSearch:
    import numpy as np

    from partita.stages.fit.mixture import MixtureSearch

    assert d.values is not None
    x = d.values
    # A transform to presence leaves columns that are typed as numbers, but have two values.
    two_valued = ((x == np.fmin.reduce(x)) | (x == np.fmax.reduce(x)) | np.isnan(x)).all(axis=0)
    categorical = two_valued | np.isin(d.types or "numeric", ("nominal", "ordinal", "binary"))
    stream: dict[str, Any] = {name: getattr(options, name) for name in ("seed", "purpose", "replicate")}
    return MixtureSearch(x, categorical, d.weights, prior=_own(options).prior, effort=_effort(options), **stream)


def _compared(search: MixtureSearch, k: int, options: FitOptions) -> tuple[MixtureFit, Bics]:
    """A resample that cannot hold k classes gets fewer. To leave it out would flatter stability."""
    from partita.stages.fit.mixture import NoSoundFit

    try:
        return search.compare(k, _own(options).covariance)
    except NoSoundFit:
        if options.purpose != "refit" or k == 1:
            raise
        return _compared(search, k - 1, options)


def _as_partition(fit: MixtureFit, bics: Bics, options: FitOptions) -> Partition:
    figures = {
        "covariance": fit.covariance,
        "log_likelihood": fit.log_likelihood,
        "parameters": fit.free_parameters,
        "bic": fit.bic,
        "icl": fit.icl,
        "entropy": fit.entropy,
        **{f"bic_{shape}": bic for shape, bic in bics.items() if fit.covariance},
    }
    parameters = fit.mixture.parameters | ({"is_refit": True} if options.purpose == "refit" else {})
    # The probabilities of every k would outweigh the table. Those of the chosen one are predicted again.
    return Partition(fit.labels, parameters=parameters, figures=figures, converged=fit.converged)


def _partitions(
    d: Dissimilarity, ks: Sequence[int], options: FitOptions, search: MixtureSearch | None
) -> list[Partition]:
    import numpy as np

    from partita.stages.fit.mixture import NoSoundFit, merged

    components, search = _own(options).components, search or _search(d, options)

    @cache
    def merges() -> list[Partition]:
        fit, bics = _compared(search, components or 1, options)
        return [_as_partition(each, bics, options) for each in merged(fit)][::-1]

    def partition(k: int) -> Partition:
        try:
            if not components or k == 1:
                return _as_partition(*_compared(search, k, options), options)
            if k > components:
                raise NoSoundFit(f"{components} components cannot be merged into more clusters than that.")
            return merges()[:k][-1]
        except NoSoundFit as refusal:
            return Partition(np.full(len(d), NOISE), failure=str(refusal))

    return [partition(k) for k in ks]


def _predict(parameters: Mapping[str, Any], x: Floats) -> Assignment:
    from partita.stages.fit.mixture import Mixture, predict

    if parameters.get("is_refit"):  # A resample needs no distances.
        probabilities, distances = predict(parameters, x), None
    else:
        probabilities, distances = Mixture.from_parameters(parameters).measure(x)
    return Assignment(probabilities.argmax(axis=1), probabilities, distances)


def _for_resamples(options: FitOptions, figures: Mapping[str, Any]) -> FitOptions:
    """A resample keeps the shape that BIC chose."""
    own = _own(options)
    shapes = (figures["covariance"],) if figures.get("covariance") else own.covariance
    return replace(options, own=own.model_copy(update={"covariance": shapes}))


def _specialised(method: Method, options: FitOptions) -> Method:
    """Merged solutions share one fit, and with it their BIC."""
    if not (components := _own(options).components):
        return method
    sweeps = Parameter("k", range(2, components + 1))
    return replace(method, sweeps=sweeps, default_rule="silhouette", precompute=_search)


def _working_bytes(shape: Shape, options: FitOptions) -> int:
    from partita.stages.fit.mixture.memory import mixture_bytes

    k = max(shape.k, _own(options).components or 0)
    return mixture_bytes(shape.objects, shape.variables, k, _effort(options), not shape.metric.euclidean)


def _sentence(options: FitOptions) -> str:
    own = _own(options)
    *others, last = own.covariance
    shapes = (
        f"{', '.join(others)} or {last} covariances, whichever had the lowest BIC" if others else f"{last} covariances"
    )
    return (
        f"a finite mixture, fitted by EM (Dempster et al. 1977) from several starts "
        f"{'under a weak conjugate prior (Fraley & Raftery 2007)' if own.prior else 'by maximum likelihood'}. Within "
        f"a class, any numbers were normal with {shapes}, any categories were independent, and missing values were "
        "left out of the likelihood"
    ) + (f". Its {own.components} components were merged by entropy (Baudry et al. 2010)" if own.components else "")


_REFERENCES = {
    "Baudry et al. 2010": (
        "Baudry, J.-P., Raftery, A. E., Celeux, G., Lo, K. & Gottardo, R. (2010). Combining mixture components for "
        "clustering. Journal of Computational and Graphical Statistics 19, 332–353."
    ),
    "Dempster et al. 1977": (
        "Dempster, A. P., Laird, N. M. & Rubin, D. B. (1977). Maximum likelihood from incomplete data via the EM "
        "algorithm. Journal of the Royal Statistical Society B 39, 1–38."
    ),
    "Fraley & Raftery 2007": (
        "Fraley, C. & Raftery, A. E. (2007). Bayesian regularization for normal mixture estimation and model-based "
        "clustering. Journal of Classification 24, 155–181."
    ),
}

METHOD = Method(
    "mixture",
    "a finite mixture",
    _partitions,
    sweeps=Parameter("k", range(1, 11)),
    sentence=_sentence,
    references=_REFERENCES,
    places_by="means",
    predict=_predict,
    default_rule="bic",
    takes_weights=True,
    accepts="any",
    needs_metric=False,
    has_baseline=True,
    reads=("own", "seed"),
    specialise=_specialised,
    for_resamples=_for_resamples,
    working_bytes=_working_bytes,
    has_gap=False,
)
