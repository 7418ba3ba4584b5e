"""`lexiclique analyze` and `lexiclique reanalyze`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from lexiclique.archives.options import OPTIONS as READING_OPTIONS
from lexiclique.cli import common
from lexiclique.cli.option_groups import with_groups
from lexiclique.diversity import measures
from lexiclique.exceptions import HistoryWarning, InputError
from lexiclique.options import on_command_line

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from lexiclique.results.fields import Row
    from lexiclique.runs.archiving import Batch

app = Typer()


@app.command()
@with_groups(settings=measures.OPTIONS, reading=READING_OPTIONS)
def analyze(
    *,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Archives, or folders of them.")],
    tag: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Tag the runs.")] = None,
    prefix: common.Prefix = "",
    generations: common.Generations = None,
    settings: dict[str, Any],
    replace: common.Replace = False,
    keep_errors: Annotated[
        bool, Option("--keep-errors", help="Store the matrices too, for reanalyze.")
    ] = False,
    reading: dict[str, Any],
    threads: common.Threads = None,
    in_flight: Annotated[
        int, Option(min=1, max=512, help="With a service: jobs to keep under way.")
    ] = 16,
    server: common.Server = None,
    database: common.DatabaseUrl = None,
    form: common.Format = None,
    output: common.Output = None,
) -> None:
    """Measure the diversity of archived runs, and store it.

    Run it again to do only what is missing, or unproved under a longer time limit.
    """
    from lexiclique.archives.reader import find_sources
    from lexiclique.cli.output import choose_form, messages, say, write_rows
    from lexiclique.results.fields import HISTORY, parse_tags
    from lexiclique.runs.archiving import Batch, as_terms

    form = choose_form(form, output)
    terms = as_terms(
        say,
        on_command_line,
        tags=parse_tags(tag),
        keep_errors=keep_errors,
        prefix=prefix,
        generations=generations,
        replace=replace,
        **settings,
        **reading,
    )
    sources = find_sources(paths, say)
    with common.open_catalogue(server, database, create=True) as catalogue:
        batch = Batch(catalogue.backend, terms, threads, in_flight)
        batch.announce = lambda source, first: say(f"{source.path}: the cases are {first.columns}")
        try:
            batch.run(sources, messages)
            archives = batch.read_files | {source.path.resolve() for source in batch.failures}
            if output and output.resolve() in archives:
                raise InputError(
                    f"--output {output} is one of the archives, so it is left as it is"
                )
            write_rows(_noting_unproved(batch.rows()), HISTORY, form, output)
        finally:
            _sum_up(batch, len(sources))
    if batch.failures:
        raise Exit(1)
    if not batch.done:
        raise InputError("no generation was found to analyze")


@app.command()
@with_groups(settings=measures.OPTIONS)
def reanalyze(
    *,
    names: common.Runs = None,
    tag: common.Having = None,
    generations: common.Generations = None,
    settings: dict[str, Any],
    replace: common.Replace = False,
    threads: common.Threads = None,
    server: common.Server = None,
    database: common.DatabaseUrl = None,
    form: common.Format = None,
    output: common.Output = None,
) -> None:
    """Finish pending analyses, and measure kept matrices again.

    More time, measures or epsilons add to what is stored; other settings need --replace. Settings
    that are not given stay as each generation has them, whatever their defaults.
    """
    from lexiclique.cli.output import choose_form, messages, say, write_rows
    from lexiclique.results.fields import HISTORY, split_tags

    form = choose_form(form, output)
    with (
        common.open_catalogue(server, database) as catalogue,
        warnings.catch_warnings(record=True) as caught,
        messages.status("Analyzing"),
    ):
        warnings.simplefilter("always", HistoryWarning)
        rows = catalogue.reanalyze(
            names or None, split_tags(tag), generations, replace, threads=threads, **settings
        )
    write_rows(_noting_unproved(rows), HISTORY, form, output)
    for warning in caught:
        say(f"Warning: {warning.message}.")


def _noting_unproved(rows: "Iterable[Row]") -> "Iterator[Row]":
    from lexiclique.cli.output import say

    unproved = 0
    for row in rows:
        if row["exact"] is False:  # None means that k was not measured
            unproved += 1
        yield row
    if unproved:
        say(f"Generations with an unproved k: {unproved:,}. A longer --time-limit works on those.")


def _sum_up(batch: "Batch", files: int) -> None:
    from lexiclique.cli.output import say

    runs, generations = len(batch.done), sum(map(len, batch.done.values()))
    say(f"Stored in {batch.backend.location}: runs {runs:,}, generations {generations:,}.")
    for failure in batch.failures.values():
        say(f"Error: {failure}")
    if batch.failures:
        say(f"Files that failed: {len(batch.failures):,} of {files:,}.")
