"""The commands that run the service.

The service and the worker are looked up by name, as the library must not import them.
"""

import pkgutil
from contextlib import suppress
from typing import Annotated, Any, Literal

from typer import Option, Typer

from lexiclique.cli import common

app = Typer()

_Slots = Annotated[
    int | None,
    Option("--workers", min=0, help="Processes for each queue. Default: to suit the cores."),
]


def _supervisor(kinds: list[str], workers: int | None, threads: int | None) -> Any:
    from lexiclique.arguments import as_threads
    from lexiclique.system.logs import log_to_stderr

    log_to_stderr()
    make_supervisor = pkgutil.resolve_name("lexiclique_worker.supervisor:Supervisor")
    return make_supervisor(kinds, workers, as_threads(threads))


@app.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 for any free one.")] = 8765,
    workers: _Slots = None,
    threads: common.Threads = None,
) -> None:
    """Start the HTTP API, the dashboard and workers.

    With --workers 0 it starts the API alone.
    """
    run_server = pkgutil.resolve_name("lexiclique_service.server:serve")
    run_server(host, port, _supervisor(["selection", "analysis"], workers, threads))


@app.command()
def worker(
    queue: Annotated[
        Literal["selection", "analysis"] | None, Option(help="Serve this queue alone.")
    ] = None,
    workers: _Slots = None,
    threads: common.Threads = None,
    check: Annotated[
        bool, Option("--check", help="Only check that the database and the broker answer.")
    ] = False,
) -> None:
    """Start workers, here or on another machine."""
    if check:
        pkgutil.resolve_name("lexiclique_worker.supervisor:check_backend")()
        return
    kinds: list[str] = [queue] if queue else ["selection", "analysis"]
    with suppress(KeyboardInterrupt), _supervisor(kinds, workers, threads):
        pkgutil.resolve_name("lexiclique_worker.supervisor:sweep_for_ever")()


@app.command()
def dashboard(server: common.Server = None) -> None:
    """Print a link that signs you in to the dashboard."""
    from lexiclique.remote.client import Client

    print(Client(server).dashboard_link())
