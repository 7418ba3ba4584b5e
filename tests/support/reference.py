"""The definitions, as directly as they can be written: brute force and exact fractions."""

import functools
import itertools
import math
import operator
import statistics
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from scipy import stats

_WHOLE_DTYPES = ["?", "u1", "i1", "u2", ">i2", "u4", "i4", "u8", "i8"]
_FLOAT_DTYPES = ["f2", "f4", "f8", "f8", "f8", ">f8"]  # the usual one comes more often
_FINITE = [0.0, -0.0, 1.0, 2.0, 2.5, -3.0, 7.0]
_NOT_FINITE = [math.nan, math.inf, -math.inf]
_NEIGHBOURS = [1e12, 1e12 + 2**-13]  # that only float64 tells apart


def _values_of(dtype, finite):
    if dtype.kind == "b":
        return [0, 1]
    if finite:
        return _FINITE if dtype.kind == "f" else [0, 1, 2, 5]
    if dtype.kind == "f":
        return _FINITE + _NOT_FINITE + (_NEIGHBOURS if dtype.itemsize == 8 else [])
    limits = np.iinfo(dtype)
    return [0, 1, 2, limits.min, limits.max, limits.max - 1]


@st.composite
def matrices(draw, rows=6, cases=4, finite=False):
    """Small matrices full of ties, duplicates and extreme values, in every dtype and layout."""
    dtype = np.dtype(draw(st.sampled_from(_WHOLE_DTYPES + _FLOAT_DTYPES)))
    values = draw(st.lists(st.sampled_from(_values_of(dtype, finite)), min_size=2, max_size=4))
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = generator.integers(1, rows + 1), generator.integers(1, cases + 1)
    matrix = np.array(values, dtype)[generator.integers(len(values), size=shape)]
    matrix[-1] = matrix[generator.integers(len(matrix))]
    layout = draw(st.sampled_from(["C", "F", "strided"]))
    if layout == "strided":
        return np.repeat(matrix, 2, axis=1)[:, ::2]
    return np.array(matrix, order=layout)


def costs(matrix, maximize=False):
    """Rows of Python numbers, of which less is better."""
    return [
        [-value if maximize else +value for value in row] for row in np.asarray(matrix).tolist()
    ]


def rank(value):
    """A key to sort by, which puts NaN last."""
    return (1, 0) if value != value else (0, value)


def total(values):
    wild = [value for value in values if not math.isfinite(value)]
    return sum(wild) if wild else sum(map(Fraction, values))


def mad(values):
    finite = [float(value) for value in values if math.isfinite(value)]
    middle = statistics.median(finite or [0])
    return statistics.median([abs(value - middle) for value in finite] or [0.0])


def passes(value, best, tolerance):
    return rank(value) == rank(best) or (
        tolerance is not None and float(value) <= float(best) + tolerance
    )


def keep_best(pool, value_of, tolerance=None):
    best = min((value_of(row) for row in pool), key=rank)
    return [row for row in pool if passes(value_of(row), best, tolerance)]


def case_orders(weights):
    """Each order of the cases, with its chance."""
    for order in itertools.permutations(range(len(weights))):
        chance = Fraction(1)
        for place, case in enumerate(order):
            weight_left = sum(weights[later] for later in order[place:])
            chance *= Fraction(weights[case], weight_left)
        yield order, chance


def lexicase(rows, method="lexicase", epsilon=None, weights=None, batch_size=1):
    everyone, cases = range(len(rows)), range(len(rows[0]))

    @functools.cache
    def tolerance(case, pool):
        if method in ("lexicase", "batch"):
            return None
        if epsilon is not None:
            return epsilon[case] if isinstance(epsilon, list) else epsilon
        return mad([rows[row][case] for row in (pool if method == "epsilon-dynamic" else everyone)])

    if method == "epsilon-static":
        passing = [
            keep_best(everyone, lambda row, c=c: rows[row][c], tolerance(c, everyone))
            for c in cases
        ]
        return lexicase(
            [[int(row not in passed) for passed in passing] for row in everyone], weights=weights
        )
    chances = [Fraction(0)] * len(rows)
    for order, chance in case_orders(weights or [1] * len(cases)):
        pool = everyone
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            pool = keep_best(
                pool,
                lambda row, b=batch: total([rows[row][c] for c in b]),
                tolerance(batch[0], tuple(pool)),
            )
        for row in pool:
            chances[row] += chance / len(pool)
    return chances


