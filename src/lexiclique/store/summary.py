"""Quartiles of a measure across runs. Quantiles are monotone, so those of the lower and the upper
ends of unproved values bracket the true ones."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexiclique.results.fields import QUARTILES, Row
from lexiclique.results.groups import Group
from lexiclique.results.query import Query
from lexiclique.store.comparability import Member, refuse_unlike
from lexiclique.store.connection import Store
from lexiclique.store.outcomes import BEST, solving_generations
from lexiclique.store.runs import Found
from lexiclique.store.values import Values, check_measure, fetch_values


def summarize(store: Store, found: list[Found], query: Query) -> list[Row]:
    measure, run_ids = query.measure or "clusters", [run.id for run in found]
    facets = [query.facet] if query.facet else []
    members = {
        run.id: Member(
            run.name, Group.of(run.name, run.tags, facets), Group.of(run.name, run.tags, query.by)
        )
        for run in found
    }
    with store.reading() as connection:
        check_measure(connection, measure, run_ids)
        refuse_unlike(connection, measure, members, query)
        values = fetch_values(connection, measure, run_ids, query)
        carried: Collection[int] = run_ids if query.ended == "carry" else ()
        if query.ended is None and measure == BEST:
            carried = solving_generations(connection, BEST, run_ids, query)

    lines: dict[tuple[Group, Group], list[int]] = {}
    for run_id, member in members.items():
        lines.setdefault((member.panel, member.group), []).append(run_id)
    places = _places_by_run(values)
    label = measure + ("" if query.epsilon is None else f" at ε = {query.epsilon}")
    rows = []
    for panel, group in sorted(lines, key=lambda line: (line[0].order, line[1].order)):
        runs = {run_id: places[run_id] for run_id in lines[panel, group] if run_id in places}
        for point in _line(values, runs, carried) if runs else []:
            row = {"measure": label, "group": group.name} | point
            row = group.beside(row) if len(group.tags) > 1 else row
            rows.append(panel.beside(row | {"facet": panel.name}) if facets else row)
    return rows


def _places_by_run(values: Values) -> dict[int, NDArray[np.intp]]:
    """Where each run's values are, in the order of their generations."""
    order = np.argsort(values.run_id << 32 | values.generation, kind="stable")
    run_ids, starts = np.unique(values.run_id[order], return_index=True)
    return dict(zip(run_ids.tolist(), np.split(order, starts[1:]), strict=False))


def _line(values: Values, runs: dict[int, NDArray[np.intp]], carried: Collection[int]) -> list[Row]:
    """One group's rows. A run that is `carried` keeps its last value after its end."""
    own = values.take(np.concatenate(list(runs.values())))
    numbers = np.unique(own.generation)
    firsts = values.generation[[places[0] for places in runs.values()]]
    last_values = values.take([places[-1] for places in runs.values()])
    begun = np.searchsorted(np.sort(firsts), numbers, "right")
    ended = np.searchsorted(np.sort(last_values.generation), numbers, "left")

    last_values = last_values.take(np.isin(last_values.run_id, list(carried)))
    which, later = np.nonzero(last_values.generation[:, None] < numbers)
    repeats = replace(last_values.take(which), generation=numbers[later])
    point = np.searchsorted(numbers, np.concatenate([own.generation, repeats.generation]))
    counts, carried_counts = np.bincount(point), np.bincount(later, minlength=len(numbers))

    columns: dict[str, Any] = {"generation": numbers, "runs": counts}
    lows = _quartiles(np.concatenate([own.low, repeats.low]), point, counts)
    highs = lows
    if not own.exact.all():
        highs = _quartiles(np.concatenate([own.high, repeats.high]), point, counts)
    columns |= lows | {f"{name}_upper": column for name, column in highs.items()}
    columns["exact"] = np.bincount(point, ~np.concatenate([own.exact, repeats.exact])) == 0
    columns["carried"] = carried_counts
    columns["absent"] = begun - ended - (counts - carried_counts)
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
        below, above = (ordered[starts + end(rank).astype(int)] for end in (np.floor, np.ceil))
        quartiles[name] = below + (above - below) * (rank % 1)
    return quartiles
