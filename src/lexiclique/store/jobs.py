"""The life of a job. SQL owns it; the queue only wakes workers.

    queued ──claim──▶ running ──▶ done | failed
      ▲                  │
      └─ release, loss ──┘            queued | running ──▶ cancelled

A claim raises the attempt number, and every later write names that attempt. So a worker that was
thought dead cannot overwrite its successor, and a job ends exactly once.
"""

import json
import uuid
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, func, select, update

from lexiclique.exceptions import ConflictError, NotFoundError, QueueFullError
from lexiclique.results.fields import Row
from lexiclique.store.connection import Now, upsert
from lexiclique.store.schema import jobs, payloads
from lexiclique.system.environment import Environment

KINDS = ("selection", "analysis")
ACTIVE = ("queued", "running")

_job = jobs.c
_is_active = _job.state.in_(ACTIVE)
_is_mine = (
    (_job.id == bindparam("job")) & (_job.attempt == bindparam("mine")) & (_job.state == "running")
)
_SHOWN = _job[
    "id",
    "kind",
    "state",
    "run",
    "generation",
    "attempt",
    "submitted",
    "ended",
    "progress",
    "error",
    "error_type",
]


@dataclass(frozen=True)
class Order:
    """A checked request for a job."""

    kind: str
    key: str
    digest: str
    options: dict[str, Any]
    matrix: bytes


@dataclass(frozen=True)
class Claim:
    id: str
    attempt: int
    options: dict[str, Any]

    @property
    def parameters(self) -> dict[str, Any]:
        return {"job": self.id, "mine": self.attempt}


_BY_KEY = select(_job.id, _job.digest).where(_job.idempotency_key == bindparam("key"))
_LOAD = (
    select(func.count(), func.coalesce(func.sum(payloads.c.size), 0))
    .join_from(jobs, payloads)
    .where(_job.state == "queued", _job.kind == bindparam("queue"))
)


def find_repeat(connection: Connection, order: Order) -> str | None:
    """The job that an earlier sending of this order made."""
    earlier = connection.execute(_BY_KEY, {"key": order.key}).first()
    if earlier and earlier.digest != order.digest:
        raise ConflictError("this Idempotency-Key was used for a different request")
    return earlier.id if earlier else None


def submit(connection: Connection, order: Order, limits: Environment, result: Any = None) -> str:
    """Queue a job; or, given its `result`, record it as done."""
    if result is None:
        count, size = connection.execute(_LOAD, {"queue": order.kind}).one()
        if count >= limits.max_queued_jobs or (
            count and size + len(order.matrix) > limits.max_queued_bytes
        ):
            raise QueueFullError(
                f"the {order.kind} queue is full, with {count:,} jobs; try again soon"
            )
    job_id = uuid.uuid4().hex
    row = {
        "id": job_id,
        "idempotency_key": order.key,
        "digest": order.digest,
        "kind": order.kind,
        "run": order.options.get("run"),
        "generation": order.options.get("generation"),
        "options": json.dumps(order.options),
    }
    fresh = upsert(connection, jobs).values(
        state="queued", attempt=0, losses=0, due=0, submitted=Now()
    )
    if result is not None:
        fresh = fresh.values(state="done", ended=Now(), result=json.dumps(result))
    if not connection.scalar(fresh.on_conflict_do_nothing().returning(_job.id), row):
        return str(find_repeat(connection, order))  # sent twice at once
    if result is None:
        connection.execute(
            payloads.insert(), {"job_id": job_id, "size": len(order.matrix), "matrix": order.matrix}
        )
    return job_id


_OLDEST = (
    select(_job.id)
    .where(_job.state == "queued", _job.kind == bindparam("queue"), _job.due <= Now())
    .order_by(_job.submitted)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    update(jobs)
    .where(_job.id == _OLDEST.scalar_subquery())
    .values(state="running", attempt=_job.attempt + 1, due=Now() + bindparam("lease"))
    .returning(_job.id, _job.attempt, _job.options)
)
_MATRIX = (
    select(payloads.c.matrix)
    .where(payloads.c.job_id == bindparam("job"))
    .execution_options(binary=True)
)


