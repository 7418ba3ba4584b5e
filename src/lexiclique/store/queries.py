"""Answering queries with rows. Runs are fetched a few at a time, so any result can be streamed."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Select, bindparam, case, func, literal, select, union

from lexiclique import limits
from lexiclique.diversity.measures import FIGURES, label_of
from lexiclique.diversity.similarity import bound_terms
from lexiclique.exceptions import InputError
from lexiclique.results.fields import HISTORY, RUNS, Row, with_tags
from lexiclique.results.query import Query
from lexiclique.store import jobs, logged, schema
from lexiclique.store.connection import Store
from lexiclique.store.dialects import among, within
from lexiclique.store.generations import read_tolerance
from lexiclique.store.outcomes import outcomes
from lexiclique.store.runs import Found, find
from lexiclique.store.schema import curves, generations, matrices, settings
from lexiclique.store.summary import summarize
from lexiclique.store.values import runs_having

_RUNS_AT_ONCE = 20  # more need fewer queries, but more memory
_HOLES_SHOWN = 5

_TOLERANCE = func.coalesce(generations.c.auto_tolerance, settings.c.tolerance).label("tolerance")


def stream(store: Store, kind: str, query: Query) -> Iterator[Row]:
    """A bad query raises at once, before any row is asked for."""
    with store.reading() as connection:
        found = find(connection, query)
        if query.epsilon is not None:
            _check_epsilon(connection, found, query.epsilon)
    return iter(_ANSWERS[kind](store, found, query))


def _ids(found: list[Found]) -> list[int]:
    return [run.id for run in found]


def _check_epsilon(connection: Connection, found: list[Found], epsilon: float) -> None:
    points = select(curves.c.epsilon).where(among(curves.c.run_id, _ids(found)))
    if connection.scalar(points.where(curves.c.epsilon == epsilon).limit(1)):
        return
    stored = sorted(set(connection.scalars(points.limit(limits.EPSILONS))))
    if stored:
        raise InputError(
            f"epsilon {epsilon} is on no stored curve; they have {', '.join(map(str, stored))}"
        )


def _by_run(
    store: Store, found: list[Found], statement: Select[Any]
) -> Iterator[tuple[Found, list[Any]]]:
    """Each run with its rows, in the order of `found`. The statement takes the parameter `runs`,
    and its last column is the run's id."""
    for start in range(0, len(found), _RUNS_AT_ONCE):
        some = found[start : start + _RUNS_AT_ONCE]
        rows: dict[int, list[Any]] = {run.id: [] for run in some}
        with store.reading() as connection:
            for row in connection.execute(statement, {"runs": list(rows)}).all():
                rows[row[-1]].append(row)
        yield from ((run, rows[run.id]) for run in some)


_FIGURES = generations.c["generation", *FIGURES, "exact"]
_IS_CHOSEN = generations.c.run_id.in_(bindparam("runs", expanding=True))
_HISTORY = (
    select(*_FIGURES, _TOLERANCE, *generations.c["sample_of", "run_id"])
    .join_from(generations, settings)
    .where(_IS_CHOSEN)
    .order_by(generations.c.run_id, generations.c.generation)
)
_ALL_CHOSEN: Any = bindparam("runs", expanding=True, literal_execute=True)
_OPTIONAL_FIELDS = union(
    select(schema.logged.c.name).where(schema.logged.c.run_id.in_(_ALL_CHOSEN)),
    select(literal("sample_of")).where(
        generations.c.run_id.in_(_ALL_CHOSEN), generations.c.sample_of.is_not(None)
    ),
)


def _history(store: Store, found: list[Found], query: Query) -> Iterator[Row]:
    """`sample_of` and each logged value are fields only where one of the runs has them."""
    with store.reading() as connection:
        optional = sorted(connection.scalars(_OPTIONAL_FIELDS, {"runs": _ids(found)}))
    statement = _HISTORY.where(within(generations.c.generation, query.generations))
    tolerance = cache(read_tolerance)
    for run, stored in _by_run(store, found, statement):
        rows = [
            dict(zip(HISTORY, (run.name, *figures, tolerance(tolerance_text)), strict=True))
            for *figures, tolerance_text, _sample_of, _run_id in stored
        ]
        if optional:
            with store.reading() as connection:
                values = logged.read(connection, run.id, query.generations)
            for row in stored:
                if row.sample_of:
                    values.setdefault(row.generation, {})["sample_of"] = row.sample_of
            blank = dict.fromkeys([*HISTORY, *optional]) | {"run": run.name}
            rows = _with_optional(rows, values, blank)
        yield from (with_tags(row, run.tags) for row in rows)


def _with_optional(rows: list[Row], values: dict[int, Row], blank: Row) -> list[Row]:
    """A generation that was logged, but not recorded, gets a row too."""
    recorded = {row["generation"]: row for row in rows}
    return [
        blank | {"generation": number} | recorded.get(number, {}) | values.get(number, {})
        for number in sorted(recorded.keys() | values.keys())
    ]


