"""The `[bicluster]` table."""

from partita.schemas.settings.section import Section


class BiclusterSettings(Section):
    """Finds blocks: sets of cases that are alike on some of the variables."""
