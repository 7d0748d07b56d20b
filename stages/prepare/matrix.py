"""The prepare stage for a given matrix of dissimilarities: square, or one triangle."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import xarray as xr

from partita.schemas.arrays import Bools, Floats, Ints
from partita.schemas.contracts import checked
from partita.schemas.errors import Refusal
from partita.schemas.prepared import CheckedMatrix, GivenMatrix
from partita.schemas.settings.data import DataSettings
from partita.schemas.table import Table
from partita.stages.prepare import faults
from partita.stages.prepare.bare_numbers import bare_numbers, header_of
from partita.stages.prepare.entries import entries_of, trimmed_text
from partita.stages.prepare.frames import as_table
from partita.stages.prepare.identifiers import checked_names

_ROUNDING = 1e-5
"""As a share of the largest value: what single precision may leave in place of 0, or between the triangles."""
_TILE = 128


@checked
def prepare_matrix(table: Table | pd.DataFrame) -> CheckedMatrix:
    """Check a matrix of dissimilarities, complete it if it is a triangle, and sort it by name.

    Parameters
    ----------
    table
        A square matrix, or its lower or upper triangle with or without the diagonal. The names are in the
        first column, a DataFrame's index, or the header alone.

    Returns
    -------
    GivenMatrix
        The matrix, and a warning if it breaks the triangle inequality.

    Examples
    --------
    >>> lower = pd.DataFrame({"name": ["c", "a", "b"], "c": [None, 3, 4], "a": [None, None, 5]})
    >>> prepare_matrix(lower).matrix.values.tolist()
    [[0.0, 5.0, 3.0], [5.0, 0.0, 4.0], [3.0, 4.0, 0.0]]
    """
    from partita.stages.prepare.triangle import triangle_notice  # A table of cases need not load Numba here.

    names, d = _read(as_table(table, DataSettings(kind="dissimilarity")).cells)
    d = d if _is_complete(d) else _completed(d, names)
    order = np.array(sorted(range(len(names)), key=names.__getitem__), dtype=np.int64)
    names, d = [names[line] for line in order], _reordered(d, order)
    notice = triangle_notice(d, names, _ROUNDING * d.max())
    matrix = xr.DataArray(d, dims=("object", "other"), coords={"object": names})
    return GivenMatrix(matrix, order, (notice,) if notice else ())


def looks_like_matrix(table: Table) -> bool:
    """Whether the rows are named as the columns are, or the cells are symmetric or a triangle."""
    rows, columns = table.cells.shape
    if rows < 3 or columns - rows not in (0, 1):
        return False
    if set(table.cells.columns[1:]) == set(trimmed_text(table.cells.iloc[:, 0]).to_pylist()):
        return True
    try:
        _, d = _read(table.cells)
    except Refusal:
        return False
    lower, upper = d[np.tril_indices_from(d, -1)], d.T[np.tril_indices_from(d, -1)]
    if np.isnan(lower).all() or np.isnan(upper).all():
        return bool(np.isfinite(np.fmax(lower, upper)).all())
    return bool(
        np.isfinite(lower).all() and np.allclose(lower, upper, rtol=_ROUNDING, atol=_ROUNDING * np.abs(lower).max())
    )


def _read(cells: pd.DataFrame) -> tuple[list[str], Floats]:
    if len(cells) < 2 or cells.shape[1] < 2:
        raise Refusal(f"A matrix needs at least 3 objects, but this one is {len(cells)} by {cells.shape[1]}.")
    if len(cells) == cells.shape[1] and bare_numbers(cells.iloc[:, :1])[0]:
        rows = header_of(cells)
    else:
        rows, cells = checked_names(cells.iloc[:, 0], "the matrix's first column").tolist(), cells.iloc[:, 1:]
    columns = header_of(cells)
    names, first_line, places = _align(rows, columns)
    found, block = bare_numbers(cells)
    if found != columns:
        bare = dict(zip(found, block, strict=True))
        block = np.array([bare[name] if name in bare else _numbers(name, cells[name]) for name in columns])
    if len(rows) == len(names) and places == list(range(len(names))) and not np.isnan(block[-1]).any():
        return names, block.T
    d = np.full((len(names), len(names)), np.nan)
    d[first_line : first_line + len(rows), places] = block.T
    _shift_short_lines(d)
    return names, d


def _align(rows: list[str], columns: list[str]) -> tuple[list[str], int, list[int]]:
    """All the names, the place of the first line among them, and the place of each column."""
    # A triangle without its diagonal may leave out the line and the column that would be empty.
    if rows[:-1] == columns[1:] and columns[0] not in rows:
        return [columns[0], *rows], 1, list(range(len(columns)))
    if rows == columns[1:]:
        return columns, 1, list(range(len(columns)))
    if rows[1:] == columns[:-1] and columns[-1] not in rows:
        return [*rows, columns[-1]], 0, list(range(1, len(columns) + 1))
    if rows == columns[:-1]:
        return columns, 0, list(range(len(columns)))
    lines = {name: line for line, name in enumerate(rows)}
    if set(columns) <= set(rows):
        return rows, 0, [lines[name] for name in columns]
    if len(rows) != len(columns):
        raise Refusal(
            f"A matrix needs a column for each line, but this one has {len(rows)} lines and {len(columns)} "
            'columns beside its names. If it is a table of cases, remove kind = "dissimilarity".'
        )
    # Programs rewrite names in a header ("New.York", "V1"), so the order counts unless a name denies it.
    for place, name in enumerate(columns):
        if lines.get(name, place) != place:
            stranger = next(name for name in columns if name not in lines)
            raise Refusal(f"The matrix has a column {stranger!r} but no such line. Give both the same names.")
    return rows, 0, list(range(len(columns)))


def _numbers(name: str, cells: pd.Series) -> Floats:
    entries = entries_of(cells)
    if fault := faults.unreadable(name, entries):
        raise Refusal(f"{fault.problem} A matrix holds only numbers.")
    return entries.numbers[entries.of_row]


def _shift_short_lines(d: Floats) -> None:
    """Move to the right an upper triangle whose lines all start in the first column."""
    filled, n = ~np.isnan(d), len(d)
    lengths = filled.sum(axis=1)
    is_staircase = lengths[0] >= n - 1 and (lengths == lengths[0] - np.arange(n)).all()
    if is_staircase and (filled == (np.arange(n) < lengths[:, None])).all():
        for line, length in zip(d, lengths, strict=True):
            line[:] = np.roll(line, n - length)


def _is_complete(d: Floats) -> bool:
    """Whether the matrix needs neither mending nor a refusal. Tiles keep the transposed reads within the cache."""
    tiles = (slice(start, start + _TILE) for start in range(0, len(d), _TILE))
    pairs = ((d[a, b], d[b, a].T) for a, b in combinations_with_replacement(tiles, 2))
    return not d.diagonal().any() and all((a == b).all() and a.min() >= 0 and a.max() < np.inf for a, b in pairs)


def _reordered(d: Floats, order: Ints) -> Floats:
    """A symmetric matrix with its rows and columns in this order, and 0.0 for any -0.0."""
    lines, result = d.T if d.flags.f_contiguous else d, np.empty(d.shape)
    for line, place in zip(result, order, strict=True):
        lines[place].take(order, out=line, mode="wrap")  # The default mode would fill a buffer first.
        line += 0.0
    return result


def _completed(d: Floats, names: list[str]) -> Floats:
    def refuse(wrong: Bools, rule: str, mirror: bool = False) -> None:
        if wrong.any():
            i, j = divmod(int(wrong.argmax()), len(d))
            place = f"in row {names[i]!r}, column {names[j]!r}"
            value = "blank" if np.isnan(d[i, j]) else f"{d[i, j]:.12g}"
            other = f", but {d[j, i]:.12g} the other way round" if mirror else ""
            raise Refusal(f"The matrix's cell {place} is {value}{other}. {rule}")

    refuse(np.isinf(d), "Every dissimilarity must be finite.")
    slack = _ROUNDING * np.nan_to_num(np.fmax.reduce(d, axis=None))
    refuse(
        np.diag(np.abs(d.diagonal()) > abs(slack)),
        "The diagonal must be zero. Turn similarities into dissimilarities first, such as 1 − s.",
    )
    d = d.copy()
    np.fill_diagonal(d, 0)
    refuse(d < -abs(slack), "A dissimilarity cannot be negative.")
    blank = np.isnan(d)
    lower = np.tri(len(d), k=-1, dtype=bool)
    given = [half for half in (lower, lower.T) if (half & ~blank).any()] or [lower]
    refuse(blank & np.any(given, axis=0), "The matrix, or one triangle, must be complete.")
    refuse(d - d.T > slack, "The matrix must be symmetric: correct it, or give one triangle.", mirror=True)
    return np.fmax(d, d.T).clip(0) + 0.0
