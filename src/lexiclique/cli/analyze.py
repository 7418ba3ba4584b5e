"""`lexiclique analyze`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from lexiclique.archives.options import OPTIONS as READING_OPTIONS
from lexiclique.cli import common
from lexiclique.cli.option_groups import with_groups
from lexiclique.diversity import measures

app = Typer()


@app.command()
@with_groups(options=measures.OPTIONS, reading_options=READING_OPTIONS)
def analyze(
    *,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Archives, or folders of them.")],
    tag: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Tag the runs.")] = None,
    generations: common.Generations = None,
    options: dict[str, Any],
    replace: Annotated[
        bool, Option("--replace", help="Overwrite generations that conflict.")
    ] = False,
    reading_options: dict[str, Any],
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
    from lexiclique.archives.generation import Reading
    from lexiclique.archives.reader import find_sources
    from lexiclique.arguments import as_threads
    from lexiclique.cli.batch_display import run_batch
    from lexiclique.cli.output import choose_form, say
    from lexiclique.diversity.analysis import Task
    from lexiclique.results.fields import parse_tags
    from lexiclique.results.query import as_generations
    from lexiclique.runs.archiving import Batch

    Task.of([[0]], **options)  # a bad option is no file's fault, so it is raised before any is read
    form, tags, cores = choose_form(form, output), parse_tags(tag), as_threads(threads)
    reading = Reading.of(say, generations=as_generations(generations), **reading_options)
    sources = find_sources(paths, say)

    with common.open_catalogue(server, database, create=True) as catalogue:
        width = in_flight if catalogue.is_remote else cores
        batch = Batch(catalogue, reading, options, tags, replace, width, cores)
        if not run_batch(batch, sources, form, output):
            raise Exit(1)
