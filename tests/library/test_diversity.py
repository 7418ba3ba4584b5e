import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexiclique as lq
from lexiclique.diversity.similarity import Similarity
from support import hard_errors, population, reference
from support.reference import costs, matrices

TOLERANCES = st.sampled_from([0, 0, 1, 1.5, "mad"])
THREADS = st.sampled_from([1, 2, 32])


def tolerances_of(rows, tolerance):
    return [
        reference.mad(case) if tolerance == "mad" else tolerance for case in zip(*rows, strict=True)
    ]


def distances_of(rows, tolerance):
    tolerances = tolerances_of(rows, tolerance)
    return np.array([[reference.distance(a, b, tolerances) for b in rows] for a in rows])


def distinct_places(rows):
    """One row's number for each error vector."""
    places = {tuple(map(reference.rank, row)): place for place, row in enumerate(rows)}
    return list(places.values())


@given(matrices(14, 9), TOLERANCES, st.booleans(), THREADS)
def test_distances_follow_the_definition(instruction_set, errors, tolerance, maximize, threads):
    apart = distances_of(costs(errors, maximize), tolerance)
    assert lq.distances(errors, tolerance, maximize, threads).tolist() == apart.tolist()


@given(matrices(14, 9), TOLERANCES, st.booleans(), THREADS, st.booleans())
def test_similarity_follows_the_definition(
    instruction_set, errors, tolerance, maximize, threads, distinct
):
    rows, cases = costs(errors, maximize), errors.shape[1]
    apart = distances_of(rows, tolerance)
    kept = distinct_places(rows) if distinct else range(len(rows))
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
        assert point.pool_term == pytest.approx(4 * len(kept) / epsilon)
        assert point.case_term == 2 * k * cases
        assert point.bound == pytest.approx(point.pool_term + point.case_term)


def test_a_cliques_members_are_rows_of_the_population_with_its_clones():
    errors = [[0, 0], [0, 0], [0, 0], [5, 5], [5, 6]]
    assert sorted(lq.cluster_similarity(errors, 1).members) == [3, 4]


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
def test_clusters_follow_the_definition(
    instruction_set, errors, tolerance, maximize, threshold, inclusive, threads
):
    rows = costs(errors, maximize)
    elitized = reference.elitize(rows, tolerances_of(rows, tolerance))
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
    assert (alone.clusters, alone.k, alone.evaluations) == (1, 2, 0)
    assert alone.correlation_diversity is None
    assert lq.analyze([[0, 1], [1, 0]]).evaluations == 2


@given(matrices(8, 5), st.booleans())
def test_an_analysis_counts_each_error_vector_once(errors, maximize):
    found = lq.analyze(errors, maximize, tolerance=0)
    rows = costs(errors, maximize)
    vectors = [rows[place] for place in distinct_places(rows)]
    assert found.distinct == len(vectors)
    assert found.error_diversity == len(vectors) / len(rows)
    assert found.worst_case == len(vectors) * errors.shape[1]
    assert found.evaluations == pytest.approx(reference.mean_evaluations(vectors), rel=0.04)
    assert found.evaluations <= found.bound
    assert (found.bound, found.best_epsilon) == min((p.bound, p.epsilon) for p in found.similarity)


@given(matrices(8, 5), st.booleans())
def test_the_best_total_is_the_best_finite_one(errors, maximize):
    totals = [total for total in map(reference.total, costs(errors)) if math.isfinite(total)]
    best = max if maximize else min
    wanted = float(best(totals)) if totals else None
    assert lq.analyze(errors, maximize, measures=[]).best_total_error == wanted


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize("tolerance", [0, 1])
def test_an_analysis_follows_its_settings(maximize, inclusive, tolerance):
    errors = np.random.default_rng(0).choice([0, 1, 2, 5, 6], (12, 4), p=[0.4, 0.2, 0.2, 0.1, 0.1])
    found = lq.analyze(errors, maximize, tolerance, [0.75], threshold=0.5, inclusive=inclusive)
    rows = costs(errors, maximize)
    vectors = [rows[place] for place in distinct_places(rows)]
    elitized = reference.elitize(rows, tolerances_of(rows, tolerance))
    assert found.clusters == len(set(reference.cluster_labels(elitized, 0.5, inclusive)))
    assert found.k == reference.clique_number(distances_of(vectors, tolerance) < 3) + 1
    evaluations = reference.mean_evaluations(vectors, tolerance)
    assert found.evaluations == pytest.approx(evaluations, rel=0.04)


@given(matrices(10, 6, finite=True))
def test_correlation_diversity_is_one_less_the_mean_correlation(instruction_set, errors):
    varied = np.array([row for row in errors.astype(float) if np.ptp(row)])
    wanted = None
    if len(varied) > 1:
        pairs = np.triu_indices(len(varied), 1)
        wanted = 1 - np.corrcoef(varied)[pairs].mean()
    assert lq.analyze(errors).correlation_diversity == pytest.approx(wanted, abs=1e-9)


def test_auto_tolerance_is_zero_for_whole_numbers_and_mad_for_fractions():
    assert lq.analyze([[0.0, np.nan], [2.0, np.inf]]).tolerance == 0
    continuous = population("vector-average-g2")
    by_default = lq.analyze(continuous)
    assert by_default == lq.analyze(continuous, tolerance="mad")
    assert by_default.clusters != lq.count_clusters(continuous, tolerance=0)


def test_one_fraction_changes_the_tolerance_of_its_own_case_alone():
    errors = population("rswn-lexicase-g10").astype(float)
    errors[0, 0] += 0.5
    found = lq.analyze(errors, measures=["clusters"])
    assert found.tolerance == (reference.mad(errors[:, 0].tolist()), *[0] * 199)
    assert abs(found.clusters - 47) <= 2  # it has 47 without the fraction


def test_a_fraction_in_the_last_row_counts():
    errors = np.arange(100.0)[:, None]
    errors[-1] += 0.5
    assert lq.analyze(errors, measures=[]).tolerance == "mad"


def test_an_unproved_curve_says_so_and_never_falls():
    found = lq.analyze(hard_errors(), time_limit=0.2)
    assert found.exact is False
    assert found.similarity[-1].k < found.similarity[-1].k_upper
    for before, after in itertools.pairwise(found.similarity):
        assert before.k <= after.k
        assert before.k_upper <= after.k_upper


def test_an_unproved_bound_rests_on_the_upper_end_of_k():
    found = lq.analyze(hard_errors(), epsilons=[0.6], time_limit=0)
    [point] = found.similarity
    assert found.k == point.k < point.k_upper == found.k_upper
    assert found.bound == 4 * 900 / 0.6 + 2 * found.k_upper * 64


def test_a_gap_of_one_is_no_proof():
    assert not Similarity.of(0.5, members=[0, 1], k_upper=4, vertices=9, cases=6).exact


def test_a_clique_counts_at_each_greater_epsilon_and_a_bound_at_each_smaller_one():
    outline = lq.analyze(np.eye(9), measures=[])
    low = Similarity.of(0.3, members=[0, 1, 2], k_upper=10, vertices=9, cases=9)
    high = Similarity.of(0.6, members=[0], k_upper=7, vertices=9, cases=9)
    curve = outline.with_points([low, high]).similarity
    assert [(point.k, point.k_upper) for point in curve] == [(4, 7), (4, 7)]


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
