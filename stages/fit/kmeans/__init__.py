"""k-means on bare arrays: `pack` a table once, then fit it at any k."""

from partita.stages.fit.kmeans.memory import kmeans_bytes
from partita.stages.fit.kmeans.packing import KMeansFit, Packed, pack
from partita.stages.fit.kmeans.sampled import kmeans_sampled
from partita.stages.fit.kmeans.search import kmeans

__all__ = ["KMeansFit", "Packed", "kmeans", "kmeans_bytes", "kmeans_sampled", "pack"]
