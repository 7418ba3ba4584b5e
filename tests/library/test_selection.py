"""Every method's draws against the brute-force distribution."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexiclique as lq
from lexiclique import _core
from support import reference
from support.reference import assert_follows, costs, matrices

DRAWS = 20_000
NAN, INF = np.nan, np.inf
FORMS = ["lexicase", "epsilon-static", "epsilon", "epsilon-dynamic"]

# La Cava et al. (2019), Tables 1 and 2.
TABLE_1 = [[2, 2, 4, 2], [1, 2, 4, 3], [2, 2, 3, 4], [0, 2, 5, 5], [0, 3, 5, 2]]
TABLE_2 = [
    [0, 11, 22, 30, 50],
    [1, 12, 20, 20, 60],
    [2, 10, 21, 10, 70],
    [10, 21, 2, 0, 80],
    [11, 22, 0, 40, 40],
    [12, 20, 1, 50, 30],
    [20, 1, 12, 60, 20],
    [21, 2, 10, 70, 10],
    [22, 0, 11, 80, 0],
]

pytestmark = pytest.mark.usefixtures("instruction_set")


@pytest.mark.parametrize(
    ("errors", "method", "options", "shares"),
    [
        (TABLE_1, "lexicase", {}, [6, 0, 8, 5, 5]),
        (TABLE_2, "lexicase", {}, [12, 0, 0, 12, 12, 0, 0, 0, 24]),
        (TABLE_2, "epsilon-static", {}, [0, 9, 9, 18, 0, 0, 8, 8, 8]),
        (TABLE_2, "epsilon", {}, [4, 7, 7, 12, 3, 3, 8, 8, 8]),
        (TABLE_2, "epsilon-dynamic", {}, [2, 12, 7, 10, 3, 2, 8, 13, 3]),
        ([[NAN], [1], [2]], "lexicase", {}, [0, 1, 0]),
        ([[NAN], [-INF]], "lexicase", {"maximize": True}, [0, 1]),
        ([[1], [INF], [INF]], "epsilon", {}, [1, 0, 0]),
        ([[0, 1], [0, 1], [1, 0]], "lexicase", {}, [1, 1, 2]),
        ([[0], [0], [1]], "epsilon", {"epsilon": 1}, [1, 1, 1]),
        ([[0], [1], [3], [10]], "epsilon", {}, [1, 1, 0, 0]),
        ([[2**53 + 1], [2**53]], "lexicase", {}, [0, 1]),
        ([[2**63 + 1], [2**63], [2**63 + 2]], "lexicase", {}, [0, 1, 0]),
        ([[0, 1, 5], [1, 0, 0]], "lexicase", {"cases": [1, 0], "weights": [3, 1, 9]}, [3, 1]),
        ([[0, 1], [1, 0]], "lexicase", {"weights": [0, 1]}, [0, 1]),
    ],
)
def test_known_answers(errors, method, options, shares):
    chances = np.divide(shares, sum(shares))
    assert lq.selection_probabilities(errors, method, **options) == pytest.approx(
        chances, abs=1e-14
    )
    assert_follows(lq.select(errors, DRAWS, method, seed=1, **options), chances)


def test_plexicase_matches_its_authors():
    assert_follows(
        lq.select(TABLE_1, 200_000, "plexicase", seed=1), np.divide([11, 2, 18, 11, 14], 56)
    )


@pytest.mark.parametrize("method", FORMS)
@given(errors=matrices(), maximize=st.booleans(), data=st.data())
def test_lexicase_forms(method, errors, maximize, data):
    def per_case(values):
        return st.lists(st.sampled_from(values), min_size=errors.shape[1], max_size=errors.shape[1])

    options = {"weights": data.draw(st.none() | per_case([1, 2, 7]))}
    if method != "lexicase":
        options["epsilon"] = data.draw(st.none() | st.just(1.5) | per_case([0.5, 1, 3]))
    chances = np.array(reference.lexicase(costs(errors, maximize), method, **options), float)
    options["maximize"] = maximize
    assert lq.selection_probabilities(errors, method, **options) == pytest.approx(
        chances, abs=1e-12
    )
    assert_follows(lq.select(errors, DRAWS, method, 1, **options), chances)
    assert_follows(lq.selection_events(errors, DRAWS, method, 1, **options).parents, chances)
    if method in ("lexicase", "epsilon-dynamic") or (method == "epsilon" and options["epsilon"]):
        lazy = lq.select_lazy(
            lambda rows, case: errors[rows, case], *errors.shape, DRAWS, method, 1, **options
        )
        assert_follows(lazy.parents, chances)


@pytest.mark.parametrize("method", FORMS)
@pytest.mark.parametrize(("rows", "values"), [(70, 2), (300, 3), (700, 30)])
def test_pools_of_many_words(method, rows, values):
    errors = np.random.default_rng(rows).integers(0, values, (rows, 5))
    assert_follows(lq.select(errors, 100_000, method, 1), reference.lexicase(costs(errors), method))


@st.composite
def crowded_floats(draw):
    """Many rows, some so close that only their last digits differ, and a share of extreme ones."""
    generator = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.sampled_from([15, 17, 64, 65, 200, 333]))
    spreads = 10.0 ** generator.integers(-12, 1, (rows, 1))
    errors = (1 + spreads * generator.normal(size=(rows, 3))) * draw(
        st.sampled_from([1, 1e-60, 1e60])
    )
    extremes = draw(st.lists(st.sampled_from([0.0, 1e300, NAN, INF, -INF]), min_size=1, max_size=3))
    is_extreme = generator.random((rows, 3)) < generator.choice([0, 0.02, 0.5, 1], 3)
    errors[is_extreme] = generator.choice(extremes, is_extreme.sum())
    return np.array(errors, order=draw(st.sampled_from("CF")))


@given(crowded_floats())
def test_the_default_epsilon_is_the_exact_mad(errors):
    expected = [reference.mad(case) for case in errors.T.tolist()]
    assert _core.median_deviations(errors, 1).tolist() == expected


@pytest.mark.parametrize("order", "CF")
def test_a_third_value_among_passes_and_failures_counts(order):
    errors = np.ones((100, 100), order=order)
    errors[:, 0] = 0
    errors[37, 41] = 0.5
    assert set(lq.select(errors, 20, seed=1)) == {37}


def test_a_median_of_huge_errors_does_not_overflow():
    errors = np.array([[1.0], [1.25], [1.5], [1.75]]) * 2.0**1023
    assert _core.median_deviations(errors, 1).tolist() == [0.25 * 2.0**1023]


@pytest.mark.parametrize("order", "CF")
def test_rows_with_the_same_hash_are_told_apart(order):
    """A double adds nothing to its row's hash if its low 32 bits are those of its case's salt."""
    first_salt = 0xE220A8397B1DCDAF  # SplitMix64's first number
    bits = np.array([[3.0, 0], [2.0, 0]]).view(np.uint64)
    bits[:, 0] |= np.uint64(first_salt % 2**32)
    errors = np.array(bits.view(float), order=order)
    assert set(lq.select(errors, 50, seed=1)) == {1}


@given(crowded_floats(), st.booleans())
def test_epsilon_tells_close_errors_apart_in_a_large_pool(errors, maximize):
    chances = reference.lexicase(costs(errors, maximize), "epsilon")
    assert_follows(lq.select(errors, DRAWS, "epsilon", 1, maximize), chances)


@pytest.mark.parametrize("weighted", [False, True])
def test_cases_that_split_nothing_change_nothing(weighted):
    """Near-twins on many cases take the path that draws only among the cases that differ."""
    errors = np.zeros((7, 900), np.uint8)
    errors[:, ::200] = telling = np.random.default_rng(3).integers(0, 2, (7, 5))
    weights = np.arange(900) // 100 + 1 if weighted else None
    chances = reference.lexicase(
        costs(telling), weights=weights[::200].tolist() if weighted else None
    )
    assert_follows(lq.select(errors, DRAWS, seed=1, weights=weights), chances)


@given(matrices(cases=5), st.booleans(), st.integers(1, 6))
def test_batch(errors, maximize, size):
    chances = reference.lexicase(costs(errors, maximize), "batch", batch_size=size)
    assert_follows(lq.select(errors, DRAWS, "batch", 1, maximize, batch_size=size), chances)


@given(matrices(), st.booleans(), st.integers(1, 3))
def test_tournament(errors, maximize, size):
    chances = reference.tournament(costs(errors, maximize), size)
    assert_follows(
        lq.select(errors, DRAWS, "tournament", 1, maximize, tournament_size=size), chances
    )


@given(matrices(), st.booleans(), st.sampled_from([0, 1, 2.5]))
def test_plexicase(errors, maximize, alpha):
    chances = reference.plexicase(costs(errors, maximize), alpha)
    assert_follows(lq.select(errors, DRAWS, "plexicase", 1, maximize, alpha=alpha), chances)


@given(matrices(finite=True), st.booleans(), st.sampled_from([0.5, 3, 13]), st.booleans())
def test_dalex(errors, maximize, pressure, relaxed):
    values = np.array(costs(errors, maximize), float)
    if relaxed:
        values = (values - values.mean(axis=0)) / np.where(
            values.std(axis=0), values.std(axis=0), 1
        )
    weights = np.exp(np.random.default_rng(0).normal(0, pressure, (50_000, values.shape[1])))
    # On differences, as plain sums would round the small weights away.
    winners = np.stack([(weights @ (row - values).T <= 0).all(axis=1) for row in values], axis=1)
    chances = (winners / winners.sum(axis=1, keepdims=True)).mean(axis=0)
    parents = lq.select(errors, DRAWS, "dalex", 1, maximize, pressure=pressure, relaxed=relaxed)
    assert np.bincount(parents, minlength=len(errors)) / DRAWS == pytest.approx(chances, abs=0.02)


@given(matrices(), st.booleans())
def test_dalex_without_pressure_takes_the_least_total(errors, maximize):
    rows = costs(errors, maximize)
    best = reference.keep_best(range(len(rows)), lambda row: reference.total(rows[row]))
    chances = [(row in best) / len(best) for row in range(len(rows))]
    assert_follows(lq.select(errors, 2000, "dalex", 1, maximize, pressure=0), chances)


def test_dalex_lets_a_huge_gain_outweigh_any_weight():
    assert set(lq.select([[0, 0], [1, -1e300], [2, 0]], 200, "dalex", 1)) == {1}


def test_dalex_under_great_pressure_is_lexicase():
    assert_follows(
        lq.select(TABLE_1, DRAWS, "dalex", 1, pressure=1e5), np.divide([6, 0, 8, 5, 5], 24)
    )


@pytest.mark.parametrize("seed", range(3))
def test_cohort(seed):
    errors = np.random.default_rng(seed).choice([0, 1, 2, NAN], (4, 4))
    chances = np.zeros(4)
    for rows, cases in itertools.product(itertools.combinations(range(4), 2), repeat=2):
        chances[list(rows)] += (
            np.array(reference.lexicase(costs(errors[np.ix_(rows, cases)])), float) / 36
        )
    assert_follows(
        [lq.select(errors, 2, "cohort", call, cohorts=2)[0] for call in range(2000)], chances
    )


@given(matrices(), st.booleans())
def test_elites_have_the_least_totals(errors, maximize):
    totals = [reference.rank(reference.total(row)) for row in costs(errors, maximize)]
    count = (len(errors) + 1) // 2
    elites = lq.select(errors, count, seed=1, maximize=maximize, elites=count)
    assert len(set(elites)) == count
    assert sorted(totals[row] for row in elites) == sorted(totals)[:count]


def test_elites_come_in_any_place():
    errors = [[0, 9], [9, 0], [1, 1]]  # lexicase never takes the last
    places = [lq.select(errors, 4, seed=seed, elites=1).argmax() for seed in range(800)]
    assert_follows(places, [0.25] * 4)
