"""NumPy's files. Sizes are checked before anything is allocated, and nothing is unpickled."""

import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from lexiclique import limits
from lexiclique.archives.generation import Generation, Reading
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.tables.columns import NotAnArchiveError

_PIECE_BYTES = 2**26
# Numbers in a key that tell a type, a version or a size.
_NOT_A_COUNT = re.compile(
    r"(?<![a-z])(f|fp|i|u|v|float|u?int)\d+|\d+(bits?|d)(?![a-z])|\d+x\d+", re.I
)


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the order is Fortran's, and the dtype."""
    npy = np.lib.format
    try:
        if npy.read_magic(stream) == (1, 0):
            return npy.read_array_header_1_0(stream)
        return npy.read_array_header_2_0(stream)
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
        piece = stream.read(min(size - len(data), _PIECE_BYTES))
        if not piece:
            raise EOFError(f"its header declares {size:,} bytes, but only {len(data):,} follow")
        data += piece
    return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")


def read_npy(
    stream: IO[bytes], reading: Reading, numbers: Sequence[int] = ()
) -> Iterator[Generation]:
    """Read one matrix, or a stack of them. `numbers` are their generations, if those are known."""
    shape, fortran, dtype = read_header(stream)
    if len(shape) not in (2, 3):
        raise InputError(f"its shape is {shape}, not individuals × cases, or generations of those")
    columns = f"all {shape[-1]:,} columns"
    if len(shape) == 2:
        if len(set(numbers)) > 1 or len(numbers) not in (0, 1, shape[0]):
            raise InputError("one matrix has several generations; give each an array of its own")
        number = numbers[0] if numbers else reading.number or 0
        if reading.wanted(number):
            yield Generation(number, read_values(stream, shape, fortran, dtype), columns=columns)
        return
    different = len(set(numbers))
    if numbers and not len(numbers) == different == shape[0]:
        among = f" among {len(numbers):,}" if len(numbers) != different else ""
        raise InputError(
            f"it holds {shape[0]:,} generations, but {different:,} different numbers for "
            f"them{among}"
        )
    # In Fortran's order the generations are interleaved, so they cannot be read one at a time.
    whole = read_values(stream, shape, fortran, dtype) if fortran else None
    for place, number in enumerate(numbers or range(shape[0])):
        try:
            errors = read_values(stream, shape[1:], False, dtype) if whole is None else whole[place]
        except EOFError:
            reading.report(f"generations from {number} on are left out, as the file is cut off")
            return
        if reading.wanted(number):
            yield Generation(number, errors, columns=columns)


@dataclass(frozen=True)
class _Member:
    """An array of errors in an .npz file."""

    key: str
    run: str = ""
    numbers: Sequence[int] = ()  # of its generations, if they are known


def read_npz(path: Path, reading: Reading) -> Iterator[Generation]:
    with zipfile.ZipFile(path) as archive:
        dimensions, listed = {}, []
        for name in archive.namelist():
            key = name.removesuffix(".npy")
            if key == name:
                continue
            with archive.open(name) as stream:
                shape, _, dtype = read_header(stream)
                is_row = math.prod(shape) == max(shape, default=1)
                if is_row and key.lower() in ("gen", "gens", "generation", "generations"):
                    listed = _as_generations(key, stream, math.prod(shape), dtype)
                elif len(shape) > 1:
                    dimensions[key] = len(shape)
        for member in _choose_arrays(dimensions, listed, reading):
            with archive.open(f"{member.key}.npy") as stream:
                for generation in read_npy(stream, reading, member.numbers):
                    columns = f"{generation.columns} of {member.key!r}"
                    yield replace(generation, run=member.run, columns=columns)
                stream.read(1)  # at its end, its checksum is checked


def _as_generations(key: str, stream: IO[bytes], count: int, dtype: np.dtype[Any]) -> list[int]:
    if count and dtype.kind in "iuf":
        numbers = read_values(stream, (count,), False, dtype, limits.ROWS)
        if ((numbers == np.floor(numbers)) & (numbers >= 0) & (numbers <= limits.GENERATION)).all():
            return list(map(int, numbers))
    raise InputError(f"its array {key!r} must hold whole numbers, 0 or more")


def _keys_of_errors(dimensions: dict[str, int], reading: Reading) -> list[str]:
    wanted, option = reading.choice.columns, reading.spell("columns")
    keys = [key for key in dimensions if any(fnmatch(key, each) for each in wanted or ["*"])]
    if wanted is None:
        keys = [key for key in keys if "error" in key.lower()] or keys
    if not keys or (wanted is None and keys in (["X"], ["x"])):
        raise NotAnArchiveError(f"it holds no matrix of errors; if it does, name it with {option}")
    return keys


def _choose_arrays(
    dimensions: dict[str, int], listed: list[int], reading: Reading
) -> list[_Member]:
    """Decide whether the arrays of errors are runs, generations, or a lone array.

    Args:
        dimensions: By key, how many dimensions each array has that could hold errors.
        listed: The numbers in the file's array of generations, if it has one.
    """
    keys, option = _keys_of_errors(dimensions, reading), reading.spell("columns")
    counts = {key: re.findall(r"\d+", _NOT_A_COUNT.sub("", key)) for key in keys}
    numbers = {key: int(found[-1]) for key, found in counts.items() if found}
    series = {re.sub(r"\d+", "#", key) for key in keys}
    if len(keys) > 1 and (len(series) > 1 or len(set(numbers.values())) < len(keys)):
        raise InputError(
            f"which arrays are errors is ambiguous ({', '.join(keys[:9])}); give {option}"
        )
    if numbers and re.search(r"(seed|run|trial)[-_]?#[^#]*$", series.pop().lower()):
        return [_Member(key, key, listed) for key in sorted(keys, key=numbers.__getitem__)]
    if len(keys) == 1 and (listed or not numbers or keys == ["arr_0"] or dimensions[keys[0]] == 3):
        return [_Member(keys[0], numbers=listed)]
    keys.sort(key=numbers.__getitem__)
    if listed and not len(listed) == len(set(listed)) == len(keys):
        raise InputError(
            f"it holds {len(keys):,} generations, but {len(set(listed)):,} numbers for them"
        )
    in_order = listed or [numbers[key] for key in keys]
    return [_Member(key, numbers=[number]) for key, number in zip(keys, in_order, strict=True)]
