"""Matching an archive with history: which stored run it is, and what of it is new.

Nothing of an archive is added to a stored run before it is clear that the two are the same run.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from lexiclique.archives.discovery import Source, is_whole_series
from lexiclique.archives.generation import Generation, Reading
from lexiclique.archives.reader import plan_reading, read_source
from lexiclique.diversity.settings import Request
from lexiclique.diversity.task import Task
from lexiclique.exceptions import InputError, OtherRunError
from lexiclique.results.entry import REPLACE_HINT, Entry, Keep, Stored
from lexiclique.results.fields import as_tags, as_text, as_values
from lexiclique.results.parcel import Origin, Parcel, check_tags
from lexiclique.runs.backend import Backend


@dataclass(frozen=True)
class Terms:
    """How archives are to be read, measured and stored."""

    reading: Reading
    request: Request
    tags: dict[str, str]
    prefix: str = ""
    replace: bool = False
    keep_errors: Keep = Keep.NEVER


@dataclass(frozen=True)
class Step:
    """One generation that was read."""

    entry: Entry
    stored: Stored | None  # what history has at its place
    is_needed: bool  # whether it would add anything


@dataclass
class _Run:
    stored: Parcel  # empty if the run is new
    tags: dict[str, str]
    origin: Origin
    unchecked: set[int] = field(default_factory=set)  # stored, and not yet met in the archive
    is_claimed: bool = False


class Archive:
    """The files that share one name. A column or a key may split them into several runs."""

    def __init__(self, catalogue: Backend, files: list[Source], terms: Terms) -> None:
        self._catalogue, self._files, self._terms = catalogue, files, terms
        self._runs: dict[str, _Run] = {}
        self._is_surveyed = False

    def steps(
        self, source: Source, reading: Reading, track: Callable[[int], None]
    ) -> Iterator[tuple[Generation, Step]]:
        for generation in read_source(source, reading, track):
            yield generation, self._step(generation)

    def finish(self) -> None:
        """Once all is read without a conflict: add the tags, though no generation may be new."""
        for run in self._runs.values():
            self._claim(run)

    def _step(self, generation: Generation) -> Step:
        run, terms = self._run(generation.run), self._terms
        entry = self._entry(run, generation)
        stored = run.stored.generations.get(entry.generation)
        if stored and not terms.replace:
            entry = _checked(entry, stored)
            run.unchecked.discard(entry.generation)
        if stored is None or entry.replace:
            if run.unchecked and not self._is_surveyed:
                self._survey()
            self._claim(run)
        stored = run.stored.generations.get(entry.generation)
        is_needed = stored is None or self._adds(entry, stored, run.stored)
        return Step(entry.changed(run_key=run.stored.key), stored, is_needed)

    def _entry(self, run: _Run, generation: Generation) -> Entry:
        terms = self._terms
        entry = Entry(
            run=run.stored.run,
            generation=generation.number,
            task=Task.of(generation.errors, terms.request),
            replace=terms.replace,
            values=as_values(generation.values),
            keep_errors=terms.keep_errors,
            may_be_cut=generation.may_be_cut,
        )
        try:
            _ = entry.outline
        except InputError as error:
            raise type(error)(f"generation {generation.number}: {error}") from None
        return entry

    def _adds(self, entry: Entry, stored: Stored, run: Parcel) -> bool:
        found, number = entry.outline, entry.generation
        return (
            not stored.is_of_same_matrix(found)
            or not stored.is_measured_as(entry.task.settings, same_epsilons=entry.replace)
            or stored.remaining(entry.task.request) is not None
            or (found.is_auto and not stored.is_auto)
            or (entry.keep_errors != Keep.NEVER and number not in run.matrices)
            or not entry.values.items() <= run.logged.get(number, {}).items()
        )

    def _run(self, read_as: str) -> _Run:
        if read_as not in self._runs:
            self._runs[read_as] = self._find_run(read_as)
        return self._runs[read_as]

    def _find_run(self, read_as: str) -> _Run:
        first, terms = self._files[0], self._terms
        origin = Origin(first.identity + read_as.removeprefix(first.run), first.real_path)
        name = as_text(terms.prefix + read_as, "run")
        # The same file is the same run, unless a prefix asks for one of its own.
        known = [
            each
            for each in self._catalogue.runs_from(origin.identity)
            if each.startswith(terms.prefix)
        ]
        name = known[0] if known and name not in known else name
        stored = self._catalogue.find(name) or Parcel(name)

        check_tags(name, stored.tags, terms.tags)
        before = stored.origin
        is_other_file = before and before.identity != origin.identity and Path(before.file).exists()
        if before and is_other_file and stored.generations and not terms.replace:
            raise OtherRunError(
                f"the run {name!r} is already stored from another file, {before.file}. Give this "
                f"one a name of its own with a prefix (prefix=, --prefix), or {REPLACE_HINT}"
            )
        # The tag `folder` never takes the place of one that the user set.
        folder = (
            as_tags({"folder": first.folder})
            if first.folder and "folder" not in stored.tags
            else {}
        )
        return _Run(stored, folder | terms.tags, origin, set(stored.generations))

    def _claim(self, run: _Run) -> None:
        is_current = run.tags.items() <= run.stored.tags.items() and run.origin == run.stored.origin
        if not run.is_claimed and not is_current:
            opening = self._catalogue.open(run.stored.run, run.tags, origin=run.origin)
            run.stored = replace(run.stored, key=opening.key)
        run.is_claimed = True

    def _survey(self) -> None:
        """Read the whole archive once more, and compare it with history before anything changes."""
        self._is_surveyed = True
        terms = self._terms
        wanted = terms.reading.generations if terms.replace else None
        quietly = replace(terms.reading, report=lambda _: None, generations=wanted)
        stale: dict[str, set[int]] = {}
        for source, reading in plan_reading(self._files, quietly):
            for generation in _read(source, reading, must_be_whole=terms.replace):
                run = self._run(generation.run)
                own = stale.setdefault(generation.run, self._presumed_stale(run))
                if stored := run.stored.generations.get(generation.number):
                    entry = self._entry(run, generation)
                    if stored.is_of_same_matrix(entry.outline):
                        own.discard(generation.number)
                    elif terms.replace:
                        own.add(generation.number)
                    elif not entry.has_grown_from(stored):
                        stored.check_matrix(entry.outline, entry.run, entry.generation)
        for read_as, numbers in stale.items():
            self._delete(self._runs[read_as].stored, numbers)

    def _presumed_stale(self, run: _Run) -> set[int]:
        """What `replace` deletes unless the archive has it. One file of a series speaks only for
        its own generation."""
        if not (self._terms.replace and is_whole_series(self._files)):
            return set()
        return set(filter(self._terms.reading.wanted, run.stored.generations))

    def _delete(self, stored: Parcel, numbers: set[int]) -> None:
        """In as few steps as leave the others, and from the end, so that a start always remains."""
        spans: list[range] = []
        is_joined = False
        for number in sorted(stored.generations):
            if number in numbers:
                start = spans.pop().start if is_joined else number
                spans.append(range(start, number + 1))
                del stored.generations[number]
            is_joined = number in numbers
        for span in reversed(spans):
            self._catalogue.remove(stored.run, span, only_matrices=False)


def _checked(entry: Entry, stored: Stored) -> Entry:
    """Raises a conflict, unless the entry is the stored generation or has only grown from it."""
    if stored.is_of_same_matrix(entry.outline):
        stored.check_settings(entry.task.settings, entry.run, entry.generation)
        return entry
    if not entry.has_grown_from(stored):
        stored.check_matrix(entry.outline, entry.run, entry.generation)
    is_auto = entry.outline.is_auto and stored.is_auto  # it may come to something else by now
    asked = entry.task.request.settings if is_auto else entry.task.settings
    stored.check_settings(asked, entry.run, entry.generation)
    return entry.changed(replace=True)


def _read(source: Source, reading: Reading, must_be_whole: bool) -> Iterator[Generation]:
    try:
        yield from read_source(source, reading)
    except InputError:
        if must_be_whole:
            raise
