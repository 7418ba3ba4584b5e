"""Checking requests for jobs, and storing them. A job is acknowledged only once it is on disk."""

import json
from dataclasses import replace
from typing import Any

import xxhash
from sqlalchemy import Connection

from lexiclique import limits
from lexiclique.exceptions import ConflictError, InputError, QueueFullError, TooLargeError
from lexiclique.remote import protocol
from lexiclique.results.fields import Row
from lexiclique.store import jobs, results, runs
from lexiclique_service.bodies import Upload
from lexiclique_service.context import Context


def submit_selection(context: Context, upload: Upload, key: str) -> Row:
    """With the option `analysis`, the matrix makes a job of each kind."""
    options = dict(upload.options)
    wish = options.pop("analysis", None)
    selection = protocol.selection_of(upload.matrix, options)
    limits.enforce(selection.n, context.environment.max_parents, "n")
    order = jobs.Order(
        "selection", key, _digest(upload), options | {"seed": selection.seed}, upload.packed
    )
    if not isinstance(wish, dict | None):
        raise InputError("analysis must be an object with a run, a generation and any settings")
    analysis, refusal = None, None
    if wish is not None:
        try:
            analysis = _Analysis(
                context, upload, {"maximize": selection.maximize} | wish, f"{key} analysis"
            )
        except TooLargeError as error:
            refusal = str(error)

    with context.store.writing() as connection:
        job_id = jobs.find_repeat(connection, order) or jobs.submit(
            connection, order, context.environment
        )
        job = jobs.describe(connection, job_id)
        if analysis:
            try:
                with connection.begin_nested():
                    job["analysis"] = analysis.submit(connection)
            except (QueueFullError, ConflictError) as error:
                refusal = str(error)
    if refusal:  # the run still gets its parents
        job["analysis"] = {"state": "refused", "error": refusal}
    _ring(context, job, job.get("analysis"))
    return job


def submit_analysis(context: Context, upload: Upload, key: str) -> Row:
    analysis = _Analysis(context, upload, upload.options, key)
    with context.store.writing() as connection:
        job = analysis.submit(connection)
    _ring(context, job)
    return job


def extend_analysis(context: Context, job_id: str, time_limit: float, key: str) -> Row:
    with context.store.reading() as connection:
        options, packed = jobs.reopen(connection, job_id)
    if time_limit <= options["time_limit"]:
        raise InputError(
            f"time_limit must be more than the {options['time_limit']:g} s that the job had"
        )
    options |= {"time_limit": time_limit, "replace": False, "tags": None}
    return submit_analysis(context, Upload(protocol.unpack_matrix(packed), packed, options), key)


class _Analysis:
    """Making one does all that is slow, so that the transaction is short."""

    def __init__(self, context: Context, upload: Upload, options: dict[str, Any], key: str) -> None:
        self._limits, longest = context.environment, context.environment.max_time_limit
        if options.get("time_limit", 0) is None:
            options = options | {"time_limit": longest}
        task, place = protocol.analysis_of(upload.matrix, options)
        if task.time_limit > longest:
            raise InputError(
                f"time_limit: {task.time_limit:g} s is more than the limit of {longest:g} s"
            )
        task.check_size(threads=1)
        self._order = jobs.Order(
            "analysis", key, _digest(upload), task.options | place, upload.packed
        )
        self._entry = results.Entry.at(place, task)

    def submit(self, connection: Connection) -> Row:
        order, result = self._order, None
        if job_id := jobs.find_repeat(connection, order):
            return jobs.describe(connection, job_id)
        if self._entry:
            entry = self._enter(connection, self._entry)
            order = replace(order, options=order.options | entry.task.options)
            if (stored := results.look_up(connection, entry)) and stored.answers(entry.task):
                result = protocol.write_analysis(stored.analysis)
        return jobs.describe(connection, jobs.submit(connection, order, self._limits, result))

    def _enter(self, connection: Connection, entry: results.Entry) -> results.Entry:
        if entry.replace:  # jobs are locked before their run, here as in workers
            jobs.cancel_superseded(connection, entry.run, entry.generation, self._order.digest)
        run_id = runs.lock(connection, entry.run)
        runs.set_tags(connection, run_id, self._order.options["tags"])
        if not jobs.has_active(connection, entry.run):
            results.unsettle_if_empty(connection, run_id)
        return results.settle_tolerance(connection, entry)


def _digest(upload: Upload) -> str:
    digest = xxhash.xxh3_128(upload.packed)
    digest.update(json.dumps(upload.options, sort_keys=True).encode())
    return digest.hexdigest()


def _ring(context: Context, *submitted: Row | None) -> None:
    for job in submitted:
        if job and job["state"] == "queued":
            context.broker.ring(job["kind"])
