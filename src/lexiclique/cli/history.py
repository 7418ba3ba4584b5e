"""The commands that query stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer

from lexiclique.cli import common
from lexiclique.cli.common import (
    DatabaseUrl,
    Format,
    Generations,
    Having,
    Output,
    Runs,
    Server,
    make_query,
)
from lexiclique.cli.forms import Form

if TYPE_CHECKING:
    from lexiclique.results.query import Query

app = Typer()

_Epsilon = Annotated[float | None, Option(help="At this ε alone.")]


def _show(
    kind: str,
    query: "Query",
    server: str | None,
    database: str | None,
    form: Form | None,
    output: Path | None,
) -> None:
    from lexiclique.cli.output import write_rows
    from lexiclique.results.fields import COLUMNS

    with common.open_catalogue(server, database) as catalogue:
        write_rows(catalogue.backend.stream(kind, query), COLUMNS[kind], form, output)


@app.command()
def history(
    names: Runs = None,
    tag: Having = None,
    generations: Generations = None,
    server: Server = None,
    database: DatabaseUrl = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Show a row for each stored generation."""
    _show("history", make_query(names, tag, generations), server, database, form, output)


@app.command()
def curves(
    names: Runs = None,
    tag: Having = None,
    generations: Generations = None,
    epsilon: _Epsilon = None,
    server: Server = None,
    database: DatabaseUrl = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Show k and the running-time bound over ε."""
    query = make_query(names, tag, generations, epsilon=epsilon)
    _show("curves", query, server, database, form, output)


@app.command()
def runs(
    names: Runs = None,
    tag: Having = None,
    server: Server = None,
    database: DatabaseUrl = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """List the stored runs."""
    _show("runs", make_query(names, tag), server, database, form, output)


@app.command()
def summary(
    names: Runs = None,
    measure: Annotated[
        str, Option(help="A figure of a history row, or a logged value.")
    ] = "clusters",
    by: common.By = None,
    facet: common.Facet = None,
    tag: Having = None,
    generations: Generations = None,
    epsilon: _Epsilon = None,
    ended: Annotated[
        Literal["drop", "carry"] | None,
        Option(help="After a run's end. Default: carry solved runs' best_total_error."),
    ] = None,
    solved: common.Solved = None,
    samples: Annotated[
        bool | None, Option("--samples/--full", help="Only down-sampled, or full, generations.")
    ] = None,
    server: Server = None,
    database: DatabaseUrl = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Show a measure's median and quartiles across runs."""
    grouping = {"by": by, "facet": facet, "ended": ended, "solved": solved, "samples": samples}
    query = make_query(names, tag, generations, epsilon=epsilon, measure=measure, **grouping)
    _show("summary", query, server, database, form, output)


@app.command()
def outcomes(
    names: Runs = None,
    by: common.By = None,
    solved: common.Solved = None,
    measure: Annotated[str, Option(help="Or a logged value.")] = "best_total_error",
    maximize: Annotated[
        bool | None,
        Option(
            "--maximize/--minimize",
            help="Whether more of the logged value is better. Default: less.",
        ),
    ] = None,
    tag: Having = None,
    generations: Generations = None,
    server: Server = None,
    database: DatabaseUrl = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Show how many runs solved their problem, and when."""
    query = make_query(
        names, tag, generations, measure=measure, by=by, solved=solved, maximize=maximize
    )
    _show("outcomes", query, server, database, form, output)


@app.command()
def report(
    names: Runs = None,
    output: Annotated[Path, Option("--output", "-o", dir_okay=False)] = Path("report.html"),
    by: common.By = None,
    facet: common.Facet = None,
    solved: common.Solved = None,
    tag: Having = None,
    generations: Generations = None,
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Write the outcomes and every chart into one HTML file that opens offline."""
    from lexiclique.cli.output import say
    from lexiclique.results.fields import split_tags

    with common.open_catalogue(server, database) as catalogue:
        catalogue.report(output, names or None, split_tags(tag), generations, by, facet, solved)
    say(f"Wrote {output}.")
