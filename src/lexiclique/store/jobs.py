"""The life of a job. SQL owns it; the queue only wakes workers.

    queued ──claim──▶ running ──▶ done | failed
      ▲                  │
      └─ release, loss ──┘            queued | running ──▶ cancelled

A claim raises the attempt number, and every later write names that attempt. So a worker that was
thought dead cannot overwrite its successor, and a job ends exactly once.

A stored generation's pending analysis is a job too, with or without a service. A local process does
it without a claim: if a worker does it as well, the first to finish ends it.
"""

import json
import math
import uuid
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from lexiclique.diversity.measures import OPTIONS
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import ConflictError, QueueFullError
from lexiclique.store import people
from lexiclique.store.dialects import Now, upsert_in, within
from lexiclique.store.schema import jobs, payloads
from lexiclique.system.environment import Environment

KINDS = ("selection", "analysis")
ACTIVE = ("queued", "running")
LOCAL = "local"  # the digest of a job that no request made, and that nobody will ask about
_HEAD_START_SECONDS = 3  # for which workers leave such a job to the process that made it

_job = jobs.c
_is_active = _job.state.in_(ACTIVE)
_is_mine = (
    (_job.id == bindparam("job")) & (_job.attempt == bindparam("mine")) & (_job.state == "running")
)


@dataclass(frozen=True)
class Order:
    """A checked request for a job."""

    kind: str
    key: str | None  # the Idempotency-Key, by which a repeated request is known
    digest: str
    options: dict[str, Any]
    matrix: bytes | None = None  # None if history holds it
    run: str | None = None
    generation: int | None = None
    is_provisional: bool = False  # cancelling it takes its generation out of history


@dataclass(frozen=True)
class Claim:
    """One attempt's hold on a job. A local process has no attempt, and holds any active job."""

    id: str
    attempt: int | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"job": self.id, "mine": self.attempt}


@dataclass(frozen=True)
class Held:
    """A job that a claim still holds."""

    run: str | None
    generation: int | None
    options: dict[str, Any]
    is_local: bool


def request_in(options: dict[str, Any]) -> Request:
    return Request.of(**{name: options[name] for name in OPTIONS if name in options})


def time_limit_in(options: dict[str, Any]) -> float:
    time_limit = options.get("time_limit")
    return math.inf if time_limit is None else float(time_limit)


_BY_KEY = select(_job.id, _job.digest).where(_job.idempotency_key == bindparam("key"))
_LOAD = (
    select(func.count(), func.coalesce(func.sum(payloads.c.size), 0))
    .outerjoin_from(jobs, payloads)
    .where(_job.state == "queued", _job.kind == bindparam("queue"))
)


def find_repeat(connection: Connection, key: str | None, digest: str) -> str | None:
    """The job that an earlier sending of this request made."""
    earlier = connection.execute(_BY_KEY, {"key": key}).first() if key else None
    if earlier and earlier.digest != digest:
        raise ConflictError("this Idempotency-Key was used for a different request")
    return earlier.id if earlier else None


def check_room(connection: Connection, order: Order, limits: Environment) -> None:
    """For a job that brings a matrix of its own. A generation for history is never refused."""
    count, size = connection.execute(_LOAD, {"queue": order.kind}).one()
    is_too_large = count and size + len(order.matrix or b"") > limits.max_queued_bytes
    if count >= limits.max_queued_jobs or is_too_large:
        raise QueueFullError(f"the {order.kind} queue is full, with {count:,} jobs; try again soon")


@cache
def _insertion(dialect: str, is_local: bool, is_done: bool) -> Any:
    """Runs take turns. A job goes one turn behind the last queued job of its run and owner. If
    there is none, it goes behind the job that is next: ahead of that, busy runs could starve it."""
    in_queue = (_job.state == "queued", _job.kind == bindparam("queue"))
    same_run = func.coalesce(_job.run, "") == bindparam("run_or_empty")
    same_owner = func.coalesce(_job.owner, "") == bindparam("owner_or_empty")
    behind_next = select(func.min(_job.turn) + 1).where(*in_queue)
    behind_own = select(func.max(_job.turn) + 1).where(*in_queue, same_run, same_owner)
    insertion = upsert_in(dialect, jobs).values(
        turn=func.coalesce(behind_own.scalar_subquery(), behind_next.scalar_subquery(), 0),
        due=Now() + _HEAD_START_SECONDS if is_local else 0,
        submitted=Now(),
        ended=Now() if is_done else None,
    )
    return insertion.on_conflict_do_nothing().execution_options(preserve_rowcount=True)


