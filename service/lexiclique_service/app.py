"""The HTTP application: its routes, its background threads, and how errors become replies."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from sqlalchemy import select
from starlette.requests import ClientDisconnect

import lexiclique
from lexiclique.exceptions import InputError, LexicliqueError, ServiceError
from lexiclique.remote.protocol import STATUS
from lexiclique.store.sweeper import sweep_until
from lexiclique_service import dashboard_routes, job_routes, lazy_routes, query_routes, run_routes
from lexiclique_service.context import Context

_SWEEP_SECONDS = 0.5


def make_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = 6  # for queries; jobs have theirs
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
        redoc_url=None,
        max_body_size=1_000_000,  # the routes that take a matrix have limits of their own
    )
    app.state.context = context
    for routes in (job_routes, lazy_routes, query_routes, run_routes, dashboard_routes):
        app.include_router(routes.router)
    app.mount("/dashboard", StaticFiles(directory=dashboard_routes.FILES))
    app.add_exception_handler(LexicliqueError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))

    @app.get("/health", tags=["health"])
    def health() -> dict[str, str]:
        """200 once the service can take jobs; 503 while its database or broker is away."""
        try:
            with context.store.reading() as connection:
                connection.execute(select(1))
            context.broker.depth("selection")
        except LexicliqueError:  # the details are not for callers without a token
            raise ServiceError("the database or the broker is away") from None
        return {"status": "ok"}

    return app


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        error = InputError(
            f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"
        )
    kind = next(kind for kind in STATUS if isinstance(error, kind))
    headers = {"Retry-After": "1"} if STATUS[kind] in (429, 503) else None
    detail = str(error).encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": detail, "type": kind.__name__}, STATUS[kind], headers)
