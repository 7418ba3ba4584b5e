"""Doing a pending analysis: one way, for a run's background thread, a worker and `reanalyze`."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from lexiclique.arguments import ShouldStop
from lexiclique.diversity.analysis import Analysis
from lexiclique.diversity.task import Progress, Task
from lexiclique.exceptions import ConflictError, ServiceError
from lexiclique.packing import unpack_matrix
from lexiclique.results.entry import Entry, Stored
from lexiclique.store import generations, history, jobs, matrices, runs, schema
from lexiclique.store.connection import Store

Ending = Callable[[Connection], Analysis]  # stores what was found, and ends the job

_CHECK_SECONDS = 0.2  # between looks at whether a long analysis is still wanted


@dataclass(frozen=True)
class Effort:
    threads: int
    should_stop: ShouldStop = None
    progress: Progress = None


def derive(entry: Entry, stored: Stored | None, effort: Effort) -> Stored:
    """What the entry asks for, less what is `stored` of the same matrix under the same settings.
    Raises InterruptedError if it is stopped."""
    task, found, known = entry.task, entry.outline, None
    if (
        stored
        and stored.is_of_same_matrix(found)
        and stored.is_measured_as(task.settings, same_epsilons=entry.replace)
    ):
        request, known = stored.remaining(task.request), stored.analysis
        if request is None:
            return stored.merged(found)
        task = Task(task.matrix, request)
    analysis = task.run(effort.threads, known, effort.progress, effort.should_stop)
    if effort.should_stop and effort.should_stop():  # it would seem to have had all its time
        raise InterruptedError
    if "similarity" not in task.request.measures:
        return replace(
            found, analysis=analysis, time_limit=stored.time_limit if stored and known else 0
        )
    skipped = {p.epsilon for p in analysis.similarity if not p.exact} - set(task.settings.epsilons)
    time_limit = task.request.time_limit
    if stored and skipped:
        time_limit = min(time_limit, stored.time_limit)
    return replace(found, analysis=analysis, time_limit=time_limit)


def work(store: Store, claim: jobs.Claim, effort: Effort) -> Ending:
    """Compute, outside any transaction. Raises InterruptedError if the job is no longer ours."""
    with store.snapshot() as connection:
        job = jobs.read_held(connection, claim)
        if job is None:
            raise InterruptedError
        payload = jobs.read_matrix(connection, claim.id)
        if payload is None:
            run_id = connection.scalar(select(schema.runs.c.id).filter_by(name=job.run)) or 0
            stored = generations.read(connection, run_id, job.generation)
            kept = matrices.read(connection, run_id, job.generation)
    options = json.loads(job.options)
    if payload is not None:
        return _work_on_payload(claim, job, options, payload, effort)
    if stored is None or kept is None:
        raise ConflictError(f"the matrix of generation {job.generation} is no longer kept")
    task = Task.of(unpack_matrix(kept), jobs.request_in(options))
    entry = Entry(job.run, job.generation, task, options.get("replace", False))
    found = derive(replace(entry, sample_of=stored.sample_of), stored, effort)
    found = replace(found, head_digest=stored.head_digest)
    return partial(_end_stored, claim, run_id, entry, found)


def complete_here(
    store: Store, job_id: str, threads: int, should_stop: Callable[[], bool]
) -> Analysis | None:
    """Do a job without a claim. None if it was stopped, or has been ended by someone else."""
    claim, next_check = jobs.Claim(job_id), time.monotonic() + _CHECK_SECONDS
    is_lost = False

    def is_over() -> bool:
        nonlocal next_check, is_lost
        if time.monotonic() > next_check and not is_lost:
            with store.reading() as connection:
                is_lost = not jobs.is_held(connection, claim)
            next_check = time.monotonic() + _CHECK_SECONDS
        return is_lost or should_stop()

    try:
        ending = work(store, claim, Effort(threads, is_over))
        with store.writing() as connection:
            return ending(connection)
    except InterruptedError:
        return None
    except ServiceError:
        raise
    except Exception as error:  # or every opening of the run would fail on it again
        with store.writing() as connection:
            jobs.fail(connection, claim, error)
        raise


def _end_stored(
    claim: jobs.Claim, run_id: int, entry: Entry, found: Stored, connection: Connection
) -> Analysis:
    run = runs.try_lock(connection, "id", run_id)
    job = jobs.read_held(connection, claim, lock=True)
    if run is None or job is None:
        return found.analysis
    before = generations.read(connection, run.id, entry.generation)
    if before and before.is_measured_as(found.analysis.settings, same_epsilons=entry.replace):
        found = before.merged(found)
    if job.digest == jobs.LOCAL:
        jobs.remove(connection, claim.id)
    else:
        jobs.finish(connection, claim, found.analysis.as_json())
    history.add(connection, run, entry.generation, found, entry.replace)
    matrices.release(connection, run, entry.generation, found.analysis.exact is False)
    return found.analysis


def _work_on_payload(
    claim: jobs.Claim, job: Any, options: dict[str, Any], payload: bytes, effort: Effort
) -> Ending:
    """The job has a matrix of its own: it belongs to no run, or was queued under schema 0001."""
    task = Task.of(unpack_matrix(payload), jobs.request_in(options))
    entry = Entry(job.run, job.generation, task, options.get("replace", False))
    found = derive(entry, None, effort)

    def end(connection: Connection) -> Analysis:
        run = job.run and runs.try_lock(connection, "name", job.run)
        if held := jobs.read_held(connection, claim, lock=True):
            is_extendable = not run and found.analysis.exact is False
            jobs.finish(connection, claim, found.analysis.as_json(), keep_matrix=is_extendable)
            if held.run:
                history.record_analyzed(connection, entry.changed(run=held.run), found)
        return found.analysis

    return end
