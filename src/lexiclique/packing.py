"""Matrices as they are sent and stored: one line of JSON with the shape and dtype, then the values,
by rows, in one Zstandard frame. Nothing is ever pickled."""

import json
import math
from typing import NamedTuple

import numpy as np
import xxhash
import zstandard

from lexiclique import limits
from lexiclique.arguments import as_count
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, narrowest

_DTYPES = {"bits", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8"}


def pack_matrix(matrix: Errors) -> bytes:
    values = np.ascontiguousarray(narrowest(matrix))
    dtype = values.dtype.str
    if dtype == "|u1" and values.max() <= 1:
        values, dtype = np.packbits(values), "bits"
    header = json.dumps({"shape": matrix.shape, "dtype": dtype}).encode()
    level = -1 if values.dtype.kind == "f" else 1  # floats have repeats to find, but little else
    frame = zstandard.compress(values.data.cast("B"), level)
    return b"\n".join([header, frame])


class Layout(NamedTuple):
    rows: int
    cases: int
    dtype: str

    @property
    def item_bytes(self) -> int:
        """Once unpacked."""
        return 1 if self.dtype == "bits" else np.dtype(self.dtype).itemsize


def read_layout(data: bytes) -> Layout:
    try:
        header = json.loads(data[: data.find(b"\n")])
        rows, cases = (as_count(length, "shape", 1) for length in header["shape"])
        is_known = header["dtype"] in _DTYPES
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"errors: the packed matrix cannot be read: {error}") from None
    if not is_known:
        raise InputError(f"dtype must be one of {', '.join(sorted(_DTYPES))}")
    return Layout(rows, cases, header["dtype"])


def unpack_matrix(
    data: bytes, cells: int = limits.CELLS, most_bytes: int = 8 * limits.CELLS
) -> Errors:
    layout = read_layout(data)
    frame = memoryview(data)[data.find(b"\n") + 1 :]
    count = layout.rows * layout.cases
    is_bits = layout.dtype == "bits"
    size = math.ceil(count / 8) if is_bits else count * layout.item_bytes
    limits.enforce(count, cells, "errors (individuals × cases)")
    limits.enforce(size, most_bytes, "errors (bytes after decompression)")
    try:
        if zstandard.frame_content_size(frame) != size:
            raise InputError(f"errors: the packed values must be {size:,} bytes, as the shape says")
        values = np.frombuffer(zstandard.decompress(frame), np.uint8 if is_bits else layout.dtype)
    except zstandard.ZstdError as error:
        raise InputError(f"errors: the packed matrix cannot be read: {error}") from None
    if is_bits:
        values = np.unpackbits(values, count=count)
    return values.reshape(layout.rows, layout.cases)


def digest_of(matrix: Errors) -> str:
    """Depends on the values alone: not on dtype, memory order, the sign of 0 or the kind of NaN."""
    values = narrowest(matrix)
    if values.dtype.kind == "f":
        values = values + 0
        values[np.isnan(values)] = np.nan
    digest = xxhash.xxh3_128(f"{values.shape}{values.dtype.str}".encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()
