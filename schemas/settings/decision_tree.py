"""The `[decision_tree]` table."""

from partita.schemas.settings.section import Section


class TreeSettings(Section):
    """Fits a classification or regression tree for one column."""
