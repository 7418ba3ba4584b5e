"""Doing a pending analysis: one way, for a run's background thread, a worker and `reanalyze`."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from lexiclique.arguments import ShouldStop
from lexiclique.diversity.analysis import Analysis
from lexiclique.diversity.task import Task
from lexiclique.diversity.vectors import as_tolerances
from lexiclique.exceptions import ConflictError, ServiceError
from lexiclique.graphs.clique import clique_problem
from lexiclique.graphs.search import Host, Problem, Search
from lexiclique.packing import unpack_matrix
from lexiclique.population import Errors
from lexiclique.results.entry import Entry, Stored
from lexiclique.store import checkpoints, generations, history, jobs, matrices, runs
from lexiclique.store.checkpoints import Place
from lexiclique.store.connection import Store
from lexiclique.store.hosts import SavingHost

Ending = Callable[[Connection], Any]  # stores what was found, and ends the job

_CHECK_SECONDS = 0.2  # between looks at whether a long analysis is still wanted


@dataclass(frozen=True)
class Effort:
    """How an analysis is run: its threads, and who may stop, watch or help it."""

    threads: int
    should_stop: ShouldStop = None
    progress: Callable[[Any], object] | None = None
    team: Host | None = None  # lends pieces of the search to other workers

    def raise_if_stopped(self) -> None:
        """A stopped search's result is not stored, as it would seem to have had all its time."""
        if self.should_stop and self.should_stop():
            raise InterruptedError


@dataclass(frozen=True)
class _Job:
    """A held job, with all that it works from."""

    run: Any  # a name, or None
    generation: Any  # a number, or None
    options: dict[str, Any]
    matrix: Errors
    place: Place
    stored: Stored | None  # None if the matrix is the job's own
    checkpoint: bytes | None

    @property
    def may_replace(self) -> bool:
        return bool(self.options.get("replace"))

    @property
    def task(self) -> Task:
        return Task.of(self.matrix, jobs.request_in(self.options))

    @property
    def entry(self) -> Entry:
        sample_of = self.stored.sample_of if self.stored else None
        return Entry(self.run, self.generation, self.task, self.may_replace, sample_of=sample_of)


def derive(entry: Entry, stored: Stored | None, effort: Effort, host: SavingHost) -> Stored:
    """Measure what the entry asks for, building on what is `stored` of the same matrix under the
    same settings. Raises InterruptedError if it is stopped."""
    task, outline = entry.task, entry.outline
    known = None
    if (
        stored
        and stored.is_of_same_matrix(outline)
        and stored.is_measured_as(task.settings, same_epsilons=entry.replace)
    ):
        request = stored.remaining(task.request)
        if request is None:
            return stored.merged(outline)
        task = Task(task.matrix, request)
        known = stored.analysis
    analysis = task.run(effort.threads, known, effort.progress, effort.should_stop, host)
    effort.raise_if_stopped()

    # The stored time limit is the least that any unproved ε has had.
    if "similarity" in task.request.measures:
        time_limit = host.last_limit(task.request.time_limit)
        unproved = {point.epsilon for point in analysis.similarity if not point.exact}
        not_searched = unproved - set(task.settings.epsilons)
        if stored and not_searched:
            time_limit = min(time_limit, stored.time_limit)
    else:
        time_limit = stored.time_limit if stored and known else 0
    return replace(outline, analysis=analysis, time_limit=time_limit)


def measure_archived(store: Store, entry: Entry, stored: Stored | None, effort: Effort) -> None:
    """Analyze a generation whose matrix is safe in its archive, so that it needs no job. It is
    stored when its analysis ends, or as soon as its search proves to be long."""
    checkpoint = None
    if stored and stored.is_unproved:
        with store.reading() as connection:
            run_id = runs.id_of(connection, entry.run)
            checkpoint = checkpoints.read(connection, Place(run_id, entry.generation))

    def save(connection: Connection, search: Search[Analysis]) -> None:
        so_far = replace(entry.outline, analysis=search.result())
        run = history.record_analyzed(connection, entry, so_far).run
        checkpoints.write(connection, Place(run.id, entry.generation), search.checkpoint())

    found = derive(entry, stored, effort, SavingHost(store, checkpoint, save))
    with store.writing() as connection:
        history.record_analyzed(connection, entry, found)


def work(store: Store, claim: jobs.Claim, effort: Effort) -> Ending:
    """Do a job's computing, outside any transaction, and return what ends it. Raises
    InterruptedError if the claim no longer holds the job."""
    job = _read(store, claim)
    save = partial(_save_stored if job.stored else _save_own, claim, job)
    host = SavingHost(store, job.checkpoint, save, claim, effort.team)
    if job.options.get("is_graph"):
        search = Search(clique_problem(job.matrix), effort.threads, host)
        clique = search.run(jobs.time_limit_in(job.options), effort.progress, effort.should_stop)
        effort.raise_if_stopped()
        end: Ending = partial(_end_graph, claim, asdict(clique))
        is_unproved = not clique.exact
    else:
        entry = job.entry
        found = derive(entry, job.stored, effort, host)
        end = partial(_end_stored if job.stored else _end_own, claim, job, entry, found)
        is_unproved = found.is_unproved
    if is_unproved and claim.attempt:
        return partial(_end_unless_extended, claim, job, host, end)
    return end


