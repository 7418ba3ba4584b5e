"""Searches that are cut into slices, saved and shared out. Every interval must hold the optimum."""

import math
import random

import numpy as np
import pytest

import lexiclique as lq
from lexiclique import _core, limits
from lexiclique.diversity.similarity import as_epsilons, similarity_problem
from lexiclique.graphs.checkpoint import Checkpoint
from lexiclique.graphs.clique import clique_problem
from lexiclique.graphs.search import Host, Search
from support import hard_errors, random_errors
from support.graphs import johnson, joined_parts
from support.reference import is_clique

GRAPHS = {
    "three parts": lambda: joined_parts(3, 60),
    "five parts": lambda: joined_parts(5, 36),
    "A(9, 4, 4)": lambda: (johnson(9, 4, 4), 18),
}


@pytest.fixture(scope="module", params=GRAPHS)
def known(request):
    return GRAPHS[request.param]()


def check(search, graph, optimum):
    """Returns the upper bound."""
    [(members, bound)] = search.cliques()
    assert len(members) <= optimum <= bound
    assert is_clique(graph, members)
    return bound


@pytest.mark.parametrize("seed", range(3))
def test_any_mixture_of_slices_saves_and_loans_ends_at_the_optimum(known, seed):
    graph, optimum = known
    chance = random.Random(seed)
    graphs = clique_problem(graph).build(1, None)
    search = _core.Search(graphs, [0], [0], [])
    loans, moves = [], set()
    while not search.exact():
        move = chance.choice(["advance", "advance", "lend", "lend", "return", "return", "restart"])
        moves.add(move)
        if move == "advance":
            budget = chance.choice([0.01, math.inf])  # with little time left, probes get most
            search.advance(chance.uniform(0, 0.01), budget, chance.choice([1, 3]), 1, None)
        elif move == "lend" and (loan := search.lend(chance.uniform(0, 0.02), 0.01)):
            loans.append(loan)
        elif move == "return" and loans:
            loan = loans.pop(chance.randrange(len(loans)))
            report = graphs.work_on(0, loan.piece, chance.uniform(0, 0.02), 1, None)
            report = chance.choice([report, report, report, b"", report[: len(report) // 2]])
            for _ in range(chance.choice([1, 2])):
                search.take_back(loan.number, report)
        elif move == "restart" and chance.random() < 0.3:  # what was lent is lost
            search, loans = _core.Search(graphs, [0], [0], search.save()), []
            search.advance(0, 0, 1, 1, None)
        check(search, graph, optimum)
    assert len(moves) == 4


def test_probes_lower_the_bound_and_never_pass_the_optimum():
    graph = johnson(11, 4, 4)  # A(11, 4, 4) = 35, far beyond a proof
    search = _core.Search(clique_problem(graph).build(1, None), [0], [0], [])
    search.advance(0.05, 0.05, 1, 1, None)
    first = check(search, graph, 35)
    for _ in range(600):
        search.advance(0.05, 2, 1, 1, None)
        if check(search, graph, 35) <= first - 2:
            return
    pytest.fail("the bound never fell")


class Keeper(Host):
    def __init__(self, saved=None):
        self.saved = saved

    def resume(self):
        return self.saved

    def leave(self, search):
        self.saved = search.checkpoint()


def test_steps_too_short_for_a_proof_add_up_to_one(known):
    graph, optimum = known
    keeper, problem = Keeper(), clique_problem(graph)
    for step in range(1, 5000):
        search = Search(problem, 1, keeper)
        found = search.run(0.01 * step)
        assert found.size <= optimum <= found.upper_bound
        if found.exact:
            break
        assert search.spent >= 0.01 * step
    assert found.exact
    assert step > 1


def test_a_damaged_or_foreign_checkpoint_costs_only_time():
    graph, optimum = joined_parts(3, 60)
    keeper, problem = Keeper(), clique_problem(graph)
    Search(problem, 1, keeper).run(0.01)
    sound = keeper.saved
    assert Checkpoint.unpack(sound, problem.identity).spent[0] >= 0.01
    flipped = sound[:40] + bytes([sound[40] ^ 1]) + sound[41:]
    Search(clique_problem(np.eye(len(graph))), 1, keeper).run(1)
    for saved in (sound[:-1], flipped, b"junk", keeper.saved):
        assert Checkpoint.unpack(saved, problem.identity) == Checkpoint()
    assert Search(problem, 2, Keeper(keeper.saved)).run(math.inf).upper_bound == optimum


def test_a_checkpoint_past_its_limit_leaves_the_largest_search_out(monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_BYTES", 1000)
    records = {1: b"small", 2: random.Random(0).randbytes(2000)}
    packed = Checkpoint(records, {1: 3, 2: 3}).pack("graphs")
    assert Checkpoint.unpack(packed, "graphs") == Checkpoint({1: b"small"}, {1: 3})


def problem_of(errors, epsilons, tolerance=0, maximize=False):
    tolerances = np.full(errors.shape[1], tolerance, float)
    return similarity_problem(errors, as_epsilons(epsilons, "epsilons"), tolerances, maximize, 1)


CUTOFFS = {0.5: 32, 0.6: 39}  # those shares of 64 cases, rounded up


def test_a_search_of_some_graphs_keeps_the_work_on_the_others():
    keeper = Keeper()
    for epsilons, seconds in (([0.5, 0.6], 0.02), ([0.5], 0.2)):
        problem = problem_of(hard_errors(), epsilons)
        Search(problem, 1, keeper).run(seconds)
    spent = Checkpoint.unpack(keeper.saved, problem.identity).spent
    assert 0.02 <= spent[CUTOFFS[0.6]] <= spent[CUTOFFS[0.5]]


def test_a_new_graph_is_not_charged_with_the_time_of_the_others():
    problem, day = problem_of(hard_errors(), [0.5, 0.6]), 86_400
    earlier = Checkpoint(records={CUTOFFS[0.6]: b""}, spent={CUTOFFS[0.6]: day})
    search = Search(problem, 1, Keeper(earlier.pack(problem.identity)))
    search.run(0)
    assert search.spent < day


def test_saved_work_holds_only_for_the_same_errors_settings_and_version(monkeypatch):
    errors = random_errors(0)
    identity = problem_of(errors, [0.5]).identity
    assert problem_of(errors, [0.2, 0.6]).identity == identity
    assert problem_of(random_errors(1), [0.5]).identity != identity
    assert problem_of(errors, [0.5], tolerance=1).identity != identity
    assert problem_of(errors, [0.5], maximize=True).identity != identity
    monkeypatch.setattr(lq, "__version__", "0.0.1")
    assert problem_of(errors, [0.5]).identity != identity
