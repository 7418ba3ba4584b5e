"""The dashboard's page, its charts, and signing in to it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response
from fastapi import Query as Parameter
from fastapi.responses import FileResponse, JSONResponse
from pydantic import Field, NonNegativeInt, PositiveInt

from lexiclique.exceptions import NotFoundError
from lexiclique.results.fields import Row
from lexiclique.results.query import Query
from lexiclique.store import history, job_lists, matrices, people, queries, runs
from lexiclique.store.runs import Found
from lexiclique_service.access import VIEWER, WRITER, Secret
from lexiclique_service.context import Context, Shared
from lexiclique_service.query_routes import SummaryChoice, respond
from lexiclique_service.run_filter import passing

FILES = Path(__file__).parent / "dashboard"
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'"
)

_DULL_MEASURES = ("individuals", "cases", "worst_case", "k_upper")  # left off a run's own page

Width = Annotated[int, Field(ge=1, le=10_000)]  # pixels

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> Response:
    return FileResponse(FILES / "index.html", headers={"Content-Security-Policy": _POLICY})


@router.get("/vega.js")
def vega() -> Response:
    from lexiclique.charts.script import javascript  # the charts are slow to import

    return Response(
        javascript(), media_type="text/javascript", headers={"Cache-Control": "max-age=86400"}
    )


@router.get("/pulse", dependencies=VIEWER)
def pulse(context: Shared) -> Row:
    """Cheap enough to ask for every two seconds. Pages load again when `revision` changes."""
    with context.store.reading() as connection:
        failed = job_lists.count_failed(connection)
        revision = runs.revision(connection)
    return {"revision": revision, "failed": failed, "name": people.acting.get()}


@dataclass(frozen=True)
class _Chosen:
    """The runs that the dashboard's filter and ticks choose."""

    stored: int  # how many runs there are in all
    listed: list[Found]  # that pass the filter
    ticked: list[Found]  # among those

    @classmethod
    def of(cls, context: Context, text: str, ticks: list[str]) -> "_Chosen":
        with context.store.reading() as connection:
            every_run = runs.find(connection, Query())
        listed = passing(every_run, text)
        return cls(len(every_run), listed, [run for run in listed if run.name in ticks])

    @property
    def drawn(self) -> list[Found]:
        return self.ticked or self.listed

    @property
    def names(self) -> tuple[str, ...] | None:
        """The drawn runs' names, for a query; None if that is all runs."""
        return None if len(self.drawn) == self.stored else tuple(run.name for run in self.drawn)


@router.get("/listing", dependencies=VIEWER)
def listing(
    context: Shared,
    run: Annotated[list[str], Parameter(default_factory=list)],
    filter: str = "",
    offset: NonNegativeInt = 0,
    limit: PositiveInt = 50,
) -> Row:
    chosen = _Chosen.of(context, filter, run)
    with context.store.reading() as connection:
        revision = runs.revision(connection, chosen.drawn)
    return {
        "stored": chosen.stored,
        "total": len(chosen.listed),
        "runs": _describe(context, chosen.listed[offset : offset + limit]),
        "ticked": [each.name for each in chosen.ticked],
        "tags": sorted({key for each in chosen.listed for key in each.tags if each.tags[key]}),
        "measures": list(context.database.backend.stream("measures", Query(chosen.names))),
        "revision": revision,
    }


@router.get("/listing/run", dependencies=VIEWER)
def one_run(context: Shared, run: str) -> Row:
    with context.store.reading() as connection:
        found = [each for each in runs.find(connection, Query.of(run)) if each.name == run]
        if not found:
            raise NotFoundError(f"there is no run named {run!r}")
        kept = list(matrices.read_all(connection, found[0].id, None))
        revision = runs.revision(connection, found)
    measures = context.database.backend.stream("measures", Query((run,)))
    shown = [row for row in measures if row["measure"] not in _DULL_MEASURES]
    return _describe(context, found)[0] | {"kept": kept, "measures": shown, "revision": revision}


def _describe(context: Context, found: list[Found]) -> list[Row]:
    untagged = [replace(run, tags={}) for run in found]  # so that no tag hides a field
    rows = queries.describe_runs(context.store, untagged, Query())
    return [row | {"tags": run.tags} for row, run in zip(rows, found, strict=True)]


@router.get("/views/population", dependencies=VIEWER)
def population(context: Shared, run: str, generation: NonNegativeInt, width: Width = 1000) -> Row:
    from lexiclique.charts import elite_map, style

    errors = context.database.errors(run, generation)
    stored = context.database.backend.export(run, history.only(generation), with_matrices=False)
    settings = asdict(stored.generations[generation].analysis.settings)
    del settings["epsilons"]
    chart = elite_map.population(errors, **settings, width=style.panel_width(width))
    return {"spec": chart.to_dict(validate=False)}


class ViewChoice(SummaryChoice):
    filter: str = ""
    width: Width = 1000

    def query(self) -> Query:
        """A query of all runs. `run` is left out, as its ticks may name runs that are gone."""
        return Query.of(**self.model_dump(exclude={"run", "tag", "format", "filter", "width"}))


@router.get("/views/{name}", dependencies=VIEWER)
def view(
    context: Shared,
    name: Literal["measure", "outcomes", "running-time", "similarity"],
    choice: Annotated[ViewChoice, Parameter()],
) -> Response:
    from lexiclique.charts.views import Views

    query = replace(choice.query(), runs=_Chosen.of(context, choice.filter, choice.run).names)
    made = Views(context.database.backend, query, choice.width).make(name)
    if choice.format == "json":
        return JSONResponse({"spec": made.spec, "note": made.note})
    return respond(made.rows, "summary" if name == "measure" else "curves", choice.format)


@router.post("/sign-in-codes", dependencies=WRITER)
async def issue_code(context: Shared, token: Secret) -> dict[str, str]:
    return {"code": context.gate.issue_code(token)}


@router.post("/sign-in")
def sign_in(context: Shared, secret: Annotated[str, Body(embed=True)]) -> dict[str, str | None]:
    return context.gate.trade(secret)
