"""NumPy's files. Sizes are checked before anything is allocated, and nothing is unpickled."""

import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from lexiclique import limits
from lexiclique.archives.generation import Generation, NotAnArchiveError, Reading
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
    stream: IO[bytes], reading: Reading, numbers: Sequence[int] = ()
) -> Iterator[Generation]:
    shape, fortran, dtype = read_header(stream)
    if len(shape) not in (2, 3):
        raise InputError(f"its shape is {shape}, not individuals × cases, or generations of those")
    columns = f"all {shape[-1]:,} columns"
    if len(shape) == 2:
        number = numbers[0] if len(set(numbers)) == 1 else reading.number
        if len(set(numbers)) > 1:
            raise InputError("one matrix holds several generations; give each an array of its own")
        if reading.wanted(number):
            yield Generation(number, read_values(stream, shape, fortran, dtype), columns=columns)
        return
    whole = read_values(stream, shape, fortran, dtype) if fortran else None
    for place, number in enumerate(numbers if len(numbers) == shape[0] else range(shape[0])):
        try:
            errors = read_values(stream, shape[1:], False, dtype) if whole is None else whole[place]
        except EOFError:
            reading.report(f"generations from {number} on are left out, as the file is cut off")
            return
        if reading.wanted(number):
            yield Generation(number, errors, columns=columns)


def read_npz(path: Path, reading: Reading) -> Iterator[Generation]:
    with zipfile.ZipFile(path) as archive:
        matrices, listed = [], []
        for key in (
            name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")
        ):
            with archive.open(f"{key}.npy") as stream:
                header = read_header(stream)
                if len(header[0]) > 1:
                    matrices.append(key)
                elif key.lower() in ("gen", "generation", "generations") and header[2].kind in "iu":
                    listed = read_values(stream, header[0] or (1,), *header[1:]).tolist()
        for key, run, numbers in _choose_arrays(matrices, listed, reading):
            with archive.open(f"{key}.npy") as stream:
                for generation in read_npy(stream, reading, numbers):
                    yield replace(generation, run=run, columns=f"{generation.columns} of {key!r}")


def _choose_arrays(
    keys: list[str], listed: list[int], reading: Reading
) -> list[tuple[str, str, list[int]]]:
    """Each array of errors, with its run and the numbers of its generations, where they
    are known."""
    keys = [key for key in keys if any(fnmatch(key, wanted) for wanted in reading.columns or ["*"])]
    if reading.columns is None:
        keys = [key for key in keys if "error" in key.lower()] or keys
    if not keys or (reading.columns is None and keys in (["X"], ["x"])):
        raise NotAnArchiveError("it holds no matrix of errors; if it does, name it with --columns")
    numbers = {key: int(found[-1]) for key in keys if (found := re.findall(r"\d+", key))}
    series = {re.sub(r"\d+(?!.*\d)", "#", key) for key in keys}
    if len(series) > 1 or len(set(numbers.values())) < len(numbers):
        raise InputError(
            f"which arrays are errors is ambiguous ({', '.join(keys[:6])}); choose with --columns"
        )
    if keys == ["arr_0"] or not numbers:
        return [(keys[0], "", listed)]
    are_runs = re.search(r"(seed|run|trial)[-_]?#", series.pop().lower())
    return [
        (key, key, listed) if are_runs else (key, "", [numbers[key]])
        for key in sorted(keys, key=numbers.__getitem__)
    ]
