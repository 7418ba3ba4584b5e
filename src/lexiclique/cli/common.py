"""Options that several commands take, and the opening of what they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lexiclique.cli.forms import Form
from lexiclique.exceptions import InputError

if TYPE_CHECKING:
    from lexiclique.remote.client import Client
    from lexiclique.results.query import Query
    from lexiclique.runs.database import Database


Format = Annotated[
    Form | None,
    Option(
        "--format", case_sensitive=False, help="Default: as the output's suffix says, or table."
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", dir_okay=False, help="Write to this file.")
]
Server = Annotated[
    str | None, Option(metavar="URL", help="Use this service. Default: LEXICLIQUE_URL.")
]
DatabaseUrl = Annotated[
    str | None,
    Option(
        "--database",
        metavar="FILE|URL",
        help="Default: LEXICLIQUE_DATABASE_URL, or lexiclique.db here.",
    ),
]
Runs = Annotated[
    list[str] | None,
    Argument(metavar="[RUN]...", help="Names, or patterns such as 'lexicase/*'. Default: all."),
]
Having = Annotated[
    list[str] | None,
    Option("--tag", metavar="KEY=VALUE", help="Only runs with this tag; of several values, any."),
]
Generations = Annotated[
    str | None,
    Option(metavar="SPAN", help="Only these: 7, 0-100, 50-, 0-100:10, or :10 for every tenth."),
]
By = Annotated[
    list[str] | None,
    Option(metavar="TAG", help="Group the runs by this tag, or by 'run'. May be repeated."),
]
Facet = Annotated[str | None, Option(metavar="TAG", help="A panel for each value of this tag.")]
Solved = Annotated[float | None, Option(help="The total error that counts as solved. Default: 0.")]
Prefix = Annotated[str, Option(metavar="TEXT", help="Put this before each run's name.")]
Replace = Annotated[bool, Option("--replace", help="Overwrite generations that conflict.")]
Maximize = Annotated[bool, Option("--maximize", help="Higher values are better.")]
Threads = Annotated[int | None, Option(min=1, help="Cores to use. Default: all.")]


def open_catalogue(
    server: str | None, database: str | None, create: bool = False
) -> "Database | Client":
    """What the options name; else the service at LEXICLIQUE_URL; else the default database."""
    from lexiclique.system.environment import read_environment

    if server and database:
        raise InputError("give --server or --database, not both")
    url = None if database else server or read_environment().url
    if url:
        from lexiclique.remote.client import Client

        return Client(url)
    from lexiclique.runs.database import Database

    return Database(database, create)


def make_query(
    runs: list[str] | None, tags: list[str] | None, generations: str | None = None, **rest: Any
) -> "Query":
    from lexiclique.results.fields import split_tags
    from lexiclique.results.query import Query

    return Query.of(runs or None, split_tags(tags), generations, **rest)