def claim(connection: Connection, kind: str, worker: str, lease: float) -> Claim | None:
    """Take the job that has waited longest."""
    job = connection.execute(_CLAIM, {"queue": kind, "worker": worker, "lease": lease}).first()
    return Claim(job.id, job.attempt, json.loads(job.options)) if job else None


def read_matrix(connection: Connection, job_id: str) -> bytes | None:
    matrix: bytes | None = connection.scalar(_MATRIX, {"job": job_id})
    return matrix


def is_held(connection: Connection, claim: Claim, lock: bool = False) -> bool:
    """Whether the job is still this attempt's. With `lock` it stays so until the commit."""
    held = select(_job.id).where(_is_mine)
    return connection.scalar(held.with_for_update() if lock else held, claim.parameters) is not None


def renew(connection: Connection, claim: Claim, lease: float, progress: Any) -> None:
    renewal = update(jobs).where(_is_mine).values(due=Now() + lease, progress=json.dumps(progress))
    connection.execute(renewal, claim.parameters)


def release(connection: Connection, claim: Claim) -> None:
    """Give a job back, through no fault of its own."""
    connection.execute(
        update(jobs).where(_is_mine).values(state="queued", due=0, progress=None), claim.parameters
    )


_END = update(jobs).where(_is_mine).values(ended=Now(), progress=None)
_DROP_MATRIX = delete(payloads).where(payloads.c.job_id == bindparam("job"))


def finish(connection: Connection, claim: Claim, result: Any, keep_matrix: bool = False) -> None:
    _end(connection, claim, {"state": "done", "result": json.dumps(result)}, keep_matrix)


def fail(connection: Connection, claim: Claim, error: Exception) -> None:
    _end(
        connection,
        claim,
        {"state": "failed", "error": str(error), "error_type": type(error).__name__},
    )


def _end(
    connection: Connection, claim: Claim, outcome: dict[str, str], keep_matrix: bool = False
) -> None:
    ended = connection.execute(_END, claim.parameters | outcome).rowcount == 1
    if ended and not keep_matrix:
        connection.execute(_DROP_MATRIX, {"job": claim.id})


def _abort(connection: Connection, which: ColumnElement[bool], **outcome: str) -> None:
    ending = update(jobs).where(which, _is_active).values(ended=Now(), progress=None, **outcome)
    ended = list(connection.scalars(ending.returning(_job.id)))
    connection.execute(delete(payloads).where(payloads.c.job_id.in_(ended)))


def cancel(connection: Connection, job_id: str) -> None:
    _abort(connection, _job.id == job_id, state="cancelled")


def cancel_run(connection: Connection, run: str) -> None:
    _abort(connection, _job.run == run, state="cancelled")


def cancel_superseded(connection: Connection, run: str, generation: int, digest: str) -> None:
    """An older job must not end after, and so overwrite, the one that replaces its generation."""
    _abort(
        connection,
        (_job.run == run) & (_job.generation == generation) & (_job.digest != digest),
        state="cancelled",
    )


def has_active(connection: Connection, run: str) -> bool:
    return bool(connection.scalar(select(_job.id).where(_is_active, _job.run == run).limit(1)))


def find_lost(connection: Connection, worker: str | None = None) -> list[Any]:
    """The running jobs whose lease has run out, or that a `worker` held when it died."""
    lost = _job.due < Now() if worker is None else _job.worker == worker
    return list(
        connection.execute(
            select(_job.id, _job.attempt, _job.losses, _job.due).where(
                _job.state == "running", lost
            )
        )
    )


