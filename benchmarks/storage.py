"""Reading logs, recording, and querying a large history."""

import gzip
import itertools
import statistics
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from sqlalchemy import Connection, Table, select, true

import lexiclique as lq
from benchmarks.harness import Inputs, duration, heading, once, row, seconds, with_peak_memory
from lexiclique.charts.views import Views
from lexiclique.cli import app
from lexiclique.cli.output import messages
from lexiclique.population import Errors
from lexiclique.results.query import Query
from lexiclique.runs.catalogue import Catalogue
from lexiclique.store import schema
from tests.support import random_errors
from tests.support.servers import Postgres, Service

_ALL_BUT_THE_CURVE = ["--measures", "correlation,clusters,evaluations"]


def _read(log: Path) -> None:
    for _ in lq.read_archive(log):
        pass


def _analyze(log: Path, *options: str) -> None:
    """The command, without Python's start-up, into a new database."""
    with tempfile.TemporaryDirectory() as folder, messages.capture():
        places = ["--database", f"{folder}/new.db", "-o", f"{folder}/rows.csv"]
        app(["analyze", str(log), *places, *options], standalone_mode=False)


def _time_once_warm(log: Path) -> float:
    _analyze(log, "--generations", "0")
    return once(partial(_analyze, log, *_ALL_BUT_THE_CURVE))


def _write_copies(frame: pd.DataFrame, copies: int, log: Path) -> None:
    with gzip.open(log, "wt", compresslevel=1) as file:
        for copy in range(copies):
            later = frame.assign(generation=frame["generation"] + 1000 * copy)
            later.to_csv(file, header=copy == 0, index=False)


def reading(inputs: Inputs) -> None:
    columns = "pandas", "reading", "all but the curve, stored", "all, stored"
    heading("Clojush logs, as a share of the time of `pandas.read_csv`", "log", *columns)
    for log in inputs.logs():
        theirs = seconds(partial(pd.read_csv, log), 2)
        times = [
            seconds(partial(_read, log), 1.5),
            seconds(partial(_analyze, log, *_ALL_BUT_THE_CURVE), 1.5),
            seconds(partial(_analyze, log), 1.5),
        ]
        shares = [f"{duration(own)} ({own / theirs:.2f})" for own in times]
        row(log.parent.name, duration(theirs), *shares)

    heading("A longer log, all but the curve", "length", "time", "peak memory")
    frame = pd.read_csv(inputs.logs()[0])
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "long.csv.gz")
        for copies in (1, 10):
            _write_copies(frame, copies, log)
            spent, peak = with_peak_memory(partial(_time_once_warm, log))
            row(f"{copies}×", duration(spent), peak)


def _time_recording(errors: Errors) -> tuple[float, float]:
    """When the last analysis has ended, and when earlier ones are still under way."""
    generations = itertools.count()
    with (
        tempfile.TemporaryDirectory() as folder,
        lq.open_run("run", database=f"{folder}/new.db") as run,
    ):

        def record() -> None:
            run.record(errors, next(generations), time_limit=0.1)

        idle = []
        for _ in range(9):
            idle.append(once(record))
            run.wait()
        busy = [once(record) for _ in range(15)]
    return statistics.median(idle), statistics.median(busy)


def recording(inputs: Inputs) -> None:
    heading("`record` of float64, until it returns", "input", "idle", "with analyses under way")
    for name, errors in inputs.populations():
        row(name, *map(duration, _time_recording(errors)))


def _copy_first_run(connection: Connection, table: Table) -> None:
    """Give every other run the first one's rows, with cluster counts of its own."""
    run_id = schema.runs.c.id
    changed = {"run_id": run_id, "clusters": schema.generations.c.clusters + run_id % 37}
    copies = select(*(changed.get(column.key, column) for column in table.c))
    copies = copies.join_from(schema.runs, table, true()).where(run_id > 1, table.c.run_id == 1)
    copies = copies.order_by(run_id, table.c.generation)
    connection.execute(table.insert().from_select(table.c, copies))


def fill(database: lq.Database, runs: int = 2400, generations: int = 300) -> None:
    """One run is analyzed, and SQL copies it."""
    first = database.run("run 0", {"arm": 0})
    for generation in range(generations):
        first.analyze(random_errors(generation), generation)
    for number in range(1, runs):
        database.run(f"run {number}", {"arm": number % 4})
    with database.store.writing() as connection:
        _copy_first_run(connection, schema.generations)
        _copy_first_run(connection, schema.curves)
    if database.store.engine.name == "postgresql":
        with database.store.reading() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum soon would


def _time_queries(catalogue: Catalogue) -> list[str]:
    asks = [
        lambda: catalogue.history("run 1234"),
        catalogue.runs,
        lambda: catalogue.summary(by="arm"),
        lambda: catalogue.summary("k", "arm", epsilon=0.25),
        lambda: Views(catalogue.backend, Query()).make("measure"),
    ]
    return [duration(seconds(ask, 1)) for ask in asks]


def queries(_: Inputs) -> None:
    columns = "one run's history", "the list of runs", "summary by tag", "the same, of k at one ε"
    heading("2,400 runs × 300 generations", "database", *columns, "the dashboard's chart")
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        urls = {"SQLite": f"sqlite:///{folder}/big.db", "PostgreSQL": postgres.new_database()}
        for name, url in urls.items():
            database = lq.Database(url)
            fill(database)
            row(name, *_time_queries(database))
            with Service(workers=0, database_url=url) as service:
                row(f"{name}, by HTTP", *_time_queries(service.client()))
                listing = seconds(partial(service.http().get, "/listing?filter=arm=1"), 1)
                row(f"{name}, the dashboard's list", "", duration(listing), "", "", "")
