"""Reading logs, querying history, and whole commands."""

import gzip
import itertools
import multiprocessing
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from sqlalchemy import select, true

import lexiclique as lq
from benchmarks.harness import (
    Inputs,
    duration,
    heading,
    once,
    peak_megabytes,
    row,
    seconds,
)
from lexiclique.charts.views import Views
from lexiclique.cli import app
from lexiclique.cli.output import messages
from lexiclique.results.query import Query
from lexiclique.store import schema
from tests.support import COMMAND, random_errors
from tests.support.servers import Postgres, Service

CHEAP = ["--measures", "correlation,clusters,evaluations"]


def _analyze(log: Path, *options: str) -> None:
    """The command, without Python's start-up, into a new database."""
    with tempfile.TemporaryDirectory() as folder, messages.capture():
        app(
            [
                "analyze",
                str(log),
                "--database",
                f"{folder}/new.db",
                "-o",
                f"{folder}/rows.csv",
                *options,
            ],
            standalone_mode=False,
        )


def _analyze_alone(log: Path) -> tuple[float, int]:
    _analyze(log, "--generations", "0")
    return once(partial(_analyze, log, *CHEAP)), peak_megabytes()


def reading(inputs: Inputs) -> None:
    heading(
        "Clojush logs, as a share of the time of `pandas.read_csv`",
        "log",
        "pandas",
        "reading",
        "all but the curve, stored",
        "all, stored",
    )
    for log in inputs.logs():
        theirs = seconds(partial(pd.read_csv, log), 2)
        works = (
            lambda log=log: sum(1 for _ in lq.read_archive(log)),
            partial(_analyze, log, *CHEAP),
            partial(_analyze, log),
        )
        times = (seconds(work, 1.5) for work in works)
        row(
            log.parent.name, duration(theirs), *(f"{duration(t)} ({t / theirs:.2f})" for t in times)
        )

    heading("A longer log, all but the curve", "length", "time", "peak memory")
    frame = pd.read_csv(inputs.logs()[0])
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            with gzip.open(log := Path(folder, "long.csv.gz"), "wt", 1) as file:
                for copy in range(copies):
                    frame.assign(generation=frame["generation"] + 1000 * copy).to_csv(
                        file, header=not copy, index=False
                    )
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                spent, peak = pool.apply(_analyze_alone, [log])
            row(f"{copies}×", duration(spent), f"{peak} MB")


def recording(inputs: Inputs) -> None:
    heading("`record` of float64, until it returns", "input", "idle", "with analyses under way")
    for name, errors in inputs.populations():
        with tempfile.TemporaryDirectory() as folder:
            with lq.open_run("run", database=f"{folder}/new.db") as run:
                numbers, idle = itertools.count(), []

                def record() -> None:
                    run.record(errors, next(numbers), time_limit=0.1)  # noqa: B023

                for _ in range(9):
                    idle.append(once(record))
                    run.wait()
                busy = [once(record) for _ in range(15)]
            row(name, duration(statistics.median(idle)), duration(statistics.median(busy)))


def fill(database: lq.Database, runs: int = 2400, generations: int = 300) -> None:
    """One run is analyzed. SQL copies it, with figures of its own for each copy."""
    first = database.run("run 0", {"arm": 0})
    for generation in range(generations):
        first.analyze(random_errors(generation), generation)
    for number in range(1, runs):
        database.run(f"run {number}", {"arm": number % 4})
    with database.store.writing() as connection:
        for table in (schema.generations, schema.curves):
            own = {
                "run_id": schema.runs.c.id,
                "clusters": schema.generations.c.clusters + schema.runs.c.id % 37,
            }
            copies = select(*(own.get(c.key, c) for c in table.c)).join_from(
                schema.runs, table, true()
            )
            connection.execute(
                table.insert().from_select(
                    table.c,
                    copies.where(schema.runs.c.id > 1, table.c.run_id == 1).order_by(
                        schema.runs.c.id, table.c.generation
                    ),
                )
            )
    if database.store.engine.name == "postgresql":
        with database.store.reading() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum soon would


def queries(_: Inputs) -> None:
    heading(
        "2,400 runs × 300 generations",
        "database",
        "one run's history",
        "the list of runs",
        "summary by tag",
        "the same, of k at one ε",
        "the dashboard's chart",
    )
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        for name, url in {
            "SQLite": f"sqlite:///{folder}/big.db",
            "PostgreSQL": postgres.new_database(),
        }.items():
            fill(database := lq.Database(url))
            with Service(workers=0, database_url=url) as service:
                for label, catalogue in {
                    name: database,
                    f"{name}, by HTTP": service.client(),
                }.items():
                    asks = (
                        partial(catalogue.history, "run 1234"),
                        catalogue.runs,
                        partial(catalogue.summary, by="arm"),
                        partial(catalogue.summary, "k", "arm", epsilon=0.25),
                        lambda catalogue=catalogue: Views(catalogue, Query()).make("measure"),
                    )
                    row(label, *(duration(seconds(ask, 1)) for ask in asks))
                listing = seconds(partial(service.http().get, "/listing?filter=arm=1"), 1)
                row(f"{name}, the dashboard's list", "", duration(listing), "", "", "")


def commands(inputs: Inputs) -> None:
    heading("Whole commands, start-up included", "command", "time")
    population, log = (
        sorted(inputs.data.resolve().glob("populations/*.npz"))[-1],
        inputs.logs()[0].resolve(),
    )
    with tempfile.TemporaryDirectory() as folder:
        for label, arguments in {
            "--help": ["--help"],
            "select FILE": ["select", population],
            "analyze STORED_LOG": ["analyze", log],
            "history": ["history"],
            "report": ["report"],
        }.items():
            run = partial(
                subprocess.run, [COMMAND, *arguments], cwd=folder, check=True, capture_output=True
            )
            run()
            row(f"`lexiclique {label}`", duration(seconds(run, 3)))
