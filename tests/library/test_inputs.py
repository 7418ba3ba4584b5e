"""Arrays, frames and shares as people pass them."""

import itertools
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import lexiclique as lq
from lexiclique.packing import pack_matrix, unpack_matrix
from lexiclique.population import as_errors
from support import random_errors


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frames_ids_and_totals_are_no_cases(library):
    errors = random_errors(0)
    cases = {f"e{case}": values for case, values in enumerate(errors.T)}
    labels = {"id": range(30), "total_error": errors.sum(axis=1), "generation": [3] * 30}
    assert lq.analyze(library.DataFrame(labels | cases)) == lq.analyze(errors)
    lists = {"errors": errors.tolist(), "size": range(30)}
    assert lq.analyze(library.DataFrame(lists)) == lq.analyze(errors)
    for stray, message in [("mystery", r"ambiguous.*to_numpy"), ("gen", "more than one gen")]:
        with pytest.raises(lq.InputError, match=message):
            lq.select(library.DataFrame(cases | {stray: range(30)}))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frames_cases_are_counted_in_its_own_order(library):
    frame = library.DataFrame({"id": [7, 8], "e1": [0, 1], "e0": [1, 0]})
    assert set(lq.select(frame, 20, seed=1, cases=[0])) == {0}


NEAR = st.sampled_from([2**53, -(2**53), 2**63, 2**64, 10**30, 10**400, -(10**400), 0])
HUGE = st.builds(int.__add__, NEAR, st.integers(-2, 2))
ODD = st.sampled_from([0.5, 1e30, np.inf, -np.inf, Fraction(1, 3), 1 / 3, Decimal("0.1"), 0.1])


@given(st.lists(HUGE | ODD, min_size=2, max_size=8), st.booleans())
def test_python_numbers_keep_their_order(values, with_failure):
    rows = [[value] for value in values]
    if with_failure:
        rows.append([None])
    kept = as_errors(rows)[:, 0].tolist()
    for a, b in itertools.permutations(range(len(values)), 2):
        assert (values[a] < values[b]) == (kept[a] < kept[b])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"e0": [2**53 + 1, 2**53], "e1": [0.5, 0.5]}),
        pd.DataFrame({"e0": pd.array([2**53 + 1, 2**53, None])}),
        pl.DataFrame({"e0": [2**53 + 1, 2**53], "e1": [0.5, 0.5]}),
    ],
)
def test_large_integers_are_told_apart_in_frames(frame):
    assert set(lq.select(frame, 50, seed=1)) == {1}


def test_large_integers_are_told_apart_by_http(embedded):
    body = {"errors": [[10**30 + 1], [10**30], [None]], "n": 50}
    with embedded.http() as http:
        job = http.post("/selections?wait=60", json=body).json()
    assert set(job["result"]["parents"]) == {1}


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, float])
def test_masked_is_a_failed_evaluation(dtype):
    errors = np.ma.array([[0, 0], [1, 1]], dtype, mask=[[1, 1], [0, 0]])
    assert set(lq.select(errors, 20)) == set(lq.select(list(errors), 20)) == {1}
    assert set(lq.select_lazy(lambda rows, case: errors[rows, case], 2, 2, 20).parents) == {1}


def test_large_integers_are_told_apart_beside_a_masked_one():
    errors = np.ma.array([[2**53 + 1], [2**53], [0]], mask=[[0], [0], [1]])
    assert set(lq.select(errors, 50, seed=1)) == {1}


@pytest.mark.skipif(np.finfo(np.longdouble).bits == 64, reason="needs a wider float than float64")
def test_floats_that_float64_would_round_are_refused():
    errors = np.array([[1], [0]], np.longdouble)
    assert set(lq.select(errors, 20, seed=1)) == {1}
    with pytest.raises(lq.InputError, match="float64 cannot hold"):
        lq.select(errors + np.finfo(np.longdouble).eps)


def test_a_share_within_rounding_of_a_whole_number_of_cases_is_that_number():
    assert [len(lq.downsample(300, count / 300)) for count in range(1, 301)] == list(range(1, 301))
    errors = random_errors(0, 60, 60)
    typed = lq.analyze(errors, epsilons=[0.05, 0.1, 0.15, 0.2])
    assert lq.analyze(errors, epsilons=np.arange(0.05, 0.21, 0.05)) == typed
    [point] = lq.analyze(errors[:, :6], epsilons=[Fraction(5, 6)]).similarity
    assert point.k == lq.cluster_similarity(errors[:, :6], Fraction(5, 6)).k


def test_sparse_entries_in_one_cell_are_added():
    cancelling = scipy.sparse.coo_array(([1, -1, 1, -1], ([0, 0, 1, 1], [1, 1, 0, 0])), (2, 2))
    assert lq.max_clique(cancelling).size == 1
    assert cancelling.nnz == 4


@pytest.mark.parametrize("place", [0, 5_000, 9_999])
@pytest.mark.parametrize("value", [0.1, 2.0**24 + 1, 2.0**70 + 2**20, -1])
def test_one_value_anywhere_decides_how_a_matrix_is_stored(place, value):
    errors = np.ones((100, 100))
    errors.flat[place] = value
    assert unpack_matrix(pack_matrix(errors)).tolist() == errors.tolist()
