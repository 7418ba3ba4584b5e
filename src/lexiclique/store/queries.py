"""Answering queries with rows. Runs are fetched a few at a time, so any result can be streamed."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Select, case, func, select

from lexiclique import limits
from lexiclique.diversity.similarity import bound_terms
from lexiclique.exceptions import InputError
from lexiclique.results import fields
from lexiclique.results.fields import Row
from lexiclique.results.query import Query
from lexiclique.store.connection import Store
from lexiclique.store.results import read_tolerance
from lexiclique.store.runs import Found, among, find, within
from lexiclique.store.schema import curves, generations, settings

_RUNS_AT_ONCE = 20


def stream(store: Store, kind: str, query: Query) -> Iterator[Row]:
    """A bad query raises at once, before any row is asked for."""
    with store.reading() as connection:
        found = find(connection, query)
    if query.epsilon is not None:
        _check_epsilon(store, found, query.epsilon)
    if kind == "summary":
        from lexiclique.store.summary import summarize  # loads Polars

        return iter(summarize(store, found, query))
    return {"history": _history, "curves": _curves, "runs": _runs}[kind](store, found, query)


def _check_epsilon(store: Store, found: list[Found], epsilon: float) -> None:
    points = select(curves.c.epsilon).where(among(curves.c.run_id, [run.id for run in found]))
    with store.reading() as connection:
        if connection.scalar(points.where(curves.c.epsilon == epsilon).limit(1)):
            return
        if stored := sorted(set(connection.scalars(points.limit(limits.EPSILONS)))):
            raise InputError(
                f"epsilon {epsilon} is on no stored curve; they have {', '.join(map(str, stored))}"
            )


def _by_run(
    store: Store, found: list[Found], statement: Select[Any]
) -> Iterator[tuple[Found, Sequence[Any]]]:
    """Each row of a statement over `generations`, with its run, in the order of `found`."""
    for start in range(0, len(found), _RUNS_AT_ONCE):
        some = found[start : start + _RUNS_AT_ONCE]
        rows: dict[int, list[Any]] = {run.id: [] for run in some}
        chosen = statement.add_columns(generations.c.run_id).where(
            among(generations.c.run_id, rows)
        )
        with store.reading() as connection:
            for row in connection.execute(chosen).all():
                rows[row[-1]].append(row[:-1])
        yield from ((run, row) for run in some for row in rows[run.id])


def _history(store: Store, found: list[Found], query: Query) -> Iterator[Row]:
    statement = (
        select(*(generations.c[name] for name in fields.HISTORY[1:-1]), settings.c.tolerance)
        .join_from(generations, settings)
        .where(*within(generations.c.generation, query.generations))
        .order_by(generations.c.run_id, generations.c.generation)
    )
    tolerance = cache(read_tolerance)
    for run, row in _by_run(store, found, statement):
        values = (run.name, *row[:-1], tolerance(row[-1]))
        yield dict(zip(fields.HISTORY, values, strict=True)) | run.tags


def _curves(store: Store, found: list[Found], query: Query) -> Iterator[Row]:
    statement = (
        select(
            *curves.c["generation", "epsilon", "k", "k_upper"],
            *generations.c["distinct", "cases", "worst_case", "evaluations"],
            *settings.c["maximize", "tolerance", "threshold", "inclusive"],
        )
        .select_from(generations.join(settings).join(curves))
        .where(*within(curves.c.generation, query.generations))
        .order_by(curves.c.run_id, curves.c.generation, curves.c.epsilon)
    )
    if query.epsilon is not None:
        statement = statement.where(curves.c.epsilon == query.epsilon)
    tolerance = cache(read_tolerance)
    for run, row in _by_run(store, found, statement):
        _, epsilon, k, k_upper, distinct, cases = row[:6]
        terms = bound_terms(epsilon, k_upper, distinct, cases)
        values = (run.name, *row[:4], k == k_upper, *terms, *row[6:9], tolerance(row[9]), *row[10:])
        yield dict(zip(fields.CURVES, values, strict=True)) | run.tags


def _runs(store: Store, found: list[Found], _: Query) -> Iterator[Row]:
    run_id, number = generations.c["run_id", "generation"]
    unproved = func.count(case((~generations.c.exact, 1)))
    statement = select(
        run_id,
        func.count(),
        func.min(number),
        func.max(number),
        unproved,
        func.min(generations.c.settings_id),
    )
    with store.reading() as connection:
        rows = connection.execute(
            statement.where(among(run_id, [run.id for run in found])).group_by(run_id)
        )
        counts = {row[0]: row[1:] for row in rows}
        tolerances = {
            row.id: read_tolerance(row.tolerance) for row in connection.execute(select(settings))
        }
    for run in found:
        *figures, used = counts.get(run.id, (0, None, None, 0, None))
        values = (run.name, *figures, tolerances.get(used))
        yield dict(zip(fields.RUNS, values, strict=True)) | run.tags
