"""results.nc: the groups that `netcdf_groups` lays out, as an xarray DataTree and as a netCDF-4 file."""

import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr

from partita.pipeline.files import netcdf_groups
from partita.pipeline.files.cells import TEXT, text_bytes
from partita.pipeline.files.manifest import FORMAT, check_format
from partita.pipeline.files.netcdf_groups import StoredArray
from partita.schemas.findings import Findings

# More text cells than this are stored as padded characters, which need no Python string per cell.
MOST_STRINGS = 10_000
# An array of more values than this is compressed, if so many of them shrink to a quarter.
COMPRESSION_SAMPLE = 8192

_ONE_AT_A_TIME = Lock()  # The netCDF library is not safe in threads.


def to_datatree(findings: Findings, manifest: dict[str, Any]) -> xr.DataTree:
    """The tree that `xarray.open_datatree` gives for the run's results.nc."""
    return _tree(findings, manifest, _as_shown)


def write_netcdf(findings: Findings, manifest: dict[str, Any], path: Path) -> None:
    """Write a new file. Raises `OSError` with the cause if that fails."""
    import netCDF4

    tree = _tree(findings, manifest, _as_stored)
    with _ONE_AT_A_TIME:
        try:
            # `to_netcdf` would import all of dask.distributed, to choose a lock.
            with netCDF4.Dataset(path, "w") as root:
                for node in tree.subtree:
                    group = root if node.is_root else root.createGroup(node.path)
                    node.to_dataset(inherit=False).dump_to_store(xr.backends.NetCDF4DataStore(group))
        except (OSError, RuntimeError, UnicodeError):
            # The C library takes only some paths, and reports a full disk as "HDF error". So Python writes the
            # bytes, or says why not. That is not the usual way, as a file made in memory has the time in it.
            path.unlink(missing_ok=True)
            path.write_bytes(tree.to_netcdf(engine="netcdf4"))


def read_netcdf(path: Path) -> tuple[Findings, dict[str, Any]]:
    """The findings and the manifest in a results.nc of any format."""
    import netCDF4

    # Given bytes, since the C library cannot open every path that Python can.
    with _ONE_AT_A_TIME, netCDF4.Dataset("results.nc", memory=path.read_bytes()) as root:
        check_format(root.getncattr("format"), path)
        root.set_auto_maskandscale(False)
        root.set_auto_chartostring(False)
        return netcdf_groups.restore(
            lambda group, name: _values((root if group == "/" else root[group]).variables.get(name))
        )


def _tree(findings: Findings, manifest: dict[str, Any], convert: Callable[[StoredArray], xr.Variable]) -> xr.DataTree:
    groups: dict[str, dict[str, xr.Variable]] = defaultdict(dict)
    for array in netcdf_groups.variables(findings, manifest):
        groups[array.group][array.name] = convert(array)
    tree = xr.DataTree.from_dict({path: xr.Dataset(group) for path, group in groups.items()})
    tree.attrs["format"] = FORMAT
    return tree


def _as_shown(array: StoredArray) -> xr.Variable:
    values = array.values
    if isinstance(values, pa.Array):
        # xarray would take an empty array of objects for one of numbers.
        values = values.to_numpy(zero_copy_only=False) if len(values) else np.empty(0, str)
    elif isinstance(values, str):
        values = np.array(values, dtype=object)
    return xr.Variable(array.dims, values.reshape(array.shape), array.attrs)


def _as_stored(array: StoredArray) -> xr.Variable:
    is_text = isinstance(array.values, pa.Array) and array.name not in array.dims
    if is_text and (padded := _padded(array.values)) is not None:
        # No column's name starts with an underscore, so that of the characters' dimension is free.
        attrs, encoding = array.attrs | {"_Encoding": "utf-8"}, {"char_dim_name": f"_string{padded.itemsize}"}
        variable = xr.Variable(array.dims, padded.reshape(array.shape), attrs, encoding)
    else:
        variable = _as_shown(array)
    if variable.size > COMPRESSION_SAMPLE and variable.dtype != object:
        sample = variable.values.flat[:COMPRESSION_SAMPLE].tobytes()
        if 4 * len(zlib.compress(sample, 1)) < len(sample):
            variable.encoding |= {"zlib": True, "complevel": 1, "shuffle": False}
    return variable


def _padded(text: pa.Array) -> np.ndarray[Any, Any] | None:
    """Text as bytes of one width. None if strings are better: it is short, or a few long cells would bloat it."""
    if len(text) <= MOST_STRINGS:
        return None
    data, bounds = text_bytes(text)
    lengths = np.diff(bounds)
    if (width := max(1, int(lengths.max()))) > 2 * lengths.mean() + 48:
        return None
    characters = np.zeros((len(text), width), np.uint8)
    characters[np.arange(width) < lengths[:, None]] = data
    return characters.view(f"S{width}")


def _values(variable: Any) -> Any:
    """A variable of the file as `netcdf_groups` gave it: numbers, flat Arrow text, or one text."""
    values = None if variable is None else variable[...]
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "SO":
        return values
    if values.dtype.kind == "S":
        values = values.view(f"S{values.shape[-1]}")
    return pa.array(values.ravel(), pa.large_binary()).cast(TEXT)
