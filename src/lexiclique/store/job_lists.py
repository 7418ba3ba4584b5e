"""Jobs as users see them."""

import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, func, select

from lexiclique.exceptions import NotFoundError
from lexiclique.results.fields import Row
from lexiclique.store.dialects import Now
from lexiclique.store.jobs import ACTIVE, KINDS
from lexiclique.store.schema import jobs

_job = jobs.c
_SHOWN = _job[
    *("id", "kind", "state", "run", "generation", "owner", "attempt", "worker"),
    *("submitted", "started", "ended", "progress", "error", "error_type"),
]
_DESCRIBE = select(*_SHOWN, _job.result).where(_job.id == bindparam("job"))


def describe(connection: Connection, job_id: str) -> Row:
    job = connection.execute(_DESCRIBE, {"job": job_id}).first() if job_id.isalnum() else None
    if not job:
        raise NotFoundError(
            f"there is no job {job_id!r}; jobs are forgotten some time after they end, "
            "or when their run is deleted"
        )
    return _as_row(job)


class JobTerms(NamedTuple):
    options: dict[str, Any]
    is_provisional: bool


def read_terms(connection: Connection, job_id: str) -> JobTerms:
    terms = select(_job.options, _job.is_provisional).where(_job.id == job_id)
    job = connection.execute(terms).one()
    return JobTerms(json.loads(job.options), bool(job.is_provisional))


def queues(connection: Connection) -> dict[str, Row]:
    """For each: how many jobs are `queued` and `running`, and the `oldest_wait` in seconds."""
    found: dict[str, Row] = {kind: dict.fromkeys((*ACTIVE, "oldest_wait"), 0) for kind in KINDS}
    depths = select(_job.kind, _job.state, func.count(), Now() - func.min(_job.submitted))
    depths = depths.where(_job.state.in_(ACTIVE)).group_by(_job.state, _job.kind)
    for kind, state, count, age in connection.execute(depths):
        found[kind][state] = count
        if state == "queued":
            found[kind]["oldest_wait"] = max(0, age)
    return found


def count_failed(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(_job.state == "failed")) or 0


def active_in(connection: Connection, run: str) -> list[str]:
    return list(connection.scalars(select(_job.id).where(_job.run == run, _job.state.in_(ACTIVE))))


def overview(
    connection: Connection, state: str | None, limit: int, offset: int, run: str | None = None
) -> Row:
    """The queues' depths, and a page of jobs: running, queued, then ended; the newest first."""
    depths = {
        kind: {each: queue[each] for each in ACTIVE} for kind, queue in queues(connection).items()
    }
    of_run = [] if run is None else [_job.run == run]
    by_state = select(_job.state, func.count()).where(*of_run).group_by(_job.state)
    counts: dict[str, int] = dict(connection.execute(by_state).all())
    total = sum(counts.values()) if state is None else counts.get(state, 0)

    order = (case({"running": 0, "queued": 1}, value=_job.state, else_=2), _job.submitted.desc())
    page = select(_job.id).where(*of_run).order_by(*order, _job.id).limit(limit).offset(offset)
    if state is not None:
        page = page.where(_job.state == state)
    result = case((_job.kind == "analysis", _job.result)).label("result")  # parents are too long
    chosen = select(*_SHOWN, _job.options, result).where(_job.id.in_(page))
    rows = connection.execute(chosen.order_by(*order, _job.id))
    return {"queues": depths, "counts": counts, "total": total, "jobs": list(map(_as_listed, rows))}


def unsettled(connection: Connection, job_ids: list[str]) -> list[Row]:
    """Those of these jobs that have failed or not yet ended."""
    chosen = select(*_SHOWN).where(_job.id.in_(job_ids), _job.state.in_((*ACTIVE, "failed")))
    return [_as_row(job) for job in connection.execute(chosen.order_by(_job.submitted))]


def _as_row(job: Any) -> Row:
    row: Row = job._asdict()
    return row | {name: json.loads(row[name]) for name in ("progress", "result") if row.get(name)}


def _as_listed(job: Any) -> Row:
    """In place of the result: whether it is `exact`, and as `progress` what is left unproved."""
    row = _as_row(job)
    result = row.pop("result") or {}
    options = json.loads(row.pop("options"))
    if result.get("exact") is False:
        shown = ("epsilon", "k", "k_upper", "size", "upper_bound")
        points = result.get("similarity", [result])  # a graph's clique is a point by itself
        row["progress"] = [
            {name: point[name] for name in shown if name in point} for point in points
        ]
    return row | {"exact": result.get("exact"), "time_limit": options.get("time_limit")}
