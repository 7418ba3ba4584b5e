"""The client of a Lexiclique service."""

import math
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lexiclique.arguments import Indices, Seed, ShouldStop, as_seconds, as_threads
from lexiclique.diversity.analysis import Task
from lexiclique.exceptions import JobError, NotFoundError, TimeLimitError, UnavailableError
from lexiclique.remote import protocol
from lexiclique.remote.transport import Transport
from lexiclique.results.fields import Row, as_names, as_tags, as_text
from lexiclique.results.query import Catalogue, Query, Tags
from lexiclique.runs.recording import Run
from lexiclique.selection.parents import Selection
from lexiclique.system.environment import read_environment

_LONG_POLL = 20.0  # seconds; well inside the time-outs of usual proxies


class Client(Catalogue):
    """`url` and `token` default to LEXICLIQUE_URL and LEXICLIQUE_TOKEN, then to those of a local
    `lexiclique serve`. Calls wait out a restart of the service, for up to `patience` seconds."""

    is_remote = True

    def __init__(
        self, url: str | None = None, token: str | None = None, patience: float | None = 600
    ) -> None:
        environment = read_environment()
        url = url or environment.url or f"http://127.0.0.1:{protocol.DEFAULT_PORT}"
        self._transport = Transport(
            url, token or environment.token, as_seconds(patience, "patience")
        )
        self._call, self.location = self._transport.call, self._transport.url
        self._runs: dict[str, RemoteRun] = {}

    def run(self, name: str, tags: Tags = None) -> "RemoteRun":
        """Open a run, and make it if it is new."""
        self._call("POST", "runs", json={"run": as_text(name, "run"), "tags": as_tags(tags)})
        return self._runs.get(name) or self._runs.setdefault(name, RemoteRun(name, self))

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
        request, matrix = _selection_request(errors, n, method, seed, maximize, threads, options)
        parents: Indices = self._submit("selections", request, matrix, _LONG_POLL).result()
        return parents

    def analyze(self, errors: ArrayLike, *, threads: int | None = None, **settings: Any) -> "Job":
        """Queue `lexiclique.analyze` of a matrix that belongs to no run."""
        task = Task.of(errors, **settings)
        return self._submit("analyses", task.options, protocol.pack_matrix(task.matrix))

    def start_analysis(
        self,
        run: str,
        generation: int,
        task: Task,
        replace: bool,
        should_stop: Callable[[], bool],
    ) -> Callable[[int], Any]:
        """Queue a generation now. The function returned waits for its analysis."""
        options = task.options | {"run": run, "generation": generation, "replace": replace}
        job = self._submit("analyses", options, protocol.pack_matrix(task.matrix))
        return lambda _threads: job._result_unless(should_stop)

    def job(self, job_id: str) -> "Job":
        if not as_text(job_id, "job").isalnum():
            raise NotFoundError(f"there is no job {job_id!r}")
        return Job(self, self._call("GET", f"jobs/{job_id}"))

    def jobs(self, state: str | None = None, limit: int = 50, offset: int = 0) -> Row:
        """The `queues`' depths, a page of `jobs`, and their `total` number."""
        page = {"limit": limit, "offset": offset} | ({"state": state} if state else {})
        overview: Row = self._call("GET", "jobs", params=page)
        return overview

    def dashboard_link(self) -> str:
        """A link that signs one browser in, within the hour."""
        return f"{self.location.rstrip('/')}/#code={self._call('POST', 'sign-in-codes')['code']}"

    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        rows: list[Row] = self._call("GET", kind, params=query.as_parameters(kind))
        return iter(rows)

    def tag(self, run: str, tags: Tags = None, remove: Iterable[str] = ()) -> None:
        self._call(
            "PATCH",
            "runs",
            json={"run": as_text(run, "run"), "tags": as_tags(tags), "remove": as_names(remove)},
        )

    def delete(self, run: str) -> None:
        self._call("DELETE", "runs", params={"run": as_text(run, "run")})

    def close(self) -> None:
        """Wait for what its runs record in the background, and disconnect."""
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *outcome: Any) -> None:
        leaving = ExitStack()
        leaving.callback(self._transport.close)
        while self._runs:
            leaving.push(self._runs.popitem()[1])
        leaving.__exit__(*outcome)

    def _submit(
        self,
        path: str,
        options: dict[str, Any],
        matrix: bytes,
        wait: float = 0,
        should_stop: ShouldStop = None,
    ) -> "Job":
        headers = {"Content-Type": protocol.PACKED, "Idempotency-Key": uuid.uuid4().hex}
        request = {
            "params": {"wait": wait},
            "headers": headers,
            "content": protocol.pack_request(options, matrix),
        }
        return Job(self, self._call("POST", path, math.inf, should_stop, **request))


