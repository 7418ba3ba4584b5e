"""Opening a database, bringing its schema up to date, and transactions on it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sql
import tenacity
from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles

from lexiclique import _core
from lexiclique.exceptions import InputError, ServiceError
from lexiclique.store.schema import REVISION, VERSION_TABLE
from lexiclique.system.forks import renew_after_fork

MIGRATIONS = Path(_core.build_file).parents[1] / "migrations"  # CMake installs the two together
_MIGRATION_LOCK = int.from_bytes(b"lexiclq")
# Matrices of megabytes pass through: large pages write them faster, and freed ones need no wiping.
_PRAGMAS = """
    PRAGMA page_size=16384; PRAGMA secure_delete=FAST;
    PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON
"""
_one_migration = threading.Lock()  # Alembic's context is global


class Now(sql.FunctionElement[float]):
    """Seconds since 1970 on the database's clock, which all machines share."""

    type = sql.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def upsert(connection: Connection, table: sql.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can be told what to do ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


class Store:
    def __init__(self, url: str, create: bool = True) -> None:
        """Without `create`, a missing SQLite file reads as an empty database."""
        address = _parse(url)
        self._is_sqlite = address.get_backend_name() == "sqlite"
        if self._is_sqlite:
            self.name = str(Path(address.database or "").absolute())
            self.engine = _sqlite_engine(Path(self.name), create)
        else:
            self.name = sql.URL.create(
                "postgresql", None, None, address.host, address.port, address.database
            ).render_as_string()
            self.engine = _postgresql_engine(address)
        self.is_missing = self._is_sqlite and not Path(self.name).exists()
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        # Threads queue here, as SQLite makes those that wait for its lock sleep and try again.
        self._one_writer = threading.Lock()
        renew_after_fork(self, Store._forget_connections)
        self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with (
            self._explained(),
            (self.engine if self._is_sqlite else self._reader).connect() as connection,
        ):
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        turn = self._one_writer if self._is_sqlite else nullcontext()
        with self._explained(), turn, self.engine.begin() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def _forget_connections(self) -> None:
        # Closing a socket would end the parent's session.
        self.engine.dispose(close=self._is_sqlite)
        self._one_writer = threading.Lock()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.IntegrityError, sql.exc.DataError):
            raise
        except (sql.exc.DBAPIError, sql.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise ServiceError(f"the database {self.name} cannot be used: {cause}") from None

    def _migrate(self) -> None:
        with self.reading() as connection:
            if sql.inspect(connection).has_table(VERSION_TABLE):
                found = connection.scalar(sql.text(f"SELECT version_num FROM {VERSION_TABLE}"))
                if found == REVISION:
                    return
                if found and found > REVISION:
                    raise ServiceError(
                        f"the database {self.name} is from a newer Lexiclique; upgrade"
                    )
        from alembic import command, config  # slow to import, and seldom needed

        with _one_migration, self.writing() as connection:
            if not self._is_sqlite:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(alembic, "head")


def _parse(url: str) -> sql.URL:
    try:
        address = sql.make_url(url if "://" in url else f"sqlite:///{url}")
    except (sql.exc.ArgumentError, ValueError):
        raise InputError("the database URL cannot be parsed") from None
    if address.drivername in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if (
        address.get_backend_name() not in ("sqlite", "postgresql")
        or address.database == ":memory:"
        or (address.drivername == "sqlite" and not address.database)
    ):
        raise InputError("the database URL must name a SQLite file or a PostgreSQL database")
    return address


def _sqlite_engine(path: Path, create: bool) -> sql.Engine:
    if create and not path.exists():
        try:
            path.touch(mode=0o600)
        except OSError as error:
            raise ServiceError(f"the database {path} cannot be made: {error.strerror}") from None

    # Changing the journal mode does not wait for a lock, as other statements do.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_message(match="database is locked"),
        wait=tenacity.wait_random(0.01, 0.1),
        stop=tenacity.stop_after_delay(60),
        reraise=True,
    )
    def connect() -> sqlite3.Connection:
        place = path if path.exists() else ":memory:"
        connection = sqlite3.connect(
            place, timeout=60, isolation_level=None, check_same_thread=False
        )
        connection.executescript(_PRAGMAS)
        return connection

    return sql.create_engine(
        "sqlite://", creator=connect, poolclass=sql.QueuePool, hide_parameters=True
    )


def _postgresql_engine(address: sql.URL) -> sql.Engine:
    # A process that freezes in a transaction must not hold its locks for ever.
    options = f"-c idle_in_transaction_session_timeout=30s {address.query.get('options', '')}"
    patience = {"connect_timeout": 10, "tcp_user_timeout": 60_000, "options": options}
    try:
        engine = sql.create_engine(
            address,
            connect_args=patience,
            pool_pre_ping=True,
            pool_size=15,  # one for each of the API's threads
            max_overflow=0,
            hide_parameters=True,
        )
    except ImportError:
        raise ServiceError("PostgreSQL needs the 'postgres' extra of lexiclique") from None
    sql.event.listen(engine, "before_cursor_execute", _choose_format, named=True)
    return engine


def _choose_format(cursor: Any, context: Any, **_: Any) -> None:
    """As text, bytes take twice the room, and PostgreSQL cannot send a value of over 1 GB."""
    if context and context.execution_options.get("binary"):
        cursor.format = 1
