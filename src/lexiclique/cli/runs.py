"""The commands that change stored runs."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer, confirm

from lexiclique.cli import common
from lexiclique.cli.common import DatabaseUrl, Generations, Server
from lexiclique.exceptions import InputError, NotFoundError

if TYPE_CHECKING:
    from lexiclique.runs.catalogue import Catalogue

app = Typer()

_Names = Annotated[list[str], Argument(metavar="RUN...", help="Names or patterns.")]
_PLACE = "A database's file or URL, or a service's http URL."


@app.command("tag")
def tag_runs(
    names: _Names,
    tag: Annotated[
        list[str] | None, Option("--tag", "--set", metavar="KEY=VALUE", help="Set this tag.")
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="KEY", help="Remove this tag.")] = None,
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Set, change or remove tags of stored runs."""
    from lexiclique.cli.output import say
    from lexiclique.results.fields import parse_tags

    if not tag and not remove:
        raise InputError("give --tag KEY=VALUE or --remove KEY")
    with common.open_catalogue(server, database) as catalogue:
        found = _matching(catalogue, names)
        for name in found:
            catalogue.tag(name, parse_tags(tag), remove or [])
    say(f"Runs changed: {len(found):,}.")


@app.command()
def rename(
    run: Annotated[str, Argument(help="The run's exact name.")],
    name: Annotated[str, Argument(help="Its new name.")],
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Give a run another name."""
    with common.open_catalogue(server, database) as catalogue:
        catalogue.rename(run, name)


@app.command()
def delete(
    names: _Names,
    generations: Generations = None,
    only_errors: Annotated[
        bool, Option("--only-errors", help="Drop the kept matrices, and leave the figures.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    server: Server = None,
    database: DatabaseUrl = None,
) -> None:
    """Delete runs, some of their generations, or their kept matrices, after asking."""
    from lexiclique.cli.output import say
    from lexiclique.results.query import as_generations

    span = as_generations(generations)
    what = "the matrices of " if only_errors else ""
    if span:
        what += f"generations {generations} of "
    with common.open_catalogue(server, database) as catalogue:
        found = _matching(catalogue, names)
        if not yes:
            say("\n".join(found))
            confirm(f"Delete {what}these runs ({len(found):,}) for good?", abort=True, err=True)
        for name in found:
            catalogue.backend.remove(name, span, only_errors)
    say(f"Deleted {what}these runs: {len(found):,}." if what else f"Runs deleted: {len(found):,}.")


@app.command()
def copy(
    source: Annotated[str, Option("--from", metavar="DB|URL", help=_PLACE)],
    target: Annotated[str, Option("--to", metavar="DB|URL", help="The same. A file is made.")],
    names: common.Runs = None,
    prefix: common.Prefix = "",
    tag: common.Having = None,
) -> None:
    """Copy runs, with their matrices, into another database or service.

    It is safe to repeat or interrupt. If another run has one of the names there, nothing is copied.
    """
    from lexiclique.cli.output import messages, say
    from lexiclique.results.fields import split_tags
    from lexiclique.runs.copying import copy_runs

    with (
        _open(source, create=False) as origin,
        _open(target, create=True) as destination,
        messages.status("Comparing") as status,
    ):
        copied = copy_runs(
            origin.backend,
            destination.backend,
            names or None,
            split_tags(tag),
            prefix,
            lambda count, total: status.update(f"Copied {count:,} of {total:,} runs"),
        )
    say(f"Runs copied to {destination.location}: {len(copied):,}.")


def _open(place: str, create: bool) -> "Catalogue":
    if place.lower().startswith(("http://", "https://")):
        return common.open_catalogue(place, None)
    return common.open_catalogue(None, place, create)


def _matching(catalogue: "Catalogue", names: list[str]) -> list[str]:
    found = [row["run"] for row in catalogue.runs(names)]
    if not found:
        raise NotFoundError(f"no run matches {', '.join(names)}")
    return found
