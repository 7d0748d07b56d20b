"""Findings as an xarray DataTree on named dimensions, and back. `layout` describes the groups."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from partita.pipeline.files import netcdf_groups
from partita.pipeline.files.manifest import FORMAT
from partita.schemas.findings import Findings


def to_datatree(findings: Findings, manifest: dict[str, Any]) -> xr.DataTree:
    """The tree that `xarray.open_datatree` gives for the run's results.nc."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for variable in netcdf_groups.variables(findings, manifest):
        groups[variable.group][variable.name] = (variable.dims, _array(variable), variable.attrs)
    tree = xr.DataTree.from_dict({path: xr.Dataset(group) for path, group in groups.items()})
    tree.attrs["format"] = FORMAT
    return tree


def _array(variable: netcdf_groups.StoredArray) -> Any:
    values = variable.values
    if isinstance(values, pa.Array):
        return values.to_numpy(zero_copy_only=False).reshape(variable.shape)
    return np.array(values, dtype=object) if isinstance(values, str) else values
