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
                with database.run(
                    f"{name}/{method}/{seed}", {"problem": name, "selection": method}
                ) as run:
                    toolbox.register("select", selector(method, run, analysis=SETTINGS))
                    problems.evolve(toolbox, generations=options.generations, seed=seed)
    summaries = {
        (measure, name): database.summary(measure, by="selection", tags={"problem": name})
        for measure in ("clusters", "error_diversity")
        for name in ("rswn", *EVOLVED)
    }
    solved = {
        name: [
            r["generation"]
            for r in database.summary(
                "best_total_error", tags={"problem": name, "selection": "lexicase"}
            )
            if r["median"] == 0
        ]
        for name in EVOLVED
    }

print("| Problem | Measure | Lexicase | Tournament | Generations with lexicase higher |")
print("|---" * 5 + "|")
for (measure, name), rows in summaries.items():
    lexicase, tournament = (
        {r["generation"]: r["median"] for r in rows if r["group"] == m} for m in METHODS
    )
    both = sorted(
        lexicase.keys() & tournament.keys() - {0}
    )  # no selection has acted on generation 0
    means = " | ".join(
        f"{fmean(medians[g] for g in both):.3g}" for medians in (lexicase, tournament)
    )
    higher = sum(lexicase[g] > tournament[g] for g in both)
    print(f"| {name} | {measure} | {means} | {higher} of {len(both)} |")
for name, generations in solved.items():
    if generations:
        print(f"Most lexicase runs have solved {name} by generation {generations[0]}.")

lq.charts.grid(
    [(name, lq.charts.over_generations(rows)) for (_, name), rows in summaries.items()], columns=4
).save("diversity.png", scale_factor=2)
