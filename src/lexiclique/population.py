"""Turns what users pass as `errors` into a matrix that the core can read in place."""

import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiclique import _core, limits
from lexiclique.exceptions import InputError

Errors: TypeAlias = NDArray[Any]

_NATIVE = {np.dtype(code) for code in "bBhHiIlLqQfd"}
_INTEGERS = [(code, np.iinfo(code)) for code in "BbHhIiqQ"]  # the narrowest first
_EXACT_IN_FLOAT = 2**53


def as_errors(errors: ArrayLike, name: str = "errors") -> Errors:
    """A contiguous matrix, individuals × cases. It is a copy only where it has to be."""
    matrix = errors if type(errors) is np.ndarray else _as_array(errors, name)
    if matrix.ndim != 2:
        raise InputError(
            f"{name} must have 2 dimensions (individuals × cases), but its shape is {matrix.shape}"
        )
    if matrix.size == 0:
        raise InputError(f"{name} is empty: its shape is {matrix.shape}")
    limits.enforce(matrix.size, limits.CELLS, f"{name} (individuals × cases)")
    if matrix.dtype not in _NATIVE:
        matrix = _as_native(matrix, name)
    flags = matrix.flags
    return matrix if flags.forc and flags.aligned else matrix.copy()


def _as_array(errors: Any, name: str) -> Errors:
    if isinstance(errors, np.ma.MaskedArray) and errors.mask.any():
        return np.where(errors.mask, np.nan, errors.data.astype(object))
    try:
        matrix = np.asarray(errors)
    except ValueError as error:
        raise InputError(f"{name}: {_find_ragged_row(errors) or error}") from None
    # NumPy makes floats of a list whose integers straddle 2^63, and would round them.
    if isinstance(errors, (list, tuple)) and matrix.dtype == np.float64 and matrix.size:
        with np.errstate(invalid="ignore"):
            if _EXACT_IN_FLOAT <= matrix.max() <= 2.0**64:
                return np.array(errors, dtype=object)
    return matrix


def _find_ragged_row(rows: Sequence[Any]) -> str | None:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f"row {row} has {length} values, but row 0 has {lengths[0]}"
    return None


def _as_native(matrix: Errors, name: str) -> Errors:
    kind, width = matrix.dtype.kind, matrix.dtype.itemsize
    if kind == "b":
        return matrix.view(np.uint8)
    if kind == "O":
        return from_numbers(matrix, name)
    if kind in "iu":
        return matrix.astype(f"={kind}{width}")
    if kind != "f":
        raise InputError(f"{name} must hold real numbers, but its dtype is {matrix.dtype}")
    with np.errstate(over="ignore"):
        converted = matrix.astype(np.float32 if width <= 4 else np.float64)
    if width > 8 and not np.array_equal(converted, matrix, equal_nan=True):
        raise InputError(f"{name} has values that float64 cannot hold; round them with astype")
    return converted


def from_numbers(cells: Errors, name: str) -> Errors:
    """Python numbers as 64-bit integers if all fit, else as floats. None is a failed evaluation."""
    values = cells.ravel().tolist()
    for place, value in enumerate(values):
        if value is None or type(value).__name__ == "NAType":
            values[place] = np.nan
        elif not isinstance(value, (int, float, numbers.Real, Decimal, np.bool_)):
            row, case = divmod(place, cells.shape[1])
            raise InputError(f"{name}: row {row}, case {case} is {value!r:.40}, not a number")
    if all(-(2**63) <= value < 2**64 and value == int(value) for value in values):
        whole = [int(value) for value in values]
        if max(whole) < 2**63 or min(whole) >= 0:
            dtype = np.int64 if max(whole) < 2**63 else np.uint64
            return np.array(whole, dtype).reshape(cells.shape)
    return np.array([rounded(value) for value in values]).reshape(cells.shape)


def rounded(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def has_fractions(matrix: Errors) -> bool:
    """Whether any finite value is not a whole number."""
    return matrix.dtype.kind == "f" and bool((np.floor(matrix) < matrix).any())


def cases_with_fractions(matrix: Errors) -> NDArray[np.bool_]:
    """For each case, whether any of its finite values is not a whole number."""
    if matrix.dtype.kind != "f":
        return np.zeros(matrix.shape[1], bool)
    first_rows = matrix[:32]  # these settle most continuous cases
    found = np.asarray((np.floor(first_rows) < first_rows).any(axis=0))
    others = matrix[:, ~found]
    found[~found] = (np.floor(others) < others).any(axis=0)
    return found


def narrowest(matrix: Errors) -> Errors:
    """The same values, in a dtype that depends on them alone and is as small as they allow."""
    if matrix.dtype == np.uint8:
        return matrix
    if matrix.dtype.kind != "f":
        return matrix.astype(_integer_type(matrix.min().item(), matrix.max().item()), copy=False)
    found = _core.survey(np.require(matrix.ravel("K")[None], requirements="A"))
    if found.is_whole and (dtype := _integer_type(found.lowest, found.highest)):
        return matrix.astype(dtype)
    return matrix.astype(np.float32, copy=False) if found.fits_float else matrix


def _integer_type(lowest: float, highest: float) -> str | None:
    fitting = (code for code, info in _INTEGERS if info.min <= lowest and highest <= info.max)
    return next(fitting, None)