def problem_of(store: Store, job_id: str, threads: int) -> Problem[Any]:
    """The graphs that a running job searches."""
    job = _read(store, jobs.Claim(job_id))
    if job.options.get("is_graph"):
        return clique_problem(job.matrix)
    task = job.task
    tolerances = as_tolerances(task.settings.tolerance, task.matrix, threads)
    return task.problem(task.settings.epsilons, tolerances, threads)


def _read(store: Store, claim: jobs.Claim) -> _Job:
    with store.snapshot() as connection:
        job = jobs.read_held(connection, claim)
        if job is None:
            raise InterruptedError
        place = Place(job_id=claim.id)
        stored = None
        packed = jobs.read_matrix(connection, claim.id)
        if packed is None and job.run and job.generation is not None:  # history holds the matrix
            run_id = runs.id_of(connection, job.run) or 0
            place = Place(run_id, job.generation)
            stored = generations.read(connection, run_id, job.generation)
            packed = matrices.read(connection, run_id, job.generation)
        checkpoint = checkpoints.read(connection, place)
    if packed is None:
        raise ConflictError(f"the matrix of generation {job.generation} is no longer kept")
    matrix = unpack_matrix(packed)
    return _Job(job.run, job.generation, job.options, matrix, place, stored, checkpoint)


def complete_here(
    store: Store, job_id: str, threads: int, should_stop: Callable[[], bool]
) -> Analysis | None:
    """Do a job without a claim. None if it was stopped, or has been ended by someone else."""
    claim = jobs.Claim(job_id)
    next_check = time.monotonic() + _CHECK_SECONDS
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
            analysis: Analysis = ending(connection)
        return analysis
    except InterruptedError:
        return None
    except ServiceError:
        raise
    except Exception as error:  # or every opening of the run would fail on it again
        with store.writing() as connection:
            jobs.fail(connection, claim, error)
        raise


def _save_stored(
    claim: jobs.Claim, job: _Job, connection: Connection, search: Search[Analysis]
) -> None:
    """Save the search of a stored generation, and its figures so far. Figures that are to replace
    others are stored only at the end."""
    run = runs.try_lock(connection, "id", job.place.run_id or 0)
    if run is None or jobs.read_held(connection, claim, lock=True) is None:
        return
    before = generations.read(connection, run.id, job.generation)
    analysis = search.result()
    if before and before.is_measured_as(analysis.settings, same_epsilons=job.may_replace):
        so_far = replace(before, analysis=analysis, time_limit=0)
        history.add(connection, run, job.generation, so_far)
    checkpoints.write(connection, job.place, search.checkpoint())


def _save_own(claim: jobs.Claim, job: _Job, connection: Connection, search: Search[Any]) -> None:
    if jobs.read_held(connection, claim, lock=True):
        checkpoints.write(connection, job.place, search.checkpoint())


def _end_unless_extended(
    claim: jobs.Claim, job: _Job, host: SavingHost, end: Ending, connection: Connection
) -> Any:
    """If the job was given more time just as its search ran out, queue it again."""
    if job.run:  # a run is locked before its jobs
        runs.try_lock(connection, "name", job.run)
    held = jobs.read_held(connection, claim, lock=True)
    searched_for = host.last_limit(jobs.time_limit_in(job.options))
    if held and jobs.time_limit_in(held.options) > searched_for:
        jobs.release(connection, claim)
        return None
    if held and host.changed_limit == 0:  # it was stopped; more time counts from here
        jobs.set_time_limit(connection, claim.id, round(host.spent, 1))
    return end(connection)


def _end_stored(
    claim: jobs.Claim, job: _Job, entry: Entry, found: Stored, connection: Connection
) -> Analysis:
    run = runs.try_lock(connection, "id", job.place.run_id or 0)
    held = jobs.read_held(connection, claim, lock=True)
    if run is None or held is None:
        return found.analysis
    before = generations.read(connection, run.id, entry.generation)
    if before:
        found = replace(found, head_digest=before.head_digest)
        if before.is_measured_as(found.analysis.settings, same_epsilons=entry.replace):
            found = before.merged(found)
    if held.is_local:
        jobs.remove(connection, claim.id)
    else:
        jobs.finish(connection, claim, found.analysis.as_json())
    history.add(connection, run, entry.generation, found, entry.replace, by_job=claim.id)
    matrices.release(connection, run, entry.generation, found.is_unproved)
    return found.analysis


def _end_own(
    claim: jobs.Claim, job: _Job, entry: Entry, found: Stored, connection: Connection
) -> Analysis:
    """The job has a matrix of its own: it belongs to no run, or was queued under schema 0001."""
    run = job.run and runs.try_lock(connection, "name", job.run)
    held = jobs.read_held(connection, claim, lock=True)
    if held:
        is_extendable = not run and found.is_unproved
        jobs.finish(connection, claim, found.analysis.as_json(), keep_matrix=is_extendable)
        if held.run:
            history.record_analyzed(connection, entry.changed(run=held.run), found)
    return found.analysis


def _end_graph(claim: jobs.Claim, clique: dict[str, Any], connection: Connection) -> None:
    jobs.finish(connection, claim, clique, keep_matrix=not clique["exact"])
