"""Pieces of a running search, lent to idle workers.

    offered ──take──▶ taken ──give_back──▶ reported

The search that lends a piece goes on counting it as open until it has read the report. So a piece
that is lost, or done twice, costs only time.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, update

from lexiclique.store.dialects import Now
from lexiclique.store.jobs import Claim
from lexiclique.store.schema import jobs, pieces

_piece = pieces.c


@dataclass(frozen=True)
class Piece:
    job_id: str
    attempt: int
    number: int
    identity: str  # of the graphs
    cutoff: int
    seconds: float
    work: bytes

    @property
    def condition(self) -> ColumnElement[bool]:
        return _lent_by(Claim(self.job_id, self.attempt)) & (_piece.number == self.number)


def _lent_by(claim: Claim) -> ColumnElement[bool]:
    return (_piece.job_id == claim.id) & (_piece.attempt == claim.attempt)


def offer(connection: Connection, piece: Piece, lease: float) -> None:
    connection.execute(pieces.insert().values(due=Now() + lease), vars(piece))


_OFFERED = (
    select(*_piece[*Piece.__dataclass_fields__])
    .join(jobs, (jobs.c.id == _piece.job_id) & (jobs.c.attempt == _piece.attempt))
    .where(_piece.worker.is_(None), jobs.c.state == "running")
    .order_by(_piece.due)
    .limit(1)
    .with_for_update(skip_locked=True, of=pieces)
)


def take(connection: Connection, worker: str, lease: float) -> Piece | None:
    row = connection.execute(_OFFERED).first()
    if row is None:
        return None
    piece = Piece(**row._asdict())
    connection.execute(
        update(pieces).where(piece.condition).values(worker=worker, due=Now() + lease)
    )
    return piece


def renew(connection: Connection, piece: Piece, lease: float) -> bool:
    """False if its search no longer waits for it."""
    renewal = update(pieces).where(piece.condition).values(due=Now() + lease)
    return connection.execute(renewal).rowcount == 1


def give_back(connection: Connection, piece: Piece, report: bytes) -> None:
    connection.execute(update(pieces).where(piece.condition).values(report=report))


def abandon(connection: Connection, worker: str) -> None:
    """Make a dead worker's pieces overdue, so that their searches take them back at once."""
    connection.execute(update(pieces).where(_piece.worker == worker).values(due=0))


def survey(connection: Connection, claim: Claim) -> list[Any]:
    """Each lent piece's `number`, `worker`, `report` and whether it `is_overdue`."""
    columns = (*_piece["number", "worker", "report"], (_piece.due < Now()).label("is_overdue"))
    return list(connection.execute(select(*columns).where(_lent_by(claim))))


def withdraw(connection: Connection, claim: Claim, numbers: list[int]) -> None:
    connection.execute(delete(pieces).where(_lent_by(claim), _piece.number.in_(numbers)))


def withdraw_all(connection: Connection, claim: Claim) -> None:
    """Delete this attempt's pieces, and any that earlier attempts left."""
    theirs = (_piece.job_id == claim.id, _piece.attempt <= claim.attempt)
    connection.execute(delete(pieces).where(*theirs))
