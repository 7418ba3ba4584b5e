"""The commands that query and manage stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer, confirm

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
from lexiclique.exceptions import InputError, NotFoundError

if TYPE_CHECKING:
    from lexiclique.results.query import Catalogue, Query

app = Typer()

_Epsilon = Annotated[float | None, Option(help="At this ε alone.")]


def _show(
    kind: str,
    query: "Query",
    server: str | None,
    database: str | None,
    form: common.Form | None,
    output: Path | None,
) -> None:
    from lexiclique.cli.output import write_rows
    from lexiclique.results.fields import COLUMNS

    with common.open_catalogue(server, database) as catalogue:
        write_rows(catalogue.stream(kind, query), COLUMNS[kind], form, output)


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
    _show("curves", make_query(names, tag, generations, epsilon), server, database, form, output)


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
    measure: Annotated[str, Option(help="Any figure of a history row.")] = "clusters",
    by: common.By = None,
    tag: Having = None,
    generations: Generations = None,
    epsilon: _Epsilon = None,
    server: Server = None,
    database: DatabaseUrl = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Show a measure's median and quartiles across runs."""
    _show(
        "summary",
        make_query(names, tag, generations, epsilon, measure, by),
        server,
        database,
        form,
        output,
    )


@app.command()
def report(
    names: Runs = None,
    output: Annotated[Path, Option("--output", "-o", dir_okay=False)] = Path("report.html"),
    by: common.By = None,
    tag: Having = None,
    generations: Generations = None,
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Write every chart into one HTML file that opens offline."""
    from lexiclique.charts.report import write_report
    from lexiclique.cli.output import say, write

    with common.open_catalogue(server, database) as catalogue:
        write(
            [write_report(catalogue, make_query(names, tag, generations, by=by)).encode()], output
        )
    say(f"Wrote {output}.")


@app.command("tag")
def tag_runs(
    names: Annotated[list[str], Argument(metavar="RUN...", help="Names or patterns.")],
    tag: Annotated[
        list[str] | None, Option("--tag", "--set", metavar="KEY=VALUE", help="Set this tag.")
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="KEY", help="Remove this tag.")] = None,
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Set or remove tags of stored runs."""
    from lexiclique.cli.output import say
    from lexiclique.results.fields import parse_tags

    if not tag and not remove:
        raise InputError("give --tag KEY=VALUE or --remove KEY")
    with common.open_catalogue(server, database) as catalogue:
        for name in (found := _matching(catalogue, names)):
            catalogue.tag(name, parse_tags(tag), remove or [])
    say(f"Runs changed: {len(found):,}.")


@app.command()
def delete(
    names: Annotated[list[str], Argument(metavar="RUN...", help="Names or patterns.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Delete runs and their history, after asking."""
    from lexiclique.cli.output import say

    with common.open_catalogue(server, database) as catalogue:
        found = _matching(catalogue, names)
        if not yes:
            say("\n".join(found))
            confirm(f"Delete these runs ({len(found):,}) for good?", abort=True, err=True)
        for name in found:
            catalogue.delete(name)
    say(f"Runs deleted: {len(found):,}.")


def _matching(catalogue: "Catalogue", names: list[str]) -> list[str]:
    if not (found := [run["run"] for run in catalogue.runs(names)]):
        raise NotFoundError(f"no run matches {', '.join(names)}")
    return found
