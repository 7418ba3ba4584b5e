"""Querying stored runs."""

from collections.abc import Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from lexiclique.results import query as queries
from lexiclique.results.exports import MEDIA_TYPES, export
from lexiclique.results.fields import COLUMNS, Row, split_tags
from lexiclique_service.access import VIEWER
from lexiclique_service.context import Shared
from lexiclique_service.schemas import FAULTS, table_reply

router = APIRouter(tags=["history"], responses=FAULTS, dependencies=VIEWER)

SPAN = "7, 0-100, 50-, 0-100:10, or :10 for every tenth."


class Runs(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: list[str] = Field(
        [], description="A name, or a pattern such as `lexicase/*`. May be repeated."
    )
    tag: list[str] = Field([], description="KEY=VALUE. May be repeated, also for one key.")

    def query(self) -> queries.Query:
        rest = self.model_dump(exclude={"run", "tag", "format"})
        return queries.Query.of(self.run or None, split_tags(self.tag), **rest)


class Generations(Runs):
    generations: str | None = Field(None, description=SPAN)


class Choice(Runs):
    format: Literal["json", "csv", "parquet"] = "json"


class HistoryChoice(Choice, Generations):
    pass


class CurveChoice(HistoryChoice):
    epsilon: float | None = None


class GroupChoice(HistoryChoice):
    measure: str | None = Field(None, description="A figure of a history row, or a logged value.")
    by: list[str] = Field([], description="A tag, or `run`. May be repeated.")
    solved: float | None = Field(None, description="The total error that counts as solved.")


class OutcomeChoice(GroupChoice):
    maximize: bool | None = Field(None, description="Whether more of the logged value is better.")


class SummaryChoice(GroupChoice, CurveChoice):
    facet: str | None = Field(None, description="A tag; each of its values gets a panel.")
    ended: Literal["drop", "carry"] | None = None
    samples: bool | None = Field(None, description="Only down-sampled, or only full, generations.")


def respond(rows: Iterable[Row], kind: str, form: str) -> Response:
    # Without this, the API page would take a Parquet file for text.
    saved = {"Content-Disposition": f'attachment; filename="{kind}.{form}"'}
    headers = None if form == "json" else saved
    return StreamingResponse(export(rows, form, COLUMNS[kind]), 200, headers, MEDIA_TYPES[form])


def _answer(context: Shared, kind: str, choice: Choice) -> Response:
    return respond(context.database.backend.stream(kind, choice.query()), kind, choice.format)


@router.get("/history", **table_reply("history"))
def history(context: Shared, choice: Annotated[HistoryChoice, Query()]) -> Response:
    """A row for each stored generation, with its logged values and its run's tags."""
    return _answer(context, "history", choice)


@router.get("/curves", **table_reply("curves"))
def curves(context: Shared, choice: Annotated[CurveChoice, Query()]) -> Response:
    """k and the running-time bound, for each generation and ε."""
    return _answer(context, "curves", choice)


@router.get("/summary", **table_reply("summary"))
def summary(context: Shared, choice: Annotated[SummaryChoice, Query()]) -> Response:
    """A measure's median and quartiles across runs; by default that of `clusters`."""
    return _answer(context, "summary", choice)


@router.get("/outcomes", **table_reply("outcomes"))
def outcomes(context: Shared, choice: Annotated[OutcomeChoice, Query()]) -> Response:
    """How many runs of each group solved their problem, and when."""
    return _answer(context, "outcomes", choice)


@router.get("/runs", **table_reply("runs"))
def runs(context: Shared, choice: Annotated[HistoryChoice, Query()]) -> Response:
    """A row for each run. With `generations`, it counts only those."""
    return _answer(context, "runs", choice)


@router.get("/measures", **table_reply("measures"))
def measures(context: Shared, choice: Annotated[Choice, Query()]) -> Response:
    """What can be summarised for these runs: the figures, and their logged values."""
    return _answer(context, "measures", choice)


@router.get("/present", include_in_schema=False)
def present(context: Shared, choice: Annotated[SummaryChoice, Query()]) -> Response:
    return _answer(context, "present", choice)
