"""Opening a database, bringing its schema up to date, and transactions on it."""

import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import Connection

from lexiclique import _core
from lexiclique.exceptions import InputError, ServiceError
from lexiclique.store import postgresql
from lexiclique.store.schema import REVISION, VERSION_TABLE
from lexiclique.store.sqlite import SqliteFile
from lexiclique.system.forks import no_fork, renew_after_fork

MIGRATIONS = Path(_core.build_file).parents[1] / "migrations"  # CMake installs the two together
_MIGRATION_LOCK = int.from_bytes(b"lexiclq")
_CHANGES_HISTORY = "changes history"
_FULL_DISK = re.compile("disk is full|No space left|quota exceeded|disk I/O error")
_FULL_SECONDS = 30  # how long a disk counts as full after a write has failed
_LEAST_FREE_BYTES = 1_000_000
# libpq's `host=… password=…` form, or a mistyped URL. Neither may become a file's name.
_NOT_A_FILE = re.compile(
    r"^\s*(host|hostaddr|port|dbname|user|service)\s*=|password\s*="
    r"|^(postgres|sqlite|redis)[\w+]*(:|;|//)|:[^/]*@",
    re.IGNORECASE,
)
_one_migration = threading.Lock()  # Alembic's context is global


def note_change_of_history(connection: Connection) -> None:
    """Have this transaction copied from SQLite's log into the file itself once it commits."""
    connection.info[_CHANGES_HISTORY] = True


class Store:
    def __init__(self, url: str, create: bool = True) -> None:
        """Without `create`, a missing SQLite file reads as an empty database."""
        address = _parse(url)
        self.public_url = public_form(url)
        self._file: SqliteFile | None = None
        self._full_until = 0.0
        # Threads queue here, as SQLite makes those that wait for its lock sleep and try again.
        self._one_writer = threading.Lock()
        with no_fork():
            if address.get_backend_name() == "sqlite":
                self.name = _absolute_path(address)
                self._file = SqliteFile(Path(self.name), create)
                self.engine = self._reader = self._file.engine
            else:
                self.name = postgresql.short_name(address)
                self.engine = postgresql.make_engine(address)
                self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")
                # Closing a socket would end the parent's session.
                renew_after_fork(self, lambda store: store.engine.dispose(close=False))
            self.is_missing = bool(self._file and self._file.is_missing)
            self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._guarded(), self._reader.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """For several queries that must all see the same moment."""
        with self._guarded(), self.engine.connect() as connection:
            postgresql_start = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql("BEGIN" if self._file else postgresql_start)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        if self._file and self._file.is_read_only:
            raise ServiceError(f"the database {self.name}, or its folder, is read-only")
        with self._transaction() as connection:
            yield connection

    def is_full(self) -> bool:
        if self._file and shutil.disk_usage(Path(self.name).parent).free < _LEAST_FREE_BYTES:
            return True
        return time.monotonic() < self._full_until

    def shrink(self) -> None:
        """After deleting: give the space that is free in a SQLite file back to the disk."""
        if self._file:
            with self._guarded(), self._one_writer, self.engine.connect() as connection:
                self._file.shrink(connection)

    def close(self) -> None:
        """Frees the connections. The store can still be used."""
        with no_fork():
            self.engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        if not self._file:
            with self._guarded(), self.engine.begin() as connection:
                yield connection
            return
        with self._guarded(), self._one_writer, self.engine.connect() as connection:
            with connection.begin():
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
            changed_history = connection.info.pop(_CHANGES_HISTORY, False)
            self._file.checkpoint(connection, always=changed_history)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Hold forks off, and turn the database's own failures into `ServiceError`."""
        try:
            with no_fork():
                yield
        except (sql.exc.IntegrityError, sql.exc.DataError):
            raise
        except (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.OperationalError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            if _FULL_DISK.search(cause):
                self._full_until = time.monotonic() + _FULL_SECONDS
            raise ServiceError(f"the database {self.name} cannot be used: {cause}") from None

    def _read_revision(self) -> str | None:
        with self.reading() as connection:
            if not sql.inspect(connection).has_table(VERSION_TABLE):
                return None
            statement = sql.text(f"SELECT version_num FROM {VERSION_TABLE}")
            revision: str | None = connection.scalar(statement)
            return revision

    def _migrate(self) -> None:
        """In one transaction, so that an interrupted migration leaves the old schema whole."""
        found = self._read_revision()
        if found == REVISION:
            return
        if found and found > REVISION:
            raise ServiceError(
                f"the database {self.name} is from a newer Lexiclique (schema {found}, and this "
                f"one reads up to {REVISION}); upgrade Lexiclique"
            )
        if self._file and self._file.is_read_only:
            self._file.use_copy()
            self.engine = self._reader = self._file.engine
        from alembic import command, config  # slow to import, and seldom needed

        with _one_migration, self._transaction() as connection:
            if not self._file:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(alembic, "head")
            note_change_of_history(connection)


def public_form(url: str) -> str:
    """The URL without its password, or a file's absolute path."""
    address = _parse(url)
    if address.get_backend_name() == "sqlite":
        return _absolute_path(address)
    return postgresql.without_password(address)


def _absolute_path(address: sql.URL) -> str:
    return str(Path(address.database or "").absolute())


def _file_url(path: str) -> sql.URL:
    if path.startswith("~/"):
        path = str(Path(path).expanduser())
    return sql.URL.create("sqlite", database=path)


def _parse(url: str) -> sql.URL:
    """No message quotes the URL, which may hold a password."""
    if "://" not in url and _NOT_A_FILE.search(url) and not Path(url).exists():
        raise InputError(
            "the database looks like a mistyped URL or a list of settings; write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/NAME, or a file as sqlite:///PATH"
        )
    try:
        address = sql.make_url(url) if "://" in url else _file_url(url)
    except (sql.exc.ArgumentError, ValueError):
        raise InputError("the database URL cannot be parsed") from None
    backend = address.get_backend_name()
    if backend in ("postgres", "postgresql"):  # whichever driver it names
        return address.set(drivername="postgresql+psycopg")
    if (
        backend != "sqlite"
        or address.database == ":memory:"
        or (address.drivername == "sqlite" and not address.database)
    ):
        raise InputError("the database URL must name a SQLite file or a PostgreSQL database")
    return address
