"""A run that is being recorded, here or on a service."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from lexiclique import limits
from lexiclique.arguments import Indices, Seed, as_count, as_flag, as_threads
from lexiclique.exceptions import LexicliqueError, OtherRunError
from lexiclique.results.entry import Entry, Keep
from lexiclique.results.fields import Values, as_values
from lexiclique.runs.backend import Opening
from lexiclique.runs.catalogue import Catalogue
from lexiclique.selection.parents import Selection
from lexiclique.selection.statistics import selection_statistics

# The run that was last opened in this process, by its catalogue's location and its key.
_latest: "WeakValueDictionary[tuple[str, str], Run]" = WeakValueDictionary()


class Run(ABC):
    """A call that returns has stored its generation for good. The analysis follows in the
    background, and leaving the run's `with` block waits for it."""

    is_remote = False

    def __init__(self, catalogue: Catalogue, name: str, opening: Opening, keep: Keep) -> None:
        self.catalogue = catalogue
        self.name = name
        self._opening = opening
        self._keep = keep
        self._accepted: set[int] = set()  # the generations that this object has stored
        self._is_other_run = False  # it has conflicted with the stored run of its name
        self._deferred: dict[int, Callable[[], Values]] = {}
        self._selected_from: tuple[int, str] | None = None  # the latest generation and its digest
        self._parents: dict[tuple[int, bytes], Indices] = {}  # of each selection from it
        _latest[catalogue.location, opening.key] = self

    def record(
        self, errors: ArrayLike, generation: int, sample_of: int | None = None, **settings: Any
    ) -> None:
        """Store a generation, and analyze it in the background.

        Args:
            errors: A row for each individual and a column for each case.
            generation: Its number.
            sample_of: If the columns are a down-sample: how many cases there are in all.
            **settings: Those of `lexiclique.analyze`; and `replace=True`, to overwrite.

        Raises:
            ConflictError: The generation is stored with another matrix or other settings.
        """
        entry, threads = self._entry(errors, generation, settings | {"sample_of": sample_of})
        with self._storing(entry):
            self._record(entry, threads)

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
        sample_of: int | None = None,
        **options: Any,
    ) -> Indices:
        """Select parents and, given a `generation`, record it with this selection's statistics.

        Args:
            errors, n, method, seed, maximize, threads, **options: As in `lexiclique.select`.
            generation: The number to record the errors under; by default nothing is recorded. If
                you select from it again, its statistics cover the parents of all those calls.
            analysis: The settings for recording it, as in `record`.
            sample_of: If the columns are a down-sample: how many cases there are in all.

        Returns:
            The parents' rows, in random order.
        """
        self.raise_failure()
        selection = Selection(errors, n, method, seed, maximize, options)
        if generation is None and analysis is None:
            return self._select(selection, options, as_threads(threads))
        settings = {"maximize": maximize, "sample_of": sample_of, **(analysis or {})}
        entry, analysis_threads = self._entry(selection.matrix, generation, settings)
        with self._storing(entry):
            parents = self._select_and_record(
                selection, options, as_threads(threads), entry, analysis_threads
            )
        self._pool_statistics(entry, selection, parents)
        return parents

    def log(self, /, generation: int, replace: bool = False, **values: Any) -> None:
        """Store numbers of your own, as in `run.log(7, size=31.5, test_error=4)`.

        They become fields of the history, and measures of summaries and charts. A generation needs
        no matrix to have them.

        Args:
            generation: Its number.
            replace: Overwrite what is logged under these names.
            **values: The numbers. One that is not finite is stored as None.

        Raises:
            ConflictError: A name has another value in this generation, and `replace` is false.
        """
        self.raise_failure()
        number = as_count(generation, "generation", 0, limits.GENERATION)
        if self._is_other_run and not replace:
            raise OtherRunError(
                f"nothing is logged, as this is not the stored run {self.name!r}; see restart_at"
            )
        with self._watching_for_other_run(number):
            checked = as_values(values)
            replace = as_flag(replace, "replace")
            self.catalogue.backend.log(self.name, self._opening.key, number, checked, replace)

    def log_later(self, generation: int, values: Callable[[], Values]) -> None:
        """Log `values()` just before the next generation is recorded, or on `wait`. This is for
        adapters, whose statistics grow with each selection."""
        self._deferred[generation] = values

    def wait(self) -> None:
        """Wait until all that was recorded is analyzed. If an analysis failed, raise its error."""
        self._log_deferred()
        self._wait()

    def raise_failure(self) -> None:  # noqa: B027
        """If a background analysis is known to have failed, raise its error. It never waits."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._abandon()
            return
        try:
            self.wait()
        except Exception as failure:
            if error is None:
                raise
            error.add_note(f"Analyzing the run failed too: {failure}")

    def __repr__(self) -> str:
        return f"<Run {self.name!r} in {self.catalogue.location}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self.catalogue, self.name, self._opening, self._keep)

    def _log_deferred(self) -> None:
        while self._deferred:
            generation, values = self._deferred.popitem()
            self.log(generation, **values())  # type: ignore[arg-type]

    def _entry(
        self, errors: ArrayLike, generation: Any, settings: dict[str, Any]
    ) -> tuple[Entry, int | None]:
        """The entry, and the threads for its analysis if they are given."""
        self.raise_failure()
        self._log_deferred()
        options: dict[str, Any] = {"keep_errors": self._keep} | settings
        threads = options.pop("threads", None)
        options |= {
            "run": self.name,
            "run_key": self._opening.key,
            "generation": generation,
            "must_be_stored": self._is_other_run and not options.get("replace"),
        }
        return Entry.of(errors, options), threads and as_threads(threads)

    @contextmanager
    def _storing(self, entry: Entry) -> Iterator[None]:
        """Surrounds the storing of an entry. One that replaces makes this the stored run again."""
        with self._watching_for_other_run(entry.generation):
            yield
        self._accepted.add(entry.generation)
        if entry.replace and self._is_other_run:
            self._is_other_run = False
            self.catalogue.backend.open(self.name, self._opening.added_tags)

    @contextmanager
    def _watching_for_other_run(self, generation: int) -> Iterator[None]:
        """A program that conflicts with what it did not store is another run under the same name.
        It may add nothing more, and the tags that it added are taken back."""
        try:
            yield
        except OtherRunError:
            if generation not in self._accepted and not self._is_other_run:
                self._is_other_run = True
                with suppress(LexicliqueError):
                    self.catalogue.backend.change_run(self.name, remove=self._opening.added_tags)
            raise

    def _pool_statistics(self, entry: Entry, selection: Selection, parents: Indices) -> None:
        """Each selection stores its own statistics, so further ones must put the whole right."""
        place = entry.generation, entry.outline.digest
        if place != self._selected_from:
            self._selected_from, self._parents = place, {}
        # A call that is merely repeated counts once.
        self._parents[selection.seed, parents.tobytes()] = parents.copy()
        if len(self._parents) > 1:
            pooled = np.concatenate(list(self._parents.values()))
            statistics = selection_statistics(selection.matrix, selection.maximize, pooled)
            self.catalogue.backend.log(
                self.name, self._opening.key, entry.generation, statistics, False
            )

    def _select(self, selection: Selection, options: dict[str, Any], threads: int) -> Indices:
        return selection.draw(threads)

    def _select_and_record(
        self,
        selection: Selection,
        options: dict[str, Any],
        threads: int,
        entry: Entry,
        analysis_threads: int | None,
    ) -> Indices:
        selection.matrix = entry.task.matrix  # the same values in fewer bytes
        parents = selection.draw(threads)
        statistics = selection_statistics(selection.matrix, selection.maximize, parents)
        entry.prepare()  # before the copy, so that both entries share what it works out
        self._record(entry.changed(values=entry.values | statistics), analysis_threads)
        return parents

    @abstractmethod
    def _record(self, entry: Entry, threads: int | None) -> None: ...

    @abstractmethod
    def _wait(self) -> None: ...

    @abstractmethod
    def _abandon(self) -> None:
        """After Ctrl-C, stop waiting and working. What is stored stays, and stays pending."""


def _restore(kind: type[Run], catalogue: Catalogue, name: str, opening: Opening, keep: Keep) -> Run:
    """An unpickled run is the one that is open in this process, if there is one."""
    opened = _latest.get((catalogue.location, opening.key))
    return opened or kind(catalogue, name, replace(opening, added_tags={}), keep)
