"""Lexicase selection in PyshGP, recording diversity to lexiclique.db as the run goes."""

import random

import numpy as np

import lexiclique as lq
from lexiclique.adapters.pyshgp import Selector  # before PyshGP, which needs its help to import

# isort: split
from pyshgp.gp.estimators import PushEstimator
from pyshgp.gp.genome import GeneSpawner
from pyshgp.push.instruction_set import InstructionSet

random.seed(0)
np.random.seed(0)
inputs = [[x] for x in range(-8, 9)]
targets = [[x**3 - 7 * x + 13] for [x] in inputs]
spawner = GeneSpawner(1, InstructionSet().register_core_by_stack({"int"}), [1, 2], [])

with lq.open_run("pyshgp-cubic") as run:
    selector = Selector(run=run)
    estimator = PushEstimator(
        spawner,
        selector=selector,
        population_size=40,
        max_generations=4,
        initial_genome_size=(5, 20),
        simplification_steps=0,
        parallelism=False,
    )
    estimator.fit(inputs, targets)
    selector.finish(estimator)

for row in lq.history("pyshgp-cubic"):
    print(row["generation"], "best:", row["best_total_error"], "distinct:", row["distinct"])
