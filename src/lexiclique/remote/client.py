"""The client of a Lexiclique service."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any
from weakref import WeakSet

from numpy.typing import ArrayLike

from lexiclique.arguments import Indices, Seed, ShouldStop, as_seconds, as_threads
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import NotFoundError
from lexiclique.graphs.clique import pack_adjacency, unpack_adjacency
from lexiclique.packing import pack_matrix
from lexiclique.population import as_errors
from lexiclique.remote import protocol
from lexiclique.remote.job import Job, select_on_service, submit, wait_for_all
from lexiclique.remote.lazy import RemoteLazySelector
from lexiclique.remote.run import RemoteRun
from lexiclique.remote.transport import Transport
from lexiclique.results.entry import Entry, Stored
from lexiclique.results.fields import Row, Values, as_text
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.results.query import Query, Tags, write_generations
from lexiclique.runs.backend import Opening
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

    is_remote = True

    def __init__(
        self, url: str | None = None, token: str | None = None, patience: float | None = 600
    ) -> None:
        environment = read_environment()
        url = url or environment.url or f"http://127.0.0.1:{protocol.DEFAULT_PORT}"
        self.transport = Transport(
            url, token or environment.token, as_seconds(patience, "patience")
        )
        self._call, self.location = self.transport.call, self.transport.url
        self.open_runs = WeakSet()
        self.busy_runs: set[RemoteRun] = set()  # held, so that `close` waits for their analyses
        secrets.remember(self.location, token)

    def run(
        self,
        name: str,
        tags: Tags = None,
        restart_at: int | None = None,
        keep_errors: bool | str = "auto",
    ) -> RemoteRun:
        """Open a run for recording, as `lexiclique.open_run` does."""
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
        """As `lexiclique.select`, with the same parents for a seed. Workers set `threads`."""
        as_threads(threads)
        # Checked here as well, so that mistakes raise just what they raise locally.
        selection = Selection(errors, n, method, seed, maximize, options)
        return select_on_service(self.transport, selection, options)

    def analyze(self, errors: ArrayLike | Paths | None = None, **options: Any) -> Any:
        """Given a matrix, queue `lexiclique.analyze` of it outside any run, and return the `Job`.
        Given paths, analyze those archives, as `Database.analyze` does."""
        given: Any = options.pop("paths", errors)
        given = list(given) if isinstance(given, Iterator) else given
        first = given[0] if isinstance(given, (list, tuple)) and given else given
        if isinstance(first, (str, os.PathLike)):
            return self._analyze_archives(given, **options)
        as_threads(options.pop("threads", None))
        request, packed = Request.of(**options), pack_matrix(as_errors(given))
        return submit(self.transport, "analyses", request.options, packed)

    def max_clique(self, adjacency: Any, time_limit: float | None = None) -> Job:
        """Queue `lexiclique.max_clique`. The job can be followed, stopped and extended, and its
        `result()` is the `Clique`. Idle workers share the search."""
        as_seconds(time_limit)
        edges = as_errors(unpack_adjacency(pack_adjacency(adjacency)), "adjacency")
        options = {"time_limit": None if time_limit == math.inf else time_limit}
        return submit(self.transport, "cliques", options, pack_matrix(edges))

    def lazy_selector(self, *arguments: Any, **options: Any) -> LazySelector:
        """A `lexiclique.LazySelector` whose rounds the service works out. It asks for the same
        errors, and gives the same parents."""
        return RemoteLazySelector(self.transport, *arguments, **options)

    def job(self, job_id: str) -> Job:
        """The job with this id."""
        if not as_text(job_id, "job").isalnum():
            raise NotFoundError(f"there is no job {job_id!r}")
        return Job(self.transport, self._call("GET", f"jobs/{job_id}"))

    def jobs(
        self, state: str | None = None, limit: int = 50, offset: int = 0, run: str | None = None
    ) -> Row:
        """The `queues`' depths, a page of `jobs`, and their `total` number."""
        page = _given(state=state, limit=limit, offset=offset, run=run)
        overview: Row = self._call("GET", "jobs", params=page)
        return overview

    def cancel_jobs(self, run: str) -> int:
        """Cancel every job of a run that has not ended. Returns how many there were."""
        return len(self._call("POST", "jobs/cancel", params={"run": run})["jobs"])

    def workers(self) -> Row:
        """The `workers`, each with its last sign of life and its job, and the `queues`."""
        overview: Row = self._call("GET", "workers")
        return overview

    def add_token(self, name: str) -> str:
        """As `Database.add_token`. Only the service's own token may manage tokens."""
        return str(self._call("POST", "tokens", json={"name": name})["token"])

    def revoke_token(self, name: str) -> None:
        """As `Database.revoke_token`."""
        self._call("DELETE", "tokens", params={"name": name})

    def tokens(self) -> list[Row]:
        """As `Database.tokens`."""
        return list(self._call("GET", "tokens"))

    def dashboard_link(self) -> str:
        """A link that signs one browser in, within the hour."""
        return f"{self.location.rstrip('/')}/#code={self._call('POST', 'sign-in-codes')['code']}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reconnect, (self.location, self.transport.patience)

    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        if query.is_empty:  # which a URL cannot say
            return iter([])
        rows: list[Row] = self._call("GET", kind, params=query.as_parameters(kind))
        return iter(rows)

    def open(
        self,
        run: str,
        tags: dict[str, str],
        restart_at: int | None = None,
        origin: Origin | None = None,
    ) -> Opening:
        body = _given(run=run, tags=tags, restart_at=restart_at, origin=origin and asdict(origin))
        reply = self._call("POST", "runs", json=body)
        return Opening(reply["run_key"], reply["added_tags"])

    def change_run(
        self,
        run: str,
        tags: dict[str, str] | None = None,
        remove: Iterable[str] = (),
        name: str | None = None,
    ) -> None:
        self._call("PATCH", "runs", json=_given(run=run, tags=tags, remove=list(remove), name=name))

    def remove(self, run: str, span: range | None, only_matrices: bool) -> None:
        place = _given(run=run, generations=write_generations(span))
        self._call("DELETE", "errors" if only_matrices else "runs", params=place)

    def log(
        self, run: str, key: str | None, generation: int, values: Values, replace: bool
    ) -> None:
        body = _given(run=run, run_key=key, generation=generation, values=values, replace=replace)
        self._call("POST", "log", json=body)

    def read_matrix(self, run: str, generation: int) -> bytes:
        place = {"run": run, "generation": generation, "format": "packed"}
        packed: bytes = self._call("GET", "errors", params=place)
        return packed

    def measure(
        self, entry: Entry, stored: Stored | None, threads: int, should_stop: ShouldStop
    ) -> None:
        job = submit(self.transport, "analyses", entry.options, entry.packed, 0, should_stop)
        job.wait_quietly(should_stop)
        job.result()

    def measure_again(
        self, query: Query, given: dict[str, Any], replace: bool, threads: int
    ) -> dict[str, list[int]]:
        if query.is_empty:
            return {}
        choice = query.as_parameters("history")
        planned = self._call("POST", "reanalyses", params=choice, json=given | {"replace": replace})
        wait_for_all(self.transport, planned["jobs"])
        not_kept: dict[str, list[int]] = planned["not_kept"]
        return not_kept

    def runs_from(self, identity: str) -> list[str]:
        names: list[str] = self._call("GET", "origins", params={"identity": identity})
        return names

    def export(self, run: str, span: range | None, with_matrices: bool) -> Parcel:
        place = _given(run=run, generations=write_generations(span), matrices=with_matrices)
        return Parcel.unpack(self._call("GET", "parcels", params=place))

    def receive(self, parcel: Parcel) -> None:
        headers = {"Content-Type": protocol.PACKED}
        self._call("POST", "parcels", content=parcel.pack(), headers=headers)

    def disconnect(self) -> None:
        self.transport.close()


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _reconnect(url: str, patience: float) -> Client:
    return Client(url, secrets.recall(url), patience)
