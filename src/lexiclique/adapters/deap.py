"""Selection for DEAP: `toolbox.register("select", selector())`."""

import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lexiclique.adapters.session import Session
from lexiclique.exceptions import InputError
from lexiclique.population import Errors

if TYPE_CHECKING:
    from lexiclique.runs.recording import Run


def selector(
    method: str = "lexicase",
    run: "Run | None" = None,
    offload: bool = False,
    *,
    start: int = 0,
    every: int = 1,
    analysis: dict[str, Any] | None = None,
    **options: Any,
) -> Callable[[Sequence[Any], int], list[Any]]:
    """A function `select(individuals, k)`, for fitnesses with one value per case.

    `options` are those of `lexiclique.select`. With a `run`, each call counts as a generation,
    from `start`, and every `every`-th is analyzed in the background with the `analysis` settings.
    With `offload`, the run's service selects too.
    """
    session = Session(method, run, offload, start, every, analysis, options)

    def select(individuals: Sequence[Any], k: int) -> list[Any]:
        if not individuals and not k:
            return []
        errors, maximize = _errors_of(individuals)
        parents = session.begin_generation(errors, k, maximize)
        return [individuals[row] for row in parents.tolist()]

    return select


def _errors_of(individuals: Sequence[Any]) -> tuple[Errors, bool]:
    """The fitness values. Only the signs of the weights count; mixed ones become errors."""
    if not len(individuals):
        raise InputError("individuals is empty")
    weights = np.array(individuals[0].fitness.weights, np.float64)
    if not weights.all():
        raise InputError("a fitness weight is 0, so that case is neither minimised nor maximised")
    weighted = np.empty((len(individuals), len(weights)))
    pack = struct.Struct(f"{len(weights)}d").pack  # the quickest way from a tuple to doubles
    rows = weighted.data.cast("B")
    width = weighted.strides[0]
    for row, individual in enumerate(individuals):
        values = individual.fitness.wvalues
        if len(values) != len(weights):
            raise InputError(
                f"individual {row} has {len(values)} fitness values, not {len(weights)}; "
                "evaluate it before selecting"
            )
        rows[row * width : (row + 1) * width] = pack(*values)
    maximize = bool((weights > 0).all())
    weighted /= weights if maximize else -np.abs(weights)
    return weighted, maximize