def submit(connection: Connection, order: Order, result: Any = None) -> str:
    """Queue a job; or, given its `result`, record it as done."""
    job_id = uuid.uuid4().hex
    row = {
        "id": job_id,
        "idempotency_key": order.key or job_id,
        "digest": order.digest,
        "kind": order.kind,
        "state": "queued" if result is None else "done",
        "run": order.run,
        "generation": order.generation,
        "options": json.dumps(order.options),
        "attempt": 0,
        "losses": 0,
        "result": None if result is None else json.dumps(result),
        "is_provisional": order.is_provisional,
        "owner": people.acting.get(),
        "queue": order.kind,
        "run_or_empty": order.run or "",
        "owner_or_empty": people.acting.get() or "",
    }
    insertion = _insertion(connection.dialect.name, order.digest == LOCAL, result is not None)
    if connection.execute(insertion, row).rowcount == 0:  # it was sent twice at once
        return str(find_repeat(connection, order.key, order.digest))
    if order.matrix is not None:
        payload = {"job_id": job_id, "size": len(order.matrix), "matrix": order.matrix}
        connection.execute(payloads.insert(), payload)
    return job_id


_NEXT = (
    select(_job.id, _job.attempt, _job.options)
    .where(_job.state == "queued", _job.kind == bindparam("queue"), _job.due <= Now())
    .order_by(_job.turn, _job.submitted)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    update(jobs)
    .where(_job.id == bindparam("job"))
    .values(state="running", started=Now(), due=Now() + bindparam("lease"))
)
_MATRIX = (
    select(payloads.c.matrix)
    .where(payloads.c.job_id == bindparam("job"))
    .execution_options(binary=True)
)


def claim(connection: Connection, kind: str, worker: str, lease: float) -> Claim | None:
    """Take the job whose turn it is."""
    job = connection.execute(_NEXT, {"queue": kind}).first()
    if job is None:
        return None
    attempt = job.attempt + 1
    connection.execute(
        _CLAIM, {"job": job.id, "attempt": attempt, "worker": worker, "lease": lease}
    )
    return Claim(job.id, attempt, json.loads(job.options))


def read_matrix(connection: Connection, job_id: str) -> bytes | None:
    matrix: bytes | None = connection.scalar(_MATRIX, {"job": job_id})
    return matrix


def _held_by(claim: Claim) -> ColumnElement[bool]:
    return _is_mine if claim.attempt else _is_active & (_job.id == bindparam("job"))


def read_held(connection: Connection, claim: Claim, lock: bool = False) -> Held | None:
    """The job, if it is still this attempt's. With `lock` it stays so until the commit."""
    held = select(_job.run, _job.generation, _job.options, _job.digest).where(_held_by(claim))
    job = connection.execute(held.with_for_update() if lock else held, claim.parameters).first()
    if job is None:
        return None
    return Held(job.run, job.generation, json.loads(job.options), is_local=job.digest == LOCAL)


def set_time_limit(connection: Connection, job_id: str, time_limit: float) -> bool:
    """Change a job's time limit, which a running search follows. False if the job has ended."""
    job = read_held(connection, Claim(job_id), lock=True)
    if job:
        options = json.dumps(job.options | {"time_limit": time_limit})
        connection.execute(update(jobs).where(_job.id == job_id).values(options=options))
    return job is not None


def forgive_losses(connection: Connection, claim: Claim) -> None:
    """The job is making headway, so it is not what killed its earlier workers."""
    connection.execute(update(jobs).where(_is_mine).values(losses=0), claim.parameters)


def is_held(connection: Connection, claim: Claim) -> bool:
    return read_held(connection, claim) is not None


def renew(connection: Connection, claim: Claim, lease: float, progress: Any) -> None:
    renewal = update(jobs).where(_is_mine).values(due=Now() + lease, progress=json.dumps(progress))
    connection.execute(renewal, claim.parameters)


