"""Real kills and forks, and the SQLite file as people move it about."""

import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import lexiclique as lq
from support import DATA, ROOT, cli, eventually, hard_errors, random_errors
from support.servers import Service

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")
FORK = multiprocessing.get_context("fork")

SLOW_RUN = """
import sys, time
import lexiclique as lq
from support import hard_errors, random_errors

run = lq.open_run("r", database=sys.argv[1])
run.record(hard_errors(), 0, time_limit=2)
for generation in range(1, 12):
    run.record(random_errors(generation), generation)
print("recorded", flush=True)
time.sleep(100)
"""


def record_and_die(database, how):
    command = [sys.executable, "-c", SLOW_RUN, database]
    environment = os.environ | {"PYTHONPATH": ROOT / "tests"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout.readline() == b"recorded\n"
        process.send_signal(how)


def assert_all_analyzed(catalogue):
    wanted = [lq.analyze(random_errors(generation)).bound for generation in range(1, 12)]
    assert [row["bound"] for row in catalogue.history("r", generations="1-")] == wanted
    assert catalogue.runs()[0]["pending"] == 0


def test_after_a_kill_the_next_opening_finishes_the_analyses(database_url):
    record_and_die(database_url, signal.SIGTERM)
    with lq.Database(database_url) as database:
        [run] = database.runs()
        assert run["generations"] == 12
        assert run["pending"] > 0
        with database.run("r", restart_at=10) as resumed:
            for generation in (10, 11):
                resumed.record(random_errors(generation), generation)
        assert_all_analyzed(database)


def test_after_a_kill_the_file_alone_is_whole_and_reanalyze_finishes_it():
    record_and_die("scratch.db", signal.SIGKILL)
    shutil.copy("scratch.db", "alone.db")
    cli("copy", "--from", "alone.db", "--to", "lab.db")
    cli("reanalyze", "--database", "lab.db")
    assert_all_analyzed(lq.Database("lab.db"))


def test_after_a_kill_a_worker_finishes_the_analyses(tmp_path):
    record_and_die("r.db", signal.SIGKILL)
    with lq.Database("r.db") as database, Service(database_url=tmp_path / "r.db").worker():
        eventually(lambda: database.runs()[0]["pending"] == 0)
        assert_all_analyzed(database)


def test_a_commit_reaches_the_file_though_another_process_is_reading():
    reading = """
import sqlite3, time
connection = sqlite3.connect("lexiclique.db", isolation_level=None)
connection.execute("BEGIN").execute("SELECT * FROM runs").fetchall()
print(flush=True)
time.sleep(0.5)
"""
    run = lq.open_run("r")
    with subprocess.Popen([sys.executable, "-c", reading], stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        run.record(random_errors(0), 0, measures=[])
        subprocess.run(["cp", "lexiclique.db", "alone.db"], check=True)
    assert len(lq.history(database="alone.db")) == 1


def _record_without_with(name):
    run = lq.open_run(name)
    for generation in range(10):
        run.record(hard_errors(200 + generation), generation)


def test_pool_workers_need_no_with():
    with FORK.Pool(2) as pool:
        pool.map_async(_record_without_with, "ab").get(60)
    assert [run["generations"] for run in lq.Database().runs()] == [10, 10]


def _record_and_query(name):
    with lq.open_run(name) as run:
        for generation in range(2):
            run.record(random_errors(generation), generation)
    assert [row["runs"] for row in lq.Database().summary(runs=name)] == [1, 1]


def test_forks_in_the_midst_of_recording_and_querying_are_safe():
    database, over = lq.Database(), threading.Event()

    def query():
        while not over.wait(0.001):
            database.summary()

    querying = threading.Thread(target=query)
    querying.start()
    children = []
    try:
        for number in range(20):
            with lq.open_run(f"parent {number}") as run:
                run.record(random_errors(number), 0)
                time.sleep(number * 0.0001)  # so that each fork meets another step of the analysis
                child = FORK.Process(
                    target=_record_and_query, args=[f"child {number}"], daemon=True
                )
                child.start()
                children.append(child)
        eventually(lambda: all(child.exitcode is not None for child in children))
    finally:
        over.set()
        querying.join()
    assert [child.exitcode for child in children] == [0] * 20
    assert [row["exact"] for row in database.history()] == [True] * (20 * 2 + 20)


def _read_as_another_user(path):
    if os.geteuid() == 0:  # whom no folder refuses
        os.setuid(65534)
    with lq.Database(path) as database:
        with pytest.raises(lq.ServiceError, match="read-only"):
            database.run("new")
        return database.history()


@pytest.mark.parametrize("state", ["closed", "crashed", "of 0.1.0"])
def test_a_database_in_a_read_only_folder_is_read(state):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "history.db")
        if state == "of 0.1.0":
            shutil.copy(DATA / "databases/0001.db", path)
        elif state == "crashed":
            record_and_die(path, signal.SIGKILL)
        else:
            with lq.open_run("r", database=path) as run:
                run.record(random_errors(0), 0)
        wanted = lq.history(database=shutil.copy(path, "writable.db"))
        files = {file: file.read_bytes() for file in Path(folder).iterdir()}
        for file in files:
            file.chmod(0o444)
        Path(folder).chmod(0o555)
        with FORK.Pool(1) as pool:
            assert pool.apply_async(_read_as_another_user, [path]).get(60) == wanted != []
        assert {file: file.read_bytes() for file in Path(folder).iterdir()} == files
        Path(folder).chmod(0o700)


def test_deleting_gives_the_space_back():
    with lq.Database() as database:
        with database.run("r") as run:
            run.record(random_errors(0, 1000, 300) / 7, 0, measures=[])
        before = Path("lexiclique.db").stat().st_size
        database.drop_errors("r")
    assert Path("lexiclique.db").stat().st_size < before - 100_000
    with closing(sqlite3.connect("lexiclique.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_no_statement_needs_a_sqlite_newer_than_rhel_9s():
    """3.34 lacks RETURNING and DROP COLUMN. SQLAlchemy adds the first by itself only if it may."""
    folders = ("src", "service", "worker", "migrations")
    sources = [source for folder in folders for source in ROOT.glob(f"{folder}/**/*.py")]
    assert len(sources) > 100
    for source in sources:
        text = source.read_text()
        assert ".returning(" not in text, source
        assert "drop_column(" not in text, source
