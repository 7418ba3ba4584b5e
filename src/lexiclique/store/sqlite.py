"""A SQLite file that is whole by itself, safe across forks, and readable in a read-only folder.

Commits go to a write-ahead log, so that queries hold no writer up. One that changes history is then
copied into the file itself, since people copy that file alone.
"""

import logging
import os
import shutil
import sqlite3
import tempfile
import time
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sql
import tenacity

from lexiclique.exceptions import ServiceError
from lexiclique.system import forks

_LOCK_SECONDS = 60
_READER_SECONDS = 3  # how long a checkpoint, and so its writer, waits for queries to end
_LOG_BYTES = 16_000_000  # a longer log needs fewer checkpoints, but slows reading
# Matrices of megabytes pass through: large pages write them faster, and freed ones need no wiping.
_NEW_FILE_PRAGMAS = "PRAGMA page_size=16384; PRAGMA auto_vacuum=INCREMENTAL"
# SQLite's own checkpoints do not wait for readers, and would leave half a commit in the file.
_PRAGMAS = f"""
    PRAGMA secure_delete=FAST; PRAGMA foreign_keys=ON;
    PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;
    PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit={_LOG_BYTES}
"""


class SqliteFile:
    def __init__(self, path: Path, create: bool) -> None:
        """Without `create`, a missing file reads as an empty database."""
        if create and not path.exists():
            try:
                path.touch(mode=0o600)
            except OSError as error:
                message = f"the database {path} cannot be made: {error.strerror}"
                raise ServiceError(message) from None
        self.path = path.resolve()
        self.is_missing = not path.exists()
        self.is_read_only = not self.is_missing and not all(
            os.access(place, os.W_OK, effective_ids=True) for place in (self.path, self.path.parent)
        )
        self._is_held_up = False  # a reader kept the last checkpoint from finishing
        if self.is_missing:  # a database in memory lasts only as long as its connection
            self.use_copy()
        elif not self.is_read_only:
            self._use(partial(_connect, self.path), sql.QueuePool)
        elif self._beside("-wal").exists() and not self._beside("-shm").exists():
            self.use_copy()  # SQLite cannot read that log without writing beside it
        else:
            self._use(partial(_connect_to_read, self.path), sql.NullPool)

    def use_copy(self) -> None:
        """Switch to a temporary copy of the file and its log."""
        self._folder = tempfile.TemporaryDirectory(prefix="lexiclique-")
        weakref.finalize(self, self._folder.cleanup)
        copy = Path(self._folder.name, "copy.db")
        for suffix in ("", "-wal"):
            if self._beside(suffix).exists():
                shutil.copyfile(self._beside(suffix), f"{copy}{suffix}")
        self._use(partial(_connect, copy), sql.QueuePool)

    def checkpoint(self, connection: sql.Connection, always: bool) -> None:
        """Copy the log into the file; unless `always`, only if it has grown long."""
        log = self._beside("-wal")
        if not always and not (log.exists() and log.stat().st_size > _LOG_BYTES):
            return
        patience = 0 if self._is_held_up else _READER_SECONDS
        deadline = time.monotonic() + patience
        driver = connection.connection.cursor()
        driver.execute(f"PRAGMA busy_timeout={1000 * patience}")
        try:
            is_done = _checkpoint_by(deadline, driver)
        finally:
            driver.execute(f"PRAGMA busy_timeout={1000 * _LOCK_SECONDS}")
        if not is_done and not self._is_held_up:
            message = "Another program keeps reading %s. Until it stops, %s is part of that file."
            logging.getLogger("lexiclique").warning(message, self.path, log.name)
        self._is_held_up = not is_done

    def shrink(self, connection: sql.Connection) -> None:
        """A file that 0.1.0 made cannot shrink this way; it reuses the space."""
        driver: Any = connection.connection.driver_connection
        driver.executescript("PRAGMA incremental_vacuum")
        self.checkpoint(connection, always=True)

    def _beside(self, suffix: str) -> Path:
        return Path(f"{self.path}{suffix}")

    def _use(self, connect: Callable[[], sqlite3.Connection], pool: type[sql.Pool]) -> None:
        self.engine = sql.create_engine(
            "sqlite://", creator=connect, poolclass=pool, hide_parameters=True
        )
        forks.closers.add(self.engine.dispose)
        # Left to the garbage collector, connections could be closing during a fork.
        weakref.finalize(self, _close_for_good, self.engine).atexit = False


def _checkpoint_by(deadline: float, driver: sql.engine.interfaces.DBAPICursor) -> bool:
    """Whether it finished. SQLite does not wait for another process's checkpoint, so this does."""
    while True:
        driver.execute("PRAGMA wal_checkpoint(FULL)")
        [(is_busy, _logged, _copied)] = driver.fetchall()
        if not is_busy:
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.001)


def _close_for_good(engine: sql.Engine) -> None:
    with forks.no_fork():
        engine.dispose()
        forks.closers.discard(engine.dispose)


# Changing the journal mode does not wait for a lock, as other statements do.
@tenacity.retry(
    retry=tenacity.retry_if_exception_message(match="database is locked"),
    wait=tenacity.wait_random(0.01, 0.1),
    stop=tenacity.stop_after_delay(_LOCK_SECONDS),
    reraise=True,
)
def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        if connection.execute("PRAGMA page_count").fetchone() == (0,):
            connection.executescript(_NEW_FILE_PRAGMAS)
        connection.executescript(_PRAGMAS)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _connect_to_read(path: Path) -> sqlite3.Connection:
    """For a read-only file or folder. If there is no log, nobody has the file open, and it is read
    as immutable because SQLite could not make a log there."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, isolation_level=None)
