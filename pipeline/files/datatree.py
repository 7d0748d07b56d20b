"""Findings as an xarray DataTree on named dimensions, and back. `layout` describes the groups."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from partita.pipeline.files import layout
from partita.pipeline.files.cells import TEXT
from partita.pipeline.files.manifest import FORMAT, check_format
from partita.schemas.errors import Refusal
from partita.schemas.findings import Findings


def to_datatree(findings: Findings, manifest: dict[str, Any]) -> xr.DataTree:
    """The tree that `xarray.open_datatree` gives for the run's results.nc."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for variable in layout.variables(findings, manifest):
        groups[variable.group][variable.name] = (variable.dims, _array(variable), variable.attrs)
    tree = xr.DataTree.from_dict({path: xr.Dataset(group) for path, group in groups.items()})
    tree.attrs["format"] = FORMAT
    return tree


def from_datatree(tree: xr.DataTree) -> tuple[Findings, dict[str, Any]]:
    """The findings and the manifest that a tree was made from."""
    if "format" not in tree.attrs or "encoding" not in tree.children:
        raise Refusal("This DataTree does not hold a run's results. Open the results.nc that a run wrote.")
    check_format(tree.attrs["format"], "This DataTree")
    groups = {node.path: node.variables for node in tree.subtree}

    def read(group: str, name: str) -> Any:
        if name not in groups[group]:
            return None
        values = groups[group][name].to_numpy()
        if not values.ndim:
            return values.item()
        return pa.array(values.astype(object).ravel(), TEXT) if values.dtype.kind in "OUT" else values.copy()

    return layout.restore(read)


def _array(variable: layout.Variable) -> Any:
    values = variable.values
    if isinstance(values, pa.Array):
        return values.to_numpy(zero_copy_only=False).reshape(variable.shape)
    return np.array(values, dtype=object) if isinstance(values, str) else values
