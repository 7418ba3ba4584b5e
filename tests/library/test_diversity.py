import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexiclique as lq
from support import hard_errors, population, reference
from support.reference import costs, matrices

TOLERANCES = st.sampled_from([0, 0, 1, 1.5, "mad"])
THREADS = st.sampled_from([1, 2, 32])


def slack_of(rows, tolerance):
    return [
        reference.mad(case) if tolerance == "mad" else tolerance for case in zip(*rows, strict=True)
    ]


@given(matrices(14, 9), TOLERANCES, st.booleans(), THREADS, st.booleans())
def test_distances_and_similarity(instruction_set, errors, tolerance, maximize, threads, distinct):
    rows = costs(errors, maximize)
    slack, cases = slack_of(rows, tolerance), errors.shape[1]
    apart = np.array([[reference.distance(a, b, slack) for b in rows] for a in rows])
    assert (lq.distances(errors, tolerance, maximize, threads) == apart).all()

    vectors = {tuple(map(reference.rank, row)): place for place, row in enumerate(rows)}
    kept = list(vectors.values() if distinct else range(len(rows)))
    epsilons = [0.5, 0.1, 0.25, 1]
    curve = lq.cluster_similarity(
        errors, epsilons, distinct, tolerance, threads=threads, maximize=maximize
    )
    for epsilon, point in zip(epsilons, curve, strict=True):
        graph = apart < math.ceil(Fraction(str(epsilon)) * cases)
        k = reference.clique_number(graph[np.ix_(kept, kept)]) + 1
        assert (point.epsilon, point.k, point.k_upper, point.exact) == (epsilon, k, k, True)
        assert len(point.members) == point.clique_size == k - 1
        assert reference.is_clique(graph, point.members)
        assert point.bound == pytest.approx(4 * len(kept) / epsilon + 2 * k * cases)


@pytest.mark.parametrize(
    ("cases", "values"), [(70, 2), (700, 2), (130, 5), (300, 200), (1100, 300)]
)
@pytest.mark.parametrize("tolerance", [0, 1])
def test_distances_of_wide_rows(instruction_set, cases, values, tolerance):
    errors = np.random.default_rng(cases).integers(0, values, (310, cases))
    apart = [(abs(errors - row) > tolerance).sum(axis=1) for row in errors]
    assert (lq.distances(errors, tolerance) == apart).all()


@given(
    matrices(16, 10),
    TOLERANCES,
    st.booleans(),
    st.sampled_from([0.1, 0.25, 0.4, 0.5]),
    st.booleans(),
    THREADS,
)
def test_clusters(instruction_set, errors, tolerance, maximize, threshold, inclusive, threads):
    rows = costs(errors, maximize)
    elitized = reference.elitize(rows, slack_of(rows, tolerance))
    assert lq.elitize(errors, tolerance, maximize).tolist() == elitized
    labels = lq.cluster_labels(errors, threshold, inclusive, tolerance, maximize, threads)
    assert labels.tolist() == reference.cluster_labels(elitized, threshold, inclusive)


@pytest.mark.parametrize("seed", range(6))
def test_clusters_break_many_ties_as_agnes_does(instruction_set, seed):
    errors = np.random.default_rng(seed).random((45, 8)) < 0.35
    assert lq.cluster_labels(errors, 0.3).tolist() == reference.cluster_labels(errors, 0.3, True)


def test_shares_are_read_as_the_decimals_typed():
    errors = [[0] * 100, [1] * 7 + [0] * 93]
    assert lq.count_clusters(errors, 0.07) == 2
    assert lq.count_clusters(errors, 0.07, inclusive=False) == 1
    assert [point.k for point in lq.cluster_similarity(errors, [0.07, 0.071])] == [2, 3]


def test_tiny_populations():
    alone = lq.analyze([[3, 4]])
    assert (alone.clusters, alone.k, alone.correlation_diversity, alone.evaluations) == (
        1,
        2,
        None,
        0,
    )
    assert lq.analyze([[0, 1], [1, 0]]).evaluations == 2


@given(matrices(8, 5), st.booleans())
def test_analysis(errors, maximize):
    found, rows = lq.analyze(errors, maximize, tolerance=0), costs(errors, maximize)
    vectors = list({tuple(map(reference.rank, row)): row for row in rows}.values())
    assert (found.distinct, found.error_diversity) == (len(vectors), len(vectors) / len(rows))
    assert found.worst_case == len(vectors) * errors.shape[1]
    assert (found.bound, found.best_epsilon) == min((p.bound, p.epsilon) for p in found.similarity)

    totals = [total for total in map(reference.total, rows) if math.isfinite(total)]
    assert found.best_total_error == (
        float(min(totals)) * (-1 if maximize else 1) if totals else None
    )

    spent, orders = 0, list(itertools.permutations(range(errors.shape[1])))
    for order in orders:
        pool = vectors
        for case in order:
            spent += len(pool) * (len(pool) > 1)
            pool = reference.keep_best(pool, lambda row, case=case: row[case])
    assert found.evaluations == pytest.approx(spent / len(orders), rel=0.04)
    assert found.evaluations <= found.bound


@given(matrices(10, 6, finite=True))
def test_correlation(instruction_set, errors):
    varied = np.array([row for row in errors.astype(float) if np.ptp(row)])
    wanted = (
        1 - np.corrcoef(varied)[np.triu_indices(len(varied), 1)].mean() if len(varied) > 1 else None
    )
    assert lq.analyze(errors).correlation_diversity == pytest.approx(wanted, abs=1e-9)


def test_auto_tolerance():
    assert lq.analyze([[0.0, np.nan], [2.0, np.inf]]).tolerance == 0
    continuous = population("vector-average-g2")
    assert (
        lq.analyze(continuous)
        == lq.analyze(continuous, tolerance="mad")
        != lq.analyze(continuous, tolerance=0)
    )


def test_one_fraction_changes_the_tolerance_of_its_own_case_alone():
    errors = population("rswn-lexicase-g10").astype(float)
    errors[0, 0] += 0.5
    found = lq.analyze(errors, measures=["clusters"])
    assert found.tolerance == (reference.mad(errors[:, 0].tolist()), *[0] * 199)
    assert abs(found.clusters - 47) <= 2


def test_an_unproved_curve_says_so_and_never_falls():
    found = lq.analyze(hard_errors(), time_limit=0.2)
    assert found.exact is False
    assert found.similarity[-1].k < found.similarity[-1].k_upper
    for before, after in itertools.pairwise(found.similarity):
        assert before.k <= after.k
        assert before.k_upper <= after.k_upper


def test_measures_can_be_left_out():
    found = lq.analyze([[0, 1], [1, 0]], measures=["clusters"])
    assert (found.clusters, found.k, found.exact, found.evaluations) == (2, None, None, None)


@pytest.mark.parametrize(
    "options",
    [
        {"epsilons": [0]},
        {"epsilons": []},
        {"threshold": 2},
        {"tolerance": "most"},
        {"tolerance": [1]},
        {"tolerance": -1},
        {"time_limit": -1},
        {"measures": ["beauty"]},
        {"colour": 1},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lq.analyze([[0, 1], [1, 0]], **options)


def test_too_many_vectors_are_refused():
    with pytest.raises(lq.TooLargeError, match="30,001 is more than the limit"):
        lq.analyze(np.arange(30_001)[:, None])
