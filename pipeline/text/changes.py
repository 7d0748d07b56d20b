"""What became of earlier clusters, in the words that `compare` and `output.match` share."""

from collections.abc import Sequence

from partita.pipeline.text.formatting import counted, joined
from partita.schemas.summary import Transition


def _phrase(transition: Transition) -> str:
    earlier, later = (joined(each) if each else "" for each in (transition.earlier, transition.later))
    rows = counted(transition.rows, "row")
    return {
        "stayed": f"{earlier} stayed{'' if earlier == later else f' as {later}'} ({rows})",
        "split": f"{earlier} split into {later} ({rows})",
        "merged": f"{earlier} merged into {later} ({rows})",
        "new": f"{later} is new ({rows})",
        "gone": f"{earlier} is gone",
    }[transition.change]


def changes(transitions: Sequence[Transition]) -> str:
    """A sentence on what became of each earlier cluster, and then on the new ones."""
    ordered = sorted(transitions, key=lambda each: (not each.earlier, each.earlier, each.later))
    return f"Cluster {'; '.join(map(_phrase, ordered))}." if ordered else ""
