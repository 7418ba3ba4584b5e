"""What every format's reader takes and gives, and how rows become whole generations."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any, TypeAlias

from lexiclique import limits
from lexiclique.exceptions import InputError
from lexiclique.population import Errors


@dataclass(frozen=True)
class Generation:
    number: int
    errors: Errors = field(repr=False)
    run: str = ""
    columns: str = ""  # which columns were taken as cases


@dataclass(frozen=True)
class Reading:
    """How to read one file."""

    columns: Sequence[str] | None
    generation_column: str | None
    header: bool | None
    wanted: Callable[[int], bool]
    keep_partial: bool
    report: Callable[[str], None]  # told what was left out
    number: int = 0  # the generation, if the file does not say

    @classmethod
    def of(
        cls,
        columns: str | Sequence[str] | None,
        generation_column: str | None,
        header: bool | None,
        generations: Container[int] | None,
        keep_partial: bool,
        report: Callable[[str], None],
    ) -> "Reading":
        names = (
            [name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns
        )
        return cls(
            names,
            generation_column,
            header,
            lambda number: generations is None or number in generations,
            keep_partial,
            report,
        )


class CutOffError(EOFError):
    """The file ends in the middle of a row; `key` is that row's, if it could be read."""

    def __init__(self, key: "Key | None" = None) -> None:
        self.key = key


Key: TypeAlias = tuple[str, Any]  # the run and the generation, as the file writes them
Row: TypeAlias = tuple[Key, int, Any]  # its key, its line, and its errors in the format's own form

_ROWS_TO_JUDGE_ORDER = 2_000


def assemble(
    rows: Iterable[Row], to_matrix: Callable[[list[Row]], Errors], columns: str, reading: Reading
) -> Iterator[Generation]:
    """Group rows into generations, one at a time, and leave out a last one that is not whole."""
    cuts: list[EOFError] = []
    sizes: dict[str, set[int]] = {}
    seen: set[tuple[str, int]] = set()
    held: list[Row] = []

    def release(last: bool) -> Iterator[Generation]:
        (run, written), line, _ = held[0]
        number = reading.number if written is None else as_generation(written, line)
        if (run, number) in seen:
            raise InputError(
                f"line {line}: generation {number} starts again; sort the rows by generation"
            )
        seen.add((run, number))
        earlier = sizes.setdefault(run, set())
        if last and not reading.keep_partial and (flaw := _flaw(held, earlier, cuts)):
            reading.report(f"generation {number} is left out, as {flaw}; --keep-partial keeps it")
        elif reading.wanted(number):
            yield Generation(number, to_matrix(held), run, columns)
        earlier.add(len(held))

    for _, group in groupby(_in_groups(_until_cut(rows, cuts)), itemgetter(0)):
        if held:
            yield from release(last=False)
        held = list(group)
    if not held:
        raise InputError("it holds no whole row of errors")
    if cuts and not _flaw(held, sizes.get(held[0][0][0], set()), cuts):
        reading.report("its end is cut off, after its last whole generation")
    yield from release(last=True)


def as_generation(written: Any, line: int) -> int:
    try:
        number = float(written)
    except (TypeError, ValueError):
        number = -1.0
    if not (number.is_integer() and 0 <= number <= limits.GENERATION):
        raise InputError(
            f"line {line}: the generation is {written!r}, not a whole number, 0 or more"
        )
    return int(number)


def _until_cut(rows: Iterable[Row], cuts: list[EOFError]) -> Iterator[Row]:
    try:
        yield from rows
    except EOFError as cut:
        cuts.append(cut)


def _in_groups(rows: Iterator[Row]) -> Iterable[Row]:
    """A table that was sorted by something else shows it early. Only such a one is held whole."""
    start = list(islice(rows, _ROWS_TO_JUDGE_ORDER))
    keys = [key for key, _ in groupby(start, itemgetter(0))]
    if len(keys) == len(set(keys)):
        return chain(start, rows)
    groups: dict[Key, list[Row]] = {}
    for row in chain(start, rows):
        groups.setdefault(row[0], []).append(row)
    # Groups of rows this long are generations that were written twice, not rows out of order.
    if len(start) >= 10 * len(keys) and len({len(group) for group in groups.values()}) > 1:
        return sorted(chain.from_iterable(groups.values()), key=itemgetter(1))
    return chain.from_iterable(groups.values())


def _flaw(last: list[Row], earlier_sizes: set[int], cuts: list[EOFError]) -> str | None:
    if len(earlier_sizes) == 1 and len(last) < min(earlier_sizes):
        return f"it has only {len(last):,} of {min(earlier_sizes):,} individuals"
    if not cuts:
        return None
    cut_key = getattr(cuts[0], "key", None)
    whole = cut_key != last[0][0] if cut_key else earlier_sizes == {len(last)}
    return None if whole else "the file is cut off in it"
