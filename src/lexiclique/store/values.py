"""One measure's values for many runs, as arrays."""

from dataclasses import dataclass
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

_ROWS_AT_ONCE = 20_000  # more take more memory as Python objects; fewer take more calls


@dataclass(frozen=True)
class Series:
    """An item for each run and generation. An unproved value lies from `low` to `high`."""

    run_id: NDArray[np.int64]
    generation: NDArray[np.int64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    exact: NDArray[np.bool_]

    def take(self, places: Any) -> "Series":
        return Series(**{name: column[places] for name, column in vars(self).items()})

    def followed_by(self, other: "Series") -> "Series":
        ours, theirs = vars(self), vars(other)
        return Series(**{name: np.concatenate([ours[name], theirs[name]]) for name in ours})


def check_measure(connection: Connection, measure: str, run_ids: list[int]) -> None:
    if measure in FIGURES or not run_ids:
        return
    one = select(logged.c.name).where(logged.c.name == measure, among(logged.c.run_id, run_ids))
    if not connection.scalar(one.limit(1)):
        known = ", ".join([*FIGURES, *logged_values.names(connection, run_ids)])
        raise InputError(f"measure must be one of {known}, not {measure!r}")


def chosen(table: Any, run_ids: list[int] | None, query: Query) -> list[ColumnElement[bool]]:
    """The conditions that keep a table's rows to these runs and the query's generations. With
    `samples`, the statement must include the table `generations`."""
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
    """The runs with a value of the measure or, for None, with anything stored. It stops at each
    run's first value, so it is quick however long they are."""
    if measure is None:
        sources = [
            select(table.c.run_id).where(within(table.c.generation, query.generations))
            for table in (generations, logged)
        ]
    else:
        sources = [_statement(measure, None, query)]
    has_row = [rows.where(rows.selected_columns.run_id == runs.c.id).exists() for rows in sources]
    having = select(runs.c.id).where(among(runs.c.id, run_ids), or_(*has_row))
    return set(connection.scalars(having))


def fetch_values(connection: Connection, measure: str, run_ids: list[int], query: Query) -> Series:
    statement = _statement(measure, run_ids, query).execution_options(binary=True)
    # Straight from the driver: making SQLAlchemy's rows would double the time.
    with connection.execute(statement) as result:
        names = list(result.keys())
        batches = iter(lambda: result.cursor.fetchmany(_ROWS_AT_ONCE), [])
        flat = [np.fromiter(chain.from_iterable(rows), np.float64) for rows in batches]
    table = np.concatenate([np.empty(0), *flat]).reshape(-1, len(names))
    columns: dict[str, NDArray[np.float64]] = dict(zip(names, table.T, strict=True))
    low = columns["low"]
    high = columns.get("high", low)
    return Series(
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
        same_run = generations.c.run_id == table.c.run_id
        same_generation = generations.c.generation == table.c.generation
        source = table.join(generations, same_run & same_generation)
    labelled = (column.label(end) for end, column in ends.items())
    statement = select(*table.c["run_id", "generation"], *labelled).select_from(source)
    return statement.where(known, *chosen(table, run_ids, query))


def _ends(measure: str) -> dict[str, Any]:
    """The columns that give a figure's `low` end and, if it can be unproved, `high` and `exact`."""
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
    row = generations.c  # the bound is 4N/ε + 2kC
    return {end: 4.0 * row.distinct / epsilon + 2.0 * k * row.cases for end, k in ends.items()}
