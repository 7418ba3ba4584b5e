"""The HTTP application: its routes, its background threads, and how errors become replies."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from http import HTTPStatus

from anyio import to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

import lexiclique
from lexiclique.exceptions import InputError, LexicliqueError, ServiceError
from lexiclique.remote.protocol import STATUS
from lexiclique.store.sweeper import sweep_until
from lexiclique_service import (
    dashboard_routes,
    job_routes,
    lab_routes,
    lazy_routes,
    parameters,
    query_routes,
    run_routes,
)
from lexiclique_service.context import Context

_SWEEP_SECONDS = 0.5
_QUERY_THREADS = 6  # jobs have threads of their own
_QUIET_SECONDS = 60  # between two log lines about the same trouble


def make_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _QUERY_THREADS
        stopped = threading.Event()
        relay = (context.broker.endings(), asyncio.get_running_loop())
        threading.Thread(target=context.endings.relay, args=relay, daemon=True).start()
        sweep = (stopped, context.store, context.broker, context.environment, _SWEEP_SECONDS)
        threading.Thread(target=sweep_until, args=sweep, daemon=True).start()
        yield
        stopped.set()

    app: FastAPI = FastAPIOffline(
        title="Lexiclique",
        summary=lexiclique.__doc__,
        version=lexiclique.__version__,
        lifespan=lifespan,
        dependencies=[Depends(parameters.refuse_unknown)],
        redoc_url=None,
        # Colouring a long reply freezes the page.
        swagger_ui_parameters={"syntaxHighlight": False},
        max_body_size=1_000_000,  # the routes that take a matrix have limits of their own
    )
    app.state.context = context
    for routes in (job_routes, lazy_routes, query_routes, run_routes, lab_routes, dashboard_routes):
        app.include_router(routes.router)
    app.mount("/dashboard", StaticFiles(directory=dashboard_routes.FILES))
    app.add_exception_handler(LexicliqueError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.add_exception_handler(HTTPException, _explain_refusal)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    return app


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        # The first part of a location, such as "body", is shown only if it is all there is.
        location = fault["loc"][1:] or fault["loc"]
        error = InputError(f"{'.'.join(map(str, location))}: {fault['msg']}")
    kind = next(kind for kind in STATUS if isinstance(error, kind))
    if kind is ServiceError:
        _warn_once(str(error), time.monotonic() // _QUIET_SECONDS)
    headers = {"Retry-After": "1"} if STATUS[kind] in (429, 503) else None
    detail = str(error).encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": detail, "type": kind.__name__}, STATUS[kind], headers)


async def _explain_refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    fault = {"detail": error.detail, "type": HTTPStatus(error.status_code).phrase.replace(" ", "")}
    return JSONResponse(fault, error.status_code, error.headers)


@lru_cache
def _warn_once(trouble: str, period: float) -> None:
    """The cache swallows a repeat of the same trouble in the same period."""
    logging.getLogger("lexiclique").warning("%s", trouble)