class Job:
    """A job that the service has safely stored."""

    def __init__(self, client: Client, details: Row) -> None:
        self.id: str = details["id"]
        self.details = details  # as the service last described it
        self._client = client

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.details['kind']}>"

    def status(self) -> str:
        """One of queued, running, done, failed and cancelled."""
        return str(self._refresh()["state"])

    def progress(self) -> list[Row]:
        """While a search runs: each `epsilon`, with its `k` and `k_upper` so far."""
        return self._refresh()["progress"] or []

    def cancel(self) -> bool:
        """Stop the job. False if it had finished already."""
        self.details = self._client._call("POST", f"jobs/{self.id}/cancel")
        return bool(self.details["state"] == "cancelled")

    def extend(self, time_limit: float) -> "Job":
        """A new job that gives an unproved analysis a longer time limit."""
        request: dict[str, Any] = {
            "params": {"time_limit": as_seconds(time_limit)},
            "headers": {"Idempotency-Key": uuid.uuid4().hex},
        }
        return Job(self._client, self._client._call("POST", f"jobs/{self.id}/extend", **request))

    def result(self, timeout: float | None = None) -> Any:
        """The parents or the `Analysis`. After a TimeoutError, the job is still running."""
        deadline = time.monotonic() + as_seconds(timeout, "timeout")
        while self.details["ended"] is None:
            try:
                self._refresh(max(0, min(_LONG_POLL, deadline - time.monotonic())), deadline)
            except UnavailableError:
                if time.monotonic() < deadline:
                    raise
            if self.details["ended"] is None and time.monotonic() >= deadline:
                raise TimeLimitError(
                    f"job {self.id} is still {self.details['state']} after {timeout} s"
                )
        job = self.details
        if job["state"] != "done":
            reason = f"failed: {job['error']}" if job["error"] else "was cancelled"
            raise protocol.rebuild_error(job["error_type"], f"job {self.id} {reason}", JobError)
        if job["kind"] == "selection":
            return np.array(job["result"]["parents"], np.int64)
        return protocol.read_analysis(job["result"])

    def _result_unless(self, should_stop: Callable[[], bool]) -> Any:
        while self.details["ended"] is None:
            self._refresh(2, math.inf, should_stop)
        return self.result()

    def _refresh(
        self, wait: float = 0, deadline: float = math.inf, should_stop: ShouldStop = None
    ) -> Row:
        if self.details["ended"] is None:
            patience = min(wait + 30, max(deadline - time.monotonic(), 0) + 2)
            self.details = self._client._call(
                "GET",
                f"jobs/{self.id}",
                deadline,
                should_stop,
                params={"wait": wait},
                timeout=patience,
            )
        return self.details


class RemoteRun(Run):
    is_remote = True

    def __init__(self, name: str, client: Client) -> None:
        super().__init__(name)
        self.client = client

    def select(
        self,
        errors: ArrayLike,
        n: int | None = None,
        method: str = "lexicase",
        seed: Seed = None,
        maximize: bool = False,
        threads: int | None = None,
        *,
        generation: int | None = None,
        analysis: dict[str, Any] | None = None,
        **options: Any,
    ) -> Indices:
        """As `Client.select`. Given a `generation`, the same sending also records it in the
        background, with the `analysis` settings."""
        self.raise_failure()
        request, matrix = _selection_request(errors, n, method, seed, maximize, threads, options)
        if generation is not None or analysis is not None:
            settings = {"maximize": maximize, **(analysis or {})}
            _, request["analysis"] = self._check(errors, generation, settings)
        job = self.client._submit("selections", request, matrix, _LONG_POLL)
        if (companion := job.details.get("analysis")) and "id" in companion:
            self._watch(partial(Job(self.client, companion)._result_unless, self._abandoned.is_set))
        elif companion:  # refused: sent again, it waits for room or raises the cause later
            self._hand_over(request["analysis"], matrix)
        parents: Indices = job.result()
        return parents

    def analyze(
        self, errors: ArrayLike, generation: int, *, threads: int | None = None, **settings: Any
    ) -> Job:
        """Queue `lexiclique.analyze` of a generation, for the run's history. What is stored already
        costs no search; another matrix or other settings conflict, unless `replace=True`."""
        self.raise_failure()
        task, options = self._check(errors, generation, settings)
        return self.client._submit("analyses", options, protocol.pack_matrix(task.matrix))

    def _start(self, options: dict[str, Any], matrix: bytes) -> Callable[[], object]:
        job = self.client._submit("analyses", options, matrix, 0, self._abandoned.is_set)
        return partial(job._result_unless, self._abandoned.is_set)


def _selection_request(
    errors: ArrayLike,
    n: Any,
    method: str,
    seed: Seed,
    maximize: bool,
    threads: int | None,
    options: dict[str, Any],
) -> tuple[dict[str, Any], bytes]:
    """Checked here as well, so that mistakes raise just what they raise locally."""
    as_threads(threads)
    selection = Selection(errors, n, method, seed, maximize, options)
    request = {
        "n": selection.n,
        "method": method,
        "seed": selection.seed,
        "maximize": selection.maximize,
    }
    return request | options, protocol.pack_matrix(selection.matrix)
