"""results.nc: the groups of `layout` as netCDF-4, which `xarray.open_datatree` opens.

This calls h5netcdf itself. Going through xarray takes twice as long on small tables, and on large ones
makes a Python string of every cell at once.
"""

import io
import os
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from partita.pipeline.files import layout
from partita.pipeline.files.cells import TEXT, text_bytes
from partita.pipeline.files.manifest import FORMAT, check_format
from partita.schemas.findings import Findings

# Text columns longer than this are stored as padded characters, which need no Python string per cell.
MOST_STRINGS = 10_000
BYTES_PER_SLAB = 2**23


def write_netcdf(findings: Findings, manifest: dict[str, Any], file: IO[bytes]) -> None:
    """Writes to an empty, unbuffered file that is open for reading too."""
    import h5netcdf

    guarded = _DeferredErrors(file)
    try:
        with h5netcdf.File(guarded, "w") as root:
            root.attrs["format"] = FORMAT
            groups = {"/": root}
            for variable in layout.variables(findings, manifest):
                if variable.group not in groups:
                    groups[variable.group] = root.create_group(variable.group)
                _write(groups[variable.group], variable)
                if guarded.error:
                    break
    finally:
        if guarded.error:
            raise guarded.error


def read_netcdf(path: Path) -> tuple[Findings, dict[str, Any]]:
    """The findings and the manifest in a results.nc."""
    import h5netcdf

    with path.open("rb") as file, h5netcdf.File(file, "r", decode_vlen_strings=True) as root:
        check_format(root.attrs["format"], path)
        return layout.restore(lambda group, name: _read(root if group == "/" else root[group], name))


class _DeferredErrors(io.RawIOBase):
    """A file that keeps its first failed write to itself.

    HDF5 cannot close a file after a failed write, and may then crash the interpreter. So from there on the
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


def _write(group: Any, variable: layout.Variable) -> None:
    import h5py

    values, dims, attrs = variable.values, variable.dims, dict(variable.attrs)
    if isinstance(values, str):
        group.create_variable(variable.name, (), h5py.string_dtype(), data=np.array(values, dtype=object))
        return
    if not isinstance(values, pa.Array):
        shape, dtype, convert = values.shape, values.dtype, np.ascontiguousarray
        if dtype.kind == "b":
            dtype, attrs["dtype"] = np.dtype(np.int8), "bool"  # xarray's convention.
    elif width := _padded_width(values):
        # No column's name starts with an underscore, so this one is free.
        dims, attrs["_Encoding"] = (*dims, f"_string{width}"), "utf-8"
        shape, dtype, convert = (len(values), width), np.dtype("S1"), lambda text: _padded(text, width)
    else:
        shape, dtype, convert = (len(values),), h5py.string_dtype(), lambda text: text.to_numpy(False)
    for dim, size in zip(dims, shape, strict=True):
        if dim not in group.dimensions:
            group.dimensions[dim] = size
    step = max(1, BYTES_PER_SLAB // (8 * max(1, int(np.prod(shape[1:])))))
    if 0 < len(values) <= step:
        stored = group.create_variable(variable.name, dims, dtype, data=convert(values).astype(dtype))
    else:
        stored = group.create_variable(variable.name, dims, dtype)
        for start in range(0, len(values), step):
            stored[start : start + step] = convert(values[start : start + step]).astype(dtype, copy=False)
    stored.attrs.update(attrs)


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


def _read(group: Any, name: str) -> Any:
    if name not in group.variables:
        return None
    values = group.variables[name][...]
    if isinstance(values, str) or not values.ndim:
        return str(values)
    if values.dtype.kind == "S":
        return pa.array(values.view(f"S{values.shape[1]}").ravel(), pa.large_binary()).cast(TEXT)
    return pa.array(values, TEXT) if values.dtype.kind == "O" else values
