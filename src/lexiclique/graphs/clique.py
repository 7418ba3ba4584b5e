"""The maximum clique of any graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexiclique import _core, limits
from lexiclique.arguments import Indices, ShouldStop, as_seconds, as_threads
from lexiclique.exceptions import InputError, Interrupted

Result = TypeVar("Result")


@dataclass(frozen=True)
class Clique:
    members: tuple[int, ...]  # the largest clique found
    size: int
    upper_bound: int  # proved: no clique is larger
    exact: bool


def max_clique(
    adjacency: Any,
    time_limit: float | None = None,
    threads: int | None = None,
    *,
    progress: Callable[[Clique], object] | None = None,
    should_stop: ShouldStop = None,
) -> Clique:
    """Find a largest clique, given a symmetric matrix, dense or SciPy sparse.

    Any value but 0 is an edge, and the diagonal is ignored. A search that reaches `time_limit`, or
    for which `should_stop()` turns true, gives its best clique and a proved bound. Ctrl-C raises
    `Interrupted`, which holds the same. `progress` is told the bounds a few times a second.
    """

    def describe(cliques: list[tuple[Indices, int]]) -> Clique:
        [(members, bound)] = cliques
        return Clique(tuple(members.tolist()), len(members), bound, len(members) == bound)

    listener = None if progress is None else lambda cliques: progress(describe(cliques))
    control = (as_seconds(time_limit), as_threads(threads), should_stop, listener)
    packed = _pack_sparse(adjacency) if hasattr(adjacency, "tocoo") else _pack_dense(adjacency)
    outcome = _core.max_clique(packed, control)
    if outcome is None:
        edges = np.unpackbits(packed, axis=1, count=len(packed), bitorder="little")
        row, column = divmod(int((edges > edges.T).argmax()), len(edges))
        raise InputError(
            f"adjacency must be symmetric, but [{row}, {column}] is an edge "
            f"and [{column}, {row}] is not"
        )
    return conclude(describe(outcome[0]), outcome[1])


def conclude(result: Result, failure: BaseException | None) -> Result:
    """Return a search's result, or raise what stopped it."""
    if isinstance(failure, KeyboardInterrupt):
        raise Interrupted(result) from None
    if failure is not None:
        raise failure
    return result


def _check(shape: tuple[int, ...], values: NDArray[Any]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"adjacency must be a square matrix, but its shape is {shape}")
    limits.enforce(shape[0], limits.VERTICES, "adjacency's vertices")
    if values.dtype.kind not in "biuf" or (values.dtype.kind == "f" and np.isnan(values).any()):
        raise InputError("adjacency must hold Booleans or numbers, and no NaN")


def _pack_dense(adjacency: Any) -> NDArray[np.uint8]:
    try:
        matrix = np.asarray(adjacency)
    except ValueError:
        raise InputError(
            "adjacency must be a square matrix, but its rows differ in length"
        ) from None
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 0)
    _check(matrix.shape, matrix)
    return np.packbits(
        matrix if matrix.dtype.kind != "f" else matrix != 0, axis=1, bitorder="little"
    )


def _pack_sparse(adjacency: Any) -> NDArray[np.uint8]:
    entries = adjacency.tocoo(copy=True)
    entries.sum_duplicates()
    _check(entries.shape, entries.data)
    edges = entries.data != 0
    rows, columns = entries.row[edges], entries.col[edges]
    packed = np.zeros((entries.shape[0], (entries.shape[0] + 7) // 8), np.uint8)
    np.bitwise_or.at(packed, (rows, columns // 8), (1 << columns % 8).astype(np.uint8))
    return packed
