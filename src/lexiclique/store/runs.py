"""Runs and their tags."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select

from lexiclique import limits
from lexiclique.exceptions import NotFoundError
from lexiclique.results.query import Query
from lexiclique.store.connection import upsert
from lexiclique.store.schema import runs, tags


@dataclass(frozen=True)
class Found:
    id: int
    name: str
    tags: dict[str, str | None]  # every tag that any run found with it has


def among(column: ColumnElement[int], ids: Iterable[int]) -> ColumnElement[bool]:
    """Written out, since both databases limit how many parameters a statement has."""
    return column.in_(bindparam(None, list(ids), expanding=True, literal_execute=True))


def within(column: ColumnElement[int], span: range | None) -> list[ColumnElement[bool]]:
    if span is None:
        return []
    return [column.between(span.start, span.stop - 1), column % span.step == span.start % span.step]


def lock(connection: Connection, name: str, create: bool = True) -> int:
    """The run's id. Other writers to the run wait until this transaction ends."""
    find = select(runs.c.id).where(runs.c.name == name).with_for_update(key_share=True)
    while (run_id := connection.scalar(find)) is None:
        if not create:
            raise NotFoundError(f"there is no run named {name!r}")
        connection.execute(upsert(connection, runs).values(name=name).on_conflict_do_nothing())
    return int(run_id)


def set_tags(
    connection: Connection, run_id: int, values: dict[str, str], remove: Iterable[str] = ()
) -> None:
    if stale := [*values, *remove]:
        connection.execute(delete(tags).where(tags.c.run_id == run_id, tags.c.key.in_(stale)))
    if values:
        connection.execute(
            tags.insert(), [{"run_id": run_id, "key": k, "value": v} for k, v in values.items()]
        )
        count = connection.scalar(select(func.count()).where(tags.c.run_id == run_id))
        limits.enforce(count or 0, limits.TAGS, "tags")


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(runs).where(runs.c.id == lock(connection, name, create=False)))


def find(connection: Connection, query: Query) -> list[Found]:
    """The runs that a query means, by name. A run's own name is never taken as a pattern."""
    everyone = select(runs.c.id, runs.c.name)
    for key, value in query.tags.items():
        tagged = select(tags.c.run_id).where(tags.c.key == key, tags.c.value == value)
        everyone = everyone.where(runs.c.id.in_(tagged))
    literal = set(connection.scalars(select(runs.c.name).where(runs.c.name.in_(query.runs))))
    patterns = [name for name in query.runs if name not in literal]
    for pattern in patterns:
        if not set(pattern) & set("*?["):
            like = [
                name
                for name in connection.scalars(select(runs.c.name))
                if name in pattern or pattern in name
            ]
            hint = f"; did you mean {min(like)!r}?" if like else ""
            raise NotFoundError(f"there is no run named {pattern!r}{hint}")
    if query.runs and not patterns:
        everyone = everyone.where(runs.c.name.in_(literal))
    names = {
        run_id: name
        for run_id, name in connection.execute(everyone)
        if not patterns
        or name in literal
        or any(fnmatchcase(name, pattern) for pattern in patterns)
    }
    labels = connection.execute(select(tags).where(among(tags.c.run_id, names))).all()
    keys = sorted({key for _, key, _ in labels})
    found = {run_id: Found(run_id, name, dict.fromkeys(keys)) for run_id, name in names.items()}
    for run_id, key, value in labels:
        found[run_id].tags[key] = value
    return sorted(found.values(), key=lambda run: run.name)
