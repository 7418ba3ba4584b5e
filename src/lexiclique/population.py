"""Turns what users pass as `errors` into a matrix that the core can read in place."""

import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexiclique import _core, limits
from lexiclique.exceptions import InputError
from lexiclique.tables.frames import cases_of, is_frame

Errors: TypeAlias = NDArray[Any]

_NATIVE = {np.dtype(code) for code in "bBhHiIlLqQfd"}
_INTEGERS = [(code, np.iinfo(code)) for code in "BbHhIiqQ"]  # the narrowest first
EXACT_IN_FLOAT = 2**53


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
    floats = _core.floats_of(errors)  # the quick way, for plain lists of floats
    if floats is not None:
        return floats
    if is_frame(errors):
        errors = cases_of(errors, name)
    if isinstance(errors, np.ma.MaskedArray):
        return _unmasked(errors)
    is_list = isinstance(errors, (list, tuple))
    if is_list and np.ma.MaskedArray in set(map(type, errors)):
        errors = [_unmasked(row).tolist() if np.ma.isMaskedArray(row) else row for row in errors]
    try:
        matrix = np.asarray(errors)
    except ValueError as error:
        raise InputError(f"{name}: {_find_ragged_row(errors) or error}") from None
    # Among floats, or where they straddle 2^63, NumPy rounds a list's integers.
    if is_list and matrix.dtype == np.float64 and matrix.ndim == 2:
        rows, cases = np.nonzero((abs(matrix) >= EXACT_IN_FLOAT) & np.isfinite(matrix))
        large = zip(rows.tolist(), cases.tolist(), strict=True)
        if not all(isinstance(errors[row][case], float) for row, case in large):
            return np.array([list(row) for row in errors], dtype=object)
    return matrix


def _unmasked(errors: "np.ma.MaskedArray[Any, Any]") -> Errors:
    """A masked error is a failed evaluation."""
    values: Errors = errors.data
    if not np.ma.is_masked(errors):
        return values
    is_wide = values.dtype.kind in "iu" and values.dtype.itemsize == 8
    would_round = is_wide and not -EXACT_IN_FLOAT < values.min() <= values.max() < EXACT_IN_FLOAT
    if values.dtype.kind not in "biuf" or would_round:
        values = values.astype(object)
    filled = values.astype(np.result_type(values, np.float32))
    np.copyto(filled, np.nan, where=errors.mask)
    return filled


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
    values = exact_numbers(cells, name)
    try:
        floats = np.array(values, np.float64)
    except OverflowError:
        floats = np.array([rounded(value) for value in values])
    integers = _as_integers(values, floats)
    if integers is not None:
        return integers.reshape(cells.shape)

    matrix = floats.reshape(cells.shape)
    may_round = np.asarray((abs(matrix) >= EXACT_IN_FLOAT).any(axis=0))
    if not set(map(type, values)) <= {int, float, bool}:
        may_round[:] = True
    for case in np.flatnonzero(may_round):
        matrix[:, case] = _told_apart(values[case :: cells.shape[1]])
    return matrix


def _as_integers(values: list[Any], floats: Errors) -> Errors | None:
    """None unless one 64-bit type holds them all exactly. `floats` rules most out quickly."""
    if not (np.floor(floats) == floats).all() or abs(floats).max() > 2**64:
        return None
    whole = [int(value) for value in values]
    if whole != values:
        return None
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
            return np.array(whole, dtype)
    return None


def exact_numbers(cells: Errors, name: str) -> list[Any]:
    """A matrix of objects, row after row, as Python's own numbers, which compare exactly."""
    values: list[Any] = cells.ravel().tolist()
    if set(map(type, values)) <= {int, float, bool}:
        return values
    for place, value in enumerate(values):
        if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
            values[place] = math.nan
        elif isinstance(value, (np.integer, np.floating, np.bool_)):
            values[place] = value.item()
        elif not isinstance(value, (numbers.Real, Decimal)):
            row, case = divmod(place, cells.shape[1])
            raise InputError(f"{name}: row {row}, case {case} is {value!r:.40}, not a number")
    return values


def _told_apart(values: list[Any]) -> list[float]:
    """Floats in the same order as the values: those that would round alike move a step apart."""
    finite = sorted({value for value in values if value == value and abs(value) != math.inf})
    floats = [rounded(value) for value in finite]
    previous = -math.inf
    for place, value in enumerate(floats):
        floats[place] = max(value, math.nextafter(previous, math.inf))
        previous = floats[place]
    following = math.inf
    for place in reversed(range(len(floats))):  # those past the largest float come back under it
        floats[place] = min(floats[place], math.nextafter(following, -math.inf))
        following = floats[place]
    moved = dict(zip(finite, floats, strict=True))
    return [moved[value] if value == value and value in moved else float(value) for value in values]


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
    as_one_row = matrix.ravel("K")[None]
    found = _core.survey(np.require(as_one_row, requirements="A"))
    dtype = _integer_type(found.lowest, found.highest) if found.is_whole else None
    if dtype:
        return matrix.astype(dtype)
    return matrix.astype(np.float32, copy=False) if found.fits_float else matrix


def _integer_type(lowest: float, highest: float) -> str | None:
    fitting = (code for code, info in _INTEGERS if info.min <= lowest and highest <= info.max)
    return next(fitting, None)
