"""The steps in which a local database and a service differ. They take checked values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lexiclique.arguments import ShouldStop
from lexiclique.exceptions import NotFoundError
from lexiclique.results.entry import Entry, Stored
from lexiclique.results.fields import Row, Values
from lexiclique.results.parcel import Origin, Parcel
from lexiclique.results.query import Query


@dataclass(frozen=True)
class Opening:
    key: str  # stands for this very run, also after a change of name
    added_tags: dict[str, str]  # those that the run did not have before


class Backend(ABC):
    location: str
    is_remote = False

    def find(self, run: str) -> Parcel | None:
        """All that is stored of a run, without the matrices' values; None if it is unknown."""
        try:
            return self.export(run, None, with_matrices=False)
        except NotFoundError:
            return None

    @abstractmethod
    def stream(self, kind: str, query: Query) -> Iterator[Row]:
        """The rows of one kind, without holding them all."""

    @abstractmethod
    def open(
        self,
        run: str,
        tags: dict[str, str],
        restart_at: int | None = None,
        origin: Origin | None = None,
    ) -> Opening:
        """Make the run if it is new, and add the tags that it lacks."""

    @abstractmethod
    def change_run(
        self,
        run: str,
        tags: dict[str, str] | None = None,
        remove: Iterable[str] = (),
        name: str | None = None,
    ) -> None:
        """Set `tags`, `remove` others, and give the run a new `name`, all in one step."""

    @abstractmethod
    def remove(self, run: str, span: range | None, only_matrices: bool) -> None:
        """Delete a span of generations, or for None the whole run; or only their matrices."""

    @abstractmethod
    def log(
        self, run: str, key: str | None, generation: int, values: Values, replace: bool
    ) -> None:
        """Log values in the run with this `key` or, without one, with this name."""

    @abstractmethod
    def read_matrix(self, run: str, generation: int) -> bytes:
        """A kept matrix, packed."""

    @abstractmethod
    def measure(
        self, entry: Entry, stored: Stored | None, threads: int, should_stop: ShouldStop
    ) -> None:
        """Analyze and store a generation of an archive, and wait for that."""

    @abstractmethod
    def measure_again(
        self, query: Query, given: dict[str, Any], replace: bool, threads: int
    ) -> dict[str, list[int]]:
        """Analyze stored generations again, and wait for that. Returns, by run, the generations
        that were left as they were because their matrices are not kept."""

    @abstractmethod
    def runs_from(self, identity: str) -> list[str]:
        """The runs that were read from an archive."""

    @abstractmethod
    def export(self, run: str, span: range | None, with_matrices: bool) -> Parcel:
        """What is stored of a span of generations, or for None of the whole run."""

    @abstractmethod
    def receive(self, parcel: Parcel) -> None:
        """Merge a parcel into the run of its name, which is made if it is new."""

    @abstractmethod
    def disconnect(self) -> None:
        """Free the connections. A later call opens new ones."""
