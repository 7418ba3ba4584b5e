"""Graphs whose clique numbers are known without our search."""

import functools
import itertools

import numpy as np
from scipy import linalg

from support.reference import clique_number


def random_graph(vertices, density, seed=0):
    upper = np.triu(np.random.default_rng(seed).random((vertices, vertices)) < density, 1)
    return upper | upper.T


def joined(graphs):
    """Every vertex of each graph is joined to all of the others, so clique numbers add up."""
    adjacency = linalg.block_diag(*(~graph for graph in graphs)) == 0
    order = np.random.default_rng(0).permutation(len(adjacency))
    return adjacency[np.ix_(order, order)]


def joined_parts(count, size, density=0.6):
    """With its clique number. Each part is easy alone, but together they need a deep tree."""
    parts = [random_graph(size, density, 10 * size + part) for part in range(count)]
    return joined(parts), sum(map(clique_number, parts))


@functools.cache
def johnson(length, weight, distance):
    """Its clique number is the size of the best constant-weight code, from Brouwer's tables."""
    supports = list(itertools.combinations(range(length), weight))
    words = np.array([np.bincount(support, minlength=length) for support in supports])
    return 2 * (weight - words @ words.T) >= distance
