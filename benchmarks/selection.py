"""1,000 parents from a fresh matrix, everything included."""

import multiprocessing
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from deap import tools

import lexiclique as lq
from benchmarks import peers
from benchmarks.harness import Inputs, compare, duration, heading, ratio, row, seconds
from lexiclique.adapters.deap import selector
from lexiclique.population import Errors


def ours(errors: Any, method: str = "lexicase", **options: Any) -> float:
    return seconds(lambda: lq.select(errors, peers.PARENTS, method, **options))


def lexicase(inputs: Inputs) -> None:
    for method, continuous in (("lexicase", False), ("epsilon", True)):
        hard = [] if continuous else inputs.hard_populations()
        timings = (
            (
                name,
                ours(errors, method),
                {
                    "`lexicase` 0.3.0": seconds(peers.package(errors, continuous)),
                    "plain C++ loop": seconds(peers.plain_loop(errors, continuous)),
                    "one pass": seconds(errors.max, 0.03),
                },
            )
            for name, errors in chain(inputs.populations(continuous), hard)
        )
        compare(f"`{method}`, {'continuous' if continuous else 'discrete'} errors", timings)


def methods(inputs: Inputs) -> None:
    contests: list[tuple[str, dict[str, Any], Callable[[Errors], peers.Work]]] = [
        ("plexicase", {}, peers.numpy_plexicase),
        ("batch", {"batch_size": 10}, partial(peers.numpy_batch, size=10)),
        ("dalex", {"pressure": 20}, partial(peers.numpy_dalex, pressure=20)),
        ("dalex", {"pressure": 3}, partial(peers.numpy_dalex, pressure=3)),
    ]
    for method, options, peer in contests:
        timings = (
            (name, ours(errors, method, **options), {"NumPy": seconds(peer(errors))})
            for name, errors in inputs.populations()
        )
        compare(f"`{method}` {options or ''}", timings)


def _select_afresh(individuals: list[Any]) -> object:
    """A selector that has seen the population would reuse what it prepared."""
    return selector()(individuals, peers.PARENTS)


def deap(inputs: Inputs) -> None:
    def theirs(select: Any, errors: Errors, parents: int = 10) -> dict[str, float]:
        # DEAP's time is linear in the parents, and 1,000 would take many minutes.
        work = partial(select, peers.deap_individuals(errors), parents)
        return {"DEAP": seconds(work) * peers.PARENTS / parents}

    compare(
        "`epsilon-dynamic` against `selAutomaticEpsilonLexicase`",
        (
            (
                name,
                ours(errors, "epsilon-dynamic"),
                theirs(tools.selAutomaticEpsilonLexicase, errors),
            )
            for name, errors in inputs.populations(continuous=True)
        ),
    )
    compare(
        "The DEAP adapter against `selLexicase`",
        (
            (
                name,
                seconds(partial(_select_afresh, peers.deap_individuals(errors))),
                theirs(tools.selLexicase, errors),
            )
            for name, errors in inputs.populations()
        ),
    )


def adapter(inputs: Inputs) -> None:
    heading("The DEAP adapter against doing it by hand", "input", "adapter", "array, then `select`")
    for name, errors in inputs.populations():
        individuals = peers.deap_individuals(errors)
        own = seconds(partial(_select_afresh, individuals))
        by_hand = seconds(partial(_select_by_hand, individuals))
        row(name, duration(own), f"{duration(by_hand)} ({ratio(by_hand / own)})")


def _select_by_hand(individuals: list[Any]) -> list[Any]:
    errors = np.array([individual.fitness.wvalues for individual in individuals])
    return [individuals[row] for row in lq.select(errors, peers.PARENTS, maximize=True)]


def _read_once(errors: Any) -> None:
    matrix = np.asarray(errors)
    (matrix.view(np.uint8) if matrix.dtype == bool else matrix).max()


def awkward(inputs: Inputs) -> None:
    random = np.random.default_rng(0)
    usual = random.integers(0, 4, (1000, 200))
    twins = np.zeros((1000, 10_000), np.int64) + random.integers(0, 9, 10_000)
    twins[np.arange(1000), random.integers(0, 10_000, 1000)] += 1
    shapes: dict[str, Any] = {
        "50 × 10": usual[:50, :10].copy(),
        "20 × 200": usual[:20].copy(),
        "1,000 × 1": usual[:, :1].copy(),
        "1,000 × 200, all distinct": usual,
        "the same in Fortran order": np.asfortranarray(usual),
        "the same as a DataFrame": pd.DataFrame(usual),
        "the same as lists": usual.tolist(),
        "1,000 × 200, all clones": np.tile(usual[0], (1000, 1)),
        "1,000 × 10,000, Boolean": random.random((1000, 10_000)) < 0.3,
        "1,000 × 10,000, near-twins": twins,
        "10,000 × 2,000, float": random.exponential(size=(10_000, 2000)),
        "100,000 × 1,000, Boolean": random.random((100_000, 1000)) < 0.3,
        "100,000 × 1,000, int64": random.integers(0, 50, (100_000, 1000)),
    }
    heading(
        "Awkward shapes, one parent for each row",
        "input",
        "lexicase",
        "one pass",
        "passes",
        "epsilon",
    )
    for name, errors in shapes.items():
        plain = seconds(partial(lq.select, errors))
        one_pass = seconds(partial(_read_once, errors))
        epsilon = seconds(partial(lq.select, errors, method="epsilon"))
        row(name, duration(plain), duration(one_pass), ratio(plain / one_pass), duration(epsilon))


def lazy(inputs: Inputs) -> None:
    counts = (1, 10, 100, 1000)
    heading(
        "Lazy lexicase: the share of errors evaluated", "input", *(f"{n} parents" for n in counts)
    )
    for name, errors in inputs.populations():

        def evaluate(rows: Any, case: int, errors: Errors = errors) -> Any:
            return errors[rows, case]

        runs = (lq.select_lazy(evaluate, *errors.shape, n, seed=1) for n in counts)
        row(name, *(f"{run.evaluations / errors.size:.1%}" for run in runs))


def _time_toolbox(errors: Errors) -> float:
    import ec_ecology_toolbox

    scores = (-peers.finite(errors)).tolist()
    start = time.perf_counter()
    ec_ecology_toolbox.LexicaseFitness(scores)
    return time.perf_counter() - start


def probabilities(inputs: Inputs) -> None:
    limit = inputs.time_limit
    heading(
        f"Exact lexicase probabilities, {limit:g} s each",
        "input",
        "Lexiclique",
        "`ec-ecology-toolbox`",
    )
    for name, errors in inputs.populations():
        try:
            own = duration(seconds(partial(lq.selection_probabilities, errors, time_limit=limit)))
        except lq.TimeLimitError:
            own = "gives up"
        with multiprocessing.Pool(1) as pool:
            try:
                theirs = duration(pool.apply_async(_time_toolbox, [errors]).get(limit))
            except multiprocessing.TimeoutError:
                theirs = "stopped"
        row(name, own, theirs)
