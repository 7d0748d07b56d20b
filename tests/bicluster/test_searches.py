"""The compiled searches against slow, literal statements of the same algorithms."""

from itertools import combinations

import numpy as np
import pytest

from partita.schemas.settings import BiclusterSettings
from partita.stages.bicluster import plaid
from partita.stages.bicluster.bimax import BIMAX, discovery, largest
from partita.stages.bicluster.cheng_church import CHENG_CHURCH, Ceiling, delete_in_bulk, delete_singly


def as_lists(blocks):
    return [(rows.tolist(), columns.tolist()) for rows, columns in blocks]


def residues(s):
    return s - s.mean(axis=1, keepdims=True) - s.mean(axis=0) + s.mean()


def coin_flips(seed, n, p, share=0.5):
    return np.random.default_rng(seed).random((n, p)) < share


def recursive_discovery(high, k, min_rows, min_columns):
    ones = [set(np.flatnonzero(line).tolist()) for line in high]
    order, found = list(range(len(high))), []

    def gather(m, columns):
        place = 0
        while place < m:
            if ones[order[place]] & columns:
                place += 1
            else:
                m -= 1
                order[place], order[m] = order[m], order[place]
        return m

    def visit(m, columns, required):
        if m < min_rows or len(found) == k:
            return
        pivot = next((i for i in order[:m] if columns - ones[i]), None)
        if pivot is None:
            found.append((sorted(order[:m]), sorted(columns)))
            return
        has, lacks = columns & ones[pivot], columns - ones[pivot]
        if len(has) >= min_columns and all(has & other for other in required):
            visit(gather(m, has), has, required)
        visit(gather(m, lacks), columns, [*required, lacks])

    visit(len(high), set(range(high.shape[1])), [])
    return found


def literal_beam(high, k, min_rows, min_columns, width):
    covered, found = np.zeros_like(high), []

    def rows_of(columns):
        return np.flatnonzero(high[:, columns].all(axis=1))

    def gain(columns):
        return (~covered[np.ix_(rows_of(columns), columns)]).sum()

    for _ in range(k):
        level, proposals = [()], set()
        while level:
            grown = {tuple(sorted({*s, j})) for s in level for j in range(high.shape[1]) if j not in s}
            viable = [s for s in grown if len(rows_of(s)) >= min_rows]
            level = sorted(viable, key=lambda s: (-gain(s), -len(rows_of(s)), s))[:width]
            proposals |= {tuple(np.flatnonzero(high[rows_of(s)].all(axis=0))) for s in level}
        admissible = [s for s in proposals if len(s) >= min_columns and gain(s) > 0]
        if not admissible:
            break
        best = min(admissible, key=lambda s: (-gain(s), -len(rows_of(s)) * len(s), s))
        found.append((rows_of(best).tolist(), list(best)))
        covered[np.ix_(*found[-1])] = True
    return found


@pytest.mark.parametrize(
    ("n", "p", "min_rows", "min_columns"), [(30, 7, 1, 1), (40, 12, 3, 2), (12, 70, 2, 5), (9, 130, 2, 2)]
)
def test_discovery_follows_the_recursion(n, p, min_rows, min_columns):
    high = coin_flips(p, n, p)
    found, cut_at = discovery.first_met(high, 200, min_rows, min_columns)
    assert as_lists(found) == recursive_discovery(high, 200, min_rows, min_columns)
    assert cut_at is None


def test_discovery_lists_every_maximal_block_once():
    high = coin_flips(0, 25, 7)
    maximal = set()
    for columns in (s for size in range(2, 8) for s in combinations(range(7), size)):
        rows = np.flatnonzero(high[:, columns].all(axis=1))
        if len(rows) >= 2:
            maximal.add((tuple(rows), tuple(np.flatnonzero(high[rows].all(axis=0)))))
    found, _ = discovery.first_met(high, 1000, 2, 2)
    assert sorted((tuple(rows), tuple(columns)) for rows, columns in found) == sorted(maximal)


