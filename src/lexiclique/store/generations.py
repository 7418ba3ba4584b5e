"""Reading and writing the rows of generations, with their curves and settings."""

import json
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import xxhash
from sqlalchemy import Connection, bindparam, delete, select, update

from lexiclique.diversity.analysis import Analysis
from lexiclique.diversity.measures import FIGURES
from lexiclique.diversity.settings import Settings
from lexiclique.diversity.similarity import Similarity
from lexiclique.results.entry import Stored
from lexiclique.store.dialects import upsert, within
from lexiclique.store.schema import curves, generations, settings

_OF_RUN = (
    select(
        *(column.label(column.key) for column in generations.c),
        *(settings.c[field.name] for field in fields(Settings)),
        curves.c.epsilon,
        curves.c.k_upper.label("point_upper"),
        curves.c.members,
    )
    .select_from(generations.join(settings).outerjoin(curves))
    .where(generations.c.run_id == bindparam("run"))
    .order_by(generations.c.generation, curves.c.epsilon)
)
_ONE = _OF_RUN.where(generations.c.generation == bindparam("number"))
_UPDATE = update(generations).where(
    generations.c.run_id == bindparam("run"), generations.c.generation == bindparam("number")
)
_CLEAR_CURVE = delete(curves).where(
    curves.c.run_id == bindparam("run"), curves.c.generation == bindparam("number")
)
_SETTINGS_ID = select(settings.c.id).where(settings.c.digest == bindparam("digest"))


def read(connection: Connection, run_id: int, generation: int) -> Stored | None:
    points = connection.execute(_ONE, {"run": run_id, "number": generation}).all()
    return _restore(points) if points else None


def read_all(connection: Connection, run_id: int, span: range | None) -> dict[int, Stored]:
    chosen = _OF_RUN.where(within(generations.c.generation, span))
    rows = connection.execute(chosen, {"run": run_id}).all()
    return {
        number: _restore(list(points))
        for number, points in groupby(rows, lambda row: row.generation)
    }


def _restore(points: Any) -> Stored:
    """From a generation's row, repeated for each point of its curve."""
    row = points[0]
    curve = [
        Similarity.of(
            point.epsilon, _unpack(point.members), point.point_upper, row.distinct, row.cases
        )
        for point in points
        if point.epsilon is not None
    ]
    used = read_settings(row, row.auto_tolerance)
    return Stored(
        analysis=Analysis.restore(row._asdict(), curve, used, row.measures.split()),
        digest=row.digest,
        is_auto=row.tolerance == "auto",
        time_limit=row.time_limit,
        sample_of=row.sample_of,
        head_digest=row.head_digest,
    )


def write(
    connection: Connection, run_id: int, generation: int, stored: Stored, is_new: bool
) -> None:
    analysis = stored.analysis
    least_bounds = (point.pool_term + 2 * point.k * analysis.cases for point in analysis.similarity)
    row = {name: getattr(analysis, name) for name in (*FIGURES, "exact")} | {
        "settings_id": _settings_id(connection, stored.settings),
        "bound_lower": min(least_bounds, default=None),
        "measures": " ".join(sorted(analysis.measures)),
        "time_limit": stored.time_limit,
        "digest": stored.digest,
        "auto_tolerance": _tolerance_text(analysis.tolerance) if stored.is_auto else None,
        "sample_of": stored.sample_of,
        "head_digest": stored.head_digest,
    }
    place = {"run_id": run_id, "generation": generation}
    if is_new:
        connection.execute(generations.insert(), place | row)
    else:
        connection.execute(_UPDATE, {"run": run_id, "number": generation} | row)
        connection.execute(_CLEAR_CURVE, {"run": run_id, "number": generation})
    points = [
        place | {"epsilon": p.epsilon, "k": p.k, "k_upper": p.k_upper, "members": _pack(p.members)}
        for p in analysis.similarity
    ]
    if points:
        connection.execute(curves.insert(), points)


def remove(connection: Connection, run_id: int, span: range) -> None:
    """Their curves and matrices go with them."""
    chosen = (generations.c.run_id == run_id, within(generations.c.generation, span))
    connection.execute(delete(generations).where(*chosen))


def read_settings(row: Any, auto_tolerance: str | None = None) -> Settings:
    """From a row of `settings`. An `auto_tolerance` takes the place of its "auto"."""
    tolerance = auto_tolerance or row.tolerance
    return _parse_settings(row.maximize, tolerance, row.epsilons, row.threshold, row.inclusive)


@lru_cache
def _parse_settings(
    maximize: bool, tolerance: str, epsilons: str, threshold: float, inclusive: bool
) -> Settings:
    return Settings(maximize, read_tolerance(tolerance), json.loads(epsilons), threshold, inclusive)


def read_tolerance(text: str) -> Any:
    return text if text in ("mad", "auto") else json.loads(text)


def _tolerance_text(tolerance: Any) -> str:
    return tolerance if isinstance(tolerance, str) else json.dumps(tolerance)


def _settings_id(connection: Connection, used: Settings) -> int:
    row = vars(used) | {
        "tolerance": _tolerance_text(used.tolerance),
        "epsilons": json.dumps(used.epsilons),
    }
    digest = {"digest": xxhash.xxh3_128_hexdigest(json.dumps(row, sort_keys=True).encode())}
    while True:
        found = connection.scalar(_SETTINGS_ID, digest)
        if found is not None:
            return int(found)
        connection.execute(upsert(connection, settings).on_conflict_do_nothing(), row | digest)


def _pack(members: Iterable[int]) -> bytes:
    """A bit for each row of the matrix, set for the clique's members."""
    return np.packbits(np.bincount(np.array(members, np.int64))).tobytes()


def _unpack(bits: bytes) -> list[int]:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8))).tolist()
