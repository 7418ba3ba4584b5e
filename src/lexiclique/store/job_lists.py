"""Jobs as users see them."""

import json
from typing import Any

from sqlalchemy import Connection, bindparam, case, func, select

from lexiclique.exceptions import NotFoundError
from lexiclique.results.fields import Row
from lexiclique.store.jobs import ACTIVE, KINDS
from lexiclique.store.schema import jobs

_job = jobs.c
_SHOWN = _job[
    *("id", "kind", "state", "run", "generation", "attempt", "worker"),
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


def read_terms(connection: Connection, job_id: str) -> tuple[dict[str, Any], bool]:
    """A job's options, and whether it is provisional."""
    job = connection.execute(
        select(_job.options, _job.is_provisional).where(_job.id == job_id)
    ).one()
    return json.loads(job.options), bool(job.is_provisional)


def overview(
    connection: Connection, state: str | None, limit: int, offset: int, run: str | None = None
) -> Row:
    """The queues' depths, and a page of jobs: running, queued, then ended; the newest first."""
    queues = {kind: dict.fromkeys(ACTIVE, 0) for kind in KINDS}
    depths = select(_job.kind, _job.state, func.count()).where(_job.state.in_(ACTIVE))
    for kind, its_state, count in connection.execute(depths.group_by(_job.state, _job.kind)):
        queues[kind][its_state] = count

    of_run = [] if run is None else [_job.run == run]
    by_state = select(_job.state, func.count()).where(*of_run).group_by(_job.state)
    counts: dict[str, int] = dict(connection.execute(by_state).all())
    total = sum(counts.values()) if state is None else counts.get(state, 0)

    order = (case({"running": 0, "queued": 1}, value=_job.state, else_=2), _job.submitted.desc())
    page = select(_job.id).where(*of_run).order_by(*order, _job.id).limit(limit).offset(offset)
    page = page if state is None else page.where(_job.state == state)
    rows = connection.execute(select(*_SHOWN).where(_job.id.in_(page)).order_by(*order, _job.id))
    return {"queues": queues, "counts": counts, "total": total, "jobs": list(map(_as_row, rows))}


def unsettled(connection: Connection, job_ids: list[str]) -> list[Row]:
    """Those of these jobs that have failed or not yet ended."""
    chosen = select(*_SHOWN).where(_job.id.in_(job_ids), _job.state.in_((*ACTIVE, "failed")))
    return [_as_row(job) for job in connection.execute(chosen.order_by(_job.submitted))]


def _as_row(job: Any) -> Row:
    row: Row = job._asdict()
    return row | {name: json.loads(row[name]) for name in ("progress", "result") if row.get(name)}
