"""Checking requests for jobs, and storing them. A job is acknowledged only once it is on disk."""

import json
from dataclasses import dataclass
from typing import Any

import xxhash
from sqlalchemy import Connection

from lexiclique import limits, protocol
from lexiclique.diversity.analysis import Task
from lexiclique.exceptions import InputError, QueueFullError
from lexiclique.fields import Row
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
    analysis = (
        None
        if wish is None
        else _Analysis.of(
            context, upload, {"maximize": selection.maximize} | wish, f"{key} analysis"
        )
    )

    with context.store.writing() as connection:
        job = jobs.describe(
            connection,
            jobs.find_repeat(connection, order)
            or jobs.submit(connection, order, context.environment),
        )
        if analysis:
            try:
                job["analysis"] = analysis.submit(connection)
            except QueueFullError as full:  # parents never wait for it
                job["analysis"] = {"state": "refused", "error": f"{full}, at /analyses"}
    _ring(context, job, job.get("analysis"))
    return job


def submit_analysis(context: Context, upload: Upload, key: str) -> Row:
    analysis = _Analysis.of(context, upload, upload.options, key)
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


@dataclass(frozen=True)
class _Analysis:
    context: Context
    upload: Upload
    key: str
    task: Task
    place: dict[str, Any]

    @classmethod
    def of(cls, context: Context, upload: Upload, options: dict[str, Any], key: str) -> "_Analysis":
        longest = context.environment.max_time_limit
        if options.get("time_limit", 0) is None:
            options = options | {"time_limit": longest}
        task, place = protocol.analysis_of(upload.matrix, options)
        if task.time_limit > longest:
            raise InputError(
                f"time_limit: {task.time_limit:g} s is more than the limit of {longest:g} s"
            )
        task.check_size(threads=1)
        return cls(context, upload, key, task, place)

    def submit(self, connection: Connection) -> Row:
        task, place, digest = self.task, self.place, _digest(self.upload)
        if job_id := jobs.find_repeat(
            connection, jobs.Order("analysis", self.key, digest, {}, b"")
        ):
            return jobs.describe(connection, job_id)
        result = None
        if place:
            runs.set_tags(connection, runs.lock(connection, place["run"]), place["tags"])
            entry = results.settle_tolerance(
                connection, results.Entry(place["run"], place["generation"], task, place["replace"])
            )
            task, stored = entry.task, results.look_up(connection, entry)
            if stored and stored.answers(task):
                result = protocol.write_analysis(stored.analysis)
        order = jobs.Order("analysis", self.key, digest, task.options | place, self.upload.packed)
        return jobs.describe(
            connection, jobs.submit(connection, order, self.context.environment, result)
        )


def _digest(upload: Upload) -> str:
    digest = xxhash.xxh3_128(upload.packed)
    digest.update(json.dumps(upload.options, sort_keys=True).encode())
    return digest.hexdigest()


def _ring(context: Context, *submitted: Row | None) -> None:
    for job in submitted:
        if job and job["state"] == "queued":
            context.broker.ring(job["kind"])
