"""Small tree-GP problems in plain DEAP, for the other examples. Nothing here knows Lexiclique."""

import copy
import itertools
import operator
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from deap import algorithms, base, creator, gp, tools

LOGIC = [(np.logical_and, 2), (np.logical_or, 2), (np.logical_not, 1), (np.where, 3)]
ARITHMETIC = [(np.add, 2), (np.subtract, 2), (np.multiply, 2)]


@dataclass
class Problem:
    primitives: list[tuple[Callable, int]]
    inputs: np.ndarray  # a row for each variable, a column for each case
    targets: np.ndarray
    answer: Callable = np.asarray  # from a program's outputs


def multiplexer(address_bits: int = 2) -> Problem:
    bits = _truth_table(address_bits + 2**address_bits)
    address = sum(bits[i].astype(int) << i for i in range(address_bits))
    return Problem(LOGIC, bits, np.choose(address, bits[address_bits:]))


def parity(width: int = 6) -> Problem:
    bits = _truth_table(width)
    return Problem(LOGIC, bits, bits.sum(axis=0) % 2)


def median_of_five(cases: int = 150) -> Problem:
    numbers = np.random.default_rng(0).integers(-50, 50, (5, cases))
    primitives = [(np.add, 2), (np.subtract, 2), (np.minimum, 2), (np.maximum, 2)]
    medians = np.sort(numbers, axis=0)[2]
    return Problem(primitives, numbers, medians)


def classification(cases: int = 400, seed: int = 0) -> Problem:
    """Two noisy classes; a program votes by the sign of its output."""
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(8, cases))
    noise = generator.normal(size=cases) / 2
    is_positive = x[0] * x[1] + np.sin(2 * x[2]) + x[3] / 2 + noise > 0
    return Problem(ARITHMETIC, x, is_positive, lambda outputs: outputs > 0)


def regression(cases: int = 300) -> Problem:
    x = np.random.default_rng(0).uniform(0.05, 6.05, (5, cases))
    targets = 10 / (5 + ((x - 3) ** 2).sum(axis=0))
    return Problem([*ARITHMETIC, (np.divide, 2), (np.sin, 1)], x, targets)


def _truth_table(width: int) -> np.ndarray:
    return np.array(list(itertools.product([False, True], repeat=width))).T


def make_toolbox(problem: Problem) -> base.Toolbox:
    """Everything but `select`. An individual's fitness is its error on each case."""
    primitives = gp.PrimitiveSet("main", len(problem.inputs))
    for function, arity in problem.primitives:
        primitives.addPrimitive(function, arity)
    fitness = type("Errors", (base.Fitness,), {"weights": (-1.0,) * len(problem.targets)})
    individual = creator.MetaCreator("Individual", gp.PrimitiveTree, {"fitness": fitness})

    def evaluate(tree: gp.PrimitiveTree) -> list[float]:
        with np.errstate(all="ignore"):
            outputs = gp.compile(tree, primitives)(*problem.inputs)
            return abs(problem.answer(outputs).astype(float) - problem.targets).tolist()

    def clone(tree: gp.PrimitiveTree) -> gp.PrimitiveTree:
        twin = individual(tree)
        twin.fitness = copy.copy(tree.fitness)
        return twin

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: individual(gp.genHalfAndHalf(primitives, 2, 4)))
    toolbox.register("evaluate", evaluate)
    toolbox.register("clone", clone)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register(
        "mutate", gp.mutUniform, expr=lambda pset, type_: gp.genGrow(pset, 0, 2), pset=primitives
    )
    for variation in ("mate", "mutate"):
        toolbox.decorate(variation, gp.staticLimit(operator.attrgetter("height"), 10))
    return toolbox


def evolve(toolbox: base.Toolbox, size: int = 300, generations: int = 15, seed: int = 0) -> list:
    """DEAP's simple algorithm, which calls `select` once in each generation."""
    random.seed(seed)
    population = tools.initRepeat(list, toolbox.individual, size)
    last_population, _ = algorithms.eaSimple(
        population, toolbox, cxpb=0.8, mutpb=0.2, ngen=generations, verbose=False
    )
    return last_population


def errors_of(population: list) -> np.ndarray:
    return np.array([individual.fitness.values for individual in population])
