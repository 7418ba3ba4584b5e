"""Changing history. It is added to and tightened, never silently overwritten.

A generation is stored first, with its matrix and the figures that cost nothing. Its analysis is a
job in the same transaction. Each function here is part of one transaction, so what it refuses
changes nothing.
"""

from dataclasses import dataclass

from sqlalchemy import Connection

from lexiclique import limits
from lexiclique.diversity.measures import SELECTION_STATISTICS
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import OtherRunError
from lexiclique.results.entry import Entry, Keep, Stored
from lexiclique.results.fields import Row, Values
from lexiclique.store import (
    checkpoints,
    generations,
    job_lists,
    jobs,
    logged,
    matrices,
    people,
    runs,
)
from lexiclique.store.runs import Locked


@dataclass(frozen=True)
class Entered:
    run: Locked
    stored: Stored
    is_new: bool  # nothing was stored at its place before


def only(generation: int) -> range:
    return range(generation, generation + 1)


def record(
    connection: Connection,
    entry: Entry,
    key: str | None = None,
    digest: str = jobs.LOCAL,
    is_provisional: bool = False,
) -> str | None:
    """Store a generation, and return the job that analyzes it, or None if nothing is left to do.
    A request to a service, which gives its `key` and `digest`, always gets a job."""
    entered = _enter(connection, entry, entry.outline)
    run, stored = entered.run, entered.stored
    matrices.put(connection, run.id, entry.generation, entry.packed, entry.keep_errors)
    is_answered = stored.remaining(entry.task.request) is None
    if is_answered:
        matrices.release(connection, run, entry.generation, stored.is_unproved)
        if digest == jobs.LOCAL:
            return None
    order = jobs.Order(
        kind="analysis",
        key=key,
        digest=digest,
        options=entry.task.request.options,
        run=run.name,
        generation=entry.generation,
        is_provisional=is_provisional and entered.is_new,
    )
    return jobs.submit(connection, order, stored.analysis.as_json() if is_answered else None)


def record_analyzed(connection: Connection, entry: Entry, found: Stored) -> Entered:
    """Store a generation that was safe elsewhere, such as in an archive, while it was analyzed."""
    entered = _enter(connection, entry, found)
    if entry.keep_errors != Keep.NEVER:
        matrices.put(connection, entered.run.id, entry.generation, entry.packed, entry.keep_errors)
        matrices.release(connection, entered.run, entry.generation, found.is_unproved)
    return entered


def _enter(connection: Connection, entry: Entry, found: Stored) -> Entered:
    """Store an entry's run, tags, figures and logged values, but not its matrix."""
    run = runs.lock(connection, entry.run, entry.run_key, create=True)
    runs.add_tags(connection, run, entry.tags)
    entered = add(connection, run, entry.generation, found, entry.replace)
    if entered.is_new and entry.must_be_stored:
        raise OtherRunError(
            f"generation {entry.generation} is refused, as an earlier one conflicted with the "
            f"stored run {run.name!r}. Give another run a name of its own, or open this one again "
            "with restart_at"
        )
    if not entered.is_new:
        jobs.confirm(connection, run.name, entry.generation)
    logged.add(connection, run, entry.generation, entry.values, entry.replace)
    return entered


def add(
    connection: Connection,
    run: Locked,
    generation: int,
    found: Stored,
    replace: bool = False,
    by_job: str = "",
) -> Entered:
    """Merge what was found with what is stored. If the two conflict, raise; or with `replace`,
    drop what is stored and stop its jobs. Under new settings, the job `by_job` is spared."""
    before = generations.read(connection, run.id, generation)
    settings = found.analysis.settings
    if before is None:
        generations.write(connection, run.id, generation, found, is_new=True)
    elif replace and not before.is_of_same_matrix(found):
        jobs.disown(connection, run.name, only(generation))
        logged.remove(connection, run.id, only(generation), SELECTION_STATISTICS)
        generations.remove(connection, run.id, only(generation))
        generations.write(connection, run.id, generation, found, is_new=True)
    elif replace and not before.is_measured_as(settings, same_epsilons=True):
        jobs.disown(connection, run.name, only(generation), but=by_job)
        generations.write(connection, run.id, generation, found, is_new=False)
    else:
        before.check_matrix(found, run.name, generation)
        before.check_settings(settings, run.name, generation)
        found = before.merged(found)
        if found != before:
            generations.write(connection, run.id, generation, found, is_new=False)
        if before.is_unproved and found.analysis.exact:
            checkpoints.drop(connection, run.id, only(generation))
    return Entered(run, found, is_new=before is None)


def queue(
    connection: Connection,
    run: Locked,
    generation: int,
    request: Request,
    digest: str,
    replace: bool = False,
) -> str:
    """A job for a stored generation. With `replace`, its figures take the place of the old ones."""
    options = request.options | {"replace": replace}
    order = jobs.Order("analysis", None, digest, options, run=run.name, generation=generation)
    return jobs.submit(connection, order)


def log_selection(
    connection: Connection, statistics: Values, run_key: str, generation: int, digest: str
) -> None:
    """Log a selection's statistics, unless its matrix has left history meanwhile."""
    run = runs.try_lock(connection, "key", run_key)
    if run is None:
        return
    stored = generations.read(connection, run.id, generation)
    if stored and stored.digest == digest:
        logged.write(connection, run.id, generation, statistics)


def lock_job(connection: Connection, job: Row) -> Locked | None:
    """Lock and return the job's run, if it has one. Raises unless whoever is acting owns that run
    or, without a run, the job."""
    run = runs.try_lock(connection, "name", job["run"]) if job["run"] else None
    if run is None:
        people.require_owner(job["owner"], f"job {job['id']}")
    return run


def cancel(connection: Connection, job_id: str) -> None:
    """Cancelling the `analyze` that brought a generation takes it back; a recorded one stays."""
    job = job_lists.describe(connection, job_id)
    run = lock_job(connection, job)
    is_active = jobs.read_held(connection, jobs.Claim(job_id), lock=True) is not None
    is_provisional = job_lists.read_terms(connection, job_id).is_provisional
    jobs.cancel(connection, job_id)
    if run and is_active and is_provisional:
        jobs.disown(connection, run.name, only(job["generation"]))
        generations.remove(connection, run.id, only(job["generation"]))


def delete_generations(connection: Connection, run: Locked, span: range) -> None:
    jobs.disown(connection, run.name, span)
    logged.remove(connection, run.id, span)
    generations.remove(connection, run.id, span)


def restart(connection: Connection, run: Locked, generation: int) -> None:
    delete_generations(connection, run, range(generation, limits.GENERATION + 1))
    if generation == 0:
        runs.set_origin(connection, run, None)


def delete_run(connection: Connection, run: Locked) -> None:
    jobs.disown(connection, run.name, None)
    jobs.remove_done(connection, run.name)
    runs.remove(connection, run)


def rename(connection: Connection, run: Locked, name: str) -> None:
    runs.rename(connection, run, name)
    jobs.rename_run(connection, run.name, name)


def cancel_run(connection: Connection, name: str) -> list[str]:
    """Returns the jobs that it cancelled."""
    runs.lock(connection, name)
    active = job_lists.active_in(connection, name)
    for job_id in active:
        cancel(connection, job_id)
    return active