def release(connection: Connection, claim: Claim) -> None:
    """Give a job back, through no fault of its own."""
    connection.execute(
        update(jobs).where(_is_mine).values(state="queued", due=0, progress=None), claim.parameters
    )


_DROP_MATRIX = delete(payloads).where(payloads.c.job_id == bindparam("job"))


def finish(connection: Connection, claim: Claim, result: Any, keep_matrix: bool = False) -> None:
    _end(connection, claim, {"state": "done", "result": json.dumps(result)}, keep_matrix)


def fail(connection: Connection, claim: Claim, error: Exception) -> None:
    outcome = {"state": "failed", "error": str(error), "error_type": type(error).__name__}
    _end(connection, claim, outcome)


def _end(
    connection: Connection, claim: Claim, outcome: dict[str, str], keep_matrix: bool = False
) -> None:
    ending = update(jobs).where(_held_by(claim)).values(ended=Now(), progress=None)
    parameters = claim.parameters if claim.attempt else {"job": claim.id}
    if connection.execute(ending, parameters | outcome).rowcount == 1 and not keep_matrix:
        connection.execute(_DROP_MATRIX, {"job": claim.id})


def remove(connection: Connection, job_id: str) -> None:
    connection.execute(delete(jobs).where(_job.id == job_id))


def abort(connection: Connection, which: ColumnElement[bool], **outcome: str) -> None:
    """End the active jobs that meet a condition, whoever holds them, and drop their matrices."""
    ending = update(jobs).where(which, _is_active).values(ended=Now(), progress=None, **outcome)
    if connection.execute(ending).rowcount:
        ended = select(_job.id).where(_job.id == payloads.c.job_id, _job.state == outcome["state"])
        connection.execute(delete(payloads).where(ended.exists()))


def cancel(connection: Connection, job_id: str) -> None:
    abort(connection, _job.id == job_id, state="cancelled")


def _of_run(run: str, span: range | None = None) -> ColumnElement[bool]:
    return (_job.run == run) & (_job.kind == "analysis") & within(_job.generation, span)


def disown(connection: Connection, run: str, span: range | None, but: str = "") -> None:
    """Cut the jobs, `but` for one, off from generations that are leaving history. They stop, and
    can bring none back: a repeated idempotency key is a new request, and no job can be extended."""
    theirs = _of_run(run, span) & (_job.id != but)
    abort(connection, theirs, state="cancelled")
    connection.execute(delete(payloads).where(payloads.c.job_id.in_(select(_job.id).where(theirs))))
    connection.execute(update(jobs).where(theirs).values(idempotency_key=_job.id, options="{}"))


def remove_done(connection: Connection, run: str) -> None:
    connection.execute(delete(jobs).where(_of_run(run), _job.state == "done"))


def rename_run(connection: Connection, run: str, name: str) -> None:
    connection.execute(update(jobs).where(_job.run == run).values(run=name))


def confirm(connection: Connection, run: str, generation: int) -> None:
    """The generation has been sent again, so cancelling its first job no longer takes it away."""
    first = _of_run(run, range(generation, generation + 1)) & _job.is_provisional
    connection.execute(update(jobs).where(first).values(is_provisional=False))


@dataclass(frozen=True)
class Pending:
    id: str
    generation: int
    request: Request
    is_local: bool


def pending(connection: Connection, run: str, span: range | None = None) -> list[Pending]:
    """The run's analyses that have not ended, the oldest first."""
    active = select(_job.id, _job.generation, _job.options, _job.digest)
    rows = connection.execute(active.where(_of_run(run, span), _is_active).order_by(_job.submitted))
    return [
        Pending(row.id, row.generation, request_in(json.loads(row.options)), row.digest == LOCAL)
        for row in rows
    ]


def pending_generations(connection: Connection, run: str) -> set[int]:
    return set(connection.scalars(select(_job.generation).where(_of_run(run), _is_active)))


def count_pending(connection: Connection) -> dict[str, int]:
    """For each run, the generations whose analysis has not ended."""
    counts = select(_job.run, func.count(_job.generation.distinct()))
    counts = counts.where(_is_active, _job.kind == "analysis").group_by(_job.run)
    return dict(connection.execute(counts).all())
