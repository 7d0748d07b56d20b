"""Shorthand for the pandera schemas of labelled arrays."""

from typing import Any

import numpy as np
import pandera.xarray as px


def _no_infinity(array: Any) -> bool:
    return not np.isinf(array.values).any()


FINITE = px.Check(_no_infinity, name="finite")


def reals(
    *dims: str, low: float = -np.inf, high: float = np.inf, blanks: bool = False, required: bool = True
) -> px.DataVar:
    """Finite numbers from `low` to `high` on `dims`, with NaN for an undefined one if `blanks`."""

    def within(array: Any) -> bool:
        values = array.values
        return not (np.isinf(values) | (values < low) | (values > high)).any()

    check = px.Check(within, name=f"finite and within [{low}, {high}]")
    return px.DataVar(dtype=np.float64, dims=dims, nullable=blanks, required=required, checks=check)


def counts(*dims: str, low: int = 0, required: bool = True) -> px.DataVar:
    """Whole numbers from `low` on `dims`."""

    def whole(array: Any) -> bool:
        return array.dtype.kind in "iu" and not (array.values < low).any()

    check = px.Check(whole, name=f"whole numbers from {low}")
    # Whole numbers hold no blanks, so there are none to look for.
    return px.DataVar(dims=dims, nullable=True, required=required, checks=check)
