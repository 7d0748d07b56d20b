"""A method of your own, in one record. It gets the sweep, the indices, stability, prediction and the report.

This one lays a grid over the table and joins neighbouring cells that are full. It takes no k: it sweeps the cells'
width, calls the rows in sparse cells noise, and places a new row by its cell.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from partita import run
from partita.stages.fit.record import Assignment, Method, Parameter, Partition

LEAST_ROWS = 0.015


def place(parameters, x):
    """The cluster of each row's cell. Beyond the grid lies its empty rim."""
    grid = parameters["grid"]
    cells = np.floor((x - parameters["corner"]) / parameters["width"]).clip(0, np.array(grid.shape) - 1)
    return Assignment(grid[tuple(cells.astype(int).T)])


def join_full_cells(x, width):
    corner = x.min(axis=0) - 1.5 * width
    counts, _ = np.histogramdd(
        x, [np.arange(low, high + 2 * width, width) for low, high in zip(corner, x.max(axis=0), strict=True)]
    )
    grid, _ = ndimage.label(counts >= LEAST_ROWS * len(x))
    parameters = {"grid": grid - 1, "corner": corner, "width": width}
    return Partition(place(parameters, x).labels, parameters=parameters, figures={"full_cells": np.count_nonzero(grid)})


CELLS = Method(
    name="cells",
    title="dense cells",
    partitions=lambda d, widths, options, precomputed: [join_full_cells(d.values, width) for width in widths],
    sweeps=Parameter("width", [0.4, 0.5, 0.6]),
    predict=place,
    sentence="joining the dense cells of a grid (Agrawal et al. 1998)",
    references={
        "Agrawal et al. 1998": "Agrawal, R., Gehrke, J., Gunopulos, D. & Raghavan, P. (1998). Automatic subspace "
        "clustering of high dimensional data for data mining applications. Proceedings of ACM SIGMOD, 94–105."
    },
    euclidean_only=True,
)

penguins = Path(__file__).with_name("penguins.csv")
result = run(penguins, columns=["bill_depth_mm", "flipper_length_mm"], method=CELLS)
print(result)
print(result.predict(pd.DataFrame({"bill_depth_mm": [18.5, 15, 25], "flipper_length_mm": [190, 215, 240]})))
result.write("cells-results")
