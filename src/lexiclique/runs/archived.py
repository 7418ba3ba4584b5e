"""Matching an archive with history: which stored run it is, and what of it is new.

Nothing of an archive is added to a stored run before it is clear that the two are the same run.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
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
    is_opened: bool = False  # its tags and origin are stored


class Archive:
    """The files that share one name. A column or a key may split them into several runs."""

    def __init__(self, backend: Backend, files: list[Source], terms: Terms) -> None:
        self._backend = backend
        self._files = files
        self._terms = terms
        self._runs: dict[str, _Run] = {}  # by the name that the reader gives
        self._is_surveyed = False

    def steps(
        self, source: Source, reading: Reading, track: Callable[[int], None]
    ) -> Iterator[tuple[Generation, Step]]:
        for generation in read_source(source, reading, track):
            yield generation, self._step(generation)

    def finish(self) -> None:
        """Once all is read without a conflict: add the tags, though no generation may be new."""
        for run in self._runs.values():
            self._open(run)

    def _step(self, generation: Generation) -> Step:
        run = self._run(generation.run)
        entry = self._entry(run, generation)
        stored = run.stored.generations.get(entry.generation)
        if stored and not self._terms.replace:
            entry = _checked(entry, stored)
            run.unchecked.discard(entry.generation)
        if stored is None or entry.replace:
            if run.unchecked and not self._is_surveyed:
                self._survey()
            self._open(run)
        stored = run.stored.generations.get(entry.generation)  # the survey may have deleted it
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
        """Whether storing the entry would change anything."""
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
        name = self._name_for(read_as, origin)
        stored = self._backend.find(name) or Parcel(name)
        check_tags(name, stored.tags, terms.tags)
        if not terms.replace:
            _refuse_other_file(stored, origin)
        tags = terms.tags
        if first.folder and "folder" not in stored.tags:  # the user's own tag `folder` stays
            tags = as_tags({"folder": first.folder}) | tags
        return _Run(stored, tags, origin, unchecked=set(stored.generations))

    def _name_for(self, read_as: str, origin: Origin) -> str:
        """The same file is the same run, under any name, unless a prefix asks for another."""
        prefix = self._terms.prefix
        name = as_text(prefix + read_as, "run")
        from_same_file = self._backend.runs_from(origin.identity)
        known = [each for each in from_same_file if each.startswith(prefix)]
        return known[0] if known and name not in known else name

    def _open(self, run: _Run) -> None:
        is_current = run.tags.items() <= run.stored.tags.items() and run.origin == run.stored.origin
        if not run.is_opened and not is_current:
            opening = self._backend.open(run.stored.run, run.tags, origin=run.origin)
            run.stored = replace(run.stored, key=opening.key)
        run.is_opened = True

    def _survey(self) -> None:
        """Read the whole archive once more, and compare it with history before anything changes.
        With `replace`, delete the stored generations that it contradicts or lacks."""
        self._is_surveyed = True
        terms = self._terms
        wanted = terms.reading.generations if terms.replace else None
        quietly = replace(terms.reading, report=lambda _: None, generations=wanted)
        stale: dict[str, set[int]] = {}
        for source, reading in plan_reading(self._files, quietly):
            for generation in _read(source, reading, must_be_whole=terms.replace):
                run = self._run(generation.run)
                if generation.run not in stale:
                    stale[generation.run] = self._presumed_stale(run)
                self._compare(run, generation, stale[generation.run])
        for read_as, numbers in stale.items():
            self._delete(self._runs[read_as].stored, numbers)

    def _compare(self, run: _Run, generation: Generation, stale: set[int]) -> None:
        """Note whether the stored generation is `stale`. Without `replace`, raise if it differs."""
        stored = run.stored.generations.get(generation.number)
        if stored is None:
            return
        entry = self._entry(run, generation)
        if stored.is_of_same_matrix(entry.outline):
            stale.discard(generation.number)
        elif self._terms.replace:
            stale.add(generation.number)
        elif not entry.has_grown_from(stored):
            stored.check_matrix(entry.outline, entry.run, entry.generation)

    def _presumed_stale(self, run: _Run) -> set[int]:
        """What `replace` deletes unless the archive has it. One file of a series speaks only for
        its own generation."""
        if not (self._terms.replace and is_whole_series(self._files)):
            return set()
        return set(filter(self._terms.reading.wanted, run.stored.generations))

    def _delete(self, stored: Parcel, numbers: set[int]) -> None:
        """Delete neighbours in one step, and the last first: a crash then leaves a run's start."""
        spans = []
        for is_stale, neighbours in groupby(sorted(stored.generations), lambda n: n in numbers):
            if is_stale:
                stretch = list(neighbours)
                spans.append(range(stretch[0], stretch[-1] + 1))
        for number in numbers:
            stored.generations.pop(number, None)
        for span in reversed(spans):
            self._backend.remove(stored.run, span, only_matrices=False)


def _refuse_other_file(stored: Parcel, origin: Origin) -> None:
    """If the run's earlier file is gone, this may be that file in a new place."""
    before = stored.origin
    if before is None or before.identity == origin.identity or not stored.generations:
        return
    if Path(before.file).exists():
        raise OtherRunError(
            f"the run {stored.run!r} is already stored from another file, {before.file}. Give this "
            f"one a name of its own with a prefix (prefix=, --prefix), or {REPLACE_HINT}"
        )


def _checked(entry: Entry, stored: Stored) -> Entry:
    """Raises a conflict, unless the entry is the stored generation or has only grown from it."""
    if stored.is_of_same_matrix(entry.outline):
        stored.check_settings(entry.task.settings, entry.run, entry.generation)
        return entry
    if not entry.has_grown_from(stored):
        stored.check_matrix(entry.outline, entry.run, entry.generation)
    is_auto = entry.outline.is_auto and stored.is_auto  # more rows may give it another value
    asked = entry.task.request.settings if is_auto else entry.task.settings
    stored.check_settings(asked, entry.run, entry.generation)
    return entry.changed(replace=True)


def _read(source: Source, reading: Reading, must_be_whole: bool) -> Iterator[Generation]:
    try:
        yield from read_source(source, reading)
    except InputError:
        if must_be_whole:
            raise
