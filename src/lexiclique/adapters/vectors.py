"""From individuals' error vectors to a matrix."""

from collections.abc import Sequence
from typing import Any

from lexiclique.exceptions import InputError, TooLargeError
from lexiclique.population import Errors, as_errors


def as_matrix(vectors: Sequence[Any]) -> Errors:
    """As `as_errors`, but an InputError names the individual that is at fault."""
    try:
        return as_errors(vectors)
    except TooLargeError:
        raise
    except InputError:
        for row, vector in enumerate(vectors):
            _check(row, vector, vectors[0])
        raise


def _check(row: int, vector: Any, first: Any) -> None:
    if not hasattr(vector, "__len__") or isinstance(vector, str):
        raise InputError(f"individual {row} has {vector!r:.40}, not an error for each case")
    if len(vector) != len(first) or not len(vector):
        others = f", but individual 0 has {len(first)}" if row > 0 else ""
        raise InputError(
            f"individual {row} has {len(vector)} errors{others}; evaluate it before selecting"
        )
    try:
        as_errors([list(vector)])
    except InputError:
        for case, value in enumerate(vector):
            try:
                as_errors([[value]])
            except InputError:
                message = f"individual {row} has {value!r:.40} on case {case}, not a real number"
                raise InputError(message) from None
