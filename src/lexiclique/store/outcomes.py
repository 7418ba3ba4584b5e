"""How many runs solved their problem, and when."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, Table, func, select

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
_Z = NormalDist().inv_cdf(0.975)  # for a 95% interval


def outcomes(store: Store, found: list[Found], query: Query) -> list[Row]:
    query = query.from_generation_zero()  # a run that was solved earlier still is
    measure = query.measure or BEST
    run_ids = [run.id for run in found]
    if measure in FIGURES and measure != BEST:
        raise InputError(f"measure must be {BEST} or a logged value, not {measure!r}")
    with store.reading() as connection:
        check_measure(connection, measure, run_ids)
        _require_clear_goal(connection, measure, run_ids, query)
        solved_at = solving_generations(connection, measure, run_ids, query)
        last = _last_generations(connection, measure, run_ids, query)
        judged = _runs_to_judge(connection, measure, run_ids, query)
    groups: dict[Group, list[int]] = {}
    for run in found:
        if run.id in last:
            groups.setdefault(Group.of(run.name, run.tags, query.by), []).append(run.id)

    rows = []
    for group in sorted(groups, key=lambda group: group.order):
        own = groups[group]
        successes = sorted(solved_at[run_id] for run_id in own if run_id in solved_at)
        lower, upper = wilson_interval(len(successes), len(own))
        row = {
            "group": group.name,
            "runs": len(own),
            "solved": len(successes),
            "rate": len(successes) / len(own),
            "rate_lower": lower,
            "rate_upper": upper,
            **_quartiles(successes),
            "unknown": sum(run_id not in judged for run_id in own),
            "last_generation": max(last[run_id] for run_id in own),
            "solved_at": successes,
        }
        rows.append(group.beside(row))
    return rows


def _require_clear_goal(
    connection: Connection, measure: str, run_ids: list[int], query: Query
) -> None:
    if measure == BEST and query.maximize is not None:
        raise InputError(f"maximize is for a logged value; each run has its own for {BEST}")
    if query.maximize and query.solved is None:
        raise InputError(f"give the {measure} that counts as solved (solved)")
    if measure == BEST and query.solved is None and _any_maximizes(connection, run_ids):
        raise InputError("these runs maximize, so give the total that counts as solved (solved)")
    if measure != BEST and query.maximize is None and _any_maximizes(connection, run_ids):
        raise InputError(
            f"these runs maximize, so say whether more {measure} is better too "
            "(maximize=True or False; --maximize or --minimize)"
        )


def _quartiles(numbers: list[int]) -> Row:
    if not numbers:
        return dict.fromkeys(QUARTILES)
    return {name: float(np.quantile(numbers, share)) for name, share in QUARTILES.items()}


def wilson_interval(successes: int, runs: int) -> tuple[float, float]:
    """The 95% interval of a rate (Wilson 1927), which is sound at rates of 0 and 1 too."""
    spread = _Z * math.sqrt(successes * (runs - successes) / runs + _Z**2 / 4)
    centre, scale = successes + _Z**2 / 2, runs + _Z**2
    lower = (centre - spread) / scale if successes > 0 else 0.0
    upper = (centre + spread) / scale if successes < runs else 1.0
    return lower, upper


def solving_generations(
    connection: Connection, measure: str, run_ids: list[int], query: Query
) -> dict[int, int]:
    """Each solved run's first generation at the goal. The best total on a sample of the cases
    never counts, and under `maximize` there is no goal but a given one."""
    goal = query.solved or 0
    is_reached: ColumnElement[bool]
    if measure == BEST:
        table = generations
        best, maximizes = generations.c[BEST], _maximizing()
        is_reached = ~maximizes & (best <= goal)
        if query.solved is not None:
            is_reached |= maximizes & (best >= goal)
    else:
        table = logged
        is_reached = logged.c.value >= goal if query.maximize else logged.c.value <= goal
    firsts = _per_run(func.min, table, run_ids, query).where(_can_judge(measure), is_reached)
    return dict(connection.execute(firsts).all())


def _maximizing() -> ColumnElement[bool]:
    return generations.c.settings_id.in_(select(settings.c.id).where(settings.c.maximize))


def _any_maximizes(connection: Connection, run_ids: list[int]) -> bool:
    one = select(generations.c.run_id).where(_maximizing(), among(generations.c.run_id, run_ids))
    return connection.scalar(one.limit(1)) is not None


def _per_run(aggregate: Any, table: Table, run_ids: list[int], query: Query) -> Select[Any, Any]:
    """Each run's id, with the least or greatest of its chosen generations in a table."""
    return (
        select(table.c.run_id, aggregate(table.c.generation))
        .where(among(table.c.run_id, run_ids), within(table.c.generation, query.generations))
        .group_by(table.c.run_id)
    )


def _can_judge(measure: str) -> ColumnElement[bool]:
    """Whether a row can show that its run is solved."""
    return generations.c.sample_of.is_(None) if measure == BEST else logged.c.name == measure


def _runs_to_judge(
    connection: Connection, measure: str, run_ids: list[int], query: Query
) -> set[int]:
    table = generations if measure == BEST else logged
    lasts = _per_run(func.max, table, run_ids, query).where(_can_judge(measure))
    return set(connection.scalars(lasts))


def _last_generations(
    connection: Connection, measure: str, run_ids: list[int], query: Query
) -> dict[int, int]:
    """Each run's last generation that is recorded or, if the measure is a logged value, logged."""
    tables = [generations] if measure == BEST else [generations, logged]
    lasts: dict[int, int] = {}
    for table in tables:
        for run_id, last in connection.execute(_per_run(func.max, table, run_ids, query)):
            lasts[run_id] = max(last, lasts.get(run_id, 0))
    return lasts
