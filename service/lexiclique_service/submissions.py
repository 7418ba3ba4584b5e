"""Checking requests for jobs, and storing them. A job is acknowledged only once it is on disk."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from lexiclique import limits
from lexiclique.diversity.settings import Request
from lexiclique.diversity.task import Task
from lexiclique.exceptions import (
    ConflictError,
    ForbiddenError,
    InputError,
    NotFoundError,
    QueueFullError,
    TooLargeError,
)
from lexiclique.graphs.clique import clique_problem
from lexiclique.packing import unpack_matrix
from lexiclique.remote import protocol
from lexiclique.results.entry import ENTRY_OPTIONS, Entry
from lexiclique.results.fields import Row
from lexiclique.store import checkpoints, generations, history, job_lists, jobs, matrices, runs
from lexiclique.store.checkpoints import Place
from lexiclique_service.access import note_change
from lexiclique_service.bodies import Upload
from lexiclique_service.context import Context


def submit_selection(context: Context, upload: Upload, key: str | None) -> Row:
    """With the option `analysis`, the matrix is recorded too. If that is refused, the run still
    gets its parents."""
    options = dict(upload.options)
    analysis_options = options.pop("analysis", None)
    selection = protocol.read_selection(upload.matrix, options)
    limits.enforce(selection.n, context.environment.max_parents, "n")
    options["seed"] = selection.seed
    if not isinstance(analysis_options, dict | None):
        raise InputError("analysis must be an object with a run, a generation and any settings")
    analysis = None
    analysis_reply = None  # its job, or its refusal
    if analysis_options is not None:
        analysis_options = {"maximize": selection.maximize} | analysis_options
        try:
            analysis = _Analysis.of(context, upload, analysis_options, key and f"{key} analysis")
        except TooLargeError as error:
            analysis_reply = _refusal(error)

    digest = upload.digest  # before the transaction, which other writers wait for
    with context.store.writing() as connection:
        job_id = jobs.find_repeat(connection, key, digest)
        if analysis:
            try:
                with connection.begin_nested():
                    analysis_reply = analysis.submit(connection, context)
                    options["recorded"] = analysis.place(connection, analysis_reply)
            except (QueueFullError, ConflictError, NotFoundError, ForbiddenError) as error:
                analysis_reply = _refusal(error)
        if job_id is None:
            run = analysis_reply.get("run") if analysis_reply else None
            order = jobs.Order("selection", key, digest, options, upload.packed, run)
            jobs.check_room(connection, order, context.environment)
            job_id = jobs.submit(connection, order)
        job = job_lists.describe(connection, job_id)
    _ring(context, job)
    if analysis_reply:
        _ring(context, analysis_reply)
        job["analysis"] = analysis_reply
    return job


def submit_analysis(context: Context, upload: Upload, key: str | None) -> Row:
    analysis = _Analysis.of(context, upload, upload.options, key)
    return _submit(context, analysis, is_provisional=True)


def submit_generation(context: Context, upload: Upload, key: str | None) -> Row:
    analysis = _Analysis.of(context, upload, upload.options, key)
    if analysis.entry is None:
        raise InputError("run and generation must be given")
    return _submit(context, analysis)


def submit_clique(context: Context, upload: Upload, key: str | None) -> Row:
    if unknown := upload.options.keys() - {"time_limit"}:
        raise InputError(f"unknown option {min(unknown)!r}")
    clique_problem(upload.matrix)  # which refuses what is no graph
    options = within_time_limit(context, {"time_limit": upload.options.get("time_limit")})
    options["is_graph"] = True
    order = jobs.Order("analysis", key, upload.digest, options, upload.packed)
    return _submit(context, _Analysis(order, None))


def extend_search(context: Context, job_id: str, time_limit: float, key: str | None) -> Row:
    """A job that has not ended goes on for longer. One that ended unproved gets a successor."""
    within_time_limit(context, {"time_limit": time_limit})
    with context.store.writing() as connection:
        job = job_lists.describe(connection, job_id)
        run = history.lock_job(connection, job)
        options = job_lists.read_terms(connection, job_id).options
        if job["kind"] == "analysis" and job["ended"] is None:
            if time_limit != options["time_limit"]:  # or this is a repeat
                _require_more_time(time_limit, options)
            if jobs.set_time_limit(connection, job_id, time_limit):
                return job
            job = job_lists.describe(connection, job_id)  # it has ended just now
        packed = jobs.read_matrix(connection, job_id)
        checkpoint = checkpoints.read(connection, Place(job_id=job_id))
        keep = run and matrices.read_keep(connection, run.id, job["generation"])
        if run and keep:
            packed = matrices.read(connection, run.id, job["generation"])
        stored = generations.read(connection, run.id, job["generation"]) if run else None
    is_unproved = job["state"] == "done" and job["result"].get("exact") is False
    if not (is_unproved and options and packed):
        raise ConflictError(
            f"job {job_id} is not a search that ended unproved, or its matrix is gone; "
            "send the generation again with a longer time_limit"
        )
    _require_more_time(time_limit, options)
    if not run:
        options |= {"time_limit": time_limit}
        order = jobs.Order("analysis", key, f"{job_id} {time_limit}", options, packed)
        return _submit(context, _Analysis(order, None, checkpoint))
    # A run's generation is sent again with more time. History holds its checkpoint.
    options = jobs.request_in(options).options | {
        "time_limit": time_limit,
        "run": run.name,
        "run_key": run.key,
        "generation": job["generation"],
        "keep_errors": keep,
        "sample_of": stored.sample_of if stored else None,
        "must_be_stored": True,
    }
    upload = Upload(unpack_matrix(packed), packed, options)
    return _submit(context, _Analysis.of(context, upload, options, key))


def _require_more_time(time_limit: float, options: dict[str, Any]) -> None:
    had = jobs.time_limit_in(options)
    if time_limit <= had:
        raise InputError(f"time_limit is the total, so it must be more than the job's {had:g} s")


def within_time_limit(context: Context, options: dict[str, Any]) -> dict[str, Any]:
    """Refuse a `time_limit` above the service's longest, and replace None by that longest."""
    longest = context.environment.max_time_limit
    if "time_limit" not in options:
        return options
    if options["time_limit"] is None:
        return options | {"time_limit": longest}
    asked = Request.of(time_limit=options["time_limit"]).time_limit
    if asked > longest:
        raise InputError(f"time_limit: {asked:g} s is more than the limit of {longest:g} s")
    return options


