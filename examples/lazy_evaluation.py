"""Run programs only on the cases that selection asks about."""

import random

import numpy as np
from deap import gp

import lexiclique as lq
from problems import LOGIC, multiplexer

random.seed(0)
problem = multiplexer(address_bits=3)
primitives = gp.PrimitiveSet("main", len(problem.inputs))
for function, arity in LOGIC:
    primitives.addPrimitive(function, arity)
programs = [
    gp.compile(gp.PrimitiveTree(gp.genGrow(primitives, 2, 4)), primitives) for _ in range(200)
]


def evaluate(rows: np.ndarray, case: int) -> list[bool]:
    return [programs[row](*problem.inputs[:, case]) != problem.targets[case] for row in rows]


cases = len(problem.targets)
for n in (2, 20, 200):
    lazy = lq.select_lazy(evaluate, len(programs), cases, n, seed=1)
    print(f"{n} parents took {lazy.evaluations / (len(programs) * cases):.1%} of all evaluations")
