"""The commands that look after a service's jobs, workers and people."""

import json
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from lexiclique.cli import common
from lexiclique.cli.forms import Form
from lexiclique.exceptions import InputError

if TYPE_CHECKING:
    from lexiclique.results.fields import Row

app = Typer()
token_app = Typer(help="Give people their own tokens for a service.", no_args_is_help=True)
app.add_typer(token_app, name="token")

_JOB_COLUMNS = ("id", "kind", "state", "run", "generation", "attempt", "age", "worker", "note")
_WORKER_COLUMNS = ("name", "queue", "threads", "live", "seen", "job", "helping")


@app.command()
def jobs(
    job_id: Annotated[str | None, Argument(metavar="[JOB]", help="Show this job.")] = None,
    cancel: Annotated[
        bool, Option("--cancel", help="Cancel the job, or all those of --run.")
    ] = False,
    stop: Annotated[bool, Option("--stop", help="End its search, and keep what it found.")] = False,
    extend: Annotated[
        float | None, Option(metavar="SECONDS", help="Give its search this much time in all.")
    ] = None,
    state: Annotated[
        Literal["queued", "running", "done", "failed", "cancelled"] | None,
        Option(help="List only these."),
    ] = None,
    run: Annotated[str | None, Option(help="Only this run's jobs.")] = None,
    limit: Annotated[int, Option(min=1, help="List so many.")] = 20,
    offset: Annotated[int, Option(min=0, help="Skip so many.")] = 0,
    server: common.Server = None,
    form: common.Format = None,
) -> None:
    """List the service's jobs; or show, stop, extend or cancel one."""
    from lexiclique.cli.output import say
    from lexiclique.remote.client import Client

    actions = sum([cancel, stop, extend is not None])
    if actions > 1:
        raise InputError("give only one of --cancel, --stop and --extend")
    client = Client(server)
    if job_id:
        job = client.job(job_id)
        if cancel and not job.cancel():
            raise InputError(f"job {job_id} has ended already, as {job.details['state']}")
        if stop:
            job.stop()
        if extend is not None:
            job = job.extend(extend)
        print(json.dumps(job.details))
    elif cancel and run and not state:
        say(f"Jobs cancelled: {client.cancel_jobs(run):,}.")
    elif actions:
        raise InputError(
            "name the job, as in `jobs JOB --cancel`; or use `jobs --run RUN --cancel`"
        )
    else:
        _list_jobs(client.jobs(state, limit, offset, run), form)


def _list_jobs(overview: "Row", form: Form | None) -> None:
    from lexiclique.cli.output import say, write_rows

    for kind, depth in overview["queues"].items():
        say(f"{kind}: {depth['queued']:,} queued, {depth['running']:,} running")
    rows = overview["jobs"]
    shown = map(_brief, rows) if form in (None, Form.table) else rows
    write_rows(shown, _JOB_COLUMNS, form, None)
    if len(rows) < overview["total"]:
        say(f"These are {len(rows):,} of {overview['total']:,}; see --limit and --offset.")


def _brief(job: dict[str, Any]) -> dict[str, Any]:
    gaps = [gap for gap in map(_describe_gap, job["progress"] or []) if gap]
    age = f"{max(0, time.time() - job['submitted']):,.0f} s"
    shown = job | {"age": age, "note": job["error"] or ", ".join(gaps[:2])}
    return {name: shown[name] for name in _JOB_COLUMNS}


def _describe_gap(point: dict[str, Any]) -> str | None:
    if "size" in point:
        return f"size {point['size']}–{point['upper_bound']}"
    if point["k"] < point["k_upper"]:
        return f"k {point['k']}–{point['k_upper']} at ε {point['epsilon']}"
    return None


@app.command()
def workers(server: common.Server = None, form: common.Format = None) -> None:
    """List the service's workers, with their last sign of life and their jobs."""
    from lexiclique.cli.output import say, write_rows
    from lexiclique.remote.client import Client

    overview = Client(server).workers()
    for kind, queue in overview["queues"].items():
        live = sum(worker["live"] for worker in overview["workers"] if worker["queue"] == kind)
        wait = f", the oldest for {queue['oldest_wait']:,.0f} s" if queue["queued"] else ""
        say(f"{kind}: {live:,} live workers; {queue['queued']:,} jobs queued{wait}")
    rows = overview["workers"]
    if form in (None, Form.table):
        rows = [worker | {"seen": f"{max(0, worker['silent']):,.0f} s ago"} for worker in rows]
        rows = [{name: worker[name] for name in _WORKER_COLUMNS} for worker in rows]
    write_rows(rows, _WORKER_COLUMNS, form, None)


@token_app.command("add")
def add_token(name: str, server: common.Server = None, database: common.DatabaseUrl = None) -> None:
    """Make a token for a person, and print it. It cannot be shown again."""
    from lexiclique.cli.output import say

    with common.open_catalogue(server, database, create=True) as catalogue:
        print(catalogue.add_token(name))
        say(f"This token is for the service of {catalogue.location}.")


@token_app.command("list")
def list_tokens(
    server: common.Server = None, database: common.DatabaseUrl = None, form: common.Format = None
) -> None:
    """List the names that have a token."""
    from lexiclique.cli.output import write_rows

    with common.open_catalogue(server, database) as catalogue:
        rows = [
            token | {"added": f"{datetime.fromtimestamp(token['added'], UTC):%Y-%m-%d %H:%M} UTC"}
            for token in catalogue.tokens()
        ]
    write_rows(rows, ("name", "added"), form, None)


@token_app.command("revoke")
def revoke_token(
    name: str, server: common.Server = None, database: common.DatabaseUrl = None
) -> None:
    """End a person's token, at once. The name keeps its runs, for its next token."""
    with common.open_catalogue(server, database) as catalogue:
        catalogue.revoke_token(name)
