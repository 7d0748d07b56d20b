"""The cluster study: prepare → dissimilarity → fit → indices → resampling → ordination."""

from partita.pipeline.studies.cluster.foresight import outline
from partita.pipeline.studies.cluster.rounds import conduct

__all__ = ["conduct", "outline"]
