import pickle
import random
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from deap import algorithms, base

import lexiclique as lq
from lexiclique.adapters.deap import selector
from support import METHODS, population, random_errors


def individuals(rows, weights):
    fitness = type("Fitness", (base.Fitness,), {"weights": weights})
    return [SimpleNamespace(fitness=fitness(row)) for row in np.asarray(rows).tolist()]


@pytest.mark.parametrize(("weights", "best"), [((1, -1), 0), ((-2.0, 0.5), 1)])
def test_deap_honours_signs_and_returns_the_individuals_themselves(weights, best):
    population = individuals([(5, 1), (3, 2)], weights)
    parents = selector()(population, 50)
    assert list(map(id, parents)) == [id(population[best])] * 50


@pytest.mark.parametrize(("method", "options"), METHODS)
def test_deap_is_repeatable_here_and_offloaded(embedded, method, options):
    population = individuals(random_errors(0), (1.0,) * 12)
    with embedded.client() as client:
        picks = []
        for offload in (False, True):
            random.seed(1)
            select = selector(method, client.run("deap", restart_at=0), offload, **options)
            picks.append([id(parent) for parent in select(population, 30)])
    assert picks[0] == picks[1]


def test_deap_counts_generations_from_zero_and_raises_a_conflict():
    with lq.open_run("r") as run:
        select = selector(run=run, start=9, every=2, analysis={"threads": 1})
        for seed in range(4):
            select(individuals(random_errors(seed), (1.0,) * 12), 3)
        select.finish(individuals(random_errors(4), (1.0,) * 12))
    assert [(row["generation"], row["best_total_error"]) for row in lq.history("r")] == [
        (9 + seed, random_errors(seed).sum(axis=1).max()) for seed in (1, 3, 4)
    ]
    with pytest.raises(lq.ConflictError, match="different matrix"):
        selector(run=run, start=10)(individuals([[0, 1]], (1, 1)), 1)


class Total(base.Fitness):
    weights = (-1.0,)


def with_errors(rows):
    return [SimpleNamespace(errors=row, fitness=Total((sum(row),))) for row in rows.tolist()]


def test_deap_takes_errors_beside_a_scalar_fitness():
    errors = random_errors(0)
    members = with_errors(errors)
    with pytest.raises(lq.InputError, match="errors="):
        selector()(members, 5)
    assert len(selector("tournament")(members, 5)) == 5
    for where in ("errors", lambda individual: individual.errors):
        random.seed(3)
        parents = selector(errors=where)(np.array(members, object), 50)
        rows = lq.select(errors, 50, seed=random.Random(3).getrandbits(64))
        assert list(map(id, parents)) == [id(members[row]) for row in rows]


@pytest.mark.parametrize("weight", [-0.1, -3.0, -1])
def test_only_the_signs_of_weights_count(weight):
    errors = population("rswn-lexicase-g10").clip(max=10**6)
    with lq.open_run("r") as run:
        selector(run=run, analysis={"measures": []})(individuals(errors, (weight,) * 200), 1)
    assert (lq.Database().errors("r", 0) == errors).all()


@pytest.mark.parametrize("odd", [1j, np.complex128(1j), "1", [1]])
def test_an_odd_value_names_its_individual(odd):
    members = with_errors(random_errors(0))
    members[7].errors[2] = odd
    with pytest.raises(lq.InputError, match=r"individual 7 has .* on case 2"):
        selector(errors="errors")(members, 5)
    del members[3].errors
    with pytest.raises(lq.InputError, match=r"individual 3.*errors"):
        selector(errors="errors")(members, 5)


@pytest.mark.parametrize(("method", "options"), METHODS)
def test_many_calls_on_one_population_are_one_generation(method, options):
    errors = random_errors(0)
    members = with_errors(errors)
    seeds, rows = random.Random(1), []
    random.seed(1)
    with lq.open_run("r") as run:
        select = selector(method, run, errors="errors", **options)
        for _ in range(40):
            drawn = lq.select(errors, 3, method, seeds.getrandbits(64), **options).tolist()
            assert list(map(id, select(members, 3))) == [id(members[row]) for row in drawn]
            rows += drawn
        members[0].errors[:] = [-1] * 12  # evaluated again, in place
        members[0].fitness.values = (-12,)
        select(members, 3)
    first, second = lq.history("r")
    totals = errors.sum(axis=1)
    assert first["distinct_parents"] == len(set(rows))
    assert first["hyperselection"] == np.bincount(rows).max() / len(rows)
    assert first["specialists"] == np.mean(totals[rows] > np.median(totals))
    assert second["best_total_error"] == -12


