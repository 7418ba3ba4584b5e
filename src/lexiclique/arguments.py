"""Checks of single arguments. Each returns the value in the form that the core takes."""

import math
import numbers
import secrets
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lexiclique import _core, limits
from lexiclique.exceptions import InputError
from lexiclique.system.cores import usable_cores

Indices: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = "int | np.random.Generator | None"
ShouldStop: TypeAlias = Callable[[], bool] | None

_BOOLEANS = (bool, np.bool_)
_HUGE = 1e300  # arithmetic on smaller numbers has room to stay finite
_ROUNDING = 2e-15  # what a few steps of arithmetic can add to a share


def as_count(value: Any, name: str, least: int = 0, most: int | None = None) -> int:
    if not isinstance(value, (int, np.integer)) or isinstance(value, bool) or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")
    if most is not None:
        limits.enforce(int(value), most, name)
    return int(value)


def as_list(given: Any) -> list[Any]:
    """Several values, or a lone one; text is one value."""
    if isinstance(given, np.ndarray):
        return list(np.atleast_1d(given))
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def as_flag(value: Any, name: str) -> bool:
    if not isinstance(value, _BOOLEANS):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def as_number(value: Any, name: str) -> float:
    if not _is_number(value) or not -_HUGE < value < _HUGE:
        raise InputError(f"{name} must be a finite number, not {value!r}")
    return float(value)


def as_amount(value: Any, name: str) -> float:
    if not _is_number(value) or not 0 <= value < _HUGE:
        raise InputError(f"{name} must be a finite number, 0 or more, not {value!r}")
    return float(value)


def as_seconds(seconds: Any, name: str = "time_limit") -> float:
    return math.inf if seconds in (None, math.inf) else as_amount(seconds, name)


def as_share(value: Any, name: str) -> Fraction:
    """A number above 0 and up to 1, as the fraction that was meant: 0.07 is 7/100, 20/300 is 1/15,
    and 0.15000000000000002 is 3/20."""
    is_number = _is_number(value) or isinstance(value, Decimal)
    if not is_number or value != value or not 0 < value <= 1 + _ROUNDING or not float(value):
        raise InputError(f"{name} must be a number above 0 and at most 1, not {value!r}")
    return _meant(str(value))


@lru_cache(1024)
def _meant(text: str) -> Fraction:
    typed = Fraction(text)
    simple = typed.limit_denominator(10**7)
    return simple if simple and abs(simple - typed) <= _ROUNDING else typed


def as_threads(threads: Any) -> int:
    if threads is not None:
        return as_count(threads, "threads", 1, 1024)
    return usable_cores()


def as_seed(seed: Any) -> int:
    """A seed of up to 64 bits, drawn now if none is given."""
    if seed is None:
        return secrets.randbits(53)  # JSON readers keep no more
    if not isinstance(seed, int) and isinstance(seed, np.random.Generator):
        return int(seed.integers(2**64, dtype=np.uint64))
    whole = as_count(seed, "seed", -(2**63))
    if whole < 0:  # as Java's are; its 64 bits are taken as they stand
        return whole + 2**64
    while whole >= 2**64:  # fold its two lowest words into one
        higher, lowest = divmod(whole, 2**64)
        highest, second = divmod(higher, 2**64)
        whole = highest * 2**64 + _core.derive_seed(lowest, second)
    return whole


def as_per_case(value: Any, name: str, cases: int) -> Floats:
    """One number for each case, none negative, from a list of them or a single one."""
    try:
        given = np.asarray(value)
        is_numeric = given.dtype.kind in "iufO" and value is not None
        is_mask = given.dtype.kind == "b" and given.ndim == 1
        amounts = given.astype(np.float64) if is_numeric or is_mask else None
    except (TypeError, ValueError, OverflowError):
        amounts = None
    if amounts is None or amounts.ndim > 1:
        raise InputError(f"{name} must be a number or one number per case, not {value!r:.60}")
    if amounts.ndim == 1 and len(amounts) != cases:
        raise InputError(f"{name} has {len(amounts)} values, but there are {cases} cases")
    if not (amounts >= 0).all():
        raise InputError(f"{name} must not be negative or NaN")
    return np.full(cases, amounts)
