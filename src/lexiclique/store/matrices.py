"""The matrices that are kept, so that generations can be measured again."""

from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from lexiclique import limits
from lexiclique.results.entry import Keep
from lexiclique.results.parcel import Kept
from lexiclique.store import jobs
from lexiclique.store.dialects import among, within
from lexiclique.store.runs import Locked
from lexiclique.store.schema import matrices

_THIN_TO = 0.95  # of the budget, so that small matrices need no thinning at every generation

_column = matrices.c
_is_this = (_column.run_id == bindparam("run")) & (_column.generation == bindparam("number"))
_KEEP = select(_column.keep).where(_is_this)
_READ = select(_column.matrix).where(_is_this).execution_options(binary=True)
_UNDER_BUDGET = (_column.run_id == bindparam("run")) & (_column.keep == Keep.AUTO.value)
_BUDGET_USED = select(func.sum(_column.size)).where(_UNDER_BUDGET)


def read_keep(connection: Connection, run_id: int, generation: int) -> Keep | None:
    keep = connection.scalar(_KEEP, {"run": run_id, "number": generation})
    return None if keep is None else Keep(keep)


def put(connection: Connection, run_id: int, generation: int, packed: bytes, keep: Keep) -> None:
    """A matrix that is there already stays for the longer of the two times."""
    before = read_keep(connection, run_id, generation)
    if before is None:
        row = {"run_id": run_id, "generation": generation, "size": len(packed), "matrix": packed}
        connection.execute(matrices.insert(), row | {"keep": keep.value})
    elif keep.outlasts(before):
        longer = update(matrices).where(_is_this).values(keep=keep.value)
        connection.execute(longer, {"run": run_id, "number": generation})


def read(connection: Connection, run_id: int, generation: int) -> bytes | None:
    packed: bytes | None = connection.scalar(_READ, {"run": run_id, "number": generation})
    return packed


def read_all(
    connection: Connection, run_id: int, span: range | None, with_values: bool = False
) -> dict[int, Kept]:
    chosen: Any = select(_column.generation, _column.keep, _column.size)
    if with_values:
        chosen = chosen.add_columns(_column.matrix)
    chosen = chosen.where(*_in_span(run_id, span)).execution_options(binary=True)
    return {
        row.generation: Kept(Keep(row.keep), row.size, row.matrix if with_values else b"")
        for row in connection.execute(chosen.order_by(_column.generation))
    }


def drop(connection: Connection, run: Locked, span: range | None) -> None:
    """Delete matrices. One that a pending analysis needs is marked, and goes when that ends."""
    needed = among(_column.generation, jobs.pending_generations(connection, run.name))
    chosen = _in_span(run.id, span)
    connection.execute(update(matrices).where(*chosen, needed).values(keep=Keep.NEVER.value))
    connection.execute(delete(matrices).where(*chosen, ~needed))


def release(connection: Connection, run: Locked, generation: int, is_unproved: bool) -> None:
    """When a generation's analysis has ended: drop what is no longer to be kept."""
    keep = read_keep(connection, run.id, generation)
    if keep == Keep.AUTO:
        _thin(connection, run)
    elif keep == Keep.NEVER or (keep == Keep.UNPROVED and not is_unproved):
        drop(connection, run, range(generation, generation + 1))


def _in_span(run_id: int, span: range | None) -> tuple[ColumnElement[bool], ...]:
    return _column.run_id == run_id, within(_column.generation, span)


def _thin(connection: Connection, run: Locked) -> None:
    if connection.execute(_BUDGET_USED, {"run": run.id}).scalar_one() <= limits.KEPT_BYTES:
        return
    pending = jobs.pending_generations(connection, run.name)
    listed = connection.execute(
        select(_column.generation, _column.size).where(_UNDER_BUDGET), {"run": run.id}
    )
    sizes = {number: size for number, size in listed if number not in pending}
    if sum(sizes.values()) > limits.KEPT_BYTES:
        surplus = choose_surplus(sizes, int(_THIN_TO * limits.KEPT_BYTES))
        chosen = (_column.run_id == run.id, among(_column.generation, surplus))
        connection.execute(delete(matrices).where(*chosen))


def choose_surplus(sizes: dict[int, int], budget: int) -> list[int]:
    """The generations to drop, so that the rest fit. Each is the one that leaves the shortest gap;
    the first and the last go only when no other is left."""
    kept = np.array(sorted(sizes))
    total = sum(sizes.values())
    surplus = []
    while total > budget:
        gaps_left = kept[2:] - kept[:-2]
        place = int(gaps_left.argmin()) + 1 if len(gaps_left) else 0
        surplus.append(int(kept[place]))
        total -= sizes[surplus[-1]]
        kept = np.delete(kept, place)
    return surplus
