import json
import shutil
import signal
import subprocess
import sys

import pytest
import sqlalchemy
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import lexiclique as lq
from lexiclique.packing import unpack_matrix
from lexiclique.store import jobs, schema
from lexiclique.store.connection import MIGRATIONS, Store
from support import DATA
from support.servers import Service, free_port

RELEASED = sorted(DATA.glob("databases/*.db"))
assert RELEASED


def test_migrations_and_tables_agree(database_url):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == schema.REVISION
    with Store(database_url).reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize("fixture", RELEASED, ids=lambda path: path.stem)
def test_each_released_database_opens_whole(fixture):
    wanted = json.loads(fixture.with_suffix(".json").read_text())
    with lq.Database(shutil.copy(fixture, "old.db")) as database:
        assert database.history() == wanted["history"]
        assert database.curves() == wanted["curves"]
        with database.store.writing() as connection:
            queued = jobs.claim(connection, "selection", "a worker", 10)
            packed = jobs.read_matrix(connection, queued.id)
        assert unpack_matrix(packed).tolist() == wanted["matrix"]
        if "kept" in wanted:
            assert database.errors(**wanted["kept"]).tolist() == wanted["matrix"]
        database.run("small").analyze(wanted["matrix"], 0)  # a conflict, if digests have changed


def test_a_newer_database_is_refused(database_url):
    with Store(database_url).writing() as connection:
        connection.exec_driver_sql(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(lq.ServiceError, match="newer Lexiclique"):
        Store(database_url)


def test_errors_hold_no_password():
    with pytest.raises(lq.ServiceError, match="cannot be used") as caught:
        Store(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/none")
    assert "hunter2" not in str(caught.value)


def _make_first_schema(url):
    """The released database's rows, under the released migration, with an analysis still queued."""
    shutil.copy(DATA / "databases/0001.db", "old.db")
    source = sqlalchemy.create_engine("sqlite:///old.db")
    target = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with source.connect() as old, target.begin() as new:
        alembic = Config(attributes={"connection": new})
        alembic.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(alembic, "0001")
        tables = sqlalchemy.MetaData()
        tables.reflect(old, only=lambda name, _: name != schema.VERSION_TABLE)
        for table in tables.sorted_tables:
            new.execute(table.insert(), [row._asdict() for row in old.execute(table.select())])
        job = old.execute(tables.tables["jobs"].select()).one()._asdict()
        payload = old.execute(tables.tables["payloads"].select()).one()._asdict()
        place = {"run": "small", "generation": 1}
        options = json.dumps(place | {"tolerance": "mad", "tags": {}, "replace": False})
        job |= place | {"id": "a", "idempotency_key": "a", "kind": "analysis", "options": options}
        new.execute(tables.tables["jobs"].insert(), job)
        new.execute(tables.tables["payloads"].insert(), payload | {"job_id": "a"})
        if target.name == "postgresql":
            for table in ("runs", "settings"):
                new.exec_driver_sql(f"SELECT setval('{table}_id_seq', 10)")
    source.dispose()
    target.dispose()


KILLED_IN_MIGRATION = """
import os, sys, sqlalchemy, lexiclique

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "after_cursor_execute", named=True)
def die(statement, **_):
    if statement.startswith("DROP VIEW"):
        os.kill(os.getpid(), 9)

lexiclique.Database(sys.argv[1])
"""


def test_a_migration_that_is_killed_loses_nothing_and_queued_jobs_run(database_url):
    _make_first_schema(database_url)
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_MIGRATION, database_url])
    assert killed.returncode == -signal.SIGKILL
    wanted = json.loads((DATA / "databases/0001.json").read_text())
    with lq.Database(database_url) as database:
        assert (database.history(), database.curves()) == (wanted["history"], wanted["curves"])
    with Service(database_url=database_url) as service, service.client() as client:
        results = {job["kind"]: client.job(job["id"]).result(60) for job in client.jobs()["jobs"]}
        assert results["selection"].tolist() == lq.select(wanted["matrix"], seed=7).tolist()
        assert results["analysis"] == lq.analyze(wanted["matrix"])
        client.run("small").analyze(wanted["matrix"], 2).result(60)
        assert [row["runs"] for row in client.summary(runs="small")] == [1, 1, 1]
