"""`lexiclique select` and `lexiclique clique`."""

import json
from dataclasses import asdict
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from lexiclique.cli import common
from lexiclique.exceptions import InputError, Interrupted

app = Typer()

_Format = Annotated[Literal["text", "json"], Option("--format")]


@app.command()
def select(
    file: Annotated[Path, Argument(help="A population, in any archive format.")],
    n: Annotated[
        int | None, Option("-n", help="How many parents. Default: one for each row.")
    ] = None,
    method: Annotated[
        str,
        Option(
            help="lexicase, epsilon, epsilon-static, epsilon-dynamic, batch, cohort, "
            "plexicase, dalex or tournament."
        ),
    ] = "lexicase",
    seed: Annotated[int | None, Option(help="The same seed gives the same parents.")] = None,
    maximize: common.Maximize = False,
    epsilon: Annotated[
        str | None, Option(metavar="A[,B]", help="One number, or one for each case. Default: MAD.")
    ] = None,
    cases: Annotated[
        str | None, Option(metavar="A,B", help="Use only these cases, counted from 0.")
    ] = None,
    weights: Annotated[str | None, Option(metavar="A,B", help="One for each case.")] = None,
    elites: Annotated[
        int | None, Option(help="So many parents are those with the least total error.")
    ] = None,
    batch_size: Annotated[int | None, Option(help="For batch.")] = None,
    cohorts: Annotated[int | None, Option(help="For cohort.")] = None,
    alpha: Annotated[float | None, Option(help="For plexicase. Default: 1.")] = None,
    pressure: Annotated[float | None, Option(help="For dalex. Default: 20.")] = None,
    relaxed: Annotated[bool | None, Option("--relaxed", help="For dalex: on z-scores.")] = None,
    tournament_size: Annotated[int | None, Option(help="For tournament. Default: 7.")] = None,
    generation: Annotated[
        int | None, Option(min=0, help="Which one, if the file holds several.")
    ] = None,
    run: Annotated[str | None, Option(help="Which one, if the file holds several.")] = None,
    columns: common.Columns = None,
    generation_column: common.GenerationColumn = None,
    run_columns: common.RunColumns = None,
    header: common.Header = None,
    keep_partial: common.KeepPartial = False,
    threads: common.Threads = None,
    server: Annotated[str | None, Option(metavar="URL", help="Select on this service.")] = None,
    form: _Format = "text",
) -> None:
    """Select parents, and print their rows, counted from 0."""
    import lexiclique as lq
    from lexiclique.archives.reader import find_sources, plan_reading, read_source
    from lexiclique.cli.output import say

    options: dict[str, Any] = {
        "epsilon": epsilon and common.one_or_many(common.parse_numbers(epsilon, "--epsilon")),
        "cases": cases
        and [int(c) if c.is_integer() else c for c in common.parse_numbers(cases, "--cases")],
        "weights": weights and common.parse_numbers(weights, "--weights"),
        "elites": elites,
        "batch_size": batch_size,
        "cohorts": cohorts,
        "alpha": alpha,
        "pressure": pressure,
        "relaxed": relaxed,
        "tournament_size": tournament_size,
    }
    span = None if generation is None else str(generation)
    reading = common.make_reading(
        columns,
        run_columns,
        span,
        generation_column=generation_column,
        header=header,
        keep_partial=keep_partial,
    )
    stored = chain.from_iterable(starmap(read_source, plan_reading(find_sources([file]), reading)))
    found = list(
        islice((each for each in stored if run is None or each.run.endswith(f"/{run}")), 2)
    )
    if not found:
        raise InputError(f"{file} holds no such generation")
    if len(found) > 1:
        what = "generation" if found[0].run == found[1].run else "run"
        raise InputError(f"{file} holds more than one {what}; choose with --{what}")
    say(f"{file}: the cases are {found[0].columns}")
    choose = lq.Client(server).select if server else lq.select
    parents = choose(found[0].errors, n, method, seed, maximize, threads, **options).tolist()
    print(
        json.dumps(parents) + "\n" if form == "json" else "".join(f"{row}\n" for row in parents),
        end="",
    )


@app.command()
def clique(
    file: Annotated[Path, Argument(help="A graph in the DIMACS format.")],
    time_limit: Annotated[
        float | None, Option(help="Seconds. Default: until it is proved.")
    ] = None,
    threads: common.Threads = None,
    form: _Format = "text",
) -> None:
    """Find a maximum clique. Its vertices are counted from 1, as in the file."""
    from lexiclique.archives.dimacs import read_dimacs
    from lexiclique.cli.output import messages
    from lexiclique.clique import Clique, max_clique

    interrupted = False
    with messages.status("Searching") as status:

        def show(best: Clique) -> None:
            status.update(f"Searching: found {best.size}, at most {best.upper_bound}")

        try:
            found = max_clique(read_dimacs(file), time_limit, threads, progress=show)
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
