import json
import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import lexiclique as lq
from lexiclique.remote import protocol
from lexiclique.store import jobs, schema
from lexiclique.store.connection import MIGRATIONS, Store
from support import DATA
from support.servers import free_port


def test_migrations_and_tables_agree(database_url):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == schema.REVISION
    with Store(database_url).reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize("fixture", sorted(DATA.glob("databases/*.db")), ids=lambda path: path.stem)
def test_each_released_database_opens_whole(fixture):
    wanted = json.loads(fixture.with_suffix(".json").read_text())
    with lq.Database(shutil.copy(fixture, "old.db")) as database:
        assert database.history() == wanted["history"]
        assert database.curves() == wanted["curves"]
        with database.store.writing() as connection:
            queued = jobs.claim(connection, "selection", "a worker", 10)
            packed = jobs.read_matrix(connection, queued.id)
        assert protocol.unpack_matrix(packed).tolist() == wanted["matrix"]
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
