import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexiclique as lq
from support import population, random_errors
from support.reference import matrices

LAZY = [("lexicase", {}), ("epsilon", {"epsilon": 1}), ("epsilon-dynamic", {})]


def drive(lazy, errors):
    """Answer a selector until it is done. Returns the cells that it asked for in each round."""
    asked = []
    while not lazy.done:
        rows, cases = lazy.ask()
        asked.append(list(zip(rows.tolist(), cases.tolist(), strict=True)))
        lazy.tell(errors[rows, cases])
    return asked


@given(matrices(9, 7), st.sampled_from(LAZY), st.booleans(), st.booleans(), st.data())
def test_rounds_give_the_parents_of_select_lazy(errors, lazy_method, maximize, weighted, data):
    method, options = lazy_method
    options = options | {"maximize": maximize}
    if weighted:
        options["weights"] = (np.arange(errors.shape[1]) + 1) % 3
    arguments = (*errors.shape, 30, method, 5)
    serial = lq.select_lazy(lambda rows, case: errors[rows, case], *arguments, **options)
    is_known = np.random.default_rng(data.draw(st.integers(0, 9))).random(errors.shape) < 0.3
    lazy = lq.LazySelector(*arguments, np.ma.array(errors, mask=~is_known), **options)
    asked = [cell for cells in drive(lazy, errors) for cell in cells]

    assert lazy.parents.tolist() == serial.parents.tolist()
    assert len(asked) == len(set(asked)) == lazy.evaluations == lazy.errors.count() - is_known.sum()
    learned = ~lazy.errors.mask
    told = lazy.errors.data[learned].astype(float)
    assert np.array_equal(told, errors[learned].astype(float), equal_nan=True)
    again = lq.LazySelector(*arguments, lazy.errors, **options)
    assert (again.done, again.rounds, again.parents.tolist()) == (True, 0, serial.parents.tolist())


@pytest.mark.parametrize("name", ["mux11-g20", "rswn-lexicase-g10", "rswn-tournament-g10"])
@pytest.mark.parametrize("n", [10, 1000])
def test_real_populations_take_few_rounds_and_few_further_evaluations(name, n):
    errors = population(name)
    serial = lq.select_lazy(lambda rows, case: errors[rows, case], *errors.shape, n, seed=1)
    lazy = lq.LazySelector(*errors.shape, n, seed=1, threads=4)
    assert len(drive(lazy, errors)) == lazy.rounds <= 25
    assert serial.evaluations <= lazy.evaluations <= 1.25 * serial.evaluations
    assert (lazy.parents == serial.parents).all()


def test_huge_integers_stay_apart_across_rounds():
    errors = np.array([[10**30 + 1], [10**30], [None]], object)
    lazy = lq.LazySelector(3, 1, 9, known=np.ma.array(errors, mask=[[0], [1], [1]]))
    drive(lazy, errors)
    assert (set(lazy.parents), lazy.errors[0, 0]) == ({1}, 10**30 + 1)


def test_a_wrong_answer_loses_nothing():
    errors = random_errors(0)
    lazy = lq.LazySelector(*errors.shape, seed=1)
    rows, _ = lazy.ask()
    with pytest.raises(lq.InputError, match="one error for each of"):
        lazy.tell([1])
    with pytest.raises(lq.InputError, match="not a number"):
        lazy.tell(["a"] * len(rows))
    with pytest.raises(lq.InputError, match="until it is done"):
        _ = lazy.parents

    undisturbed = lq.LazySelector(*errors.shape, seed=1)
    assert drive(lazy, errors) == drive(undisturbed, errors)
    assert lazy.parents.tolist() == undisturbed.parents.tolist()


def test_the_service_asks_for_the_same_rounds(embedded):
    errors = random_errors(0) / 2
    errors[3, 4] = np.nan
    arguments = (*errors.shape, 8, "epsilon", 7)
    options = {"epsilon": 0.5, "cases": [9, 4, 1, 0, 7]}
    local = lq.LazySelector(*arguments, **options)
    rounds = drive(local, errors)
    with embedded.client() as client:
        remote = client.lazy_selector(*arguments, **options)
        assert drive(remote, errors) == rounds
        assert remote.parents.tolist() == local.parents.tolist()

    body = {"n_individuals": 30, "n_cases": 12, "n": 8, "method": "epsilon", "seed": 7, "known": []}
    with embedded.http() as http:
        while not (reply := http.post("/lazy-rounds", json=body | options).json())["done"]:
            cells = zip(reply["rows"], reply["cases"], strict=True)
            body["known"] += [[*cell, None if cell == (3, 4) else errors[cell]] for cell in cells]
            body["round"] = reply["round"]
        assert reply["parents"] == local.parents.tolist()
        assert http.post("/lazy-rounds", json=body | {"known": [[30, 0, 1]]}).status_code == 422
