"""Rounds of lazy selection. Each is worked out from its request alone, so it needs no job."""

import time
from typing import Any

import numpy as np
from anyio import CapacityLimiter
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from lexiclique import limits
from lexiclique.arguments import as_count
from lexiclique.exceptions import InputError, TooLargeError
from lexiclique.population import Errors, has_fractions
from lexiclique.selection.lazy import Cells, LazyRequest, Rounds, as_told
from lexiclique.system.environment import Environment
from lexiclique_service import bodies, schemas
from lexiclique_service.access import WRITER
from lexiclique_service.context import Shared

router = APIRouter(tags=["jobs"], responses=schemas.FAULTS)

_THREADS = CapacityLimiter(2)


@router.post("/lazy-rounds", dependencies=WRITER, **schemas.LAZY_ROUND)
async def lazy_round(request: Request, context: Shared) -> JSONResponse:
    """Which errors lazy selection needs next; or, once it has all it needs, the parents."""

    def answer(body: bytes) -> JSONResponse:
        parsed = bodies.parse(request, body, context.environment, matrix_name="known")
        return JSONResponse(_advance(parsed.matrix, parsed.options, context.environment))

    return await bodies.handle(request, context, answer, _THREADS)


def _advance(
    known: Errors | None, options: dict[str, Any], environment: Environment
) -> dict[str, Any]:
    number = as_count(options.pop("round", 0), "round")
    if number > 0 and options.get("seed") is None:
        raise InputError("seed must be that of the first round, which its reply holds")
    request = LazyRequest(
        n_individuals=options.pop("n_individuals", None),
        n_cases=options.pop("n_cases", None),
        n=options.pop("n", None),
        method=options.pop("method", "lexicase"),
        seed=options.pop("seed", None),
        maximize=options.pop("maximize", False),
        options=options,
    )
    limits.enforce(request.n, environment.max_parents, "n")
    most = environment.max_cells // 10
    limits.enforce(request.individuals * request.all_cases, most, "n_individuals × n_cases")
    limits.enforce(request.individuals * request.n, environment.max_cells, "n × n_individuals")
    deadline = time.monotonic() + environment.max_selection_seconds
    try:
        step = Rounds(request).advance(
            _cells(known, request), number, 1, lambda: time.monotonic() > deadline
        )
    except InterruptedError:
        raise TooLargeError("the round took longer than the limit of a selection") from None
    return {
        "done": step.parents is not None,
        "parents": None if step.parents is None else step.parents.tolist(),
        "rows": step.rows.tolist(),
        "cases": step.cases.tolist(),
        "round": number + 1,
        "seed": request.seed,
    }


def _cells(known: Errors | None, request: LazyRequest) -> Cells:
    known = np.empty((0, 3)) if known is None else known
    if known.shape[1] != 3:
        raise InputError("known must be a list of [row, case, error]")
    rows, cases, errors = np.ascontiguousarray(known.T)
    shape = (request.individuals, request.all_cases)
    if not _are_indices(rows, request.individuals) or not _are_indices(cases, request.all_cases):
        raise InputError(f"known: its rows and cases must be whole numbers within {shape}")
    told = as_told(errors, len(errors), "known")
    return Cells(rows.astype(np.int64), cases.astype(np.int64), told)


def _are_indices(numbers: Errors, count: int) -> bool:
    return bool(((numbers >= 0) & (numbers < count)).all()) and not has_fractions(numbers)