@pytest.mark.parametrize("informed", [False, True])
def test_a_sample_of_the_cases_is_stored_as_one_and_never_solves(informed):
    errors = np.zeros((30, 64), int)
    errors[:, 63] = 1
    with lq.open_run("r") as run:
        select = selector(run=run, errors="errors", downsample=0.25, informed=informed)
        for _ in range(8):
            select(with_errors(errors), 30)
    rows = lq.history("r")
    assert {(row["cases"], row["sample_of"]) for row in rows} == {(16, 64)}
    assert {row["best_total_error"] for row in rows} >= ({1} if informed else {0})
    [outcome] = lq.Database().outcomes()
    assert (outcome["solved"], outcome["unknown"]) == (0, 1)


@pytest.mark.parametrize("offload", [False, True])
def test_a_sample_takes_its_own_cases_errors_and_epsilons(embedded, offload):
    errors, epsilon = random_errors(0), np.arange(12) % 2
    members = with_errors(errors)
    with embedded.client() as client:
        run = client.run("sample", restart_at=0)
        select = selector("epsilon", run, offload, errors="errors", downsample=0.5, epsilon=epsilon)
        random.seed(1)
        parents = select(members, 50)
        seeds = random.Random(1)
        cases = lq.downsample(12, 0.5, seeds.getrandbits(64))
        rows = lq.select(errors, 50, "epsilon", seeds.getrandbits(64), epsilon=epsilon, cases=cases)
        assert list(map(id, parents)) == [id(members[row]) for row in rows]
        assert (client.errors("sample", 0) == errors[:, cases]).all()
        assert client.history("sample")[0]["sample_of"] == 12


def test_deaps_own_algorithm_evaluates_everyone_on_each_sample():
    table, evaluated = random_errors(0, 20, 40), []
    select = selector(
        errors="errors", downsample=0.25, n_cases=40, informed=lambda one: table[one.row]
    )

    def evaluate(individual):
        individual.errors = table[individual.row, select.cases].tolist()
        evaluated.append(tuple(select.cases))
        return (sum(individual.errors),)

    toolbox = base.Toolbox()
    toolbox.register("select", select)
    toolbox.register("evaluate", evaluate)
    members = [SimpleNamespace(row=row, fitness=Total()) for row in range(20)]
    algorithms.eaSimple(members, toolbox, 0, 0, 3, verbose=False)  # no individual ever changes
    assert list(Counter(evaluated).values()) == [20] * 4
    select(members, 20)
    with pytest.raises(lq.InputError, match="last generation's sample"):
        select(members[1:], 20)


def test_a_pickled_selector_goes_on_in_another_process():
    with lq.open_run("r") as run:
        select = selector(run=run, errors="errors")
        select(with_errors(random_errors(0)), 5)
    program = """
import pickle, sys, types
select = pickle.load(sys.stdin.buffer)
select([types.SimpleNamespace(errors=[0, 1]), types.SimpleNamespace(errors=[1, 0])], 2)
"""
    subprocess.run([sys.executable, "-c", program], input=pickle.dumps(select), check=True, cwd="/")
    assert [(row["generation"], row["k"] > 1) for row in lq.history("r")] == [(0, True), (1, True)]


def test_exceptions_pickle():
    for error in (lq.ConflictError("no"), lq.TimeLimitError("late"), lq.Interrupted([1])):
        again = pickle.loads(pickle.dumps(error))
        assert (type(again), again.args, vars(again)) == (type(error), error.args, vars(error))


def test_pyshgp_prepares_each_population_once():
    make_selector = lq.adapters.pyshgp.Selector  # first, as it makes PyshGP importable
    from pyshgp.gp.individual import Individual
    from pyshgp.gp.population import Population

    with lq.open_run("r") as run:
        chooser = pickle.loads(pickle.dumps(make_selector(run=run)))
        for generation, best in enumerate([0, 1, 0]):  # the genomes stay; only the errors change
            members = [Individual([], None) for _ in range(2)]
            for place, member in enumerate(members):
                member.error_vector = np.array([place != best], float)
            population = Population(members)
            if generation == 2:
                chooser.finish(population)
            else:
                assert all(chooser.select_one(population) is members[best] for _ in range(9))
    found = [(row["generation"], row["hyperselection"]) for row in lq.history("r")]
    assert found == [(0, 1), (1, 1), (2, None)]
