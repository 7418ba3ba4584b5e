"""Numbers that are logged with a generation: the user's own, and the selection statistics."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from lexiclique.diversity.measures import SELECTION_STATISTICS
from lexiclique.exceptions import InputError
from lexiclique.results.fields import Values
from lexiclique.results.parcel import check_values
from lexiclique.store.dialects import among, within
from lexiclique.store.runs import Locked, read_tags
from lexiclique.store.schema import logged


def add(
    connection: Connection, run: Locked, generation: int, values: Values, replace: bool = False
) -> None:
    """Log values. Another value for a logged name is a conflict, unless `replace`. A selection
    statistic always replaces the last, as the run goes on from its latest parents."""
    own = {name: value for name, value in values.items() if name not in SELECTION_STATISTICS}
    if own:
        _refuse_names_of_tags(connection, run, own)
    if own and not replace:
        place = (logged.c.run_id == run.id, logged.c.generation == generation)
        before = select(logged.c.name, logged.c.value).where(*place, logged.c.name.in_(own))
        check_values(run.name, generation, dict(connection.execute(before).all()), own)
    write(connection, run.id, generation, values)


def _refuse_names_of_tags(connection: Connection, run: Locked, values: Values) -> None:
    taken = values.keys() & read_tags(connection, run.id).keys()
    if taken:
        raise InputError(f"{min(taken)!r} is a tag of this run; log your value under another name")


def write(connection: Connection, run_id: int, generation: int, values: Values) -> None:
    if not values:
        return
    remove(connection, run_id, range(generation, generation + 1), values)
    place = {"run_id": run_id, "generation": generation}
    rows = [place | {"name": name, "value": value} for name, value in values.items()]
    connection.execute(logged.insert(), rows)


def remove(
    connection: Connection, run_id: int, span: range, names: Iterable[str] | None = None
) -> None:
    removal = delete(logged).where(logged.c.run_id == run_id, within(logged.c.generation, span))
    connection.execute(removal if names is None else removal.where(logged.c.name.in_(names)))


def read(connection: Connection, run_id: int, span: range | None) -> dict[int, Values]:
    chosen = select(logged).where(logged.c.run_id == run_id, within(logged.c.generation, span))
    values: dict[int, Values] = {}
    for row in connection.execute(chosen):
        values.setdefault(row.generation, {})[row.name] = row.value
    return values


def names(connection: Connection, run_ids: Iterable[int]) -> list[str]:
    chosen = select(logged.c.name).where(among(logged.c.run_id, run_ids))
    return sorted(connection.scalars(chosen.distinct()))
