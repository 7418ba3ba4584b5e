"""The maximum clique of any graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexiclique import _core, limits
from lexiclique.arguments import ShouldStop, as_seconds, as_threads
from lexiclique.exceptions import InputError
from lexiclique.graphs.search import Found, Problem, Search


@dataclass(frozen=True)
class Clique:
    """The largest clique found.

    Attributes:
        members: Its vertices, in ascending order.
        size: How many there are.
        upper_bound: It is proved that no clique is larger.
        exact: Whether `size` equals `upper_bound`. Only a search that was stopped leaves a gap.
    """

    members: tuple[int, ...]
    size: int
    upper_bound: int
    exact: bool


def max_clique(
    adjacency: Any,
    time_limit: float | None = None,
    threads: int | None = None,
    *,
    progress: Callable[[Clique], object] | None = None,
    should_stop: ShouldStop = None,
) -> Clique:
    """Find a largest clique of a graph.

    A search that is stopped gives its best clique and a proved upper bound. Ctrl-C raises
    `Interrupted`, which holds the same.

    Args:
        adjacency: A symmetric matrix, dense or SciPy sparse. Any value but 0 is an edge, and the
            diagonal is ignored.
        time_limit: In seconds; None for no limit.
        threads: The cores to use; by default all.
        progress: Is given the `Clique` so far, a few times a second.
        should_stop: Ends the search by returning True.

    Returns:
        A `Clique`. Its `exact` says whether it is proved to be a largest one.
    """
    seconds, threads = as_seconds(time_limit), as_threads(threads)
    return Search(clique_problem(adjacency), threads).run(seconds, progress, should_stop)


def clique_problem(adjacency: Any) -> Problem[Clique]:
    packed = pack_adjacency(adjacency)
    graph = _core.single_graph(packed)
    if graph is None:
        edges = unpack_adjacency(packed)
        row, column = divmod(int((edges > edges.T).argmax()), len(edges))
        raise InputError(
            f"adjacency must be symmetric, but [{row}, {column}] is an edge "
            f"and [{column}, {row}] is not"
        )

    def describe(found: dict[int, Found]) -> Clique:
        members, bound = found[0]
        return Clique(tuple(members.tolist()), len(members), bound, len(members) == bound)

    # A lone graph has no cutoff, and goes under 0.
    return Problem(
        vertices=len(packed),
        offsets={0: 0},
        build=lambda *_: graph,
        describe=describe,
        inputs=(packed,),
    )


def pack_adjacency(adjacency: Any) -> NDArray[np.uint8]:
    return _pack_sparse(adjacency) if hasattr(adjacency, "tocoo") else _pack_dense(adjacency)


def unpack_adjacency(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.unpackbits(packed, axis=1, count=len(packed), bitorder="little")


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
    edges = matrix != 0 if matrix.dtype.kind == "f" else matrix  # packbits takes no floats
    return np.packbits(edges, axis=1, bitorder="little")


def _pack_sparse(adjacency: Any) -> NDArray[np.uint8]:
    entries = adjacency.tocoo(copy=True)
    entries.sum_duplicates()
    _check(entries.shape, entries.data)
    edges = entries.data != 0
    rows, columns = entries.row[edges], entries.col[edges]
    packed = np.zeros((entries.shape[0], (entries.shape[0] + 7) // 8), np.uint8)
    np.bitwise_or.at(packed, (rows, columns // 8), (1 << columns % 8).astype(np.uint8))
    return packed
