"""Submitting jobs, waiting for them, and cancelling them."""

import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Header, Query, Request
from fastapi.responses import JSONResponse

from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row, as_text
from lexiclique.store import history, job_lists, jobs, workers
from lexiclique_service import bodies, replies, schemas, submissions
from lexiclique_service.access import VIEWER, WRITER, note_change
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


@router.post("/selections", dependencies=WRITER, **schemas.submission(schemas.Selection))
async def select(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Select parents. They come as `result.parents`: rows, counted from 0."""
    return await _submit(request, context, "selection", submissions.submit_selection, key, wait)


@router.post("/analyses", dependencies=WRITER, **schemas.submission(schemas.Analysis))
async def analyze(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Measure a generation's diversity; with a `run` and a `generation`, store it in history.
    Cancelling the job takes such a generation back."""
    return await _submit(request, context, "analysis", submissions.submit_analysis, key, wait)


@router.post("/generations", dependencies=WRITER, **schemas.submission(schemas.Analysis))
async def record(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Store a `run`'s `generation` for good, and queue its analysis."""
    return await _submit(request, context, "analysis", submissions.submit_generation, key, wait)


@router.post("/cliques", dependencies=WRITER, **schemas.submission(schemas.Graph))
async def find_clique(
    request: Request, context: Shared, wait: Wait = 0, key: Key = None
) -> JSONResponse:
    """Find a maximum clique of any graph. It is a job of the analysis queue."""
    submit = submissions.submit_clique
    return await _submit(request, context, "analysis", submit, key, wait, "adjacency")


@router.post("/jobs/unsettled", dependencies=VIEWER, include_in_schema=False)
def unsettled(
    context: Shared, ids: Annotated[list[str], Body(embed=True, alias="jobs", max_length=1000)]
) -> list[Row]:
    with context.store.reading() as connection:
        return job_lists.unsettled(connection, [job for job in ids if job.isalnum()])


@router.get("/jobs", dependencies=VIEWER, response_model=replies.Jobs)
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


@router.get("/jobs/{job_id}", dependencies=VIEWER, response_model=replies.Job)
async def show_job(job_id: str, context: Shared, wait: Wait = 0) -> JSONResponse:
    """A job's state, progress and result."""
    job = await _describe(context, job_id)
    return JSONResponse(await _await_end(context, job, wait))


@router.post("/jobs/{job_id}/cancel", dependencies=VIEWER, response_model=replies.Job)
async def cancel_job(job_id: str, context: Shared) -> JSONResponse:
    """Cancel a job, unless it has ended."""

    def cancel() -> Row:
        with context.store.writing() as connection:
            history.cancel(connection, job_id)
            return job_lists.describe(connection, job_id)

    job = await to_thread.run_sync(cancel)
    context.endings.notify(job_id)
    note_change(f"cancelled job {job_id}, of run {job['run']!r}")
    return JSONResponse(job)


@router.post("/jobs/cancel", dependencies=VIEWER)
def cancel_run(context: Shared, run: str) -> dict[str, list[str]]:
    """Cancel every job of a run that has not ended, and list them as `jobs`."""
    with context.store.writing() as connection:
        cancelled = history.cancel_run(connection, as_text(run, "run"))
    note_change(f"cancelled {len(cancelled)} jobs of run {run!r}")
    return {"jobs": cancelled}


@router.post("/jobs/{job_id}/stop", dependencies=VIEWER, response_model=replies.Job)
async def stop_job(job_id: str, context: Shared, wait: Wait = 0) -> JSONResponse:
    """End a search, and keep what it has found."""

    def stop() -> Row:
        with context.store.writing() as connection:
            job = job_lists.describe(connection, job_id)
            if job["kind"] == "selection":
                raise InputError(f"job {job_id} is a selection, which can only be cancelled")
            history.lock_job(connection, job)
            jobs.set_time_limit(connection, job_id, 0)
        note_change(f"stopped job {job_id}")
        return job

    job = await to_thread.run_sync(stop)
    return JSONResponse(await _await_end(context, job, wait))


@router.post("/jobs/{job_id}/extend", dependencies=VIEWER, **schemas.JOB_REPLIES)
def extend_job(job_id: str, time_limit: float, context: Shared, key: Key = None) -> JSONResponse:
    """Give a search a longer time limit, as a total. If the job has ended, a new one goes on from
    where it stopped."""
    job = submissions.extend_search(context, job_id, time_limit, key)
    note_change(f"extended job {job_id} to {time_limit:g} s")
    return _reply(job)


async def _submit(
    request: Request,
    context: Context,
    kind: str,
    submit: Callable[[Context, bodies.Upload, str | None], Row],
    key: str | None,
    wait: float,
    matrix_name: str = "errors",
) -> JSONResponse:
    def store(body: bytes) -> Row:
        upload = bodies.decode(request, body, context.environment, matrix_name)
        return submit(context, upload, key)

    job = await bodies.handle(request, context, store, _THREADS[kind])
    latest = await _await_end(context, job, wait)
    return _reply(job | latest)  # only the first description has a selection's `analysis`


async def _await_end(context: Context, job: Row, seconds: float) -> Row:
    deadline = time.monotonic() + seconds
    while job["ended"] is None and not context.endings.closed:
        left = deadline - time.monotonic()
        if left <= 0:
            break
        await context.endings.wait(job["id"], min(left, _RECHECK_SECONDS))
        job = await _describe(context, job["id"])
    return job


async def _describe(context: Context, job_id: str) -> Row:
    def describe() -> Row:
        with context.store.reading() as connection:
            job = job_lists.describe(connection, job_id)
            if job["state"] == "queued":
                job["live_workers"] = workers.count_live(connection, job["kind"])
            return job

    return await to_thread.run_sync(describe, limiter=_THREADS["waiting"])


def _reply(job: Row) -> JSONResponse:
    status = 202 if job["ended"] is None else 200
    return JSONResponse(job, status, {"Location": f"/jobs/{job['id']}"})
