"""`lexiclique analyze`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from lexiclique.cli import common

app = Typer()


@app.command()
def analyze(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Archives, or folders of them.")],
    tag: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Tag the runs.")] = None,
    generations: common.Generations = None,
    measures: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Among correlation, clusters, evaluations and similarity. Default: all.",
        ),
    ] = None,
    time_limit: Annotated[float, Option(help="Seconds of clique search for each generation.")] = 10,
    maximize: common.Maximize = False,
    tolerance: Annotated[str, Option(help="auto, mad, a number, or one for each case.")] = "auto",
    epsilons: Annotated[
        str | None, Option(metavar="A,B", help="Default: 0.05, 0.10 … 0.60.")
    ] = None,
    threshold: Annotated[float, Option(help="Clusters are this share of the cases apart.")] = 0.1,
    inclusive: Annotated[
        bool, Option("--inclusive/--exclusive", help="At least, or more than, the threshold.")
    ] = True,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite generations that conflict.")
    ] = False,
    columns: common.Columns = None,
    generation_column: common.GenerationColumn = None,
    run_columns: common.RunColumns = None,
    header: common.Header = None,
    keep_partial: common.KeepPartial = False,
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
    from lexiclique.arguments import as_threads
    from lexiclique.batch import Batch
    from lexiclique.cli.batch_display import run_batch
    from lexiclique.cli.output import choose_form, say
    from lexiclique.diversity.analysis import Task
    from lexiclique.fields import parse_tags

    options: dict[str, Any] = {
        "measures": None if measures is None else measures.replace(",", " ").split(),
        "time_limit": time_limit,
        "maximize": maximize,
        "tolerance": tolerance.lower()
        if tolerance.isalpha()
        else common.one_or_many(common.parse_numbers(tolerance, "--tolerance")),
        "epsilons": None if epsilons is None else common.parse_numbers(epsilons, "--epsilons"),
        "threshold": threshold,
        "inclusive": inclusive,
    }
    Task.of([[0]], **options)  # a bad option is no file's fault, so it is raised before any is read
    form, tags, cores = choose_form(form, output), parse_tags(tag), as_threads(threads)
    reading = common.make_reading(
        columns,
        run_columns,
        generations,
        generation_column=generation_column,
        header=header,
        keep_partial=keep_partial,
    )
    sources = find_sources(paths, say)

    with common.open_catalogue(server, database, create=True) as catalogue:
        width = in_flight if catalogue.is_remote else cores
        batch = Batch(catalogue, reading, options, tags, replace, width, cores)
        if not run_batch(batch, sources, form, output):
            raise Exit(1)
