"""Finite mixtures on bare arrays: normal classes for numbers, latent classes for categories, or both at once.

scikit-learn's `GaussianMixture` takes no categories, blanks or weights, and fits one start at a time.
"""

from partita.stages.fit.mixture.criteria import MixtureFit
from partita.stages.fit.mixture.fitting import MixtureSearch, NoSoundFit
from partita.stages.fit.mixture.merging import merged
from partita.stages.fit.mixture.model import Mixture, predict
from partita.stages.fit.mixture.race import QUICK, RESAMPLE, THOROUGH, Effort
from partita.stages.fit.mixture.shapes import SHAPES

__all__ = [
    "QUICK",
    "RESAMPLE",
    "SHAPES",
    "THOROUGH",
    "Effort",
    "Mixture",
    "MixtureFit",
    "MixtureSearch",
    "NoSoundFit",
    "merged",
    "predict",
]
