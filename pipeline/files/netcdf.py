"""results.nc: the groups of `layout` as netCDF-4, which `xarray.open_datatree` opens.

netCDF-4 is HDF5 in which a dimension is a dimension scale, so this calls h5py itself. On a run's many small
variables h5netcdf takes several times as long, and xarray also makes a Python string of every cell at once.
"""

import io
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from partita.pipeline.files import netcdf_groups
from partita.pipeline.files.cells import TEXT, text_bytes
from partita.pipeline.files.manifest import FORMAT, check_format
from partita.schemas.findings import Findings

# More text cells than this are stored as padded characters, which need no Python string per cell.
MOST_STRINGS = 10_000
CELLS_PER_SLAB = 2**21

# How netCDF marks a dimension that has no coordinate.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.{:10d}"


def write_netcdf(findings: Findings, manifest: dict[str, Any], file: IO[bytes]) -> None:
    """Writes to an empty, unbuffered file that is open for reading too."""
    guarded = _DeferredErrors(file)
    try:
        with h5py.File(guarded, "w", track_order=True) as root:
            root.attrs["format"] = FORMAT
            groups = {"/": _Group(root)}
            if findings.details:
                root.create_group("details", track_order=True)
            for variable in netcdf_groups.variables(findings, manifest):
                if variable.group not in groups:
                    groups[variable.group] = _Group(root.create_group(variable.group, track_order=True))
                _write(groups[variable.group], variable)
                if guarded.error:
                    break
    finally:
        if guarded.error:
            raise guarded.error


def read_netcdf(path: Path) -> tuple[Findings, dict[str, Any]]:
    """The findings and the manifest in a results.nc."""
    with path.open("rb") as file, h5py.File(file, "r") as root:
        check_format(root.attrs["format"], path)
        return netcdf_groups.restore(lambda group, name: _read(root[group].get(name)))


class _DeferredErrors(io.RawIOBase):
    """A file that keeps its first failed write to itself.

    After a failed write HDF5 cannot close the file, and its error hides the cause. So from there on the
    writes go to memory, until the caller has seen `error` and closed the file.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._unwritten: list[tuple[int, bytes]] = []
        self.error: OSError | None = None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        start, size = self._file.tell(), len(buffer)
        data = bytearray(self._file.read(size).ljust(size, b"\0"))
        for place, piece in self._unwritten:
            low, high = max(start, place), min(start + size, place + len(piece))
            if low < high:
                data[low - start : high - start] = piece[low - place : high - place]
        memoryview(buffer).cast("B")[:] = data
        return size

    def write(self, buffer: Any) -> int:
        rest = memoryview(buffer).cast("B")
        while rest and not self.error:
            try:
                rest = rest[self._file.write(rest) :]
            except OSError as error:
                self.error = error
        if rest:
            self._unwritten.append((self._file.tell(), bytes(rest)))
        return len(buffer)

    def truncate(self, size: int | None = None) -> int:
        try:
            return self._file.truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0


class _Group:
    """An HDF5 group whose datasets lie on netCDF dimensions. A coordinate must be its dimension's first."""

    def __init__(self, group: h5py.Group) -> None:
        self._group = group
        self._scales: dict[str, h5py.Dataset] = {}

    def create(self, name: str, sizes: dict[str, int], dtype: Any) -> h5py.Dataset:
        dataset = self._group.create_dataset(name, tuple(sizes.values()), dtype, track_order=True)
        if name in sizes:
            dataset.make_scale(name)
            self._scales[name] = dataset
            return dataset
        for axis, (dim, size) in enumerate(sizes.items()):
            if dim not in self._scales:
                self._scales[dim] = self._group.create_dataset(dim, (size,), ">f4", track_order=True)
                self._scales[dim].make_scale(_BARE_DIMENSION.format(size))
            dataset.dims[axis].attach_scale(self._scales[dim])
        return dataset


def _write(group: _Group, variable: netcdf_groups.StoredArray) -> None:
    values = variable.values
    if isinstance(values, str):
        group.create(variable.name, {}, h5py.string_dtype())[()] = values
        return
    sizes, attrs = dict(zip(variable.dims, variable.shape, strict=True)), dict(variable.attrs)
    convert: Callable[[Any], NDArray[Any]]
    if not isinstance(values, pa.Array):
        dtype, convert = values.dtype, np.ascontiguousarray
        if dtype.kind == "b":
            dtype, attrs["dtype"] = np.dtype(np.int8), "bool"  # xarray's convention.
    elif variable.name not in sizes and (width := _padded_width(values)):
        # No column's name starts with an underscore, so this one is free.
        sizes[f"_string{width}"], attrs["_Encoding"] = width, "utf-8"
        dtype, convert = np.dtype("S1"), lambda text: _padded(text, width)
    else:
        dtype, convert = h5py.string_dtype(), lambda text: text.to_numpy(zero_copy_only=False)
    dataset = group.create(variable.name, sizes, dtype)
    dataset.attrs.update(attrs)
    rows, *rest = sizes.values()
    if not len(values):
        return
    step, per_row = max(1, CELLS_PER_SLAB // math.prod(rest)), len(values) // rows
    for start in range(0, rows, step):
        slab = convert(values[start * per_row : (start + step) * per_row])
        dataset[start : start + step] = slab.astype(dtype, copy=False).reshape(-1, *rest)


def _padded_width(text: pa.Array) -> int | None:
    """None if the text is better stored as strings: it is short, or a few long cells would bloat it."""
    if len(text) <= MOST_STRINGS:
        return None
    lengths = np.diff(text_bytes(text)[1])
    width = max(1, int(lengths.max()))
    return width if width <= 2 * lengths.mean() + 48 else None


def _padded(text: pa.Array, width: int) -> NDArray[np.bytes_]:
    data, bounds = text_bytes(text)
    characters = np.zeros((len(text), width), np.uint8)
    characters[np.arange(width) < np.diff(bounds)[:, None]] = data
    return characters.view("S1")


def _read(dataset: h5py.Dataset | None) -> Any:
    if dataset is None:
        return None
    values = dataset[()]
    if isinstance(values, bytes):
        return values.decode()
    if values.dtype.kind == "S":
        values = values.view(f"S{values.shape[-1]}")
    return pa.array(values.ravel(), pa.large_binary()).cast(TEXT) if values.dtype.kind in "SO" else values
