"""What every method promises besides its distribution: repeatability, safety and clear errors."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import lexiclique as lq
from lexiclique import _core
from support import METHODS, population, random_errors
from support.reference import assert_follows


@pytest.mark.parametrize(("method", "options"), METHODS)
@pytest.mark.parametrize("name", ["rswn-lexicase-g10", "mux11-g20", "vector-average-g2"])
def test_the_seed_and_the_values_alone_decide(name, method, options):
    errors = population(name)
    errors.flags.writeable = False
    parents = lq.select(errors, None, method, 7, threads=1, **options)
    assert (parents.dtype, parents.shape) == (np.int64, (1000,))
    assert (parents != lq.select(errors, None, method, 8, **options)).any()
    forms = [(errors, 32), (np.asfortranarray(errors, float), 2), (pd.DataFrame(errors), 3)]
    before = _core.in_use
    try:
        for instructions in _core.instruction_sets():
            _core.use(instructions)
            for form, threads in forms:
                again = lq.select(form, None, method, 7, threads=threads, **options)
                assert (again == parents).all()
    finally:
        _core.use(before)


def test_a_generator_is_a_seed_that_moves_on():
    errors, generator = random_errors(0), np.random.default_rng(5)
    first, second = (lq.select(errors, seed=generator).tolist() for _ in range(2))
    assert first == lq.select(errors, seed=np.random.default_rng(5)).tolist() != second


def _select_many(seed):
    return lq.select(population("mux11-g20"), 20_000, seed=seed, threads=4).tolist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks_are_safe():
    alone = [_select_many(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(_select_many, range(4))) == alone
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert children.map_async(_select_many, range(4)).get(60) == alone


def test_ctrl_c_stops_a_long_selection():
    """Left alone, this would take many hours."""
    program = """
