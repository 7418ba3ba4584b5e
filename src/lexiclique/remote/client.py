"""The client of a Lexiclique service."""

import math
import os
from collections.abc import Iterator
from typing import Any

from numpy.typing import ArrayLike

from lexiclique.arguments import Indices, Seed, as_seconds, as_threads
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import NotFoundError
from lexiclique.graphs.clique import pack_adjacency, unpack_adjacency
from lexiclique.packing import pack_matrix
from lexiclique.population import as_errors
from lexiclique.remote import protocol
from lexiclique.remote.backend import RemoteBackend, without_none
from lexiclique.remote.job import Job, select_on_service, submit
from lexiclique.remote.lazy import RemoteLazySelector
from lexiclique.remote.run import RemoteRun
from lexiclique.remote.transport import Transport
from lexiclique.results.fields import Row, as_text
from lexiclique.results.query import Tags
from lexiclique.runs.catalogue import Catalogue
from lexiclique.selection.lazy import LazySelector
from lexiclique.selection.parents import Selection
from lexiclique.system import secrets
from lexiclique.system.environment import read_environment
from lexiclique.system.files import Paths


class Client(Catalogue):
    """Runs on a service, which also selects and analyzes. It has every method of `Database`.

    Args:
        url: By default LEXICLIQUE_URL, or else that of a `lexiclique serve` on this machine.
        token: By default LEXICLIQUE_TOKEN, or else that service's own.
        patience: For how many seconds a call waits for a service that is away, and a selection
            for a worker when none is running.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, patience: float | None = 600
    ) -> None:
        environment = read_environment()
        url = url or environment.url or f"http://127.0.0.1:{protocol.DEFAULT_PORT}"
        self.transport = Transport(
            url, token or environment.token, as_seconds(patience, "patience")
        )
        self._call = self.transport.call
        super().__init__(RemoteBackend(self.transport))
        self.busy_runs: set[RemoteRun] = set()  # held, so that `close` waits for their analyses
        secrets.remember(self.location, token)

    def run(
        self,
        name: str,
        tags: Tags = None,
        restart_at: int | None = None,
        keep_errors: bool | str = "auto",
    ) -> RemoteRun:
        """Open a run on the service, to record its generations. It is made if it is new.

        Args:
            name: Any one line of text, such as `lexicase/seed-3`.
            tags: Values to find and group runs by.
            restart_at: Drop this generation and all later ones, to go on from a checkpoint.
            keep_errors: Which matrices are kept, as for `lexiclique.open_run`.

        Returns:
            The run, with `record`, `analyze`, `select` and `log`. Use it in a `with` block.
        """
        return RemoteRun(self, *self._opened(name, tags, restart_at, keep_errors))

    def select(
        self,
        errors: ArrayLike,
        n: int | None = None,
        method: str = "lexicase",
        seed: Seed = None,
        maximize: bool = False,
        threads: int | None = None,
        **options: Any,
    ) -> Indices:
        """Select parents on the service, and wait for them.

        It takes the arguments of `lexiclique.select`. `threads` has no effect, as each worker has
        its own number.

        Returns:
            The parents' rows. A seed gives the same parents as it does locally.
        """
        as_threads(threads)
        # Checked here as well, so that mistakes raise just what they raise locally.
        selection = Selection(errors, n, method, seed, maximize, options)
        return select_on_service(self.transport, selection, options)

    def analyze(self, errors: ArrayLike | Paths | None = None, **options: Any) -> Any:
        """Measure the diversity of one matrix, or of archived runs, on the service.

        Args:
            errors: A matrix, which is analyzed outside any run; or the paths of archives, whose
                runs are stored.
            **options: For a matrix, those of `lexiclique.analyze` except `progress` and
                `should_stop`, which the job replaces. For archives, those of `Database.analyze`.

        Returns:
            For a matrix, at once, a `Job` whose `result()` is the `Analysis`. For archives, once
            they are analyzed, their history rows.
        """
        given: Any = options.pop("paths", errors)
        if isinstance(given, Iterator):
            given = list(given)
        first = given[0] if isinstance(given, (list, tuple)) and given else given
        if isinstance(first, (str, os.PathLike)):
            return self._analyze_archives(given, **options)
        as_threads(options.pop("threads", None))
        request, packed = Request.of(**options), pack_matrix(as_errors(given))
        return submit(self.transport, "analyses", request.options, packed)

    def max_clique(self, adjacency: Any, time_limit: float | None = None) -> Job:
        """Queue a search for a largest clique. Idle workers share it.

        Args:
            adjacency: A symmetric matrix, dense or SciPy sparse. Any value but 0 is an edge.
            time_limit: Seconds; by default the longest that the service allows.

        Returns:
            A `Job` that can be followed, stopped and extended. Its `result()` is the `Clique`.
        """
        as_seconds(time_limit)
        edges = as_errors(unpack_adjacency(pack_adjacency(adjacency)), "adjacency")
        options = {"time_limit": None if time_limit == math.inf else time_limit}
        return submit(self.transport, "cliques", options, pack_matrix(edges))

    def lazy_selector(self, *arguments: Any, **options: Any) -> LazySelector:
        """Make a lazy selector whose rounds the service works out.

        It takes the arguments of `lexiclique.LazySelector`.

        Returns:
            A `LazySelector`. It asks for the same errors as a local one, and gives the same
            parents.
        """
        return RemoteLazySelector(self.transport, *arguments, **options)

    def job(self, job_id: str) -> Job:
        """Return the `Job` with this id, or raise NotFoundError."""
        if not as_text(job_id, "job").isalnum():
            raise NotFoundError(f"there is no job {job_id!r}")
        return Job(self.transport, self._call("GET", f"jobs/{job_id}"))

    def jobs(
        self, state: str | None = None, limit: int = 50, offset: int = 0, run: str | None = None
    ) -> Row:
        """List the service's jobs, a page at a time.

        Args:
            state: Only those that are queued, running, done, failed or cancelled.
            limit: The most to list.
            offset: How many to skip.
            run: Only those of the run with this name.

        Returns:
            A dictionary with the page of `jobs`, their `total` number, the `counts` by state, and
            the depth of the `queues`.
        """
        page = without_none(state=state, limit=limit, offset=offset, run=run)
        overview: Row = self._call("GET", "jobs", params=page)
        return overview

    def cancel_jobs(self, run: str) -> int:
        """Cancel every job of a run that has not ended. Returns how many there were."""
        return len(self._call("POST", "jobs/cancel", params={"run": run})["jobs"])

    def workers(self) -> Row:
        """Return a dictionary with the `workers`, each with its last sign of life and its job, and
        the `queues`, each with its depth and its oldest wait."""
        overview: Row = self._call("GET", "workers")
        return overview

    def add_token(self, name: str) -> str:
        """Make and return a token with which this name can use the service. It cannot be shown
        again. Only the service's own token may manage tokens."""
        return str(self._call("POST", "tokens", json={"name": name})["token"])

    def revoke_token(self, name: str) -> None:
        """End a name's token and its sign-ins. The name keeps its runs, for its next token."""
        self._call("DELETE", "tokens", params={"name": name})

    def tokens(self) -> list[Row]:
        """List each `name` that has a token, and when that was `added`, in seconds since 1970."""
        return list(self._call("GET", "tokens"))

    def dashboard_link(self) -> str:
        """Return a link that signs one browser in to the dashboard. It is good for an hour."""
        code = self._call("POST", "sign-in-codes")["code"]
        return f"{self.location.rstrip('/')}/#code={code}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reconnect, (self.location, self.transport.patience)


def _reconnect(url: str, patience: float) -> Client:
    return Client(url, secrets.recall(url), patience)
