"""One measure's values for many runs, as arrays."""

from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, FromClause, Integer, Select, cast, or_, select

from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.results.query import Query
from lexiclique.store import logged as logged_values
from lexiclique.store.dialects import among, within
from lexiclique.store.schema import curves, generations, logged, runs


@dataclass(frozen=True)
class Values:
    """An item for each run and generation. An unproved value lies from `low` to `high`."""

    run_id: NDArray[np.int64]
    generation: NDArray[np.int64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    exact: NDArray[np.bool_]

    def take(self, places: Any) -> "Values":
        return Values(*(getattr(self, field.name)[places] for field in fields(self)))


def check_measure(connection: Connection, measure: str, run_ids: list[int]) -> None:
    if measure in FIGURES or not run_ids:
        return
    one = select(logged.c.name).where(logged.c.name == measure, among(logged.c.run_id, run_ids))
    if not connection.scalar(one.limit(1)):
        known = ", ".join([*FIGURES, *logged_values.names(connection, run_ids)])
        raise InputError(f"measure must be one of {known}, not {measure!r}")


def chosen(table: Any, run_ids: list[int] | None, query: Query) -> list[ColumnElement[bool]]:
    conditions = [within(table.c.generation, query.generations)]
    if run_ids is not None:
        conditions.append(among(table.c.run_id, run_ids))
    if query.samples is not None:
        is_sample = generations.c.sample_of.is_not(None)
        conditions.append(is_sample if query.samples else ~is_sample)
    return conditions


def runs_having(
    connection: Connection, measure: str | None, run_ids: list[int], query: Query
) -> set[int]:
    """Stops at each run's first value, so it is quick however long they are."""
    if measure is None:
        tables = (generations, logged)
        values = [
            select(each.c.run_id).where(within(each.c.generation, query.generations))
            for each in tables
        ]
    else:
        values = [_statement(measure, None, query)]
    has_some = (each.where(each.selected_columns.run_id == runs.c.id).exists() for each in values)
    return set(
        connection.scalars(select(runs.c.id).where(among(runs.c.id, run_ids), or_(*has_some)))
    )


def fetch_values(connection: Connection, measure: str, run_ids: list[int], query: Query) -> Values:
    statement = _statement(measure, run_ids, query).execution_options(binary=True)
    # Straight from the driver: making SQLAlchemy's rows would double the time.
    with connection.execute(statement) as result:
        names = list(result.keys())
        batches = iter(lambda: result.cursor.fetchmany(20_000), [])
        flat = [np.fromiter(chain.from_iterable(rows), np.float64) for rows in batches]
    table = np.concatenate([np.empty(0), *flat]).reshape(-1, len(names))
    columns: dict[str, NDArray[np.float64]] = dict(zip(names, table.T, strict=True))
    low = columns["low"]
    high = columns.get("high", low)
    return Values(
        run_id=columns["run_id"].astype(np.int64),
        generation=columns["generation"].astype(np.int64),
        low=low,
        high=high,
        exact=columns["exact"] == 1 if "exact" in columns else low == high,
    )


def _statement(measure: str, run_ids: list[int] | None, query: Query) -> Select[Any]:
    if query.epsilon is not None:
        table, ends = curves, _ends_at(measure, query.epsilon)
        known = curves.c.epsilon == query.epsilon
    elif measure in FIGURES:
        table, ends = generations, _ends(measure)
        known = ends["low"].is_not(None)
    else:
        table, ends = logged, {"low": logged.c.value}
        known = (logged.c.name == measure) & logged.c.value.is_not(None)
    source: FromClause = table
    if table is not generations and (measure == "bound" or query.samples is not None):
        same_place = (generations.c[name] == table.c[name] for name in ("run_id", "generation"))
        source = table.join(generations, next(same_place) & next(same_place))
    labelled = (column.label(end) for end, column in ends.items())
    statement = select(*table.c["run_id", "generation"], *labelled).select_from(source)
    return statement.where(known, *chosen(table, run_ids, query))


def _ends(measure: str) -> dict[str, Any]:
    row = generations.c
    if FIGURES[measure].measure != "similarity":
        return {"low": row[measure]}
    intervals = {"bound": (row.bound_lower, row.bound), "k": (row.k, row.k_upper)}
    low, high = intervals.get(measure, (row[measure], row[measure]))
    return {"low": low, "high": high, "exact": cast(row.exact, Integer)}


def _ends_at(measure: str, epsilon: float) -> dict[str, Any]:
    ends: dict[str, Any] = {"low": curves.c.k, "high": curves.c.k_upper}
    if measure == "k":
        return ends
    if measure != "bound":
        raise InputError(f"epsilon applies to the measures k and bound, not to {measure}")
    row = generations.c
    return {end: 4.0 * row.distinct / epsilon + 2.0 * k * row.cases for end, k in ends.items()}
