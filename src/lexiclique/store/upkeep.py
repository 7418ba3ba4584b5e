"""Finding the jobs that need help: those that are lost, wait unnoticed or are old."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select, update

from lexiclique.store.dialects import Now
from lexiclique.store.jobs import abort
from lexiclique.store.schema import jobs, payloads
from lexiclique.system.environment import Environment

_RETRY_SECONDS = 0.5  # the pause is 0, 1, 3, 7 … times this, as a job's losses mount

_job = jobs.c


@dataclass(frozen=True)
class Lost:
    """A running job without a worker, as it was when it was found."""

    id: str
    attempt: int
    losses: int
    due: float


def find_lost(connection: Connection, worker: str | None = None) -> list[Lost]:
    """The running jobs whose lease has run out, or that a `worker` held when it died."""
    is_lost = _job.due < Now() if worker is None else _job.worker == worker
    running = select(_job.id, _job.attempt, _job.losses, _job.due).where(_job.state == "running")
    return [Lost(**row._asdict()) for row in connection.execute(running.where(is_lost))]


def recover(connection: Connection, lost: Lost, max_attempts: int) -> None:
    """Queue a lost job again, after a pause that lets others pass; or give up on it."""
    same = (_job.id == lost.id) & (_job.attempt == lost.attempt) & (_job.state == "running")
    same &= _job.due == lost.due  # unless it has been renewed since
    if lost.losses + 1 >= max_attempts:
        reason = f"its worker died or froze on each of {max_attempts} attempts; is memory short?"
        abort(connection, same, state="failed", error=reason, error_type="JobError")
    else:
        pause = _RETRY_SECONDS * (2**lost.losses - 1)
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
    return dict(counts.all())


def expire(connection: Connection, limits: Environment) -> None:
    """Forget old jobs, and the oldest matrices that are kept for unproved analyses."""
    _forget_ended(connection, "selection", limits.keep_selections_seconds)
    _forget_ended(connection, "analysis", limits.keep_analyses_seconds)
    _drop_oldest_matrices(connection, limits.keep_unproved_bytes)


def _forget_ended(connection: Connection, kind: str, seconds: float) -> None:
    has_ended = _job.state.in_(("done", "failed", "cancelled"))
    is_old = (_job.submitted < Now() - seconds) & (_job.ended < Now() - seconds)
    connection.execute(delete(jobs).where(has_ended, _job.kind == kind, is_old))


def _drop_oldest_matrices(connection: Connection, budget: int) -> None:
    with_newer = func.sum(payloads.c.size).over(order_by=_job.ended.desc()).label("total")
    kept = (
        select(_job.id, with_newer)
        .join_from(payloads, jobs)
        .where(_job.state == "done", _job.kind == "analysis")
        .subquery()
    )
    excess = select(kept.c.id).where(kept.c.total > budget)
    connection.execute(delete(payloads).where(payloads.c.job_id.in_(excess)))
