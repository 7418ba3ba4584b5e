"""Submitting jobs, waiting for them, and cancelling them."""

import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Header, Query, Request
from fastapi.responses import JSONResponse

from lexiclique.results.fields import Row, as_text
from lexiclique.store import history, job_lists
from lexiclique_service import bodies, schemas, submissions
from lexiclique_service.access import OWNER, VIEWER
from lexiclique_service.context import Context, Shared

router = APIRouter(tags=["jobs"], responses=schemas.FAULTS)

_RECHECK_SECONDS = 0.5  # an announcement can be lost
# Each queue has threads of its own, so that neither analyses nor queries can hold parents up.
_THREADS = {
    "selection": CapacityLimiter(4),
    "analysis": CapacityLimiter(2),
    "waiting": CapacityLimiter(2),
}

Wait = Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job's end.")]
Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=200,
        description="Any unique text. Sending the request again with it makes no second job.",
    ),
]


@router.post("/selections", dependencies=OWNER, **schemas.submission(schemas.Selection))
async def select(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Select parents. They come as `result.parents`: rows, counted from 0."""
    return await _submit(request, context, "selection", submissions.submit_selection, key, wait)


@router.post("/analyses", dependencies=OWNER, **schemas.submission(schemas.Analysis))
async def analyze(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Measure a generation's diversity; with a `run` and a `generation`, store it in history.
    Cancelling the job takes such a generation back."""
    return await _submit(request, context, "analysis", submissions.submit_analysis, key, wait)


@router.post("/generations", dependencies=OWNER, **schemas.submission(schemas.Analysis))
async def record(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Store a `run`'s `generation` for good, and queue its analysis."""
    return await _submit(request, context, "analysis", submissions.submit_generation, key, wait)


@router.post("/jobs/unsettled", dependencies=VIEWER, include_in_schema=False)
def unsettled(
    context: Shared, jobs: Annotated[list[str], Body(embed=True, max_length=1000)]
) -> list[Row]:
    with context.store.reading() as connection:
        return job_lists.unsettled(connection, [job for job in jobs if job.isalnum()])


@router.get("/jobs", dependencies=VIEWER)
def list_jobs(
    context: Shared,
    state: Literal["queued", "running", "done", "failed", "cancelled"] | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 50,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
    run: str | None = None,
) -> dict[str, Any]:
    """The depth of each queue, a page of jobs, and their total number."""
    with context.store.reading() as connection:
        return job_lists.overview(connection, state, limit, offset, run and as_text(run, "run"))


@router.get("/jobs/{job_id}", dependencies=VIEWER, response_model=schemas.Job)
async def show_job(job_id: str, context: Shared, wait: Wait = 0) -> JSONResponse:
    """A job's state, progress and result."""
    return JSONResponse(await _await_end(context, await _describe(context, job_id), wait))


@router.post("/jobs/{job_id}/cancel", dependencies=VIEWER, response_model=schemas.Job)
async def cancel_job(job_id: str, context: Shared) -> JSONResponse:
    """Cancel a job, unless it has ended."""

    def cancel() -> Row:
        with context.store.writing() as connection:
            history.cancel(connection, job_id)
            return job_lists.describe(connection, job_id)

    job = await to_thread.run_sync(cancel)
    context.endings.notify(job_id)
    return JSONResponse(job)


@router.post(
    "/jobs/{job_id}/extend", dependencies=OWNER, response_model=schemas.Job, status_code=202
)
def extend_job(job_id: str, time_limit: float, context: Shared, key: Key = None) -> JSONResponse:
    """Make a new job that gives an unproved analysis a longer time limit."""
    return _reply(submissions.extend_analysis(context, job_id, time_limit, key))


async def _submit(
    request: Request,
    context: Context,
    kind: str,
    submit: Callable[[Context, bodies.Upload, str | None], Row],
    key: str | None,
    wait: float,
) -> JSONResponse:
    body = await bodies.receive(request, context.environment)
    job = await to_thread.run_sync(
        lambda: submit(context, bodies.decode(request, body, context.environment), key),
        limiter=_THREADS[kind],
    )
    return _reply(job | await _await_end(context, job, wait))


async def _await_end(context: Context, job: Row, seconds: float) -> Row:
    deadline = time.monotonic() + seconds
    while (
        job["ended"] is None
        and not context.endings.closed
        and (left := deadline - time.monotonic()) > 0
    ):
        await context.endings.wait(job["id"], min(left, _RECHECK_SECONDS))
        job = await _describe(context, job["id"])
    return job


async def _describe(context: Context, job_id: str) -> Row:
    def describe() -> Row:
        with context.store.reading() as connection:
            return job_lists.describe(connection, job_id)

    return await to_thread.run_sync(describe, limiter=_THREADS["waiting"])


def _reply(job: Row) -> JSONResponse:
    return JSONResponse(
        job, 202 if job["ended"] is None else 200, {"Location": f"/jobs/{job['id']}"}
    )
