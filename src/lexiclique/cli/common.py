"""Options that several commands take, and the opening of what they name."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lexiclique.exceptions import InputError

if TYPE_CHECKING:
    from lexiclique.archives.generation import Reading
    from lexiclique.client import Client
    from lexiclique.local import Database
    from lexiclique.query import Query


class Form(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"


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
    list[str] | None, Option("--tag", metavar="KEY=VALUE", help="Only runs with this tag.")
]
Generations = Annotated[
    str | None,
    Option(metavar="SPAN", help="Only these: 7, 0-100, 50-, 0-100:10, or :10 for every tenth."),
]
By = Annotated[str | None, Option(metavar="TAG", help="Group the runs by this tag, or by 'run'.")]
Maximize = Annotated[bool, Option("--maximize", help="Higher values are better.")]
Threads = Annotated[int | None, Option(min=1, help="Cores to use. Default: all.")]
Columns = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="The cases: names, patterns such as 'err*', or ranges such as first:last.",
    ),
]
GenerationColumn = Annotated[str | None, Option(metavar="NAME", help="Default: generation or gen.")]
RunColumns = Annotated[
    str | None, Option(metavar="A,B", help="The columns that tell runs apart. Default: run.")
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row holds names.")
]
KeepPartial = Annotated[
    bool, Option("--keep-partial", help="Keep a last generation that is not whole.")
]


def service_url(server: str | None) -> str | None:
    from lexiclique.environment import read_environment

    return server or read_environment().url


def open_catalogue(
    server: str | None, database: str | None, create: bool = False
) -> "Database | Client":
    if server and database:
        raise InputError("give --server or --database, not both")
    if not database and (url := service_url(server)):
        from lexiclique.client import Client

        return Client(url)
    from lexiclique.local import Database

    return Database(database, create)


def make_query(
    runs: list[str] | None,
    tags: list[str] | None,
    generations: str | None = None,
    epsilon: float | None = None,
    measure: str = "clusters",
    by: str | None = None,
) -> "Query":
    from lexiclique.fields import parse_tags
    from lexiclique.query import Query

    return Query.of(runs, parse_tags(tags), generations, epsilon, measure, by)


def make_reading(
    columns: str | None, run_columns: str | None, generations: str | None, **rest: Any
) -> "Reading":
    from lexiclique.archives.generation import Reading
    from lexiclique.cli.output import say
    from lexiclique.query import as_generations

    return Reading.of(say, columns, run_columns, generations=as_generations(generations), **rest)


def parse_numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(
            f"{option} must be numbers with commas between them, not {text!r}"
        ) from None


def one_or_many(numbers: list[float]) -> float | list[float]:
    return numbers if len(numbers) > 1 else numbers[0]
