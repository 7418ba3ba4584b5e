"""Querying and managing stored runs."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from lexiclique.results import query as queries
from lexiclique.results.exports import MEDIA_TYPES, export
from lexiclique.results.fields import COLUMNS, Row, parse_tags
from lexiclique_service.access import OWNER, VIEWER
from lexiclique_service.context import Shared
from lexiclique_service.schemas import FAULTS

router = APIRouter(tags=["history"], responses=FAULTS)


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: list[str] = Field(
        [], description="A name, or a pattern such as `lexicase/*`. May be repeated."
    )
    tag: list[str] = Field([], description="KEY=VALUE. May be repeated.")
    format: Literal["json", "csv", "parquet"] = "json"

    def query(self) -> queries.Query:
        rest = self.model_dump(exclude={"run", "tag", "format"})
        return queries.Query.of(self.run, parse_tags(self.tag), **rest)


class HistoryChoice(Choice):
    generations: str | None = Field(
        None, description="7, 0-100, 50-, 0-100:10, or :10 for every tenth."
    )


class CurveChoice(HistoryChoice):
    epsilon: float | None = None


class SummaryChoice(CurveChoice):
    measure: str = "clusters"
    by: str | None = Field(None, description="A tag, or `run`.")


def respond(rows: Iterable[Row], kind: str, form: str) -> Response:
    return StreamingResponse(export(rows, form, COLUMNS[kind]), media_type=MEDIA_TYPES[form])


def _answer(context: Shared, kind: str, choice: Choice) -> Response:
    return respond(context.database.stream(kind, choice.query()), kind, choice.format)


@router.get("/history", dependencies=VIEWER)
def history(context: Shared, choice: Annotated[HistoryChoice, Query()]) -> Response:
    """A row for each stored generation, with its run's tags."""
    return _answer(context, "history", choice)


@router.get("/curves", dependencies=VIEWER)
def curves(context: Shared, choice: Annotated[CurveChoice, Query()]) -> Response:
    """k and the running-time bound, for each generation and ε."""
    return _answer(context, "curves", choice)


@router.get("/summary", dependencies=VIEWER)
def summary(context: Shared, choice: Annotated[SummaryChoice, Query()]) -> Response:
    """A measure's median and quartiles across runs."""
    return _answer(context, "summary", choice)


@router.get("/runs", dependencies=VIEWER)
def runs(context: Shared, choice: Annotated[Choice, Query()]) -> Response:
    """A row for each run."""
    return _answer(context, "runs", choice)


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: str
    tags: dict[str, Any] = {}


class TagChange(NewRun):
    remove: list[str] = []


@router.post("/runs", dependencies=OWNER)
def open_run(context: Shared, new: NewRun) -> dict[str, str]:
    """Make a run if it is new, and set its tags."""
    context.database.run(new.run, new.tags)
    return {"run": new.run}


@router.patch("/runs", dependencies=OWNER)
def tag_run(context: Shared, change: TagChange) -> dict[str, str]:
    """Set or remove tags of a run."""
    context.database.tag(change.run, change.tags, change.remove)
    return {"run": change.run}


@router.delete("/runs", dependencies=OWNER)
def delete_run(context: Shared, run: str) -> dict[str, str]:
    """Delete the run with exactly this name, and its history; cancel its jobs."""
    context.database.delete(run)
    return {"run": run}
