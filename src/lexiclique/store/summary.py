"""Quartiles of a measure across runs. Quantiles are monotone, so those of the lower and the upper
ends of unproved values bracket the true ones."""

from typing import Any

import polars as pl
from sqlalchemy import Connection, Select, select

from lexiclique.diversity.settings import Settings
from lexiclique.exceptions import ConflictError, InputError
from lexiclique.fields import QUARTILES, SUMMARY, Row
from lexiclique.query import Query
from lexiclique.store.connection import Store
from lexiclique.store.queries import within
from lexiclique.store.results import read_settings
from lexiclique.store.runs import Found, among
from lexiclique.store.schema import curves, generations, settings

_CURVE_SETTINGS = ("maximize", "tolerance", "epsilons")
_SETTINGS_THAT_MATTER = {
    "clusters": ("maximize", "tolerance", "threshold", "inclusive"),
    "best_total_error": ("maximize",),
    "evaluations": ("maximize", "tolerance"),
    **dict.fromkeys(("best_epsilon", "k", "k_upper", "bound"), _CURVE_SETTINGS),
}


def summarize(store: Store, found: list[Found], query: Query) -> list[Row]:
    groups = pl.DataFrame(
        [(run.id, _group_of(run, query.by)) for run in found],
        {"run_id": pl.Int64, "group": pl.String},
        orient="row",
    )
    with store.reading() as connection:
        values = _fetch(connection, _values(found, query))
        _refuse_mixed_settings(connection, values, found, query)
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
    statement = select(row.run_id, row.generation, row.settings_id)
    ends: dict[str, Any] = {"low": row[measure]}
    if query.epsilon is not None:
        if measure not in ("k", "bound"):
            raise InputError(f"epsilon applies to the measures k and bound, not to {measure}")
        statement = statement.join_from(generations, curves).where(
            curves.c.epsilon == query.epsilon
        )
        ends = {"low": curves.c.k, "high": curves.c.k_upper}
        if measure == "bound":
            ends = {
                end: 4.0 * row.distinct / query.epsilon + 2.0 * k * row.cases
                for end, k in ends.items()
            }
    elif measure == "bound":
        ends = {"low": row.bound_lower, "high": row.bound, "exact": row.exact}
    elif measure == "k":
        ends |= {"high": row.k_upper, "exact": row.exact}
    elif measure in ("k_upper", "best_epsilon"):
        ends |= {"exact": row.exact}
    return statement.add_columns(*(column.label(end) for end, column in ends.items())).where(
        among(row.run_id, [run.id for run in found]),
        ends["low"].is_not(None),
        *within(row.generation, query.generations),
    )


def _fetch(connection: Connection, statement: Select[Any]) -> pl.DataFrame:
    """Straight from the driver: making SQLAlchemy's rows would double the time."""
    with connection.execute(statement) as result:
        schema = {
            name: pl.Float64 if place > 2 else pl.Int64 for place, name in enumerate(result.keys())
        }
        batches = iter(lambda: result.cursor.fetchmany(20_000), [])
        frames = [pl.DataFrame(rows, schema, orient="row", strict=False) for rows in batches]
    return pl.concat([pl.DataFrame(schema=schema), *frames])


def _refuse_mixed_settings(
    connection: Connection, values: pl.DataFrame, found: list[Found], query: Query
) -> None:
    names = set(_SETTINGS_THAT_MATTER.get(query.measure, ())) - (
        {"epsilons"} if query.epsilon else set()
    )
    users = dict(values.group_by("settings_id").agg(pl.col("run_id").min()).iter_rows())
    kinds: dict[Settings, str] = {}
    for row in connection.execute(select(settings).where(among(settings.c.id, users))):
        used = read_settings(row)
        relevant = Settings(**{name: getattr(used, name) for name in names})
        kinds[relevant] = next(run.name for run in found if run.id == users[row.id])
    if len(kinds) > 1:
        (first, first_run), (second, second_run), *_ = kinds.items()
        raise ConflictError(
            f"{query.measure} cannot be compared across different settings: unlike {second_run!r}, "
            f"{first_run!r} has generations with {first.against(second)}; narrow the choice of runs"
        )
