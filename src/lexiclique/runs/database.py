"""History in a database, with no server."""

import os
from typing import Any

from lexiclique.results.fields import Row, as_text
from lexiclique.results.query import Generations, Runs, Tags
from lexiclique.results.table import Table
from lexiclique.runs.catalogue import Catalogue
from lexiclique.runs.local_backend import LocalBackend
from lexiclique.runs.local_run import LocalRun
from lexiclique.store import people
from lexiclique.store.connection import Store, public_form
from lexiclique.system import secrets
from lexiclique.system.environment import read_environment
from lexiclique.system.files import Paths

Location = str | os.PathLike[str] | None


class Database(Catalogue):
    """Runs in a SQLite file or a PostgreSQL database.

    Args:
        url: A file or a SQLAlchemy URL. By default LEXICLIQUE_DATABASE_URL, or else lexiclique.db
            in the current folder.
        create: Whether to make a file that is missing.
    """

    backend: LocalBackend

    def __init__(self, url: Location = None, create: bool = True) -> None:
        address = os.fspath(url or read_environment().database_url)
        self.store = Store(address, create)
        super().__init__(LocalBackend(self.store))
        if url:
            self.backend.require_database()
        if self.store.engine.name == "postgresql":
            secrets.remember(self.store.public_url, address)

    def run(
        self,
        name: str,
        tags: Tags = None,
        restart_at: int | None = None,
        keep_errors: bool | str = "auto",
    ) -> LocalRun:
        """Open a run in this database, to record its generations. It is made if it is new.

        Args:
            name, tags, restart_at, keep_errors: As in `lexiclique.open_run`.

        Returns:
            The run, with `record`, `analyze`, `select` and `log`. Use it in a `with` block.
        """
        run = LocalRun(self, *self._opened(name, tags, restart_at, keep_errors))
        run.resume()
        return run

    def analyze(self, paths: Paths, **options: Any) -> Table:
        """Measure archived runs and store them, as `lexiclique analyze` does.

        Args:
            paths: A file, a folder, a pattern such as `logs/*.csv`, or a list of those.
            **options: `tags`, `prefix`, `generations`, `replace`, `keep_errors`, `threads` and
                `progress`; the settings of `lexiclique.analyze`; and the options of `read_archive`.

        Returns:
            The history rows of the generations that were read.

        Raises:
            InputError: Some files failed. The others are stored.
        """
        return self._analyze_archives(paths, **options)

    def add_token(self, name: str) -> str:
        """Make a token for the service that runs on this database. It works at once.

        Args:
            name: Who it is for. A name has one token, and owns the runs that it makes.

        Returns:
            The token. Only its hash is stored, so it cannot be shown again.
        """
        self.backend.require_database()
        with self.store.writing() as connection:
            return people.add_token(connection, as_text(name, "name"))

    def revoke_token(self, name: str) -> None:
        """End a token and its sign-ins.

        Args:
            name: Whose token it is. The name keeps its runs, for its next token.
        """
        with self.store.writing() as connection:
            people.revoke_token(connection, as_text(name, "name"))

    def tokens(self) -> list[Row]:
        """Each `name` that has a token, and when that was `added`, in seconds since 1970."""
        with self.store.reading() as connection:
            return people.list_tokens(connection)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.store.public_url,)


def _reopen(public_url: str) -> Database:
    """A password comes from memory, LEXICLIQUE_DATABASE_URL or PostgreSQL's own files."""
    url = secrets.recall(public_url)
    if url is None:
        default = read_environment().database_url
        url = default if public_form(default) == public_url else public_url
    return Database(url, create=False)


def open_run(
    name: str,
    tags: Tags = None,
    database: Location | Catalogue = None,
    restart_at: int | None = None,
    keep_errors: bool | str = "auto",
) -> Any:
    """Open a run, to record its generations. It is made if it is new.

    Args:
        name: Any one line of text, such as `lexicase/seed-3`.
        tags: Values to find and group runs by. Other values for a stored run's tags are a conflict.
        database: A file, a URL, a `Database` or a `Client`; by default as for `Database`.
        restart_at: The run goes on from a checkpoint, so this generation and all later ones are
            dropped. 0 starts it afresh.
        keep_errors: Which matrices are kept, for `reanalyze`. "auto" keeps up to 100 MB, thinned
            evenly over the generations beyond that. True keeps every one, False each until its k is
            proved, and "never" each until it is analyzed.

    Returns:
        The run, with `record`, `analyze`, `select` and `log`. Use it in a `with` block.
    """
    catalogue: Any = database if isinstance(database, Catalogue) else Database(database)
    return catalogue.run(name, tags, restart_at, keep_errors)


def history(
    runs: Runs = None,
    tags: Tags = None,
    generations: Generations = None,
    database: Location | Catalogue = None,
) -> Table:
    """The stored figures of each generation. `Database` has the other queries.

    Args:
        runs: A name, a pattern such as `lexicase/*`, or a list of them; by default all.
        tags: Keep the runs whose tags have these values, or one of a list of them.
        generations: A number, a range, or text such as `0-100:10`; by default all.
        database: A file, a URL, a `Database` or a `Client`; by default as for `Database`.

    Returns:
        A row for each run and generation: its measures, logged values and tags.
    """
    if isinstance(database, Catalogue):
        return database.history(runs, tags, generations)
    with Database(database, create=False) as opened:
        return opened.history(runs, tags, generations)
