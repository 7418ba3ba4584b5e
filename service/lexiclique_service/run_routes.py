"""Opening, changing, copying and deleting runs."""

import io
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from lexiclique import limits
from lexiclique.arguments import as_flag
from lexiclique.diversity.settings import Request as AnalysisRequest
from lexiclique.remote.protocol import PACKED
from lexiclique.results.fields import as_names, as_tags, as_text, as_values
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.results.query import as_generations
from lexiclique.store import parcels, reanalyses
from lexiclique_service import bodies, schemas, submissions
from lexiclique_service.access import VIEWER, WRITER, note_change
from lexiclique_service.context import Shared
from lexiclique_service.query_routes import SPAN, Generations

router = APIRouter(tags=["runs"], responses=schemas.FAULTS)

_BY_SERVICE = "service"  # the digest of jobs that the service makes itself
_MOST_RINGS = 50  # in one request, so that it answers soon; the sweeper rings for the other jobs

Span = Annotated[str | None, Query(description=SPAN)]
Generation = Annotated[int, Field(ge=0, le=limits.GENERATION)]


class _OfRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: str


class NewRun(_OfRun):
    tags: dict[str, Any] = {}
    restart_at: Generation | None = Field(None, description="Drop this generation and all later.")
    origin: Origin | None = Field(None, description="The archive that it is read from.")


class OpenedRun(_OfRun):
    run_key: str = Field(description="Send it with generations, and they follow a change of name.")
    added_tags: dict[str, str]


class RunChange(_OfRun):
    tags: dict[str, Any] = {}
    remove: list[str] = []
    name: str | None = Field(None, description="A new name.")


class Log(_OfRun):
    run_key: str | None = None
    generation: Generation
    values: dict[str, Any] = Field(description="Your own numbers, by name.")
    replace: bool = False


class Changed(_OfRun):
    pass


@router.post("/runs", dependencies=WRITER)
def open_run(context: Shared, new: NewRun) -> OpenedRun:
    """Make a run if it is new, and add the tags that it lacks."""
    name, tags = as_text(new.run, "run"), as_tags(new.tags)
    opening = context.database.backend.open(name, tags, new.restart_at, new.origin)
    if opening.added_tags:
        note_change(f"tagged run {name!r}: {opening.added_tags}")
    if new.restart_at is not None:
        note_change(f"restarted run {name!r} at generation {new.restart_at}")
    return OpenedRun(run=name, run_key=opening.key, added_tags=opening.added_tags)


@router.patch("/runs", dependencies=WRITER)
def change_run(context: Shared, change: RunChange) -> Changed:
    """Set or remove tags of a run, or rename it."""
    name = None if change.name is None else as_text(change.name, "name")
    tags, remove = as_tags(change.tags), as_names(change.remove)
    context.database.backend.change_run(as_text(change.run, "run"), tags, remove, name)
    given = change.model_dump(exclude={"run"}, exclude_defaults=True)
    note_change(f"changed run {change.run!r}: {given}")
    return Changed(run=name or change.run)


@router.delete("/runs", dependencies=WRITER)
def delete_run(context: Shared, run: str, generations: Span = None) -> Changed:
    """Delete the run with exactly this name, or some of its generations."""
    context.database.delete(run, generations)
    note_change(f"deleted {_part(run, generations)}")
    return Changed(run=run)


@router.post("/log", dependencies=WRITER)
def log(context: Shared, entry: Log) -> Changed:
    """Store your own numbers with a generation."""
    name = as_text(entry.run, "run")
    key = entry.run_key and as_text(entry.run_key, "run_key")
    context.database.backend.log(
        name, key, entry.generation, as_values(entry.values), entry.replace
    )
    if entry.replace:
        note_change(f"replaced logged values of generation {entry.generation} of run {name!r}")
    return Changed(run=name)


@router.get("/errors", dependencies=VIEWER, **schemas.binary_reply(bodies.NPY, PACKED))
def read_errors(
    context: Shared, run: str, generation: Generation, format: Literal["npy", "packed"] = "npy"
) -> Response:
    """A generation's kept matrix."""
    if format == "packed":
        packed = context.database.backend.read_matrix(as_text(run, "run"), generation)
        return Response(packed, media_type=PACKED)
    file = io.BytesIO()
    np.save(file, context.database.errors(run, generation))
    return Response(file.getvalue(), media_type=bodies.NPY)


@router.delete("/errors", dependencies=WRITER)
def drop_errors(context: Shared, run: str, generations: Span = None) -> Changed:
    """Free a run's kept matrices. Its figures stay."""
    context.database.drop_errors(run, generations)
    note_change(f"deleted the matrices of {_part(run, generations)}")
    return Changed(run=run)


@router.post("/reanalyses", dependencies=WRITER)
def reanalyze(
    context: Shared,
    choice: Annotated[Generations, Query()],
    settings: Annotated[
        dict[str, Any] | None, Body(description="Settings of /analyses, and `replace`.")
    ] = None,
) -> reanalyses.Reanalysis:
    """Queue jobs that measure kept matrices again. Settings that are not given stay as they are."""
    given = submissions.within_time_limit(context, dict(settings or {}))
    replace = as_flag(given.pop("replace", False), "replace")
    AnalysisRequest.of(**given)  # which refuses bad settings
    with context.store.writing() as connection:
        planned = reanalyses.plan(connection, choice.query(), given, replace, _BY_SERVICE)
    note_change(f"asked for {len(planned.jobs)} analyses again, with replace={replace}: {choice!r}")
    for _ in planned.jobs[:_MOST_RINGS]:
        context.broker.ring("analysis")
    return planned


@router.get("/origins", dependencies=VIEWER, include_in_schema=False)
def runs_from(context: Shared, identity: str) -> list[str]:
    return context.database.backend.runs_from(identity)


@router.get("/parcels", dependencies=VIEWER, include_in_schema=False)
def export(context: Shared, run: str, generations: Span = None, matrices: bool = False) -> Response:
    parcel = context.database.backend.export(
        as_text(run, "run"), as_generations(generations), matrices
    )
    return Response(parcel.pack(), media_type=PACKED)


@router.post("/parcels", dependencies=WRITER, include_in_schema=False, **schemas.OWN_BODY_LIMIT)
async def receive(request: Request, context: Shared) -> Changed:
    def store(body: bytes) -> str:
        parcel = Parcel.unpack(body)
        parcel.check_matrices(context.environment.max_cells)
        with context.store.writing() as connection:
            parcels.receive(connection, parcel, _BY_SERVICE)
        note_change(f"copied into run {parcel.run!r}")
        return parcel.run

    return Changed(run=await bodies.handle(request, context, store))


def _part(run: str, generations: str | None) -> str:
    return f"run {run!r}" + ("" if generations is None else f", generations {generations!r}")
