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
_STOP_SECONDS = 2  # for which `stop` waits for the search to end
_IDS_IN_A_REQUEST = 500  # the service takes up to 1,000
# A reply may take this much longer than its poll, and than the caller's deadline.
_SECONDS_PAST_POLL = 30
_SECONDS_PAST_DEADLINE = 2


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
    """Wait until each job has ended, and then raise the first failure. Cancelling is no failure."""
    failed = []
    for start in range(0, len(job_ids), _IDS_IN_A_REQUEST):
        ids = job_ids[start : start + _IDS_IN_A_REQUEST]
        while ids:
            unsettled = transport.call("POST", "jobs/unsettled", json={"jobs": ids})
            failed += [job for job in unsettled if job["ended"]]
            active = [job for job in unsettled if not job["ended"]]
            if active:  # by the time that the newest ends, most others have
                Job(transport, active[-1]).wait_quietly()
            ids = [job["id"] for job in active]
    if failed:
        Job(transport, failed[0]).result()


class Job:
    """A job that the service has safely stored. It goes on whether or not anyone waits for it.

    Attributes:
        id: With this, `Client.job` finds the job again from any process.
        details: The job as the service last described it.
    """

    def __init__(self, transport: Transport, details: Row) -> None:
        self.id: str = details["id"]
        self.details = details
        self._transport = transport
        self._last_served = time.monotonic()  # when its queue last had a live worker

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.details['kind']}, {self.details['state']}>"

    def status(self) -> str:
        """Return the job's state: queued, running, done, failed or cancelled."""
        return str(self._refresh()["state"])

    def progress(self) -> list[Row]:
        """Ask how far a running search has come.

        Returns:
            For an analysis, a row for each `epsilon`, with its `k` and `k_upper` so far. For a
            graph, one row with `size` and `upper_bound`. No rows while no search is running.
        """
        return self._refresh()["progress"] or []

    def cancel(self) -> bool:
        """End the job, and discard what it found. Returns False if it had finished already."""
        self.details = self._transport.call("POST", f"jobs/{self.id}/cancel")
        return bool(self.details["state"] == "cancelled")

    def stop(self) -> None:
        """End a search, and keep what it has found. `result` gives that."""
        path = f"jobs/{self.id}/stop"
        self.details = self._transport.call("POST", path, params={"wait": _STOP_SECONDS})

    def extend(self, time_limit: float) -> "Job":
        """Give a search more time.

        Args:
            time_limit: Seconds, as a total that includes the time it has had.

        Returns:
            This job if it has not ended, and else a new one that goes on from where it stopped.
        """
        details = self._transport.call(
            "POST",
            f"jobs/{self.id}/extend",
            params={"time_limit": as_seconds(time_limit)},
            headers={"Idempotency-Key": uuid.uuid4().hex},
        )
        return Job(self._transport, details)

    def result(self, timeout: float | None = None) -> Any:
        """Wait for the job to end.

        Args:
            timeout: The most seconds to wait; by default there is no limit.

        Returns:
            The parents' rows, the `Analysis` or the `Clique`.

        Raises:
            TimeoutError: The timeout has passed. The job goes on.
            LexicliqueError: The job failed, or was cancelled.
        """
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
        return self._outcome()

    def _outcome(self) -> Any:
        job = self.details
        if job["state"] != "done":
            reason = f"failed: {job['error']}" if job["error"] else "was cancelled"
            raise protocol.rebuild_error(job["error_type"], f"job {self.id} {reason}", JobError)
        result = job["result"]
        if job["kind"] == "selection":
            return np.array(result["parents"], np.int64)
        if "upper_bound" in result:
            return Clique(**result | {"members": tuple(result["members"])})
        return Analysis.from_json(result)

    def wait_quietly(self, should_stop: ShouldStop = None) -> None:
        """Wait for the job to end, and raise nothing if it failed or was cancelled.

        Raises:
            InterruptedError: `should_stop()` turned true first.
        """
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
            time_left = max(deadline - time.monotonic(), 0)
            timeout = min(wait + _SECONDS_PAST_POLL, time_left + _SECONDS_PAST_DEADLINE)
            path = f"jobs/{self.id}"
            self.details = self._transport.call(
                "GET", path, deadline, should_stop, params={"wait": wait}, timeout=timeout
            )
        return self.details
