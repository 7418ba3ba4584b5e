"""The dashboard's page, its charts, and signing in to it."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import FileResponse, JSONResponse

from lexiclique_service.access import OWNER, VIEWER
from lexiclique_service.context import Shared
from lexiclique_service.query_routes import SummaryChoice, respond

FILES = Path(__file__).parent / "dashboard"
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'"
)

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> Response:
    return FileResponse(FILES / "index.html", headers={"Content-Security-Policy": _POLICY})


@router.get("/vega.js")
def vega() -> Response:
    from lexiclique.charts.views import javascript  # Altair is slow to import

    return Response(
        javascript(), media_type="text/javascript", headers={"Cache-Control": "max-age=86400"}
    )


@router.get("/views/{name}", dependencies=VIEWER)
def view(
    context: Shared,
    name: Literal["measure", "running-time", "similarity"],
    choice: Annotated[SummaryChoice, Query()],
) -> Response:
    from lexiclique.charts.views import Views

    made = Views(context.database, choice.query()).make(name)
    if choice.format == "json":
        return JSONResponse({"spec": made.spec, "note": made.note})
    return respond(made.rows, "summary" if name == "measure" else "curves", choice.format)


@router.post("/sign-in-codes", dependencies=OWNER)
async def issue_code(context: Shared) -> dict[str, str]:
    return {"code": context.gate.issue_code()}


@router.post("/sign-in")
async def sign_in(context: Shared, secret: Annotated[str, Body(embed=True)]) -> dict[str, str]:
    return {"pass": context.gate.trade(secret)}