import signal, numpy, lexiclique
errors, select = numpy.random.default_rng(0).random((2000, 1000)), lexiclique.select
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
select(errors, 100_000_000, "dalex", pressure=1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.stderr.endswith(b"KeyboardInterrupt\n")


@pytest.mark.parametrize(("method", "options"), METHODS)
@pytest.mark.parametrize("name", ["rswn-lexicase-g10", "mux11-g20", "vector-average-g2"])
def test_threads_never_change_the_parents_where_the_work_repays_them(name, method, options):
    errors = population(name)
    alone = lq.select(errors, 2000, method, 7, threads=1, **options)
    for order in "CF":
        floats = errors.astype(float, order=order)
        assert (lq.select(floats, 2000, method, 7, threads=32, **options) == alone).all()


@pytest.mark.parametrize(
    ("errors", "options", "message"),
    [
        ([1, 2], {}, "2 dimensions"),
        (np.empty((0, 3)), {}, "empty"),
        ([[1, 2], [3]], {}, "row 1 has 1"),
        ([["a"]], {}, "real numbers"),
        ([[1j]], {}, "real numbers"),
        ([[1]], {"n": -1}, "n must be"),
        ([[1]], {"n": 10**12}, "limit"),
        ([[1]], {"method": "roulette"}, "method must be one of"),
        ([[1]], {"colour": 1}, "unknown option 'colour'"),
        ([[1]], {"epsilon": 1}, "epsilon does not apply"),
        ([[1]], {"method": "dalex", "weights": [1]}, "weights does not apply"),
        ([[1]], {"method": "batch"}, "needs batch_size"),
        ([[1]], {"method": "cohort", "cohorts": 2}, "cohorts is 2"),
        ([[1]], {"method": "epsilon", "epsilon": [1, 2]}, "2 values, but there are 1 cases"),
        ([[1]], {"method": "epsilon", "epsilon": -1}, "negative"),
        ([[1]], {"cases": [1]}, "cases holds 1"),
        ([[1]], {"cases": [-1]}, "cases holds -1"),
        ([[1]], {"cases": [0, 0]}, "cases holds 0 twice"),
        ([[1]], {"weights": [0]}, "weight above 0"),
        ([[1]], {"elites": 2}, "elites is 2"),
        ([[1]], {"seed": 1.5}, "seed"),
        ([[1]], {"maximize": "no"}, "maximize"),
    ],
)
def test_bad_input_is_named(errors, options, message):
    with pytest.raises(ValueError, match=message):
        lq.select(errors, **options)


def test_events_count_what_the_textbook_spends():
    events = lq.selection_events([[0, 0, 1], [0, 1, 0]], 6000, seed=1)
    assert_follows(events.cases_used, [0, 2 / 3, 1 / 3])
    assert (events.evaluations == 2 * events.cases_used).all()


def test_clones_keep_an_event_going_unless_they_count_once():
    errors = [[0, 0], [0, 0], [1, 1]]
    assert set(lq.selection_events(errors, 20, seed=1).evaluations) == {3 + 2}
    assert set(lq.selection_events(errors, 20, seed=1, distinct=True).evaluations) == {2}


@pytest.mark.parametrize("choice", [{"cases": [1]}, {"weights": [0, 1]}])
def test_each_epsilon_stays_with_its_case_when_others_are_left_out(choice):
    errors = [[0, 0], [0, 1], [0, 2]]
    chances = lq.selection_probabilities(errors, "epsilon", epsilon=[0, 1], **choice)
    assert chances.tolist() == [0.5, 0.5, 0]


def test_a_cohort_follows_the_weights_and_maximize():
    parents = lq.select([[0, 1], [1, 0]], 2000, "cohort", 1, True, cohorts=1, weights=[3, 1])
    assert_follows(parents, [0.25, 0.75])


def test_lazy_asks_once_and_only_for_what_it_needs():
    errors, asked = population("rswn-lexicase-g10"), []

    def evaluate(rows, case):
        asked.extend((row, case) for row in rows.tolist())
        return errors[rows, case]

    lazy = lq.select_lazy(evaluate, *errors.shape, 20, seed=1)
    assert lazy.evaluations == len(asked) == len(set(asked)) < errors.size / 2


@pytest.mark.parametrize("failure", [KeyError("mine"), KeyboardInterrupt()])
def test_lazy_passes_on_what_its_callback_raises(failure):
    def evaluate(rows, case):
        raise failure

    with pytest.raises(type(failure)) as caught:
        lq.select_lazy(evaluate, 5, 5)
    assert caught.value is failure


def test_lazy_refuses_what_cannot_be_lazy():
    with pytest.raises(ValueError, match="whole population"):
        lq.select_lazy(print, 5, 5, method="epsilon")
    with pytest.raises(ValueError, match="one error for each of 5 rows"):
        lq.select_lazy(lambda rows, case: [1], 5, 5)


def test_exact_probabilities_give_up_at_their_time_limit():
    errors = np.random.default_rng(0).random((2000, 300)) < 0.05
    with pytest.raises(TimeoutError, match="estimate_probabilities"):
        lq.selection_probabilities(errors, time_limit=0.1)


@pytest.mark.parametrize(
    ("options", "chances"),
    [
        ({}, [0.25, 0.25, 0.5]),
        ({"maximize": True, "weights": [1, 4]}, [0.4, 0.4, 0.2]),
        ({"method": "tournament"}, [1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_estimated_probabilities_have_binomial_standard_errors(options, chances):
    draws, chances = 40_000, np.array(chances)
    estimate = lq.estimate_probabilities([[0, 1], [0, 1], [1, 0]], draws=draws, seed=1, **options)
    standard_errors = np.sqrt(chances * (1 - chances) / draws)
    assert estimate.standard_errors == pytest.approx(standard_errors, rel=0.05)
    assert estimate.probabilities == pytest.approx(chances, abs=5 * standard_errors.max())


def test_downsampling_draws_its_share_of_the_cases_evenly():
    assert len(set(lq.downsample(100, 0.07, seed=1))) == 7
    assert len(set(lq.downsample(100, 0.071, seed=1))) == 8
    assert_follows([lq.downsample(4, 0.25, seed)[0] for seed in range(1000)], [0.25] * 4)


KINDS = np.repeat(np.eye(4), 5, axis=1)  # four kinds of case, and five cases of each


@pytest.mark.parametrize(
    ("errors", "options"),
    [
        (KINDS, {}),
        (KINDS + 1, {}),  # where nobody reaches 0, the best error solves a case
        (KINDS, {"maximize": True}),
        (KINDS, {"maximize": True, "solved": 1}),
    ],
)
def test_informed_downsampling_takes_one_case_of_each_kind(errors, options):
    picks = np.array([lq.informed_downsample(errors, 0.2, seed, **options) for seed in range(300)])
    assert (picks // 5 == np.arange(4)).all()
    assert_follows(picks.ravel() % 5, [0.2] * 5)


def test_informed_downsampling_of_continuous_scores_looks_at_the_highest():
    scores = np.random.default_rng(0).random((12, 20))
    scores[:4] += 9 * KINDS
    for seed in range(20):
        picks = lq.informed_downsample(scores, 0.2, seed, maximize=True)
        assert (picks // 5).tolist() == [0, 1, 2, 3]


def test_informed_downsampling_of_continuous_errors_is_not_upset_by_a_zero():
    random = np.random.default_rng(0)
    errors = np.repeat(9 * (1 - np.eye(4, 12)).T, 5, axis=1) + random.random((12, 20)) / 100
    errors[0, 0] = 0
    for solved in (None, np.full(20, 0.5)):
        picks = [
            lq.informed_downsample(errors, 0.2, seed, solved=solved) // 5 for seed in range(50)
        ]
        assert sum(len(set(kinds)) == 4 for kinds in picks) >= 45


def test_an_events_deciding_case_is_the_last_to_narrow_its_pool():
    errors = [[9, 5, 0, 5], [9, 5, 1, 5], [0, 5, 1, 5]]
    events = lq.selection_events(errors, 200, seed=1, cases=[3, 2, 1])
    assert set(zip(events.parents, events.deciding_case, strict=True)) == {(0, 2)}
    assert set(lq.selection_events([[1], [1]], 5).deciding_case) == {-1}


def test_batch_with_a_threshold_keeps_all_who_reach_it():
    errors = [[0, 0], [0, 1], [1, 1]]
    for threshold, chances in [(0.5, [0.5, 0.5, 0]), (1, [1 / 3] * 3), (-1, [1, 0, 0])]:
        parents = lq.select(errors, 3000, "batch", 1, batch_size=2, threshold=threshold)
        assert_follows(parents, chances)
    scores = 1 - np.array(errors)
    assert set(lq.select(scores, 99, "batch", 1, True, batch_size=2, threshold=0.5)) == {0, 1}