@pytest.mark.parametrize(
    ("n", "p", "share", "k", "min_rows", "min_columns"),
    [(20, 6, 0.5, 40, 1, 1), (30, 8, 0.7, 6, 3, 3), (40, 17, 0.4, 2, 3, 2), (6, 18, 0.45, 3, 2, 2)],
)
def test_largest_follows_the_beam_search(n, p, share, k, min_rows, min_columns):
    high = coin_flips(p, n, p, share)
    found, cut_at = largest.largest_first(high, k, min_rows, min_columns)
    assert as_lists(found) == literal_beam(high, k, min_rows, min_columns, width=300)
    assert cut_at is None


def test_the_beam_keeps_the_best_distinct_sets_in_tuple_order():
    pairs = list(combinations(range(20), 2))
    members = np.array([np.isin(np.arange(20), pair) for pair in pairs])
    scores = np.where(members, -1, (members @ np.arange(20))[:, None] + np.arange(20)) // 8
    parents, added = np.divmod(largest._leaders(scores, np.packbits(members, axis=1)), 20)
    kept = [tuple(sorted((*pairs[parent], j))) for parent, j in zip(parents, added, strict=True)]
    assert kept == sorted(combinations(range(20), 3), key=lambda s: (-(sum(s) // 8), s))[:300]


def test_largest_does_not_depend_on_the_order_of_the_rows():
    high = coin_flips(1, 200, 25)
    order = np.random.default_rng(1).permutation(200)
    found, _ = largest.largest_first(high, 4, 2, 2)
    shuffled, _ = largest.largest_first(high[order], 4, 2, 2)
    assert as_lists(found) == as_lists((np.sort(order[rows]), columns) for rows, columns in shuffled)


def test_a_hopeless_search_of_a_dense_table_stops_and_says_so():
    a = np.random.default_rng(0).normal(size=(80, 60))
    settings = BiclusterSettings(method="bimax", order="discovery", quantile=0.2, min_rows=35, min_columns=15)
    (blocks,) = BIMAX.fit(a, settings, 0)
    assert [notice.code for notice in blocks.notices] == ["search_cut_short"]


def test_a_beam_out_of_work_reports_its_best_so_far(monkeypatch):
    monkeypatch.setattr(largest, "MAX_WORK", 500_000)
    a = np.random.default_rng(0).normal(size=(80, 30))
    (blocks,) = BIMAX.fit(a, BiclusterSettings(method="bimax", quantile=0.1), 0)
    assert len(blocks) == 3
    assert [notice.code for notice in blocks.notices] == ["search_cut_short"]


def test_largest_falls_back_to_discovery_and_says_so():
    # Twelve columns share most of their rows, and fill the beam with sets that never grow to 14 columns.
    a = np.zeros((100, 26))
    a[:40, :12] = 1
    a[40:42, 12:] = 1
    a[42:56, 12:] = np.eye(14)
    a[56:70, 12:] = 1 - np.eye(14)
    (blocks,) = BIMAX.fit(a, BiclusterSettings(method="bimax", k=1, min_columns=14), 0)
    assert as_lists(blocks) == [([40, 41], list(range(12, 26)))]
    assert [notice.code for notice in blocks.notices] == ["order_fallback"]


def literal_deletion(a, ceiling):
    rows, columns = list(range(a.shape[0])), list(range(a.shape[1]))
    while min(len(rows), len(columns)) >= 2:
        squares = residues(a[np.ix_(rows, columns)]) ** 2
        if squares.mean() <= ceiling.msr:
            return [(rows, columns)]
        by_row, by_column = squares.mean(axis=1), squares.mean(axis=0)
        row_loses = by_row.max() > by_column.max() + ceiling.slack
        lines, scores = (rows, by_row) if row_loses else (columns, by_column)
        del lines[np.argmax(scores >= scores.max() - ceiling.slack)]
    return []


@pytest.mark.parametrize("shape", [(600, 8), (8, 400), (70, 70), (300, 3), (3, 3)])
@pytest.mark.parametrize("delta", [0.02, 0.4])
@pytest.mark.parametrize("values", ["continuous", "tied"])
def test_single_deletion_drops_the_lines_that_full_rescoring_would(shape, delta, values):
    a = np.random.default_rng(shape).uniform(1, 5, shape)
    a = a.round() if values == "tied" else a
    ceiling = Ceiling.of(a, delta)
    block = delete_singly(a, (np.arange(shape[0]), np.arange(shape[1])), ceiling)
    assert as_lists([block] if block else []) == literal_deletion(a, ceiling)


def test_bulk_deletion_spares_an_axis_of_at_most_100_lines():
    a = np.random.default_rng(0).normal(0, 0.01, (150, 100))
    a[:5] += np.tile([9, -9], 50)
    a[5:, 0] += np.resize([3, -3], 145)
    rows, columns = delete_in_bulk(a, Ceiling.of(a, 0.01), alpha=1.5)
    assert (rows.tolist(), len(columns)) == (list(range(5, 150)), 100)


@pytest.mark.parametrize("seed", range(5))
def test_every_cheng_church_block_meets_the_ceiling_on_the_real_values(seed):
    a = np.random.default_rng(seed).normal(size=(60, 6))
    (blocks,) = CHENG_CHURCH.fit(a, BiclusterSettings(method="cheng_church", k=25, delta=0.5), seed)
    worst = max((residues(a[np.ix_(*block)]) ** 2).mean() for block in blocks)
    assert worst <= 0.5 * (residues(a) ** 2).mean() + 1e-12
    assert len(set(map(str, as_lists(blocks)))) == len(blocks)


def literal_plaid_search(z, rows, columns, release):
    for _ in range(10):
        layer = z[np.ix_(rows, columns)]
        fitted = np.full(z.shape, layer.mean())
        fitted[rows] += layer.mean(axis=1, keepdims=True) - layer.mean()
        fitted[:, columns] += layer.mean(axis=0) - layer.mean()
        gains = z**2 - (z - fitted) ** 2
        rows = gains[:, columns].sum(axis=1) > 0
        columns = gains[rows].sum(axis=0) > 0
    for axis in (1, 0) * 5:
        layer = z[np.ix_(rows, columns)]
        n, p = layer.shape
        left = (residues(layer) ** 2).sum(axis=axis) / ((n - 1) * (p - 1))
        lines = rows if axis else columns
        lines[np.flatnonzero(lines)] = left < (1 - release) * (layer**2).sum(axis=axis) / (n * p)
    layer = z[np.ix_(rows, columns)]
    return ((layer - residues(layer)) ** 2).sum(), rows, columns


@pytest.mark.parametrize("seed", range(5))
def test_a_plaid_search_moves_and_prunes_as_stated(seed):
    z = np.random.default_rng(seed).normal(size=(80, 20))
    z[:30, :8] += 1.5
    rows, columns = np.arange(80) < 40, np.arange(20) < 11
    strength, *wanted = literal_plaid_search(z, rows.copy(), columns.copy(), 0.6)
    assert plaid._search(z, z.T.copy(), rows, columns, 0.6, 0.6) == pytest.approx(strength)
    assert [rows.tolist(), columns.tolist()] == [mask.tolist() for mask in wanted]


def test_a_plaid_start_is_ten_passes_of_lloyd():
    z = np.random.default_rng(0).normal(size=(200, 7))
    centres = z[:2]
    for _ in range(10):
        nearest = ((z[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        centres = np.array([z[nearest == group].mean(axis=0) for group in (0, 1)])
    assert plaid._split(z, z.sum(axis=0), z[0].copy(), z[1].copy()).tolist() == (nearest == 1).tolist()
