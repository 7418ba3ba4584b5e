import collections.abc
import random
from types import SimpleNamespace

import numpy as np
import pytest
from deap import base

import lexiclique as lq
from lexiclique.adapters.deap import selector
from support import METHODS, eventually, random_errors

collections.Sequence = collections.abc.Sequence  # PyshGP 0.1.8 looks for it there


def individuals(rows, weights):
    fitness = type("Fitness", (base.Fitness,), {"weights": weights})
    return [SimpleNamespace(fitness=fitness(row)) for row in np.asarray(rows).tolist()]


@pytest.mark.parametrize(("weights", "best"), [((1, -1), 0), ((-2.0, 0.5), 1)])
def test_deap_honours_signs_and_returns_the_individuals_themselves(weights, best):
    population = individuals([(5, 1), (3, 2)], weights)
    assert all(parent is population[best] for parent in selector()(population, 50))


@pytest.mark.parametrize(("method", "options"), METHODS)
def test_deap_is_repeatable_here_and_offloaded(embedded, method, options):
    population = individuals(random_errors(0), (-1.0,) * 12)
    with embedded.client() as client:
        picks = []
        for offload in (False, True):
            random.seed(1)
            select = selector(method, client.run("deap"), offload, **options)
            picks.append([id(parent) for parent in select(population, 30)])
    assert picks[0] == picks[1]


def test_deap_counts_generations_and_raises_a_failure_on_a_later_call():
    with lq.open_run("r") as run:
        select = selector(run=run, start=10, every=2)
        for seed in range(5):
            select(individuals(random_errors(seed), (1.0,) * 12), 3)
    assert [(row["generation"], row["best_total_error"]) for row in lq.history("r")] == [
        (10 + seed, random_errors(seed).sum(axis=1).max()) for seed in (0, 2, 4)
    ]
    select, other = selector(run=run, start=10, every=10**9), individuals([[0, 1]], (1, 1))
    with pytest.raises(lq.ConflictError):
        eventually(lambda: not select(other, 1))


def test_pyshgp_prepares_each_population_once():
    from pyshgp.gp.individual import Individual
    from pyshgp.gp.population import Population

    from lexiclique.adapters.pyshgp import Selector

    with lq.open_run("r") as run:
        chooser = Selector(run=run)
        for best in (0, 1):  # the genomes stay equal; only the errors change
            members = [Individual([], None) for _ in range(2)]
            for place, member in enumerate(members):
                member.error_vector = np.array([place != best], float)
            population = Population(members)
            assert all(chooser.select_one(population) is members[best] for _ in range(9))
    assert [row["generation"] for row in lq.history("r")] == [0, 1]
