"""Evolves populations, so that the benchmarks need no data but the project's own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import Inputs
from examples import problems
from lexiclique.adapters.deap import selector
from lexiclique.population import narrowest


@dataclass(frozen=True)
class Recipe:
    problem: problems.Problem
    generations: tuple[int, ...]  # those that are saved
    method: str = "lexicase"
    size: int = 1000


POPULATIONS = {
    "parity8": Recipe(problems.parity(8), (3, 40)),
    "mux11": Recipe(problems.multiplexer(3), (3, 20)),
    "classes": Recipe(problems.classification(), (3, 40)),
    "median5": Recipe(problems.median_of_five(), (3, 40)),
    "median5-tournament": Recipe(problems.median_of_five(), (3, 40), "tournament"),
    "vladislavleva4": Recipe(problems.regression(), (3, 40), "epsilon"),
    "vladislavleva4-long": Recipe(problems.regression(1024), (0, 15), "epsilon"),
    "vladislavleva4-tournament": Recipe(problems.regression(100), (3, 40), "tournament"),
}
HARD = {
    "parity6": Recipe(problems.parity(6), (15, 30)),
    "parity7": Recipe(problems.parity(7), (20, 40)),
    "parity8": Recipe(problems.parity(8), (25, 40)),
    "parity9": Recipe(problems.parity(9), (30,)),
    "parity6-large": Recipe(problems.parity(6), (6,), size=3000),
    "classes": Recipe(problems.classification(), (5, 25)),
    "classes-large": Recipe(problems.classification(200, 1), (0, 8), size=2500),
}


def evolve(inputs: Inputs) -> None:
    """Writes populations/ into the folder that --data names. Each --seed gives others."""
    _evolve_all(POPULATIONS, inputs.data / "populations", inputs.seed)


def evolve_hard(inputs: Inputs) -> None:
    _evolve_all(HARD, inputs.data / "hard", inputs.seed)


def _evolve_all(recipes: dict[str, Recipe], folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, recipe in recipes.items():
        _evolve(recipe, folder / name, seed)


def _evolve(recipe: Recipe, stem: Path, seed: int) -> None:
    toolbox, select = problems.make_toolbox(recipe.problem), selector(recipe.method)

    def save_and_select(population: list, k: int) -> list:
        if select.generation in recipe.generations:
            errors = narrowest(problems.errors_of(population))
            np.savez_compressed(f"{stem}-g{select.generation}", errors=errors)
        return select(population, k)

    toolbox.register("select", save_and_select)
    problems.evolve(toolbox, recipe.size, max(recipe.generations) + 1, seed)
