"""A job on a service, as its client sees it."""

import math
import time
import uuid
import warnings
from typing import Any

import numpy as np

from lexiclique.arguments import Indices, ShouldStop, as_seconds
from lexiclique.diversity.analysis import Analysis
from lexiclique.exceptions import JobError, TimeLimitError, UnavailableError
from lexiclique.graphs.clique import Clique
from lexiclique.packing import pack_matrix
from lexiclique.remote import protocol
from lexiclique.remote.transport import Transport
from lexiclique.results.fields import Row
from lexiclique.selection.parents import Selection

LONG_POLL = 20.0  # seconds; well inside the time-outs of usual proxies
FIRST_POLL = 2.0  # while a job is queued, so that a lack of workers shows
_WARNING_SECONDS = 5  # workers that are just starting need a moment


def submit(
    transport: Transport,
    path: str,
    options: dict[str, Any],
    matrix: bytes,
    wait: float = 0,
    should_stop: ShouldStop = None,
) -> "Job":
    details = transport.call(
        "POST",
        path,
        should_stop=should_stop,
        params={"wait": wait},
        headers={"Content-Type": protocol.PACKED, "Idempotency-Key": uuid.uuid4().hex},
        content=protocol.pack_request(options, matrix),
    )
    return Job(transport, details)


def select_on_service(
    transport: Transport, selection: Selection, options: dict[str, Any]
) -> Indices:
    request, packed = protocol.write_selection(selection, options), pack_matrix(selection.matrix)
    parents: Indices = submit(transport, "selections", request, packed, FIRST_POLL).result()
    return parents


def wait_for_all(transport: Transport, job_ids: list[str]) -> None:
    """Until each has ended. Then raises the first failure; a cancelled job is none."""
    at_once, failed = 500, []
    for start in range(0, len(job_ids), at_once):
        some = job_ids[start : start + at_once]
        while unsettled := transport.call("POST", "jobs/unsettled", json={"jobs": some}):
            failed += [job for job in unsettled if job["ended"]]
            some = [job["id"] for job in unsettled if not job["ended"]]
            if some:
                Job(transport, unsettled[-1] | {"id": some[-1], "ended": None}).wait_quietly()
    if failed:
        Job(transport, failed[0]).result()


class Job:
    """A job that the service has safely stored."""

    def __init__(self, transport: Transport, details: Row) -> None:
        self.id: str = details["id"]
        self.details = details  # as the service last described it
        self._transport = transport
        self._last_served = time.monotonic()  # when its queue last had a live worker

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.details['kind']}, {self.details['state']}>"

    def status(self) -> str:
        """One of queued, running, done, failed and cancelled."""
        return str(self._refresh()["state"])

    def progress(self) -> list[Row]:
        """While a search runs: each `epsilon`, with its `k` and `k_upper` so far; or a graph's
        `size` and `upper_bound`."""
        return self._refresh()["progress"] or []

    def cancel(self) -> bool:
        """End the job, and discard what it found. False if it had finished already."""
        self.details = self._transport.call("POST", f"jobs/{self.id}/cancel")
        return bool(self.details["state"] == "cancelled")

    def stop(self) -> None:
        """End a search, and keep what it has found. `result` gives that."""
        self.details = self._transport.call("POST", f"jobs/{self.id}/stop", params={"wait": 2})

    def extend(self, time_limit: float) -> "Job":
        """Give a search a longer time limit, as a total over all attempts. Returns this job if it
        has not ended, and else a new one that goes on from where it stopped."""
        details = self._transport.call(
            "POST",
            f"jobs/{self.id}/extend",
            params={"time_limit": as_seconds(time_limit)},
            headers={"Idempotency-Key": uuid.uuid4().hex},
        )
        return Job(self._transport, details)

    def result(self, timeout: float | None = None) -> Any:
        """The parents, `Analysis` or `Clique`. After a TimeoutError, the job is still running."""
        deadline = time.monotonic() + as_seconds(timeout, "timeout")
        while self.details["ended"] is None:
            poll = FIRST_POLL if self.details["state"] == "queued" else LONG_POLL
            try:
                self._refresh(max(0, min(poll, deadline - time.monotonic())), deadline)
            except UnavailableError:
                if time.monotonic() < deadline:
                    raise
            self._mind_workers()
            if self.details["ended"] is None and time.monotonic() >= deadline:
                state = self.details["state"]
                raise TimeLimitError(f"job {self.id} is still {state} after {timeout} s")
        job = self.details
        if job["state"] != "done":
            reason = f"failed: {job['error']}" if job["error"] else "was cancelled"
            raise protocol.rebuild_error(job["error_type"], f"job {self.id} {reason}", JobError)
        if job["kind"] == "selection":
            return np.array(job["result"]["parents"], np.int64)
        if "upper_bound" in job["result"]:
            return Clique(**job["result"] | {"members": tuple(job["result"]["members"])})
        return Analysis.from_json(job["result"])

    def wait_quietly(self, should_stop: ShouldStop = None) -> None:
        """Until it has ended, however. Raises InterruptedError if it should stop first."""
        while self.details["ended"] is None:
            self._refresh(FIRST_POLL, math.inf, should_stop)
            self._mind_workers()

    def _mind_workers(self) -> None:
        """With no worker, a selection fails when patience ends, and an analysis warns."""
        if self.details.get("live_workers") != 0:
            self._last_served = time.monotonic()
            return
        kind, waited = self.details["kind"], time.monotonic() - self._last_served
        place = self._transport.url
        message = f"no worker is running for {kind} jobs at {place}; start `lexiclique worker`"
        if kind == "selection" and waited >= self._transport.patience and self.cancel():
            raise UnavailableError(message)
        if waited >= min(_WARNING_SECONDS, self._transport.patience):
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    def _refresh(
        self, wait: float = 0, deadline: float = math.inf, should_stop: ShouldStop = None
    ) -> Row:
        if self.details["ended"] is None:
            timeout = min(wait + 30, max(deadline - time.monotonic(), 0) + 2)
            request: dict[str, Any] = {"params": {"wait": wait}, "timeout": timeout}
            path = f"jobs/{self.id}"
            self.details = self._transport.call("GET", path, deadline, should_stop, **request)
        return self.details
