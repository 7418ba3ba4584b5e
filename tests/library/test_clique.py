import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import lexiclique as lq
from lexiclique.graphs.clique import clique_problem
from lexiclique.graphs.search import Found
from support.graphs import joined_parts, random_graph
from support.reference import clique_number, is_clique


@pytest.mark.parametrize("threads", [1, 2, 32])
@given(st.integers(0, 26), st.sampled_from([0.1, 0.5, 0.7, 0.9]), st.integers(0, 999))
def test_small_graphs_get_their_clique_number(instruction_set, threads, vertices, density, seed):
    graph = random_graph(vertices, density, seed)
    found = lq.max_clique(graph, threads=threads)
    assert found.size == found.upper_bound == len(found.members) == clique_number(graph)
    assert found.exact
    assert is_clique(graph, found.members)


@pytest.fixture(scope="module")
def larger_graphs():
    """Each with its clique number."""
    sparse_ones = [
        random_graph(150, 0.45, 1),
        random_graph(600, 0.12, 2),
        random_graph(1300, 0.03, 3),
    ]
    dense_ones = [joined_parts(14, 9), joined_parts(5, 25), joined_parts(3, 45)]
    return [(graph, clique_number(graph)) for graph in sparse_ones] + dense_ones


@pytest.mark.parametrize("threads", [1, 2, 32])
def test_a_search_of_any_length_brackets_the_clique_number(instruction_set, larger_graphs, threads):
    for graph, answer in larger_graphs:
        for time_limit in (0, 0.003, 0.02, None):
            found = lq.max_clique(graph, time_limit, threads)
            assert found.size <= answer <= found.upper_bound
            assert found.exact == (found.size == found.upper_bound)
            assert is_clique(graph, found.members)
        assert found.exact


def test_complete_empty_and_single_vertex_graphs():
    assert lq.max_clique(np.ones((4, 4))).size == 4
    assert lq.max_clique(np.empty((0, 0))).size == 0
    assert lq.max_clique([[0]]).members == (0,)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_dense_and_sparse_matrices_are_read_and_checked_alike(form):
    graph = random_graph(40, 0.5)
    assert lq.max_clique(form(graph)).size == clique_number(graph)
    with pytest.raises(ValueError, match=r"symmetric, but \[0, 1\]"):
        lq.max_clique(form([[0, 1], [0, 0]]))
    with pytest.raises(ValueError, match="square"):
        lq.max_clique(form([[0, 1]]))
    with pytest.raises(ValueError, match="no NaN"):
        lq.max_clique(form([[0, np.nan], [np.nan, 0]]))
    assert lq.max_clique(form([[0, -0.5], [-0.5, 0]])).size == 2


def test_a_gap_of_one_is_no_proof():
    so_far = Found(members=np.array([0, 1]), upper_bound=3)
    assert not clique_problem(np.ones((3, 3))).describe({0: so_far}).exact


def test_a_search_reports_progress_and_can_be_cancelled():
    graph, reports = random_graph(800, 0.9), []
    found = lq.max_clique(graph, progress=reports.append, should_stop=lambda: len(reports) >= 2)
    assert not found.exact
    assert reports[0].size <= found.size < found.upper_bound <= reports[0].upper_bound


def test_ctrl_c_keeps_what_was_found():
    graph = random_graph(800, 0.9)
    with pytest.raises(KeyboardInterrupt) as caught:
        lq.max_clique(graph, progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert 1 < caught.value.result.size < caught.value.result.upper_bound
    assert is_clique(graph, caught.value.result.members)


def test_a_stop_during_the_distances_gives_an_honest_interval():
    errors = np.random.default_rng(0).random((6000, 1500))
    found = lq.cluster_similarity(errors, 0.5, tolerance=0.3, threads=1, should_stop=lambda: True)
    assert (found.k, found.k_upper, found.exact) == (2, 6001, False)
    analysis = lq.analyze(errors, threads=1, should_stop=lambda: True)
    assert (analysis.k, analysis.k_upper, analysis.exact) == (2, 6001, False)


@pytest.mark.parametrize("options", ["", "should_stop=lambda: time.sleep(0.01)"])
def test_python_exits_cleanly_while_a_daemon_thread_searches(options):
    program = f"""
import threading, time, numpy as np, lexiclique as lq
upper = np.triu(np.random.default_rng(0).random((800, 800)) < 0.9, 1)
class Slow:  # keeps the interpreter shutting down while the search asks for the GIL
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
slow, search = Slow(), lq.max_clique
threading.Thread(target=lambda: search(upper | upper.T, {options}), daemon=True).start()
time.sleep(0.4)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
