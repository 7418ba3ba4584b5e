"""How many runs solved their problem, and when."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from sqlalchemy import Connection, func, select

from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.results.fields import QUARTILES, Row
from lexiclique.results.groups import Group
from lexiclique.results.query import Query
from lexiclique.store.connection import Store
from lexiclique.store.dialects import among, within
from lexiclique.store.runs import Found
from lexiclique.store.schema import generations, logged, settings
from lexiclique.store.values import check_measure

BEST = "best_total_error"
_Z = NormalDist().inv_cdf(0.975)


def outcomes(store: Store, found: list[Found], query: Query) -> list[Row]:
    measure, run_ids = query.measure or BEST, [run.id for run in found]
    if measure in FIGURES and measure != BEST:
        raise InputError(f"measure must be {BEST} or a logged value, not {measure!r}")
    with store.reading() as connection:
        check_measure(connection, measure, run_ids)
        if measure == BEST and query.solved is None and _any_maximizes(connection, run_ids):
            raise InputError(
                "these runs maximize, so give the total that counts as solved (solved)"
            )
        solved_at = solving_generations(connection, measure, run_ids, query)
        last = _last_generations(connection, measure, run_ids, query)
        judged = _last_generations(connection, measure, run_ids, query, only_full=True)
    groups: dict[Group, list[int]] = {}
    for run in found:
        if run.id in last:
            groups.setdefault(Group.of(run.name, run.tags, query.by), []).append(run.id)

    rows = []
    for group, own in sorted(groups.items(), key=lambda item: item[0].order):
        successes = sorted(solved_at[run_id] for run_id in own if run_id in solved_at)
        lower, upper = wilson_interval(len(successes), len(own))
        row = {
            "group": group.name,
            "runs": len(own),
            "solved": len(successes),
            "rate": len(successes) / len(own),
            "rate_lower": lower,
            "rate_upper": upper,
            **{
                name: float(np.quantile(successes, share)) if successes else None
                for name, share in QUARTILES.items()
            },
            "unknown": sum(run_id not in judged for run_id in own),
            "last_generation": max(last[run_id] for run_id in own),
            "solved_at": successes,
        }
        rows.append(group.beside(row))
    return rows


def wilson_interval(successes: int, runs: int) -> tuple[float, float]:
    """The 95% interval of a rate (Wilson 1927), which holds up at 0 and at all."""
    spread = _Z * math.sqrt(successes * (runs - successes) / runs + _Z**2 / 4)
    centre, scale = successes + _Z**2 / 2, runs + _Z**2
    lower = (centre - spread) / scale if successes > 0 else 0.0
    upper = (centre + spread) / scale if successes < runs else 1.0
    return lower, upper


def solving_generations(
    connection: Connection, measure: str, run_ids: list[int], query: Query
) -> dict[int, int]:
    """Each solved run's first generation at the goal. A sample of the cases never counts, and
    under `maximize` there is no goal but a given one."""
    table, conditions = _rows_of(measure, run_ids, query, only_full=True)
    firsts = select(table.c.run_id, func.min(table.c.generation)).group_by(table.c.run_id)
    goal = query.solved or 0
    if measure == BEST:
        best, maximizes = generations.c[BEST], _maximizing()
        is_reached = ~maximizes & (best <= goal)
        if query.solved is not None:
            is_reached |= maximizes & (best >= goal)
    else:
        is_reached = logged.c.value <= goal
    return dict(connection.execute(firsts.where(is_reached, *conditions)).all())


def _maximizing() -> Any:
    return generations.c.settings_id.in_(select(settings.c.id).where(settings.c.maximize))


def _any_maximizes(connection: Connection, run_ids: list[int]) -> bool:
    one = select(generations.c.run_id).where(_maximizing(), among(generations.c.run_id, run_ids))
    return connection.scalar(one.limit(1)) is not None


def _rows_of(
    measure: str, run_ids: list[int], query: Query, only_full: bool
) -> tuple[Any, list[Any]]:
    table = generations if measure == BEST else logged
    conditions = [among(table.c.run_id, run_ids), within(table.c.generation, query.generations)]
    if only_full:
        is_full = generations.c.sample_of.is_(None)
        conditions.append(is_full if measure == BEST else logged.c.name == measure)
    return table, conditions


def _last_generations(
    connection: Connection, measure: str, run_ids: list[int], query: Query, only_full: bool = False
) -> dict[int, int]:
    """Of the runs that have anything stored; or anything by which they can be judged."""
    lasts: dict[int, int] = {}
    for source in [measure] if only_full else dict.fromkeys([BEST, measure]):
        table, conditions = _rows_of(source, run_ids, query, only_full)
        ends = select(table.c.run_id, func.max(table.c.generation)).group_by(table.c.run_id)
        for run_id, last in connection.execute(ends.where(*conditions)):
            lasts[run_id] = max(last, lasts.get(run_id, 0))
    return lasts
