"""The saved state of unproved searches. Each goes when its generation or its job's matrix does."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, select

from lexiclique.store.dialects import within
from lexiclique.store.schema import checkpoints

_column = checkpoints.c


@dataclass(frozen=True)
class Place:
    """A stored generation, or else a job that has a matrix of its own."""

    run_id: int | None = None
    generation: int | None = None
    job_id: str | None = None

    @property
    def condition(self) -> ColumnElement[bool]:
        if self.job_id:
            return _column.job_id == self.job_id
        return (_column.run_id == self.run_id) & (_column.generation == self.generation)


def read(connection: Connection, place: Place) -> bytes | None:
    chosen = select(_column.state).where(place.condition).execution_options(binary=True)
    state: bytes | None = connection.scalar(chosen)
    return state


def write(connection: Connection, place: Place, state: bytes | None) -> None:
    """Replace the checkpoint at a place; None only removes it."""
    connection.execute(delete(checkpoints).where(place.condition))
    if state:
        connection.execute(checkpoints.insert(), vars(place) | {"state": state})


def drop(connection: Connection, run_id: int, span: range | None) -> None:
    chosen = (_column.run_id == run_id, within(_column.generation, span))
    connection.execute(delete(checkpoints).where(*chosen))
