"""Storing analyses. History is added to and tightened, never silently overwritten."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import xxhash
from sqlalchemy import Connection, bindparam, delete, select, update

from lexiclique.diversity.analysis import Analysis, Task
from lexiclique.diversity.measures import FIGURES
from lexiclique.diversity.settings import Settings
from lexiclique.diversity.similarity import Similarity
from lexiclique.diversity.vectors import resolve_auto
from lexiclique.exceptions import ConflictError
from lexiclique.population import Errors, narrowest
from lexiclique.store import runs as run_rows
from lexiclique.store.connection import upsert
from lexiclique.store.schema import curves, generations, runs, settings


@dataclass(frozen=True)
class Entry:
    """An analysis to be made, and where in history it goes."""

    run: str
    generation: int
    task: Task
    replace: bool = False
    digest: str = ""  # of the matrix

    @classmethod
    def at(cls, place: dict[str, Any], task: Task) -> "Entry | None":
        """For the place that `protocol.analysis_of` gives; None if that is outside any run."""
        return cls(place["run"], place["generation"], task, place["replace"]) if place else None

    def __post_init__(self) -> None:
        vars(self)["digest"] = self.digest or _digest(self.task.matrix)


@dataclass(frozen=True)
class Stored:
    analysis: Analysis
    time_limit: float

    def answers(self, task: Task) -> bool:
        """Whether doing the task again would add nothing."""
        unproved = "similarity" in task.measures and not self.analysis.exact
        return task.measures <= self.analysis.measures and not (
            unproved and task.time_limit > self.time_limit
        )


def settle_tolerance(connection: Connection, entry: Entry) -> Entry:
    """Replace "auto" by what it means in the run. Its first generation decides."""
    task, this_run = entry.task, runs.c.id == run_rows.lock(connection, entry.run)
    if task.settings.tolerance != "auto":
        return entry
    text, decider = connection.execute(
        select(runs.c.auto_tolerance, runs.c.auto_generation).where(this_run)
    ).one()
    if text is None or (entry.replace and decider == entry.generation):
        text = _tolerance_text(resolve_auto(task.matrix))
        connection.execute(
            update(runs)
            .where(this_run)
            .values(auto_tolerance=text, auto_generation=entry.generation)
        )
    return replace(
        entry, task=replace(task, settings=replace(task.settings, tolerance=read_tolerance(text)))
    )


def unsettle_if_empty(connection: Connection, run_id: int) -> None:
    """A generation that was sent, but never stored, does not decide."""
    stored = select(generations.c.run_id).where(generations.c.run_id == run_id).exists()
    connection.execute(update(runs).where(runs.c.id == run_id, ~stored).values(auto_tolerance=None))


_LOOK_UP = (
    select(
        *(column.label(column.key) for column in generations.c),
        *(settings.c[field.name] for field in fields(Settings)),
        curves.c.epsilon,
        curves.c.k_upper.label("point_upper"),
        curves.c.members,
    )
    .select_from(generations.join(runs).join(settings).outerjoin(curves))
    .where(runs.c.name == bindparam("run"), generations.c.generation == bindparam("number"))
    .order_by(curves.c.epsilon)
)


def look_up(connection: Connection, entry: Entry) -> Stored | None:
    """What is stored of this very matrix under these settings. Anything else there conflicts."""
    points = connection.execute(_LOOK_UP, {"run": entry.run, "number": entry.generation}).all()
    if not points:
        return None
    row, wanted = points[0], entry.task.settings
    used = read_settings(row)
    if row.digest != entry.digest or used != wanted:
        if entry.replace:
            return None
        cause = f"with {used.against(wanted)}"
        if row.digest != entry.digest:
            shapes = (row.individuals, row.cases, *entry.task.matrix.shape)
            cause = "from a different matrix ({:,} × {:,}; this one is {:,} × {:,})".format(*shapes)
        raise ConflictError(
            f"generation {entry.generation} of run {entry.run!r} is already stored {cause}; "
            "to overwrite it, ask to replace (replace=True, --replace)"
        )
    curve = [
        Similarity.of(
            point.epsilon, _unpack(point.members), point.point_upper, row.distinct, row.cases
        )
        for point in points
        if point.epsilon is not None
    ]
    return Stored(
        Analysis.restore(row._asdict(), curve, used, row.measures.split()), row.time_limit
    )


def save(connection: Connection, entry: Entry, analysis: Analysis) -> Analysis:
    """Store an analysis, merged with whatever others have stored meanwhile, and return the two."""
    place = {"run_id": run_rows.lock(connection, entry.run), "generation": entry.generation}
    time_limit = entry.task.time_limit if "similarity" in entry.task.measures else 0.0
    if stored := look_up(connection, entry):
        analysis, time_limit = stored.analysis.merged(analysis), max(stored.time_limit, time_limit)
    connection.execute(delete(generations).filter_by(**place))
    row = {name: getattr(analysis, name) for name in (*FIGURES, "exact")} | {
        "settings_id": _settings_id(connection, analysis.settings),
        "bound_lower": min(
            (p.pool_term + 2 * p.k * analysis.cases for p in analysis.similarity), default=None
        ),
        "measures": " ".join(sorted(analysis.measures)),
        "time_limit": time_limit,
        "digest": entry.digest,
    }
    connection.execute(generations.insert(), place | row)
    points = [
        place | {"epsilon": p.epsilon, "k": p.k, "k_upper": p.k_upper, "members": _pack(p.members)}
        for p in analysis.similarity
    ]
    if points:
        connection.execute(curves.insert(), points)
    return analysis


def read_settings(row: Any) -> Settings:
    tolerance = read_tolerance(row.tolerance)
    return Settings(row.maximize, tolerance, json.loads(row.epsilons), row.threshold, row.inclusive)


def read_tolerance(text: str) -> Any:
    return text if text == "mad" else json.loads(text)


def _tolerance_text(tolerance: Any) -> str:
    return tolerance if isinstance(tolerance, str) else json.dumps(tolerance)


def _settings_id(connection: Connection, used: Settings) -> int:
    row = asdict(used) | {
        "tolerance": _tolerance_text(used.tolerance),
        "epsilons": json.dumps(used.epsilons),
    }
    row["digest"] = xxhash.xxh3_128_hexdigest(json.dumps(row, sort_keys=True).encode())
    find = select(settings.c.id).where(settings.c.digest == row["digest"])
    while (found := connection.scalar(find)) is None:
        connection.execute(upsert(connection, settings).on_conflict_do_nothing(), row)
    return int(found)


def _digest(matrix: Errors) -> str:
    """Depends on the values alone: not on dtype, memory order, the sign of 0 or the kind of NaN."""
    values = narrowest(matrix)
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), values.dtype.type("nan"), values + 0)
    digest = xxhash.xxh3_128(f"{values.shape}{values.dtype.str}".encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _pack(members: tuple[int, ...]) -> bytes:
    return np.packbits(np.bincount(np.array(members, np.int64))).tobytes()


def _unpack(bits: bytes) -> list[int]:
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8))).tolist()
