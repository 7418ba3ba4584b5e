"""Quartiles of a measure across runs. Quantiles are monotone, so those of the lower and the upper
ends of unproved values bracket the true ones."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from lexiclique.results.fields import QUARTILES, Row
from lexiclique.results.groups import Group
from lexiclique.results.query import Query
from lexiclique.store.comparability import Member, refuse_unlike
from lexiclique.store.connection import Store
from lexiclique.store.outcomes import BEST, solving_generations
from lexiclique.store.runs import Found
from lexiclique.store.values import Series, check_measure, fetch_values


class _Line(NamedTuple):
    """The runs of one group in one panel are summarized together."""

    panel: Group
    group: Group


def summarize(store: Store, found: list[Found], query: Query) -> list[Row]:
    measure = query.measure or "clusters"
    run_ids = [run.id for run in found]
    members = {run.id: _as_member(run, query) for run in found}
    with store.reading() as connection:
        check_measure(connection, measure, run_ids)
        # A run's last value is carried even if its generation is not among the chosen ones.
        from_start = query.from_generation_zero()
        carried = _runs_to_carry(connection, measure, run_ids, from_start)
        needed = from_start if carried else query
        refuse_unlike(connection, measure, members, needed)
        values = fetch_values(connection, measure, run_ids, needed)

    places = _places_by_run(values)
    lines: dict[_Line, list[NDArray[np.intp]]] = {}
    for run_id, member in members.items():
        if run_id in places:
            lines.setdefault(_Line(member.panel, member.group), []).append(places[run_id])
    label = measure if query.epsilon is None else f"{measure} at ε = {query.epsilon}"
    rows = []
    for line in sorted(lines, key=lambda line: (line.panel.order, line.group.order)):
        for point in _points(values, lines[line], carried):
            if query.generations is None or point["generation"] in query.generations:
                rows.append(_labelled(point, label, line))
    return rows


def _as_member(run: Found, query: Query) -> Member:
    panel = Group.of(run.name, run.tags, [query.facet] if query.facet else [])
    group = Group.of(run.name, run.tags, query.by)
    return Member(run.name, panel, group)


def _runs_to_carry(
    connection: Connection, measure: str, run_ids: list[int], query: Query
) -> Collection[int]:
    if query.ended == "carry":
        return run_ids
    if query.ended is None and measure == BEST:
        return solving_generations(connection, BEST, run_ids, query).keys()
    return ()


def _labelled(point: Row, label: str, line: _Line) -> Row:
    row = {"measure": label, "group": line.group.name} | point
    if len(line.group.tags) > 1:
        row = line.group.beside(row)
    if line.panel.tags:
        row = line.panel.beside(row | {"facet": line.panel.name})
    return row


def _places_by_run(values: Series) -> dict[int, NDArray[np.intp]]:
    """Where each run's values are, in the order of their generations."""
    by_run_then_generation = values.run_id << 32 | values.generation
    order = np.argsort(by_run_then_generation, kind="stable")
    run_ids, starts = np.unique(values.run_id[order], return_index=True)
    return dict(zip(run_ids.tolist(), np.split(order, starts[1:]), strict=False))


def _points(values: Series, runs: list[NDArray[np.intp]], carried: Collection[int]) -> list[Row]:
    """A row for each generation of one line. `runs` holds each run's places in `values`. A run that
    is `carried` keeps its last value after its end."""
    measured = values.take(np.concatenate(runs))
    firsts = values.take([places[0] for places in runs])
    lasts = values.take([places[-1] for places in runs])
    generations = np.unique(measured.generation)

    carried_lasts = lasts.take(np.isin(lasts.run_id, list(carried)))
    ended_run, later_point = np.nonzero(carried_lasts.generation[:, None] < generations)
    repeats = replace(carried_lasts.take(ended_run), generation=generations[later_point])
    pooled = measured.followed_by(repeats)
    point = np.searchsorted(generations, pooled.generation)  # of each value
    counts = np.bincount(point)
    carried_counts = np.bincount(later_point, minlength=len(generations))
    begun = np.searchsorted(np.sort(firsts.generation), generations, "right")
    ended = np.searchsorted(np.sort(lasts.generation), generations, "left")

    lows = _quartiles(pooled.low, point, counts)
    highs = lows if measured.exact.all() else _quartiles(pooled.high, point, counts)
    columns: dict[str, Any] = {
        "generation": generations,
        "runs": counts,
        **lows,
        **{f"{name}_upper": column for name, column in highs.items()},
        "exact": np.bincount(point, weights=~pooled.exact) == 0,
        "carried": carried_counts,
        "absent": (begun - ended) - (counts - carried_counts),  # under way, but without a value
    }
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def _quartiles(
    values: NDArray[np.float64], point: NDArray[np.intp], counts: NDArray[np.intp]
) -> dict[str, NDArray[np.float64]]:
    """For each point, of the values that belong to it; interpolated as R and NumPy do."""
    by_value = np.argsort(values)
    narrow = point[by_value].astype(np.min_scalar_type(len(counts)))  # small keys sort faster
    ordered = values[by_value[np.argsort(narrow, kind="stable")]]
    starts = np.cumsum(counts) - counts
    quartiles = {}
    for name, share in QUARTILES.items():
        rank = share * (counts - 1)
        below = ordered[starts + np.floor(rank).astype(int)]
        above = ordered[starts + np.ceil(rank).astype(int)]
        quartiles[name] = below + (above - below) * (rank % 1)
    return quartiles
