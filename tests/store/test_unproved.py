"""A k that is not proved stays an interval in every kind of row."""

import numpy as np
import pytest

from support import analyze, hard_errors

VECTORS, CASES, EPSILON = 900, 64, 0.6


def bound_at(k):
    return pytest.approx(4 * VECTORS / EPSILON + 2 * k * CASES)


@pytest.fixture
def found(catalogue):
    """The analysis of the run `hard`. It has clones, which no bound counts."""
    errors = np.vstack([hard_errors(VECTORS), hard_errors(50)])
    analysis = analyze(catalogue.run("hard"), errors, 0, epsilons=[EPSILON], time_limit=0)
    assert analysis.k < analysis.k_upper
    return analysis


def test_history_and_curves_give_both_ends_and_the_bound_of_the_upper(catalogue, found):
    [generation], [point] = catalogue.history(), catalogue.curves()
    for row in (generation, point):
        assert (row["k"], row["k_upper"], row["exact"]) == (found.k, found.k_upper, False)
        assert row["bound"] == bound_at(found.k_upper)
    assert catalogue.backend.find("hard").generations[0].analysis.bound == bound_at(found.k_upper)


def test_summaries_give_both_ends(catalogue, found):
    for epsilon in (None, EPSILON):
        [row] = catalogue.summary("k", epsilon=epsilon)
        assert (row["median"], row["median_upper"]) == (found.k, found.k_upper)
        assert row["exact"] is False
        [row] = catalogue.summary("bound", epsilon=epsilon)
        assert (row["median"], row["median_upper"]) == (bound_at(found.k), bound_at(found.k_upper))
    assert catalogue.summary("best_epsilon")[0]["exact"] is False


def test_a_median_of_a_proved_and_an_unproved_k_is_unproved(catalogue, found):
    proved = analyze(catalogue.run("easy"), hard_errors(9), 0, epsilons=[EPSILON])
    [row] = catalogue.summary("k")
    assert row["median"] == (proved.k + found.k) / 2
    assert row["median_upper"] == (proved.k + found.k_upper) / 2
    assert row["exact"] is False


def test_time_that_another_epsilon_had_does_not_count_for_the_unproved_one(catalogue, found):
    catalogue.reanalyze(epsilons=[0.05], time_limit=3600)
    assert [point["exact"] for point in catalogue.curves()] == [True, False]
    assert catalogue.backend.find("hard").generations[0].time_limit == 0
