"""Planning the jobs that measure stored generations again."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from lexiclique.diversity.measures import DEFAULT_TIME_LIMIT, MEASURES
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import InputError
from lexiclique.results.entry import Stored
from lexiclique.results.query import Query
from lexiclique.store import generations, history, jobs, matrices, runs


@dataclass
class Reanalysis:
    jobs: list[str] = field(default_factory=list)  # new, or pending already
    not_kept: dict[str, list[int]] = field(default_factory=dict)  # by run: wanted, but no matrix


def plan(
    connection: Connection, query: Query, given: dict[str, Any], replace: bool, digest: str
) -> Reanalysis:
    """Queue what is left to do. Settings that are not `given` stay as each generation has them."""
    planned = Reanalysis()
    for found in runs.find(connection, query):
        run = runs.lock(connection, found.name)
        kept = matrices.read_all(connection, run.id, query.generations)
        pending: dict[int, list[jobs.Pending]] = {}
        for job in jobs.pending(connection, run.name, query.generations):
            pending.setdefault(job.generation, []).append(job)
            planned.jobs.append(job.id)
        for number, stored in generations.read_all(connection, run.id, query.generations).items():
            waiting = pending.get(number, [])
            requested = [job.request for job in waiting]
            request = _request(stored, requested, given, replace)
            _check_tolerance(request, stored, run.name)
            if not replace:
                stored.check_settings(request.settings, run.name, number)
            same_epsilons = replace and "epsilons" in given
            overwrites = not stored.is_measured_as(request.settings, same_epsilons)
            is_needed = overwrites or stored.remaining(request) is not None
            if request in requested or not is_needed:
                continue
            if number not in kept:
                planned.not_kept.setdefault(run.name, []).append(number)
                continue
            if overwrites:
                for outdated in waiting:
                    jobs.cancel(connection, outdated.id)
            jobs.confirm(connection, run.name, number)
            planned.jobs.append(history.queue(connection, run, number, request, digest, overwrites))
    return planned


def _request(
    stored: Stored, waiting: list[Request], given: dict[str, Any], replace: bool
) -> Request:
    """All that is stored or waiting for a generation, with the `given` options laid over it."""
    measures = stored.analysis.measures.union(*(request.measures for request in waiting))
    times = [request.time_limit for request in waiting if "similarity" in request.measures]
    if stored.analysis.similarity:
        times.append(stored.time_limit)
    before = Request(
        stored.settings, measures or frozenset(MEASURES), max(times, default=DEFAULT_TIME_LIMIT)
    )
    if "measures" not in given and given.keys() & {"time_limit", "epsilons"}:
        given = given | {"measures": before.measures | {"similarity"}}
    request = Request.of(**before.options | given)
    if replace:  # no measure is lost with the old figures
        return Request(request.settings, request.measures | measures, request.time_limit)
    return request


def _check_tolerance(request: Request, stored: Stored, run: str) -> None:
    tolerance, cases = request.settings.tolerance, stored.analysis.cases
    if isinstance(tolerance, tuple) and len(tolerance) != cases:
        raise InputError(f"tolerance has {len(tolerance)} values, but {run!r} has {cases} cases")
