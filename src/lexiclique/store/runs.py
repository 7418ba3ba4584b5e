"""Runs and their tags."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlalchemy import Connection, bindparam, delete, func, select, update

from lexiclique import limits
from lexiclique.diversity.measures import SELECTION_STATISTICS
from lexiclique.exceptions import ConflictError, InputError, NotFoundError
from lexiclique.results.parcel import Origin, check_tags
from lexiclique.results.query import Query
from lexiclique.store import people
from lexiclique.store.connection import note_change_of_history
from lexiclique.store.dialects import among, upsert
from lexiclique.store.schema import logged, runs, tags


@dataclass(frozen=True)
class Locked:
    """A run that other writers wait for, until the transaction ends. Lock it before its jobs."""

    id: int
    name: str
    key: str


@dataclass(frozen=True)
class Found:
    id: int
    name: str
    tags: dict[str, str | None]  # None for a tag that only other runs of the same query have


_LOCK = {
    column: select(runs.c.id, runs.c.name, runs.c.key, runs.c.owner)
    .where(runs.c[column] == bindparam("wanted"))
    .with_for_update(key_share=True)
    for column in ("id", "name", "key")
}
_REVISE = update(runs).where(runs.c.id == bindparam("run")).values(revision=runs.c.revision + 1)


def try_lock(connection: Connection, column: str, value: str | int) -> Locked | None:
    """Lock the run with this `id`, `name` or `key` for a change: check its owner, and raise its
    revision. None if there is no such run."""
    found = connection.execute(_LOCK[column], {"wanted": value}).first()
    if found is None:
        return None
    people.require_owner(found.owner, f"the run {found.name!r}")
    connection.execute(_REVISE, {"run": found.id})
    note_change_of_history(connection)
    return Locked(found.id, found.name, found.key)


def lock(connection: Connection, name: str, key: str | None = None, create: bool = False) -> Locked:
    """Lock a run by the `key` from opening it, if that is given, and else by name."""
    if key:
        run = try_lock(connection, "key", key)
        if run is None:
            raise NotFoundError(f"the run {name!r} has been deleted since it was opened")
        return run
    while True:  # another transaction may make or delete the run at the same time
        run = try_lock(connection, "name", name)
        if run:
            return run
        if not create:
            raise NotFoundError(f"there is no run named {name!r}")
        new = upsert(connection, runs).values(
            name=name, key=uuid.uuid4().hex, owner=people.acting.get()
        )
        connection.execute(new.on_conflict_do_nothing())


def id_of(connection: Connection, name: str) -> int | None:
    run_id: int | None = connection.scalar(select(runs.c.id).where(runs.c.name == name))
    return run_id


def read_tags(connection: Connection, run_id: int) -> dict[str, str]:
    pairs = connection.execute(select(tags.c.key, tags.c.value).where(tags.c.run_id == run_id))
    return dict(pairs.all())


def add_tags(connection: Connection, run: Locked, values: dict[str, str]) -> dict[str, str]:
    """Returns those that were new. Another value for a tag that the run has is a conflict."""
    if not values:
        return {}
    stored = read_tags(connection, run.id)
    check_tags(run.name, stored, values)
    new = {key: value for key, value in values.items() if key not in stored}
    set_tags(connection, run, new)
    return new


def set_tags(
    connection: Connection, run: Locked, values: dict[str, str], remove: Iterable[str] = ()
) -> None:
    _refuse_logged_names(connection, run, values)
    stale = [*values, *remove]
    if stale:
        connection.execute(delete(tags).where(tags.c.run_id == run.id, tags.c.key.in_(stale)))
    if values:
        rows = [{"run_id": run.id, "key": key, "value": value} for key, value in values.items()]
        connection.execute(tags.insert(), rows)
        count = connection.scalar(select(func.count()).where(tags.c.run_id == run.id))
        limits.enforce(count or 0, limits.TAGS, "tags")


def _refuse_logged_names(connection: Connection, run: Locked, names: Iterable[str]) -> None:
    """A tag would push the logged value out of its column. Selection statistics give way."""
    own = [name for name in names if name not in SELECTION_STATISTICS]
    taken = select(logged.c.name).where(logged.c.run_id == run.id, logged.c.name.in_(own))
    name = connection.scalar(taken.limit(1)) if own else None
    if name:
        raise InputError(f"{name!r} is a logged value of the run {run.name!r}; choose another tag")


def set_origin(connection: Connection, run: Locked, origin: Origin | None) -> None:
    identity, file = (origin.identity, origin.file) if origin else (None, None)
    this_run = update(runs).where(runs.c.id == run.id)
    connection.execute(this_run.values(origin=identity, origin_file=file))


def with_origin(connection: Connection, identity: str) -> list[str]:
    return sorted(connection.scalars(select(runs.c.name).where(runs.c.origin == identity)))


def rename(connection: Connection, run: Locked, name: str) -> None:
    if id_of(connection, name) not in (None, run.id):
        raise ConflictError(f"there is a run named {name!r} already")
    connection.execute(update(runs).where(runs.c.id == run.id).values(name=name))


def remove(connection: Connection, run: Locked) -> None:
    connection.execute(delete(runs).where(runs.c.id == run.id))


def revision(connection: Connection, among_runs: list[Found] | None = None) -> str:
    """Changes whenever anything of these runs, or by default of any run, does."""
    state = select(func.count(), func.sum(runs.c.id), func.sum(runs.c.revision))
    if among_runs is not None:
        state = state.where(among(runs.c.id, [run.id for run in among_runs]))
    return "-".join(map(str, connection.execute(state).one()))


def find(connection: Connection, query: Query) -> list[Found]:
    """The runs that a query means, by name."""
    names = _find_names(connection, query)
    if not names:
        _refuse_unknown_tags(connection, query.tags)
    tag_rows = connection.execute(select(tags).where(among(tags.c.run_id, names))).all()
    keys = sorted({tag.key for tag in tag_rows})
    found = {run_id: Found(run_id, name, dict.fromkeys(keys)) for run_id, name in names.items()}
    for tag in tag_rows:
        found[tag.run_id].tags[tag.key] = tag.value
    return sorted(found.values(), key=lambda run: run.name)


def _find_names(connection: Connection, query: Query) -> dict[int, str]:
    """A run's own name is never taken as a pattern."""
    chosen = select(runs.c.id, runs.c.name)
    for key, values in query.tags.items():
        tagged = select(tags.c.run_id).where(tags.c.key == key, tags.c.value.in_(values))
        chosen = chosen.where(runs.c.id.in_(tagged))
    if query.runs is None:
        return dict(connection.execute(chosen).all())
    literal = set(connection.scalars(select(runs.c.name).where(runs.c.name.in_(query.runs))))
    patterns = [name for name in query.runs if name not in literal]
    for pattern in patterns:
        if not any(wildcard in pattern for wildcard in "*?["):
            raise _unknown_run(connection, pattern)
    if not patterns:
        chosen = chosen.where(runs.c.name.in_(literal))
    return {
        run_id: name
        for run_id, name in connection.execute(chosen)
        if name in literal or any(fnmatchcase(name, pattern) for pattern in patterns)
    }


def _unknown_run(connection: Connection, wanted: str) -> NotFoundError:
    names = connection.scalars(select(runs.c.name))
    similar = [name for name in names if name in wanted or wanted in name]
    hint = f"; did you mean {min(similar)!r}?" if similar else ""
    return NotFoundError(f"there is no run named {wanted!r}{hint}")


def _refuse_unknown_tags(connection: Connection, wanted: Iterable[str]) -> None:
    if not wanted or not connection.scalar(select(runs.c.id).limit(1)):
        return
    keys = sorted(connection.scalars(select(tags.c.key).distinct()))
    for key in wanted:
        if key not in keys:
            known = f"the tags are {', '.join(keys)}" if keys else "no run has any"
            raise NotFoundError(f"tags: no run has the tag {key!r}; {known}")