@dataclass(frozen=True)
class _Analysis:
    """A checked request for a job of the analysis queue."""

    order: jobs.Order  # as it would be outside any run
    entry: Entry | None  # if it goes into history
    checkpoint: bytes | None = None  # of the job that this one goes on from

    @classmethod
    def of(
        cls, context: Context, upload: Upload, options: dict[str, Any], key: str | None
    ) -> "_Analysis":
        """Does all that is slow, so that the transaction is short."""
        options = within_time_limit(context, options)
        if _is_for_history(options):
            entry = Entry.of(upload.matrix, options)
            entry.prepare(upload.packed)
            task = entry.task
        else:
            settings = {name: options[name] for name in options.keys() - set(ENTRY_OPTIONS)}
            entry = None
            task = Task.of(upload.matrix, Request.of(**settings))
            _ = task.outline  # which refuses what is too large
        order = jobs.Order("analysis", key, upload.digest, task.request.options, upload.packed)
        return cls(order, entry)

    def submit(self, connection: Connection, context: Context, is_provisional: bool = False) -> Row:
        order = self.order
        job_id = jobs.find_repeat(connection, order.key, order.digest)
        if job_id is None and self.entry:
            job_id = history.record(connection, self.entry, order.key, order.digest, is_provisional)
            if self.entry.replace:
                note_change(
                    f"replaced generation {self.entry.generation} of run {self.entry.run!r}"
                )
        elif job_id is None:
            jobs.check_room(connection, order, context.environment)
            job_id = jobs.submit(connection, order)
            if self.checkpoint:
                checkpoints.write(connection, Place(job_id=job_id), self.checkpoint)
        return job_lists.describe(connection, str(job_id))

    def place(self, connection: Connection, job: Row) -> Row | None:
        """Where a selection from this matrix logs its statistics."""
        if self.entry is None:
            return None
        run_key = self.entry.run_key or runs.lock(connection, job["run"]).key
        digest = self.entry.outline.digest
        return {"run_key": run_key, "generation": self.entry.generation, "digest": digest}


def _is_for_history(options: dict[str, Any]) -> bool:
    if options.get("generation") is not None:  # 0 would pass for False below
        return True
    return any(options.get(name) not in (None, {}, False) for name in ENTRY_OPTIONS)


def _submit(context: Context, analysis: _Analysis, is_provisional: bool = False) -> Row:
    with context.store.writing() as connection:
        job = analysis.submit(connection, context, is_provisional)
    _ring(context, job)
    return job


def _refusal(error: Exception) -> Row:
    return {"state": "refused", "error": str(error), "error_type": type(error).__name__}


def _ring(context: Context, job: Row) -> None:
    if job["state"] == "queued":
        context.broker.ring(job["kind"])
