"""The commands that run the service and look after its jobs. The service and the worker are
started by name: the library never imports them."""

import json
import pkgutil
import signal
import time
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from lexiclique.cli import common
from lexiclique.cli.forms import Form
from lexiclique.exceptions import InputError

app = Typer()

_Slots = Annotated[
    int | None,
    Option("--workers", min=0, help="Processes for each queue. Default: to suit the cores."),
]
_COLUMNS = ("id", "kind", "state", "run", "generation", "attempt", "age", "note")


def _supervisor(kinds: list[str], workers: int | None, threads: int | None) -> Any:
    from lexiclique.arguments import as_threads
    from lexiclique.system.logs import log_to_stderr

    log_to_stderr()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return pkgutil.resolve_name("lexiclique_worker.supervisor:Supervisor")(
        kinds, workers, as_threads(threads)
    )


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
    try:
        with _supervisor([queue] if queue else ["selection", "analysis"], workers, threads):
            pkgutil.resolve_name("lexiclique_worker.supervisor:sweep_for_ever")()
    except KeyboardInterrupt:
        pass


@app.command()
def dashboard(server: common.Server = None) -> None:
    """Print a link that signs you in to the dashboard."""
    from lexiclique.remote.client import Client

    print(Client(server).dashboard_link())


@app.command()
def jobs(
    job_id: Annotated[str | None, Argument(metavar="[JOB]", help="Show this job.")] = None,
    cancel: Annotated[bool, Option("--cancel", help="Cancel the job.")] = False,
    extend: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Search an unproved analysis again, for so long."),
    ] = None,
    state: Annotated[
        Literal["queued", "running", "done", "failed", "cancelled"] | None,
        Option(help="List only these."),
    ] = None,
    limit: Annotated[int, Option(min=1, help="List so many.")] = 20,
    offset: Annotated[int, Option(min=0, help="Skip so many.")] = 0,
    server: common.Server = None,
    form: common.Format = None,
) -> None:
    """List the service's jobs, or show, cancel or extend one."""
    from lexiclique.cli.output import say, write_rows
    from lexiclique.remote.client import Client

    client = Client(server)
    if job_id:
        job = client.job(job_id)
        if cancel and not job.cancel():
            raise InputError(f"job {job_id} has ended already, as {job.details['state']}")
        print(json.dumps((job if extend is None else job.extend(extend)).details))
        return
    if cancel or extend is not None:
        raise InputError("name the job: lexiclique jobs JOB --cancel")
    overview = client.jobs(state, limit, offset)
    for kind, depth in overview["queues"].items():
        say(f"{kind}: {depth['queued']:,} queued, {depth['running']:,} running")
    rows = overview["jobs"]
    write_rows(map(_brief, rows) if form in (None, Form.table) else rows, _COLUMNS, form, None)
    if len(rows) < overview["total"]:
        say(f"These are {len(rows):,} of {overview['total']:,}; see --limit and --offset.")


def _brief(job: dict[str, Any]) -> dict[str, Any]:
    unproved = [point for point in job["progress"] or [] if point["k"] < point["k_upper"]]
    note = job["error"] or ", ".join(
        f"k {p['k']}–{p['k_upper']} at ε {p['epsilon']}" for p in unproved[:2]
    )
    shown = job | {"age": f"{max(0, time.time() - job['submitted']):,.0f} s", "note": note}
    return {name: shown[name] for name in _COLUMNS}
