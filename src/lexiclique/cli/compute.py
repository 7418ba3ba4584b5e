"""`lexiclique select` and `lexiclique clique`."""

import json
from dataclasses import asdict
from itertools import chain, islice, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from lexiclique.archives.options import OPTIONS as READING_OPTIONS
from lexiclique.cli import common
from lexiclique.cli.option_groups import with_groups
from lexiclique.exceptions import InputError, Interrupted
from lexiclique.options import on_command_line
from lexiclique.selection import methods

if TYPE_CHECKING:
    from lexiclique.archives.generation import Generation

app = Typer()

_Format = Annotated[Literal["text", "json"], Option("--format")]


@app.command()
@with_groups(options=methods.OPTIONS, reading_options=READING_OPTIONS)
def select(
    *,
    file: Annotated[Path, Argument(help="A population, in any archive format.")],
    n: Annotated[
        int | None, Option("-n", help="How many parents. Default: one for each row.")
    ] = None,
    method: Annotated[str, Option(help=f"{', '.join(methods.METHODS)}.")] = "lexicase",
    seed: Annotated[int | None, Option(help="The same seed gives the same parents.")] = None,
    maximize: common.Maximize = False,
    options: dict[str, Any],
    generation: Annotated[
        int | None, Option(min=0, help="Which one, if the file holds several.")
    ] = None,
    run: Annotated[str | None, Option(help="Which one, if the file holds several.")] = None,
    reading_options: dict[str, Any],
    threads: common.Threads = None,
    server: Annotated[str | None, Option(metavar="URL", help="Select on this service.")] = None,
    form: _Format = "text",
) -> None:
    """Select parents, and print their rows, counted from 0."""
    import lexiclique as lq
    from lexiclique.cli.output import say

    found = _read_one(file, run, generation, reading_options)
    say(f"{file}: the cases are {found.columns}")
    choose = lq.Client(server).select if server else lq.select
    parents = choose(found.errors, n, method, seed, maximize, threads, **options).tolist()
    if form == "json":
        print(json.dumps(parents))
    else:
        print("".join(f"{row}\n" for row in parents), end="")


def _read_one(
    file: Path, run: str | None, generation: int | None, reading_options: dict[str, Any]
) -> "Generation":
    """The one generation in the file that fits the choice."""
    from lexiclique.archives.generation import Reading
    from lexiclique.archives.reader import find_sources, plan_reading, read_source
    from lexiclique.cli.output import say

    span = None if generation is None else [generation]
    reading = Reading.of(say, on_command_line, generations=span, **reading_options)
    plan = plan_reading(find_sources([file]), reading)
    stored = chain.from_iterable(starmap(read_source, plan))
    fitting = (each for each in stored if run is None or each.run.endswith(f"/{run}"))
    found = list(islice(fitting, 2))  # a second one shows that the choice is ambiguous
    if not found:
        raise InputError(f"{file} holds no such generation")
    if len(found) > 1:
        what = "generation" if found[0].run == found[1].run else "run"
        raise InputError(f"{file} holds more than one {what}; choose with --{what}")
    return found[0]


@app.command()
def clique(
    file: Annotated[Path, Argument(help="A graph in the DIMACS format.")],
    time_limit: Annotated[
        float | None, Option(help="Seconds. Default: until it is proved.")
    ] = None,
    threads: common.Threads = None,
    server: Annotated[str | None, Option(metavar="URL", help="Search on this service.")] = None,
    form: _Format = "text",
) -> None:
    """Find a maximum clique. Its vertices are counted from 1, as in the file."""
    from lexiclique.cli.output import messages
    from lexiclique.graphs.clique import Clique, max_clique
    from lexiclique.graphs.dimacs import read_dimacs

    adjacency = read_dimacs(file)
    interrupted = False
    with messages.status("Searching") as status:

        def show(best: Clique) -> None:
            status.update(f"Searching: found {best.size}, at most {best.upper_bound}")

        try:
            if server:
                found = _search_on_service(server, adjacency, time_limit)
            else:
                found = max_clique(adjacency, time_limit, threads, progress=show)
        except Interrupted as stop:
            found, interrupted = stop.result, True
    members = [vertex + 1 for vertex in found.members]
    if form == "json":
        print(json.dumps(asdict(found) | {"members": members}))
    else:
        verdict = (
            "proved maximum"
            if found.exact
            else f"not proved maximum; no clique is larger than {found.upper_bound}"
        )
        print(f"size: {found.size} ({verdict})\nmembers:", *members)
    raise Exit(130 if interrupted else 0)


def _search_on_service(server: str, adjacency: Any, time_limit: float | None) -> Any:
    """Ctrl-C stops the job, and keeps what it found."""
    from lexiclique.cli.output import say
    from lexiclique.remote.client import Client

    job = Client(server).max_clique(adjacency, time_limit)
    say(f"job {job.id}")
    try:
        return job.result()
    except KeyboardInterrupt:
        job.stop()
        raise Interrupted(job.result()) from None
