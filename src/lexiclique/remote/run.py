"""A run that is recorded on a service."""

from typing import Any

from numpy.typing import ArrayLike

from lexiclique.arguments import Indices
from lexiclique.exceptions import InputError
from lexiclique.remote import protocol
from lexiclique.remote.job import FIRST_POLL, Job, select_on_service, submit, wait_for_all
from lexiclique.remote.transport import Transport
from lexiclique.results.entry import Entry, Keep
from lexiclique.runs.backend import Opening
from lexiclique.runs.recording import Run
from lexiclique.selection.parents import Selection
from lexiclique.system.forks import renew_after_fork


class RemoteRun(Run):
    """A run on a service, from `Client.run`. Its selections and analyses are done there."""

    is_remote = True

    def __init__(self, client: Any, name: str, opening: Opening, keep: Keep) -> None:
        super().__init__(client, name, opening, keep)
        self.client = client
        self._transport: Transport = self.client.transport
        self._unfinished: list[str] = []  # the jobs that analyze what was recorded
        client.open_runs.add(self)
        renew_after_fork(self, RemoteRun._abandon)

    def analyze(
        self, errors: ArrayLike, generation: int, sample_of: int | None = None, **settings: Any
    ) -> Job:
        """Store a generation and queue its analysis. It takes the arguments of `record`.

        Returns:
            The `Job`, whose `result()` is the `Analysis`. If the generation is new, cancelling the
            job takes it out of history again.
        """
        entry, _ = self._entry(errors, generation, settings | {"sample_of": sample_of})
        with self._storing(entry):
            return submit(self._transport, "analyses", entry.options, entry.packed)

    def _wait(self) -> None:
        waited_for, self._unfinished = self._unfinished, []
        self.client.busy_runs.discard(self)
        wait_for_all(self._transport, waited_for)

    def _select(self, selection: Selection, options: dict[str, Any], threads: int) -> Indices:
        return select_on_service(self._transport, selection, options)

    def _select_and_record(
        self,
        selection: Selection,
        options: dict[str, Any],
        threads: int,
        entry: Entry,
        analysis_threads: int | None,
    ) -> Indices:
        """One request does both, so the matrix is sent once."""
        request = protocol.write_selection(selection, options) | {"analysis": entry.options}
        job = submit(self._transport, "selections", request, entry.packed, FIRST_POLL)
        analysis = job.details["analysis"]
        if analysis["state"] == "refused":
            raise protocol.rebuild_error(analysis["error_type"], analysis["error"], InputError)
        self._watch(analysis)
        parents: Indices = job.result()
        return parents

    def _record(self, entry: Entry, threads: int | None) -> None:
        job = submit(self._transport, "generations", entry.options, entry.packed)
        self._watch(job.details)

    def _watch(self, job: dict[str, Any]) -> None:
        if job["state"] != "done":
            self._unfinished.append(job["id"])
            self.client.busy_runs.add(self)

    def _abandon(self) -> None:
        self._unfinished = []