def _curves(store: Store, found: list[Found], query: Query) -> Iterator[Row]:
    statement = (
        select(
            *curves.c["generation", "epsilon", "k", "k_upper"],
            generations.c.distinct.label("vertices"),
            *generations.c["cases", "worst_case", "evaluations"],
            *settings.c["maximize", "threshold", "inclusive"],
            _TOLERANCE,
            curves.c.run_id,
        )
        .select_from(generations.join(settings).join(curves))
        .where(_IS_CHOSEN, within(curves.c.generation, query.generations))
        .order_by(curves.c.run_id, curves.c.generation, curves.c.epsilon)
    )
    if query.epsilon is not None:
        statement = statement.where(curves.c.epsilon == query.epsilon)
    tolerance = cache(read_tolerance)
    for run, points in _by_run(store, found, statement):
        for point in points:
            epsilon, k, k_upper = point.epsilon, point.k, point.k_upper
            bound, pool_term, case_term = bound_terms(epsilon, k_upper, point.vertices, point.cases)
            yield {
                "run": run.name,
                "generation": point.generation,
                "epsilon": epsilon,
                "k": k,
                "k_upper": k_upper,
                "exact": k == k_upper,
                "bound": bound,
                "pool_term": pool_term,
                "case_term": case_term,
                "worst_case": point.worst_case,
                "evaluations": point.evaluations,
                "maximize": point.maximize,
                "tolerance": tolerance(point.tolerance),
                "threshold": point.threshold,
                "inclusive": point.inclusive,
            } | run.tags


def describe_runs(store: Store, found: list[Found], query: Query) -> Iterator[Row]:
    with store.reading() as connection:
        totals = _read_totals(connection, _ids(found), query.generations)
        kept_bytes = _read_kept_bytes(connection, _ids(found))
        pending = jobs.count_pending(connection)
        missing = {
            run_id: total.last_generation - total.first_generation + 1 - total.generations
            for run_id, total in totals.items()
        }
        holes = _find_holes(connection, [run_id for run_id, count in missing.items() if count])
    tolerance = cache(read_tolerance)
    for run in found:
        row = dict.fromkeys(RUNS) | {
            "run": run.name,
            "generations": 0,
            "unproved": 0,
            "pending": pending.get(run.name, 0),
            "missing": missing.get(run.id, 0),
            "holes": holes.get(run.id),
            "kept_bytes": kept_bytes.get(run.id, 0),
        }
        if run.id in totals:
            total = totals[run.id]
            row |= {
                "generations": total.generations,
                "first_generation": total.first_generation,
                "last_generation": total.last_generation,
                "unproved": total.unproved,
                "tolerance": tolerance(total.tolerance),
            }
        yield with_tags(row, run.tags)


def _read_totals(connection: Connection, run_ids: list[int], span: range | None) -> dict[int, Any]:
    """For each run that has generations in the span: their counts, and the last one's tolerance."""
    column = generations.c
    totals = (
        select(
            column.run_id,
            func.count().label("generations"),
            func.min(column.generation).label("first_generation"),
            func.max(column.generation).label("last_generation"),
            func.count(case((~column.exact, 1))).label("unproved"),
        )
        .where(within(column.generation, span), among(column.run_id, run_ids))
        .group_by(column.run_id)
        .subquery()
    )
    is_last = (column.run_id == totals.c.run_id) & (column.generation == totals.c.last_generation)
    with_last = totals.join(generations, is_last).join(settings)
    rows = connection.execute(select(totals, _TOLERANCE).select_from(with_last))
    return {row.run_id: row for row in rows}


def _read_kept_bytes(connection: Connection, run_ids: list[int]) -> dict[int, int]:
    sizes = select(matrices.c.run_id, func.sum(matrices.c.size)).group_by(matrices.c.run_id)
    rows = connection.execute(sizes.where(among(matrices.c.run_id, run_ids)))
    return {run_id: int(size) for run_id, size in rows}


def _find_holes(connection: Connection, run_ids: list[int]) -> dict[int, str | None]:
    if not run_ids:
        return {}
    places = select(generations.c.run_id, generations.c.generation)
    rows = connection.execute(
        places.where(among(generations.c.run_id, run_ids)).order_by(*places.selected_columns)
    )
    return {
        run_id: describe_holes([number for _, number in own])
        for run_id, own in groupby(rows, itemgetter(0))
    }


def describe_holes(numbers: list[int]) -> str | None:
    """The gaps that are longer than the run's stride, as in `3-9, 12`. A run that records every
    tenth generation has none, though its last one may come early."""
    stride = _stride(numbers)
    holes = [
        str(before + 1) if after - before == 2 else f"{before + 1}-{after - 1}"
        for before, after in pairwise(numbers)
        if after - before > stride
    ]
    if len(holes) > _HOLES_SHOWN:
        holes = [*holes[:_HOLES_SHOWN], "…"]
    return ", ".join(holes) or None


def _stride(numbers: list[int]) -> int:
    steps = [after - before for before, after in pairwise(numbers)]
    if len(steps) < 2:  # too few to show a pattern
        return 1
    if len(steps) > 2:
        steps.pop()  # the last generation may come early
    return min(steps)


def _present(store: Store, found: list[Found], query: Query) -> list[Row]:
    """The runs that have a value of the measure, or anything at all, each with its tags."""
    with store.reading() as connection:
        ids = runs_having(connection, query.measure, _ids(found), query)
    return [{"run": run.name} | run.tags for run in found if run.id in ids]


def _measures(store: Store, found: list[Found], _: Query) -> list[Row]:
    with store.reading() as connection:
        own = logged.names(connection, _ids(found))
    return [{"measure": name, "label": label_of(name)} for name in (*FIGURES, *own)]


_ANSWERS: dict[str, Callable[[Store, list[Found], Query], Iterable[Row]]] = {
    "history": _history,
    "curves": _curves,
    "runs": describe_runs,
    "measures": _measures,
    "present": _present,
    "summary": summarize,
    "outcomes": outcomes,
}
