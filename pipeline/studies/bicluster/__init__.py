"""The study that a `[bicluster]` table asks for."""

from partita.pipeline.studies.bicluster.study import conduct, outline

__all__ = ["conduct", "outline"]
