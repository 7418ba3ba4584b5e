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
        if (
            fields[0] == "p"
            and vertices is None
            and len(fields) == 4
            and "".join(fields[2:]).isdecimal()
        ):
            vertices, declared = int(fields[2]), int(fields[3])
            limits.enforce(vertices, limits.VERTICES, "vertices")
        elif (
            fields[0] == "e"
            and vertices is not None
            and len(fields) > 2
            and "".join(fields[1:3]).isdecimal()
        ):
            edges.append(edge := (int(fields[1]) - 1, int(fields[2]) - 1))
            if min(edge) < 0 or max(edge) >= vertices:
                raise InputError(f"line {number}: the vertices run from 1 to {vertices}")
        else:
            expected = "p edge VERTICES EDGES" if vertices is None else "e VERTEX VERTEX"
            raise InputError(f"line {number}: expected '{expected}'")
    if vertices is None:
        raise InputError("it has no line 'p edge VERTICES EDGES'")
    if len(edges) < declared != 2 * len(edges):  # some files count each edge in both directions
        raise InputError(f"it declares {declared:,} edges, but has only {len(edges):,}")
    adjacency = np.zeros((vertices, vertices), bool)
    first, second = np.array(edges, np.int64).reshape(-1, 2).T
    adjacency[first, second] = adjacency[second, first] = True
    return adjacency