def recover(connection: Connection, lost: Any, max_attempts: int) -> None:
    """Queue a lost job again, after a pause that lets others pass; or give up on it."""
    same = (_job.id == lost.id) & (_job.attempt == lost.attempt) & (_job.state == "running")
    same &= _job.due == lost.due  # unless it has been renewed since
    if lost.losses + 1 >= max_attempts:
        reason = f"its worker died or froze on each of {max_attempts} attempts; is memory short?"
        _abort(connection, same, state="failed", error=reason, error_type="JobError")
    else:
        pause = 0.5 * (2**lost.losses - 1)
        again = {
            "state": "queued",
            "losses": lost.losses + 1,
            "due": Now() + pause,
            "progress": None,
        }
        connection.execute(update(jobs).where(same).values(again))


def count_waiting(connection: Connection, seconds: float) -> dict[str, int]:
    """By kind, the jobs that could start and were submitted more than `seconds` ago."""
    waiting = (_job.state == "queued", _job.due <= Now(), _job.submitted < Now() - seconds)
    counts = connection.execute(select(_job.kind, func.count()).where(*waiting).group_by(_job.kind))
    return dict(counts.tuples().all())


def expire(connection: Connection, limits: Environment) -> None:
    """Forget old jobs, and the oldest matrices that are kept for unproved analyses."""
    for kind, seconds in zip(
        KINDS, (limits.keep_selections_seconds, limits.keep_analyses_seconds), strict=True
    ):
        over = _job.state.in_(("done", "failed", "cancelled"))
        old = (_job.submitted < Now() - seconds) & (_job.ended < Now() - seconds)
        connection.execute(delete(jobs).where(over, _job.kind == kind, old))
    newer = func.sum(payloads.c.size).over(order_by=_job.ended.desc()).label("total")
    kept = (
        select(_job.id, newer)
        .join_from(payloads, jobs)
        .where(_job.state == "done", _job.kind == "analysis")
        .subquery()
    )
    excess = select(kept.c.id).where(kept.c.total > limits.keep_unproved_bytes)
    connection.execute(delete(payloads).where(payloads.c.job_id.in_(excess)))


def reopen(connection: Connection, job_id: str) -> tuple[dict[str, Any], bytes]:
    """The options and the matrix of an analysis that ended unproved."""
    done = describe(connection, job_id)["state"] == "done"
    if not done or (matrix := read_matrix(connection, job_id)) is None:
        raise ConflictError(
            f"job {job_id} is not an analysis that ended unproved, or its matrix is gone; "
            "send the generation again with a longer time_limit"
        )
    return json.loads(
        connection.execute(select(_job.options).where(_job.id == job_id)).scalar_one()
    ), matrix


_DESCRIBE = select(*_SHOWN, _job.result).where(_job.id == bindparam("job"))


def describe(connection: Connection, job_id: str) -> Row:
    if not job_id.isalnum() or not (job := connection.execute(_DESCRIBE, {"job": job_id}).first()):
        raise NotFoundError(
            f"there is no job {job_id!r}; jobs are forgotten some time after they end"
        )
    return _as_row(job)


def overview(connection: Connection, state: str | None, limit: int, offset: int) -> Row:
    """The queues' depths, and a page of jobs: running, queued, then ended; the newest first."""
    counts = select(_job.kind, _job.state, func.count()).group_by(_job.state, _job.kind)
    queues, total = {kind: dict.fromkeys(ACTIVE, 0) for kind in KINDS}, 0
    for kind, its_state, count in connection.execute(counts):
        total += count * (state in (None, its_state))
        if its_state in ACTIVE:
            queues[kind][its_state] = count
    urgency = case({"running": 0, "queued": 1}, value=_job.state, else_=2)
    page = select(_job.id).order_by(urgency, _job.submitted.desc()).limit(limit).offset(offset)
    page = page if state is None else page.where(_job.state == state)
    rows = connection.execute(
        select(*_SHOWN).where(_job.id.in_(page)).order_by(urgency, _job.submitted.desc())
    )
    return {"queues": queues, "total": total, "jobs": [_as_row(job) for job in rows]}


def _as_row(job: Any) -> Row:
    row: Row = job._asdict()
    return row | {name: json.loads(row[name]) for name in ("progress", "result") if row.get(name)}
