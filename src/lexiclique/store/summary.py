"""Quartiles of a measure across runs. Quantiles are monotone, so those of the lower and the upper
ends of unproved values bracket the true ones."""

from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, FromClause, Select, Table, func, select

from lexiclique.diversity.measures import FIGURES
from lexiclique.diversity.settings import Settings
from lexiclique.exceptions import ConflictError, InputError
from lexiclique.results.fields import QUARTILES, SUMMARY, Row
from lexiclique.results.query import Query
from lexiclique.store.connection import Store
from lexiclique.store.results import read_settings
from lexiclique.store.runs import Found, among, within
from lexiclique.store.schema import curves, generations, settings


def summarize(store: Store, found: list[Found], query: Query) -> list[Row]:
    groups = pl.DataFrame(
        [(run.id, _group_of(run, query.by)) for run in found],
        {"run_id": pl.Int64, "group": pl.String},
        orient="row",
    )
    with store.reading() as connection:
        _refuse_mixed_settings(connection, found, query)
        values = _fetch(connection, _values(found, query))
    if "high" not in values.columns:
        values = values.with_columns(high="low")
    if "exact" not in values.columns:
        values = values.with_columns(exact=pl.col("low") == pl.col("high"))
    quartiles = {
        name + suffix: pl.col(end).quantile(share, "linear")
        for end, suffix in (("low", ""), ("high", "_upper"))
        for name, share in QUARTILES.items()
    }
    label = query.measure + ("" if query.epsilon is None else f" at ε = {query.epsilon}")
    return (
        values.join(groups, "run_id")
        .group_by("group", "generation")
        .agg(runs=pl.len(), exact=pl.col("exact").cast(pl.Boolean).all(), **quartiles)
        .with_columns(measure=pl.lit(label))
        .sort("group", "generation", nulls_last=True)
        .select(SUMMARY)
        .to_dicts()
    )


def _group_of(run: Found, by: str | None) -> str | None:
    if by is None or by == "run":
        return run.name if by else "all runs"
    if by not in run.tags:
        raise InputError(
            f"by: none of these runs has the tag {by!r}; "
            f"choose among {', '.join(['run', *run.tags])}"
        )
    return run.tags[by]


def _values(found: list[Found], query: Query) -> Select[Any]:
    """For each generation, the measure's lower end and, where it can be unproved, its upper end."""
    row, measure = generations.c, query.measure
    source: FromClause = generations
    ends: dict[str, Any] = {"low": row[measure]}
    if query.epsilon is not None:
        source, ends = curves, {"low": curves.c.k, "high": curves.c.k_upper}
        if measure == "bound":
            source = curves.join(generations)
            ends = {
                end: 4.0 * row.distinct / query.epsilon + 2.0 * k * row.cases
                for end, k in ends.items()
            }
        elif measure != "k":
            raise InputError(f"epsilon applies to the measures k and bound, not to {measure}")
    elif measure == "bound":
        ends = {"low": row.bound_lower, "high": row.bound, "exact": row.exact}
    elif measure == "k":
        ends |= {"high": row.k_upper, "exact": row.exact}
    elif measure in ("k_upper", "best_epsilon"):
        ends |= {"exact": row.exact}
    table = generations if query.epsilon is None else curves
    statement = select(
        *table.c["run_id", "generation"], *(column.label(end) for end, column in ends.items())
    )
    known = ends["low"].is_not(None) if query.epsilon is None else curves.c.epsilon == query.epsilon
    return statement.select_from(source).where(known, *_chosen(table, found, query))


def _chosen(table: Table, found: list[Found], query: Query) -> list[ColumnElement[bool]]:
    return [
        among(table.c.run_id, [run.id for run in found]),
        *within(table.c.generation, query.generations),
    ]


def _fetch(connection: Connection, statement: Select[Any]) -> pl.DataFrame:
    """Straight from the driver: making SQLAlchemy's rows would double the time."""
    with connection.execute(statement.execution_options(binary=True)) as result:
        schema = {
            name: pl.Float64 if place > 1 else pl.Int64 for place, name in enumerate(result.keys())
        }
        batches = iter(lambda: result.cursor.fetchmany(20_000), [])
        frames = [pl.DataFrame(rows, schema, orient="row", strict=False) for rows in batches]
    return pl.concat([pl.DataFrame(schema=schema), *frames])


def _refuse_mixed_settings(connection: Connection, found: list[Found], query: Query) -> None:
    names = set(FIGURES[query.measure].settings) - ({"epsilons"} if query.epsilon else set())
    stored = {row.id: read_settings(row) for row in connection.execute(select(settings))}
    relevant = {
        key: Settings(**{name: getattr(used, name) for name in names})
        for key, used in stored.items()
    }
    if len(set(relevant.values())) < 2:
        return
    users = (
        select(generations.c.settings_id, func.min(generations.c.run_id))
        .where(generations.c[query.measure].is_not(None), *_chosen(generations, found, query))
        .group_by(generations.c.settings_id)
    )
    run_names = {run.id: run.name for run in found}
    kinds = {
        relevant[used]: run_names[run_id]
        for used, run_id in connection.execute(users)
        if used in relevant
    }
    if len(kinds) > 1:
        (first, first_run), (second, second_run), *_ = kinds.items()
        raise ConflictError(
            f"{query.measure} cannot be compared across different settings: unlike {second_run!r}, "
            f"{first_run!r} has generations with {first.against(second)}; narrow the choice of runs"
        )
