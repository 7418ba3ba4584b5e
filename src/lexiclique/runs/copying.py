"""Copying runs from one catalogue to another."""

from collections.abc import Callable, Iterator

from lexiclique.exceptions import ConflictError, NotFoundError
from lexiclique.results.fields import as_text
from lexiclique.results.parcel import Parcel
from lexiclique.results.query import Query, Runs, Tags
from lexiclique.runs.backend import Backend

# A parcel is one transaction and one request. Larger ones are fewer, but hold writers up longer.
_PARCEL_BYTES = 32_000_000  # of matrices
_PARCEL_GENERATIONS = 500
_CLASHES_SHOWN = 5


def copy_runs(
    source: Backend,
    target: Backend,
    runs: Runs = None,
    tags: Tags = None,
    prefix: str = "",
    report: Callable[[int, int], object] = lambda _done, _total: None,
) -> list[str]:
    """Returns the runs' names in the target. If any of them clashes, nothing is copied."""
    chosen = source.stream("runs", Query.of(runs, tags))
    names = {row["run"]: as_text(prefix + row["run"], "run") for row in chosen}
    if not names:
        raise NotFoundError(f"{source.location} has no such run")
    _refuse_clashes(source, target, names)
    for done, (name, new_name) in enumerate(names.items(), 1):
        for parcel in _parcels(source, name):
            target.receive(parcel.renamed(new_name))
        report(done, len(names))
    return list(names.values())


def _refuse_clashes(source: Backend, target: Backend, names: dict[str, str]) -> None:
    taken = {row["run"] for row in target.stream("runs", Query())}
    clashes = []
    for name, new_name in names.items():
        if new_name in taken:
            clash = _clash(source.find(name), target.find(new_name))
            if clash:
                clashes.append(clash)
    if clashes:
        raise ConflictError(
            f"nothing is copied, as other runs in {target.location} have these names "
            f"({len(clashes):,}). Give a prefix, or rename them.\n"
            + "\n".join(clashes[:_CLASHES_SHOWN])
        )


def _clash(coming: Parcel | None, present: Parcel | None) -> str | None:
    """Why two runs of one name are not the same run, or None if they are: they share a generation,
    and differ in none."""
    if coming is None or present is None:
        return None
    try:
        coming.renamed(present.run).check_fit(present)
    except ConflictError as conflict:
        first_sentence = str(conflict).partition(". ")[0]
        return first_sentence.partition("; to overwrite")[0]  # its advice is not for copying
    both_have_some = coming.generations and present.generations
    if both_have_some and coming.generations.keys().isdisjoint(present.generations):
        return f"the two runs {present.run!r} have no generation in common"
    return None


def _parcels(source: Backend, name: str) -> Iterator[Parcel]:
    """In the order of their generations, so that an interrupted copy leaves the start of a run."""
    whole = source.export(name, None, with_matrices=False)
    if not whole.matrices and len(whole.generations) <= _PARCEL_GENERATIONS:
        yield whole
        return
    start, count, size = 0, 0, 0
    for number in sorted(whole.generations):
        own_size = whole.matrices[number].size if number in whole.matrices else 0
        if count and (count == _PARCEL_GENERATIONS or size + own_size > _PARCEL_BYTES):
            yield source.export(name, range(start, number), with_matrices=True)
            start, count, size = number, 0, 0
        count += 1
        size += own_size
    last = max(whole.generations.keys() | whole.logged.keys())
    yield source.export(name, range(start, last + 1), with_matrices=True)
