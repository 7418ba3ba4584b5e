"""Populations that nothing was tuned on: other problems, and later generations."""

import numpy as np

from benchmarks.harness import Inputs
from examples import problems
from lexiclique.adapters.deap import selector
from lexiclique.population import has_fractions

RUNS = {
    "parity8": (problems.parity(8), "lexicase"),
    "median5": (problems.median_of_five(), "lexicase"),
    "median5-tournament": (problems.median_of_five(), "tournament"),
    "vladislavleva4": (problems.regression(), "epsilon"),
}
KEPT = (3, 60)


def evolve(inputs: Inputs) -> None:
    """Write them into the folder that --data names."""
    (folder := inputs.data / "populations").mkdir(parents=True, exist_ok=True)
    for name, (problem, method) in RUNS.items():
        toolbox = problems.make_toolbox(problem)
        toolbox.register("select", selector(method))
        for generations in KEPT:
            errors = problems.errors_of(problems.evolve(toolbox, 1000, generations))
            np.savez(
                folder / f"{name}-g{generations}",
                errors=errors if has_fractions(errors) else errors.astype(np.int64),
            )
