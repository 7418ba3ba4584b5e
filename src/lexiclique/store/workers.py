"""The workers' signs of life."""

from sqlalchemy import Connection, delete, func, select

from lexiclique.results.fields import Row
from lexiclique.store.dialects import Now, upsert
from lexiclique.store.schema import jobs, pieces, workers

SIGN_SECONDS = 2  # between a worker's signs
_LIVE_SECONDS = 5 * SIGN_SECONDS  # a busy machine may miss a few signs
_FORGET_SECONDS = 3_600

_worker = workers.c
_is_live = _worker.seen > Now() - _LIVE_SECONDS
_running = select(jobs.c.id).where(jobs.c.worker == _worker.name, jobs.c.state == "running")
_helping = select(pieces.c.job_id).where(pieces.c.worker == _worker.name, pieces.c.report.is_(None))


def sign(connection: Connection, name: str, queue: str, threads: int) -> None:
    row = {"name": name, "queue": queue, "threads": threads, "seen": Now()}
    insertion = upsert(connection, workers).values(row)
    connection.execute(insertion.on_conflict_do_update(index_elements=["name"], set_=row))


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(_worker.name == name))


def forget_silent(connection: Connection) -> None:
    connection.execute(delete(workers).where(_worker.seen < Now() - _FORGET_SECONDS))


def count_live(connection: Connection, queue: str) -> int:
    return connection.scalar(select(func.count()).where(_is_live, _worker.queue == queue)) or 0


def spare_threads(connection: Connection) -> list[int]:
    """The threads of each live analysis worker that has no job of its own."""
    spare = (_is_live, _worker.queue == "analysis", ~_running.exists())
    return list(connection.scalars(select(_worker.threads).where(*spare)))


def describe_all(connection: Connection) -> list[Row]:
    listed = select(
        *_worker["name", "queue", "threads", "seen"],
        (Now() - _worker.seen).label("silent"),
        _is_live.label("live"),
        _running.limit(1).scalar_subquery().label("job"),
        _helping.limit(1).scalar_subquery().label("helping"),
    )
    return [row._asdict() for row in connection.execute(listed.order_by(_worker.queue, "name"))]
