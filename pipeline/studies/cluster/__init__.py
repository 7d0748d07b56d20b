"""The cluster study: prepare → dissimilarity → fit → indices → resampling → ordination."""

from partita.pipeline.studies.cluster.driver import conduct, outline

__all__ = ["conduct", "outline"]
