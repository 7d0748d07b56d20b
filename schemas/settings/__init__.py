"""The one settings model. It loads no numerical library, so a wrong setting is refused at once."""

from partita.schemas.settings.analysis import Settings
from partita.schemas.settings.bicluster import BiclusterSettings
from partita.schemas.settings.checks import CheckSettings
from partita.schemas.settings.cluster import ClusterSettings, GowerSettings
from partita.schemas.settings.data import DataSettings
from partita.schemas.settings.decision_tree import TreeSettings
from partita.schemas.settings.density import HdbscanSettings, SpectralSettings
from partita.schemas.settings.mixture import MixtureSettings
from partita.schemas.settings.output import OutputSettings

__all__ = [
    "BiclusterSettings",
    "CheckSettings",
    "ClusterSettings",
    "DataSettings",
    "GowerSettings",
    "HdbscanSettings",
    "MixtureSettings",
    "OutputSettings",
    "Settings",
    "SpectralSettings",
    "TreeSettings",
]
