"""1,000 parents from a fresh matrix, everything included."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from deap import tools

import lexiclique as lq
from benchmarks import peers
from benchmarks.harness import (
    Inputs,
    Timing,
    compare,
    duration,
    heading,
    in_own_process,
    once,
    ratio,
    row,
    seconds,
)
from lexiclique.adapters.deap import selector
from lexiclique.population import Errors


def _time_own(errors: Any, method: str, **options: Any) -> float:
    return seconds(lambda: lq.select(errors, peers.PARENTS, method, **options))


def _against_package(method: str, errors: Errors) -> Timing:
    own = _time_own(errors, method)
    works = {
        "`lexicase` 0.3.0": peers.package(errors, epsilon=method == "epsilon"),
        "plain C++ loop": peers.plain_loop(errors, epsilon=method == "epsilon"),
        "one pass": errors.max,
    }
    return Timing(own, {name: seconds(work) for name, work in works.items()})


def lexicase(inputs: Inputs) -> None:
    discrete = chain(inputs.populations(continuous=False), inputs.hard_populations())
    compare("`lexicase`, discrete errors", discrete, partial(_against_package, "lexicase"))
    continuous = inputs.populations(continuous=True)
    compare("`epsilon`, continuous errors", continuous, partial(_against_package, "epsilon"))


def _against_numpy(
    method: str, options: dict[str, Any], peer: Callable[..., peers.Work], errors: Errors
) -> Timing:
    own = _time_own(errors, method, **options)
    return Timing(own, {"NumPy": seconds(peer(errors, **options))})


def methods(inputs: Inputs) -> None:
    for method, options, peer in [
        ("plexicase", {}, peers.numpy_plexicase),
        ("batch", {"batch_size": 10}, peers.numpy_batch),
        ("dalex", {"pressure": 20}, peers.numpy_dalex),
        ("dalex", {"pressure": 3}, peers.numpy_dalex),
        ("tournament", {"tournament_size": 7}, peers.numpy_tournament),
    ]:
        populations = chain(inputs.populations(), inputs.hard_populations())
        title = f"`{method}` {options or ''}"
        compare(title, populations, partial(_against_numpy, method, options, peer))


def _time_deap(select: Any, errors: Errors, parents: int = 10) -> dict[str, float]:
    """DEAP's time is linear in the parents, and 1,000 would take many minutes."""
    work = partial(select, peers.deap_individuals(errors), parents)
    return {"DEAP": seconds(work) * peers.PARENTS / parents}


def _time_adapter(errors: Errors) -> float:
    """Each call has a new selector, as one that has seen the population reuses what it prepared."""
    individuals = peers.deap_individuals(errors)
    return seconds(lambda: selector()(individuals, peers.PARENTS))


def deap(inputs: Inputs) -> None:
    def dynamic(errors: Errors) -> Timing:
        own = _time_own(errors, "epsilon-dynamic")
        return Timing(own, _time_deap(tools.selAutomaticEpsilonLexicase, errors))

    def plain(errors: Errors) -> Timing:
        return Timing(_time_adapter(errors), _time_deap(tools.selLexicase, errors))

    continuous = inputs.populations(continuous=True)
    compare("`epsilon-dynamic` against `selAutomaticEpsilonLexicase`", continuous, dynamic)
    compare("The DEAP adapter against `selLexicase`", inputs.populations(), plain)


def adapter(inputs: Inputs) -> None:
    def measure(errors: Errors) -> Timing:
        by_hand = seconds(partial(_select_by_hand, peers.deap_individuals(errors)))
        return Timing(_time_adapter(errors), {"an array, then `select`": by_hand})

    compare("The DEAP adapter against doing it by hand", inputs.populations(), measure)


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
    columns = "lexicase", "one pass", "passes", "epsilon"
    heading("Awkward shapes, one parent for each row", "input", *columns)
    for name, errors in shapes.items():
        plain = seconds(partial(lq.select, errors))
        one_pass = seconds(partial(_read_once, errors))
        epsilon = seconds(partial(lq.select, errors, method="epsilon"))
        row(name, duration(plain), duration(one_pass), ratio(plain / one_pass), duration(epsilon))


def _share_evaluated(errors: Errors, parents: int) -> str:
    lazy = lq.select_lazy(lambda rows, case: errors[rows, case], *errors.shape, parents, seed=1)
    return f"{lazy.evaluations / errors.size:.1%}"


def lazy(inputs: Inputs) -> None:
    counts = (1, 10, 100, 1000)
    columns = [f"{count} parents" for count in counts]
    heading("Lazy lexicase: the share of errors evaluated", "input", *columns)
    for name, errors in inputs.populations():
        row(name, *(_share_evaluated(errors, count) for count in counts))


def _time_toolbox(errors: Errors) -> float:
    import ec_ecology_toolbox

    scores = (-peers.finite(errors)).tolist()
    return once(partial(ec_ecology_toolbox.LexicaseFitness, scores))


def probabilities(inputs: Inputs) -> None:
    limit = inputs.time_limit
    columns = "Lexiclique", "`ec-ecology-toolbox`"
    heading(f"Exact lexicase probabilities, {limit:g} s each", "input", *columns)
    for name, errors in inputs.populations():
        try:
            own = duration(seconds(partial(lq.selection_probabilities, errors, time_limit=limit)))
        except lq.TimeLimitError:
            own = "gives up"
        theirs = in_own_process(partial(_time_toolbox, errors), limit)
        row(name, own, "stopped" if theirs is None else duration(theirs))
