"""Graphs in the DIMACS format: `p edge VERTICES EDGES`, then `e A B` for each edge."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from lexiclique import limits
from lexiclique.exceptions import InputError
from lexiclique.system.files import decoded, lines_of, naming
from lexiclique.system.formats import refuse_other_formats


def read_dimacs(path: Path) -> NDArray[np.bool_]:
    with naming(path), xopen(path, "rb", threads=0) as stream:
        refuse_other_formats(stream.peek(4096), expected="a DIMACS graph")  # type: ignore[attr-defined]
        with decoded(stream) as text:
            return _parse(line.lower().split() for line in lines_of(text))


def _parse(rows: Iterable[list[str]]) -> NDArray[np.bool_]:
    vertices, declared, edges = None, 0, []
    for number, fields in enumerate(rows, 1):
        if not fields or fields[0][0] in "cndvx":  # comments, weights, and how it was generated
            continue
        if vertices is None and _is_problem_line(fields):
            vertices, declared = int(fields[2]), int(fields[3])
            limits.enforce(vertices, limits.VERTICES, "vertices")
        elif vertices is not None and _is_edge_line(fields):
            edge = (int(fields[1]) - 1, int(fields[2]) - 1)
            if min(edge) < 0 or max(edge) >= vertices:
                raise InputError(f"line {number}: the vertices run from 1 to {vertices}")
            edges.append(edge)
        else:
            expected = "p edge VERTICES EDGES" if vertices is None else "e VERTEX VERTEX"
            raise InputError(f"line {number}: expected '{expected}'")
    if vertices is None:
        raise InputError("it has no line 'p edge VERTICES EDGES'")
    # Some files count each edge in both directions.
    if len(edges) < declared and declared != 2 * len(edges):
        raise InputError(f"it declares {declared:,} edges, but has only {len(edges):,}")
    adjacency = np.zeros((vertices, vertices), bool)
    first, second = np.array(edges, np.int64).reshape(-1, 2).T
    adjacency[first, second] = True
    adjacency[second, first] = True
    return adjacency


def _is_problem_line(fields: list[str]) -> bool:
    return fields[0] == "p" and len(fields) == 4 and "".join(fields[2:]).isdecimal()


def _is_edge_line(fields: list[str]) -> bool:
    return fields[0] == "e" and len(fields) > 2 and "".join(fields[1:3]).isdecimal()
