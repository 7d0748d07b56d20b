"""Squared Euclidean distances between rows of many variables, as fast as a matrix product.

A product through BLAS would cancel for close rows, and round differently with its threads. This sums the
differences themselves, for a tile of pairs that stays in registers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from partita.schemas.arrays import Floats
from partita.stages.kernel import kernel

# Numba's annotations count the typing context as an argument of every call.
intrinsic: Any = extending.intrinsic

ROWS, COLUMNS = 4, 16
PANELS = 4
"""Runs of `COLUMNS` objects that stay in the cache while the rows pass by."""


@intrinsic
def _tile(typing: Any, rows: Any, panel: Any, out: Any) -> Any:
    """out[i, k] = Σ_j (rows[i, j] − panel[j, k])², which Numba's own loops would keep in memory."""

    def emit(context: Any, do: Any, signature: Any, args: Any) -> None:
        vector, index = ir.VectorType(ir.DoubleType(), COLUMNS), ir.IntType(64)
        x, y, result = (
            context.make_array(kind)(context, do, arg) for kind, arg in zip(signature.args, args, strict=True)
        )
        multiply_add = cgutils.get_or_insert_function(
            do.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{COLUMNS}f64"
        )
        p = do.extract_value(x.shape, 1)
        sums = [cgutils.alloca_once_value(do, vector(None)) for _ in range(ROWS)]
        with cgutils.for_range(do, p) as loop:
            others = do.load(do.gep(do.bitcast(y.data, vector.as_pointer()), [loop.index]), align=8)
            for i, total in enumerate(sums):
                value = do.load(do.gep(x.data, [do.add(do.mul(index(i), p), loop.index)]))
                first = do.insert_element(vector(None), value, index(0))
                repeated = do.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), COLUMNS)(None))
                difference = do.fsub(repeated, others)
                do.store(do.call(multiply_add, [difference, difference, do.load(total)]), total)
        for i, total in enumerate(sums):
            do.store(do.load(total), do.gep(do.bitcast(result.data, vector.as_pointer()), [index(i)]), align=8)

    return types.void(rows, panel, out), emit


@kernel(_nrt=False)
def _fill(x: Floats, panels: Floats, tile: Floats, apart: Floats) -> None:
    n, p = x.shape
    for start in range(0, n, PANELS * COLUMNS):
        stop = min(start + PANELS * COLUMNS, n)
        for k in range(stop - start):
            for j in range(p):
                panels[k // COLUMNS, j, k % COLUMNS] = x[start + k, j]
        for step in range(0, stop, ROWS):
            top = min(step, n - ROWS)
            for left in range(start, stop, COLUMNS):
                _tile(x[top : top + ROWS], panels[(left - start) // COLUMNS], tile)
                for i in range(top, top + ROWS):
                    offset = i * (2 * n - i - 3) // 2 - 1
                    for k in range(max(left, i + 1), min(left + COLUMNS, n)):
                        apart[offset + k] = tile[i - top, k - left]


def squared_distances(x: Floats) -> Floats:
    """The condensed squared distances between the rows of `x`, of which there are at least `ROWS`."""
    n, p = x.shape
    apart = np.empty(n * (n - 1) // 2)
    _fill(x, np.zeros((PANELS, p, COLUMNS)), np.empty((ROWS, COLUMNS)), apart)
    return apart