def tournament(rows, size):
    chances = [Fraction(0)] * len(rows)
    for drawn in itertools.product(range(len(rows)), repeat=size):
        winners = keep_best(drawn, lambda row: total(rows[row]))
        for row in winners:
            chances[row] += Fraction(1, len(winners) * len(rows) ** size)
    return chances


def plexicase(rows, alpha):
    ranked = [tuple(map(rank, row)) for row in rows]
    vectors, cases = set(ranked), range(len(rows[0]))
    elite = {
        vector: [c for c in cases if vector[c] == min(other[c] for other in vectors)]
        for vector in vectors
        if not any(other != vector and all(map(tuple.__le__, other, vector)) for other in vectors)
    }
    weight_on = [sum(len(own) for own in elite.values() if c in own) for c in cases]
    shares = {
        v: sum(len(own) / weight_on[c] for c in own) ** alpha for v, own in elite.items() if own
    }
    return [shares.get(v, 0) / ranked.count(v) / sum(shares.values()) for v in ranked]


def assert_follows(parents, chances):
    """No row is drawn so rarely, or so often, that chance cannot explain it."""
    assert len(parents) > 0
    counts = np.bincount(parents, minlength=len(chances))
    chances = np.array(chances, float).clip(0, 1)
    as_rarely = stats.binom.cdf(counts, len(parents), chances)
    as_often = stats.binom.sf(counts - 1, len(parents), chances)
    least_likely = np.min([as_rarely, as_often])
    assert least_likely > 1e-7, f"drew {counts / len(parents)}, but the chances are {chances}"


def clique_number(adjacency):
    neighbours = [set(np.flatnonzero(row).tolist()) - {v} for v, row in enumerate(adjacency)]

    def largest(candidates, best):
        while len(candidates) > max(best, 0):
            vertex = candidates.pop()
            best = max(best, 1 + largest(candidates & neighbours[vertex], best - 1))
        return max(best, 0)

    return largest(set(range(len(adjacency))), 0)


def is_clique(adjacency, members):
    return len(set(members)) == len(members) and all(
        adjacency[a][b] for a, b in itertools.combinations(members, 2)
    )


def distance(a, b, tolerance):
    pairs = (sorted(pair, key=rank) for pair in zip(a, b, strict=True))
    return sum(
        not passes(worse, better, own or None)
        for (better, worse), own in zip(pairs, tolerance, strict=True)
    )


def elitize(rows, tolerance):
    everyone = range(len(rows))
    elites = [
        keep_best(everyone, lambda row, c=c: rows[row][c], own or None)
        for c, own in enumerate(tolerance)
    ]
    return [[int(row not in elite) for elite in elites] for row in everyone]


def cluster_labels(elitized, threshold, inclusive):
    """Average linkage. Of pairs that are equally near, the last is merged first."""
    apart = (np.array(elitized)[:, None] != np.array(elitized)).sum(axis=2)
    clusters = [[row] for row in range(len(apart))]
    cut = Fraction(str(threshold)) * len(elitized[0])

    def gap(pair):
        between = apart[np.ix_(*pair)]
        return Fraction(int(between.sum()), between.size)

    while len(clusters) > 1:
        pairs = list(itertools.combinations(clusters, 2))
        nearest = min(reversed(pairs), key=gap)
        if gap(nearest) > cut or (inclusive and gap(nearest) == cut):
            break
        first, second = nearest
        clusters.remove(second)
        first.extend(second)
    label_of = {row: label for label, rows in enumerate(clusters) for row in rows}
    return [label_of[row] for row in range(len(apart))]


def mean_evaluations(vectors, tolerance=None):
    """The pool's size, summed over the cases until one vector is left; over all their orders."""
    orders = list(itertools.permutations(range(len(vectors[0]))))
    spent = 0
    for order in orders:
        pool = vectors
        for case in order:
            if len(pool) > 1:
                spent += len(pool)
                pool = keep_best(pool, operator.itemgetter(case), tolerance)
    return spent / len(orders)
