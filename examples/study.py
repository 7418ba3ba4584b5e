"""A whole study: two problems and three treatments in plain DEAP, down to the paper's table.

Stop it at any moment and start it again: each run goes on from its last checkpoint.
"""

import argparse
import itertools
import multiprocessing
import operator
import pickle
import random
from pathlib import Path

import numpy as np
from deap import algorithms, base, creator, gp, tools
from scipy.stats import fisher_exact

import lexiclique as lq

BITS = np.array(list(itertools.product([False, True], repeat=6))).T  # a column for each case
TARGETS = {
    "multiplexer": np.choose(BITS[0] + 2 * BITS[1], BITS[2:]),
    "majority": BITS.sum(axis=0) > 3,
}
CASES = np.arange(BITS.shape[1])
TREATMENTS = {
    "lexicase": {},
    "down-sampled": {"downsample": 0.25, "n_cases": len(CASES)},
    "tournament": {"method": "tournament"},
}

LOGIC = [(np.logical_and, 2), (np.logical_or, 2), (np.logical_not, 1), (np.where, 3)]

primitives = gp.PrimitiveSet("main", len(BITS))
for function, arity in LOGIC:
    primitives.addPrimitive(function, arity)
creator.create("Fitness", base.Fitness, weights=(-1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.Fitness)

toolbox = base.Toolbox()
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("branch", gp.genGrow, min_=0, max_=2)
toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=primitives)
for variation in ("mate", "mutate"):
    toolbox.decorate(variation, gp.staticLimit(operator.attrgetter("height"), 8))


def evaluate(individual, problem, cases):
    outputs = gp.compile(individual, primitives)(*BITS[:, cases])
    individual.errors = outputs != TARGETS[problem][cases]
    individual.fitness.values = (individual.errors.sum(),)


def evolve(problem, treatment, seed, size, generations):
    name = f"{problem}/{treatment}/{seed}"
    checkpoint = Path("checkpoints", f"{name}.pickle")
    saved = pickle.loads(checkpoint.read_bytes()) if checkpoint.exists() else None
    start = saved["select"].generation if saved else 0
    tags = {"problem": problem, "selection": treatment, "seed": seed}

    with lq.open_run(name, tags, restart_at=start) as run:
        if saved:
            select, population, spent = saved["select"], saved["population"], saved["spent"]
            random.setstate(saved["random"])
        else:
            random.seed(seed)
            select = lq.adapters.deap.selector(run=run, errors="errors", **TREATMENTS[treatment])
            trees = (gp.genHalfAndHalf(primitives, 2, 4) for _ in range(size))
            population = list(map(creator.Individual, trees))
            spent = 0  # evaluations of one individual on one case

        for generation in range(start, generations + 1):
            if generation % 5 == 0:
                state = {"select": select, "population": population, "spent": spent}
                save(checkpoint, state | {"random": random.getstate()})
            cases = CASES if select.cases is None else select.cases
            for individual in population:
                if not individual.fitness.valid:
                    evaluate(individual, problem, cases)
                    spent += len(cases)

            champion = toolbox.clone(tools.selBest(population, 1)[0])
            evaluate(champion, problem, CASES)
            error = champion.errors.sum()
            run.log(generation, size=np.mean(list(map(len, population))), error=error, spent=spent)
            if error == 0 or generation == generations:
                break
            parents = select(population, size)
            population = algorithms.varAnd(parents, toolbox, cxpb=0.8, mutpb=0.2)

        for individual in population:  # on all cases, or a down-sampled run could not be solved
            evaluate(individual, problem, CASES)
        select.finish(population)


def save(checkpoint, state):
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    draft = checkpoint.with_suffix(".draft")
    draft.write_bytes(pickle.dumps(state))
    draft.replace(checkpoint)


def present():
    database = lq.Database()
    outcomes = database.outcomes(by=["problem", "selection"])
    print(outcomes)
    for problem in TARGETS:
        rows = {row["selection"]: row for row in outcomes if row["problem"] == problem}
        table = [
            [row["solved"], row["runs"] - row["solved"]]
            for row in (rows["lexicase"], rows["tournament"])
        ]
        print(f"{problem}: lexicase against tournament, p = {fisher_exact(table).pvalue:.3f}")

    errors = database.summary("error", by="selection", facet="problem", ended="carry")
    lq.charts.over_generations(errors, width=200, height=140, colors="grey").save("error.pdf")
    lq.charts.successes(outcomes, facet="problem").save("successes.png", scale_factor=2)
    database.report("report.html")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--generations", type=int, default=40)
    options = parser.parse_args()
    runs = itertools.product(
        TARGETS, TREATMENTS, range(options.seeds), [options.size], [options.generations]
    )
    with multiprocessing.Pool() as pool:
        pool.starmap(evolve, runs, chunksize=1)
    present()
