"""What became of one partition's clusters in another: which stayed, split, merged, are new or are gone."""

from collections.abc import Iterator, Sequence

import numpy as np

from partita.schemas.arrays import Bools, Ints
from partita.schemas.summary import Transition
from partita.stages.indices.groups import crosstab

LEAST_PART = 0.1
"""An earlier cluster that supplies less of a later one has not merged into it, but is gone."""


def _without_newcomers(children: Bools, strange: Bools, table: Ints) -> Bools:
    """A model puts even far rows in some cluster. Their cluster is new, if another carries that one on."""
    kept: Bools = children & ~strange
    for earlier in np.flatnonzero(children.any(axis=1) & ~kept.any(axis=1)):
        kept[earlier, (table[earlier] * children[earlier]).argmax()] = True
    return kept


def transitions(earlier: Ints, later: Ints, known: Sequence[int], unusual: Bools | None = None) -> list[Transition]:
    """The changes from the `earlier` clusters of some rows to their `later` ones. In both, 0 is no cluster.

    A later cluster comes from an earlier one if most of its rows do, and an earlier one goes into a later one if
    most of its rows do. Two or more links of one kind make a split or a merger, and none makes a cluster new or gone.

    Parameters
    ----------
    known
        The numbers of the earlier clusters, some of which may hold none of these rows.
    unusual
        The rows that an earlier model placed, but found far from every cluster.

    References
    ----------
    Spiliopoulou, Ntoutsi, Theodoridis & Schult (2006), Proceedings of ACM SIGKDD 12, 706–711.

    Examples
    --------
    >>> transitions(np.array([1, 1, 1, 1, 2]), np.array([1, 1, 3, 3, 2]), [1, 2])[0]
    Transition(change='split', earlier=(1,), later=(1, 3), rows=4)
    """
    table = crosstab(later, earlier, max(*known, int(earlier.max())) + 1).T
    sizes_before, sizes_after = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    children = 2 * table > sizes_after
    parents = (2 * table > sizes_before) & (table >= LEAST_PART * sizes_after)
    for links in (children, parents):
        links[0] = links[:, 0] = False
    if unusual is not None:
        strange = 2 * np.bincount(later, unusual) > sizes_after
        children = _without_newcomers(children, strange, table)
        parents &= children | ~strange

    def found() -> Iterator[tuple[str, Sequence[int], Sequence[int]]]:
        links, splits, merges = children | parents, children.sum(axis=1) > 1, parents.sum(axis=0) > 1
        yield from (("split", [a], np.flatnonzero(children[a]).tolist()) for a in np.flatnonzero(splits).tolist())
        yield from (("merged", np.flatnonzero(parents[:, b]).tolist(), [b]) for b in np.flatnonzero(merges).tolist())
        explained = (children & splits[:, None]) | (parents & merges)
        yield from (("stayed", [a], [b]) for a, b in np.argwhere(links & ~explained).tolist())
        yield from (("new", [], [b]) for b in range(1, len(sizes_after)) if sizes_after[b] and not links[:, b].any())
        yield from (("gone", [a], []) for a in known if not links[a].any())

    def rows(before: Sequence[int], after: Sequence[int]) -> int:
        return int(table[list(before) or slice(None)][:, list(after) or slice(None)].sum())

    return [Transition(change, tuple(a), tuple(b), rows(a, b)) for change, a, b in found()]
