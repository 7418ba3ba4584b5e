"""NumPy's files. Sizes are checked before anything is allocated, and nothing is unpickled."""

import math
import re
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from lexiclique import limits
from lexiclique.archives.generation import Generation, Reading
from lexiclique.exceptions import InputError
from lexiclique.population import Errors


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the order is Fortran's, and the dtype."""
    npy = np.lib.format
    try:
        read = (
            npy.read_array_header_1_0
            if npy.read_magic(stream) == (1, 0)
            else npy.read_array_header_2_0
        )
        return read(stream)
    except (ValueError, TokenError, SyntaxError) as error:
        raise InputError(f"it is not in NumPy's .npy format: {error}") from None


def read_values(
    stream: IO[bytes],
    shape: tuple[int, ...],
    fortran: bool,
    dtype: np.dtype[Any],
    most: int = limits.CELLS,
) -> Errors:
    if dtype.kind not in "biuf":
        raise InputError(f"errors must hold real numbers, not {dtype}; nothing is ever unpickled")
    if min(shape, default=0) <= 0:
        raise InputError(f"errors is empty: its shape is {shape}")
    limits.enforce(math.prod(shape), most, "errors (individuals × cases)")
    size, data = math.prod(shape) * dtype.itemsize, bytearray()
    while len(data) < size:  # in pieces, as the header may promise more than there is
        if not (piece := stream.read(min(size - len(data), 2**26))):
            raise EOFError(f"its header declares {size:,} bytes, but only {len(data):,} follow")
        data += piece
    return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")


def read_npy(
    stream: IO[bytes], reading: Reading, number: int | None = None
) -> Iterator[Generation]:
    shape, fortran, dtype = read_header(stream)
    if len(shape) not in (2, 3):
        raise InputError(f"its shape is {shape}, not individuals × cases, or generations of those")
    columns = f"all {shape[-1]:,} columns"
    if len(shape) == 2:
        number = reading.number if number is None else number
        if reading.wanted(number):
            yield Generation(number, read_values(stream, shape, fortran, dtype), columns=columns)
        return
    whole = read_values(stream, shape, fortran, dtype) if fortran else None
    for number in range(shape[0]):
        try:
            errors = (
                read_values(stream, shape[1:], False, dtype) if whole is None else whole[number]
            )
        except EOFError:
            reading.report(f"generations from {number} on are left out, as the file is cut off")
            return
        if reading.wanted(number):
            yield Generation(number, errors, columns=columns)


def read_npz(path: Path, reading: Reading) -> Iterator[Generation]:
    with zipfile.ZipFile(path) as archive:
        members = {}
        for member in archive.namelist():
            with archive.open(member) as stream:
                if member.endswith(".npy") and len(read_header(stream)[0]) > 1:
                    members[member.removesuffix(".npy")] = member
        keys = [
            k for k in members if any(fnmatch(k, wanted) for wanted in reading.columns or ["*"])
        ]
        if reading.columns is None:
            keys = [key for key in keys if "error" in key.lower()] or keys
        numbers = {key: int(found[-1]) for key in keys if (found := re.findall(r"\d+", key))}
        if not keys:
            raise InputError("it holds no matrix of errors")
        one_series = len({re.sub(r"\d+(?!.*\d)", "#", key) for key in keys}) == 1
        if not one_series or len(set(numbers.values())) < len(numbers):
            raise InputError(
                f"which arrays are errors is ambiguous ({', '.join(keys[:6])}); "
                "choose with --columns"
            )
        for key in sorted(keys, key=lambda key: numbers.get(key, 0)):
            with archive.open(members[key]) as stream:
                yield from read_npy(
                    stream, reading, None if keys == ["arr_0"] else numbers.get(key)
                )
