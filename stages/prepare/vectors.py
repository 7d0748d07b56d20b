"""Spreads a column of vectors, as embeddings are usually saved, over a column for each of their elements."""

import numpy as np
import pandas as pd

from partita.stages.prepare.sources import check_width

_VECTORS = (list, tuple, np.ndarray)


def _spread(column: pd.Series) -> pd.DataFrame | None:
    """None unless every cell is blank or a vector of fractional numbers, and all are of one length."""
    if not isinstance(column.dtype, pd.ArrowDtype) and column.dtype != object:
        return None
    is_filled = column.notna().to_numpy()
    if not is_filled.any() or not isinstance(column.iloc[is_filled.argmax()], _VECTORS):
        return None
    try:
        vectors = np.array(column[is_filled].tolist())
    except ValueError:
        return None
    if vectors.ndim != 2 or vectors.dtype.kind != "f" or not vectors.size:
        return None
    check_width(width := vectors.shape[1])
    values = np.full((len(column), width), np.nan, vectors.dtype)
    values[is_filled] = vectors
    return pd.DataFrame(values, column.index, [f"{column.name}_{number}" for number in range(1, width + 1)])


def with_vectors_spread(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with `name_1`, `name_2`, … in the place of each column of vectors.

    Examples
    --------
    >>> with_vectors_spread(pd.DataFrame({"v": [[0.5, 1.0], None], "w": [[1, 2], [3]]})).columns.tolist()
    ['v_1', 'v_2', 'w']
    """
    places = [place for place, dtype in enumerate(frame.dtypes.tolist()) if dtype.kind == "O"]
    for place in reversed(places):
        if (spread := _spread(frame.iloc[:, place])) is not None:
            frame = pd.concat([frame.iloc[:, :place], spread, frame.iloc[:, place + 1 :]], axis=1)
    return frame
