"""How a table's rows become whole generations, one at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from lexiclique import limits
from lexiclique.archives.generation import Generation, Key, Layout, NotAnArchiveError, Reading, Row
from lexiclique.exceptions import InputError
from lexiclique.population import Errors

_ROWS_TO_JUDGE_ORDER = 2_000


def assemble(
    rows: Iterable[Row], to_matrix: Callable[[list[Row]], Errors], layout: Layout, reading: Reading
) -> Iterator[Generation]:
    """A generation is given once the next has been read, or else if the file does not end in it."""
    cuts: list[EOFError] = []
    seen: dict[tuple[str, int], Key] = {}
    held: tuple[str, int, list[Row]] | None = None

    def release(run: str, number: int, own: list[Row], last: bool) -> Iterator[Generation]:
        earlier = reading.sizes.setdefault(run, set())
        flaw = last and _flaw(own, earlier, cuts)
        if flaw and not reading.keep_partial:
            reading.report(f"generation {number} is left out, as {flaw}; --keep-partial keeps it")
            return
        if last and cuts and not flaw:
            reading.report("its end is cut off")
        if earlier == {len(own) / 2}:
            reading.report(
                f"generation {number} is twice the size of the earlier ones; if a restart wrote "
                "it twice, delete one"
            )
        if reading.wanted(number):
            yield Generation(number, to_matrix(own), run, layout.description)
        earlier.add(len(own))

    for key, group in groupby(_in_groups(_until_cut(rows, cuts)), itemgetter(0)):
        own = list(group)
        run = "/".join(str(cell).strip() for cell in key[1 : 1 + len(layout.runs)])
        number = reading.number if key[0] is None else _as_generation(key[0], own[0][1])
        if (run, number) in seen:
            raise InputError(
                f"line {own[0][1]}: {_explain_repeat(number, seen[run, number], key, layout)}"
            )
        seen[run, number] = key
        if held:
            if len(seen) == 2 and len(own) == len(held[2]) == 1 and not layout.is_sure:
                raise NotAnArchiveError(
                    "it has one row for each generation; if that is an individual, give --columns"
                )
            yield from release(*held, last=False)
        held = run, number, own
    if not held:
        raise InputError("it is cut off in its first row" if cuts else "it holds no row of errors")
    yield from release(*held, last=reading.ends_run or bool(cuts))


def _as_generation(written: Any, line: int) -> int:
    try:
        number = float(written)
    except (TypeError, ValueError, OverflowError):
        number = -1.0
    if not (number.is_integer() and 0 <= number <= limits.GENERATION):
        raise InputError(
            f"line {line}: the generation is {written!r:.40}, not a whole number, 0 or more"
        )
    return int(number)


def _explain_repeat(number: int, before: Key, now: Key, layout: Layout) -> str:
    cells = zip(layout.labels, before[1:], now[1:], strict=True)
    if changed := [layout.names[column] for column, old, new in cells if old != new]:
        names = ",".join([layout.names[column] for column in layout.runs] + changed)
        return (
            f"generation {number} has rows with more than one {changed[0]}; if those are different "
            f"runs, give --run-columns {names}, and if not, --run-columns ''"
        )
    return (
        f"generation {number} starts again. After a restart, delete its first copy; if these are "
        "several runs, give --run-columns; if the rows are out of order, sort them"
    )


def _until_cut(rows: Iterable[Row], cuts: list[EOFError]) -> Iterator[Row]:
    try:
        yield from rows
    except EOFError as cut:
        cuts.append(cut)


def _in_groups(rows: Iterator[Row]) -> Iterable[Row]:
    """A table that was sorted by something else shows it early. Only such a one is held whole."""
    start = list(islice(rows, _ROWS_TO_JUDGE_ORDER))
    keys = [key for key, _ in groupby(start, itemgetter(0))]
    # Long stretches that come again are generations written twice, which must not be merged.
    if len(keys) == len(set(keys)) or len(start) >= 2 * len(keys):
        return chain(start, rows)
    groups: dict[Key, list[Row]] = {}
    for row in chain(start, rows):
        groups.setdefault(row[0], []).append(row)
    return chain.from_iterable(groups.values())


def _flaw(last: list[Row], earlier_sizes: set[int], cuts: list[EOFError]) -> str | None:
    if len(earlier_sizes) == 1 and len(last) < min(earlier_sizes):
        return f"it has only {len(last):,} of {min(earlier_sizes):,} individuals"
    if not cuts:
        return None
    cut_key = getattr(cuts[0], "key", None)
    whole = cut_key != last[0][0] if cut_key else earlier_sizes == {len(last)}
    return None if whole else "the file is cut off in it"
