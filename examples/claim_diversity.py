"""Helmuth, McPhee & Spector (2016): does lexicase keep more clusters and more error diversity than
tournament selection? Tests it on Clojush logs and on runs evolved here. Writes diversity.png.

    python examples/claim_diversity.py [--archives FOLDER] [--runs 10] [--generations 30]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

import lexiclique as lq
import problems
from lexiclique.adapters.deap import selector

METHODS = ("lexicase", "tournament")
SETTINGS = {"measures": ["clusters"], "inclusive": False}  # as the authors' script counts
EVOLVED = {
    "multiplexer": problems.multiplexer(),
    "parity": problems.parity(),
    "median of five": problems.median_of_five(),
}


def medians_of(summary, method):
    return {row["generation"]: row["median"] for row in summary if row["group"] == method}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--archives", type=Path, default=Path(__file__).parents[1] / "tests/data/archives"
)
parser.add_argument("--runs", type=int, default=10)
parser.add_argument("--generations", type=int, default=30)
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder, lq.Database(f"{folder}/claim.db") as database:
    for method in METHODS:
        for generation in lq.read_archive(options.archives / method):
            run = database.run(generation.run, {"problem": "rswn", "selection": method})
            run.analyze(generation.errors, generation.number, **SETTINGS)
        for name, problem in EVOLVED.items():
            toolbox = problems.make_toolbox(problem)
            for seed in range(options.runs):
                tags = {"problem": name, "selection": method}
                with database.run(f"{name}/{method}/{seed}", tags) as run:
                    toolbox.register("select", selector(method, run, analysis=SETTINGS))
                    problems.evolve(toolbox, generations=options.generations, seed=seed)
    summaries = {
        (measure, name): database.summary(measure, by="selection", tags={"problem": name})
        for measure in ("clusters", "error_diversity")
        for name in ("rswn", *EVOLVED)
    }
    best_errors = {
        name: database.summary("best_total_error", tags={"problem": name, "selection": "lexicase"})
        for name in EVOLVED
    }

print("| Problem | Measure | Lexicase | Tournament | Generations with lexicase higher |")
print("|---" * 5 + "|")
for (measure, name), rows in summaries.items():
    lexicase, tournament = medians_of(rows, "lexicase"), medians_of(rows, "tournament")
    both = lexicase.keys() & tournament.keys()
    both.discard(0)  # no selection has acted on generation 0
    lexicase_mean = fmean(lexicase[generation] for generation in both)
    tournament_mean = fmean(tournament[generation] for generation in both)
    higher = sum(lexicase[generation] > tournament[generation] for generation in both)
    means = f"{lexicase_mean:.3g} | {tournament_mean:.3g}"
    print(f"| {name} | {measure} | {means} | {higher} of {len(both)} |")
for name, rows in best_errors.items():
    solved = [row["generation"] for row in rows if row["median"] == 0]
    if solved:
        print(f"Most lexicase runs have solved {name} by generation {solved[0]}.")

panels = [(name, lq.charts.over_generations(rows)) for (_, name), rows in summaries.items()]
lq.charts.grid(panels, columns=4).save("diversity.png", scale_factor=2)
