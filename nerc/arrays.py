"""Moving flat data between Arrow and NumPy without copying it.

``pyarrow.array`` imports pandas on first use, which doubles the start-up of ``nerc tag``. The tagging
path therefore builds its Arrow arrays here, from buffers.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]
Column: TypeAlias = pa.Array | pa.ChunkedArray
_DTYPES = {
    pa.from_numpy_dtype(dtype).id: dtype
    for dtype in map(np.dtype, ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
}

# glibc hands freed memory back to the system, which costs much time in page faults, until it has
# seen a block this large freed (mallopt(3), "dynamic mmap threshold"). Its pages are never touched.
np.empty(30 * 2**20, np.uint8)


def whole(column: Column) -> pa.Array:
    """The column as one contiguous array."""
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def to_numpy(column: Column) -> Array:
    """A read-only view of a numeric or boolean column without nulls, or of a dictionary column's codes."""
    array = whole(column)
    if isinstance(array, pa.DictionaryArray):
        array = array.indices
    if isinstance(array, pa.BooleanArray):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    dtype = _DTYPES[array.type.id]
    data = memoryview(array.buffers()[1] or b"").toreadonly()
    return np.frombuffer(data, dtype, len(array), array.offset * dtype.itemsize if len(array) else 0)


def to_arrow(values: Array) -> pa.Array:
    """A one-dimensional numeric or boolean array as Arrow."""
    if values.dtype == np.bool_:
        bits = np.packbits(values, bitorder="little")
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)])
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def string_buffers(column: Column) -> tuple[Array, Array]:
    """The int64 offsets and UTF-8 bytes of a string column; string i is bytes[offsets[i]:offsets[i+1]]."""
    array = whole(column)
    if not isinstance(array, pa.LargeStringArray):
        array = array.cast(pa.large_string())
    _, offsets, data = array.buffers()
    return (
        np.frombuffer(
            memoryview(offsets or bytes(8)).toreadonly(), np.int64, len(array) + 1, array.offset * 8
        ),
        np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8),
    )


def strings_from_buffers(offsets: Array, data: Array) -> pa.Array:
    """The inverse of ``string_buffers``."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def strings(values: Sequence[str]) -> pa.Array:
    """Python strings as an Arrow array."""
    encoded = [value.encode() for value in values]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    return strings_from_buffers(offsets, np.frombuffer(b"".join(encoded), np.uint8))


def coded(codes: Array, names: pa.Array | Sequence[str]) -> pa.DictionaryArray:
    """A dictionary column, whose row i reads ``names[codes[i]]``."""
    dictionary = names if isinstance(names, pa.Array) else strings(names)
    return pa.DictionaryArray.from_arrays(
        to_arrow(codes.astype(np.int32, copy=False)), dictionary, safe=False
    )


def ranges(starts: Array, ends: Array) -> Array:
    """``arange(start, end)`` for each pair, concatenated."""
    lengths = ends - starts
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def run_edges(values: Array) -> Array:
    """Where each run of equal values starts, then the length of ``values``."""
    edge = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=edge[1:-1])
    return np.flatnonzero(edge)
