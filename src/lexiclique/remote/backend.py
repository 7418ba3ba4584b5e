"""The backend of a `Client`: each step is a request."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from lexiclique.arguments import ShouldStop
from lexiclique.remote import protocol
from lexiclique.remote.job import submit, wait_for_all
from lexiclique.remote.transport import Transport
from lexiclique.results.entry import Entry, Stored
from lexiclique.results.fields import Row, Values
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.results.query import Query, write_generations
from lexiclique.runs.backend import Backend, Opening


class RemoteBackend(Backend):
    is_remote = True

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.location = transport.url
        self._call = transport.call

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
        body = without_none(
            run=run, tags=tags, restart_at=restart_at, origin=origin and asdict(origin)
        )
        reply = self._call("POST", "runs", json=body)
        return Opening(reply["run_key"], reply["added_tags"])

    def change_run(
        self,
        run: str,
        tags: dict[str, str] | None = None,
        remove: Iterable[str] = (),
        name: str | None = None,
    ) -> None:
        self._call(
            "PATCH", "runs", json=without_none(run=run, tags=tags, remove=list(remove), name=name)
        )

    def remove(self, run: str, span: range | None, only_matrices: bool) -> None:
        place = without_none(run=run, generations=write_generations(span))
        self._call("DELETE", "errors" if only_matrices else "runs", params=place)

    def log(
        self, run: str, key: str | None, generation: int, values: Values, replace: bool
    ) -> None:
        body = without_none(
            run=run, run_key=key, generation=generation, values=values, replace=replace
        )
        self._call("POST", "log", json=body)

    def read_matrix(self, run: str, generation: int) -> bytes:
        place = {"run": run, "generation": generation, "format": "packed"}
        packed: bytes = self._call("GET", "errors", params=place)
        return packed

    def measure(
        self, entry: Entry, stored: Stored | None, threads: int, should_stop: ShouldStop
    ) -> None:
        job = submit(
            self.transport, "analyses", entry.options, entry.packed, should_stop=should_stop
        )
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
        place = without_none(run=run, generations=write_generations(span), matrices=with_matrices)
        return Parcel.unpack(self._call("GET", "parcels", params=place))

    def receive(self, parcel: Parcel) -> None:
        headers = {"Content-Type": protocol.PACKED}
        self._call("POST", "parcels", content=parcel.pack(), headers=headers)

    def disconnect(self) -> None:
        self.transport.close()


def without_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
