"""Taking a run's parcel out of a database, and putting one in."""

from sqlalchemy import Connection, select

from lexiclique.exceptions import NotFoundError
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.store import generations, history, jobs, logged, matrices, runs, schema


def export(connection: Connection, name: str, span: range | None, with_matrices: bool) -> Parcel:
    run = connection.execute(select(schema.runs).filter_by(name=name)).first()
    if run is None:
        raise NotFoundError(f"there is no run named {name!r}")
    parcel = Parcel(
        run=name,
        key=run.key,
        tags=runs.read_tags(connection, run.id),
        origin=run.origin and Origin(run.origin, run.origin_file),
        generations=generations.read_all(connection, run.id, span),
        logged=logged.read(connection, run.id, span),
        matrices=matrices.read_all(connection, run.id, span, with_matrices),
    )
    for job in jobs.pending(connection, name, span):
        if job.generation in parcel.matrices:
            parcel.pending.setdefault(job.generation, []).append(job.request)
    return parcel


def receive(connection: Connection, parcel: Parcel, digest: str) -> None:
    """`digest` marks the jobs that are made for what is pending."""
    run = runs.lock(connection, parcel.run, create=True)
    runs.add_tags(connection, run, parcel.tags)
    if parcel.origin:
        runs.set_origin(connection, run, parcel.origin)
    waiting = {(job.generation, job.request) for job in jobs.pending(connection, run.name)}
    for number, found in parcel.generations.items():
        stored = history.add(connection, run, number, found).stored
        kept = parcel.matrices.get(number)
        if kept is None:
            continue
        matrices.put(connection, run.id, number, kept.packed, kept.keep)
        for request in parcel.pending.get(number, []):
            is_wanted = stored.is_measured_as(request.settings) and stored.remaining(request)
            if is_wanted and (number, request) not in waiting:
                history.queue(connection, run, number, request, digest)
        matrices.release(connection, run, number, stored.is_unproved)
    for number, values in parcel.logged.items():
        logged.add(connection, run, number, values)
