"""How a table's rows become whole generations, one at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice, pairwise
from operator import attrgetter
from statistics import fmean
from typing import Any

from lexiclique import limits
from lexiclique.archives.generation import Generation, Key, Reading, Row, until_cut
from lexiclique.archives.numbers import as_number
from lexiclique.exceptions import InputError
from lexiclique.population import Errors, rounded
from lexiclique.tables.columns import Layout, one_row_each
from lexiclique.tables.names import Role, role_of

_ROWS_TO_JUDGE_ORDER = 2_000  # more notice a table out of order later on, but are held in memory
_CLOJUSH_HINT = "put :generation among Clojush's :csv-columns or :edn-additional-keys"


@dataclass(frozen=True)
class _Block:
    """The rows of one generation."""

    run: str
    number: int
    rows: list[Row]


def assemble(
    rows: Iterable[Row], to_matrix: Callable[[list[Row]], Errors], layout: Layout, reading: Reading
) -> Iterator[Generation]:
    """Group rows into generations.

    Each is held back until the next has been read, since only the last can be cut short. That one
    is left out if it is not whole.
    """
    cuts: list[EOFError] = []
    grouped = _in_groups(until_cut(rows, cuts))
    held = None
    for count, block in enumerate(_blocks(grouped, layout, reading)):
        if held:
            if count == 1 and len(block.rows) == len(held.rows) == 1 and not layout.is_sure:
                raise one_row_each(reading.spell)
            yield from _release(held, None, to_matrix, layout, reading)
        held = block
    if not held:
        raise InputError("it is cut off in its first row" if cuts else "it holds no row of errors")
    flaw = None
    if reading.ends_run or cuts:
        flaw = _flaw(held.rows, reading.sizes.get(held.run, set()), cuts)
    if cuts and not flaw:
        reading.report("its end is cut off")
    yield from _release(held, flaw, to_matrix, layout, reading)


def _blocks(rows: Iterable[Row], layout: Layout, reading: Reading) -> Iterator[_Block]:
    seen: dict[tuple[str, int], Key] = {}
    most = min(limits.ROWS, limits.CELLS // len(layout.cases))
    for key, group in groupby(rows, attrgetter("key")):
        own = list(islice(group, most + 1))
        limits.enforce(len(own), most, "a generation (rows)")
        written, *labels = key
        run = "/".join(str(cell).strip() for cell in labels[: len(layout.runs)])
        number = (reading.number or 0) if written is None else _as_generation(written, own[0].line)
        if (run, number) in seen:
            cause = _explain_repeat(number, seen[run, number], key, layout, reading)
            raise InputError(f"line {own[0].line}: {cause}")
        seen[run, number] = key
        _refuse_merged_generations(own, layout, reading)
        yield _Block(run, number, own)


def _release(
    block: _Block,
    flaw: str | None,
    to_matrix: Callable[[list[Row]], Errors],
    layout: Layout,
    reading: Reading,
) -> Iterator[Generation]:
    """Yield the block as a generation, unless it is not wanted or `flaw` says it is not whole."""
    number, rows = block.number, block.rows
    earlier_sizes = reading.sizes.setdefault(block.run, set())
    if flaw and not reading.keep_partial:
        keep = reading.spell("keep_partial", True)
        reading.report(f"generation {number} is left out, as {flaw}; {keep} keeps it")
        return
    if earlier_sizes == {len(rows) / 2}:
        reading.report(
            f"generation {number} is twice the size of the earlier ones; if a restart wrote "
            "it twice, delete one"
        )
    earlier_sizes.add(len(rows))
    if reading.wanted(number):
        errors = to_matrix(rows)
        if rows[-1].may_be_cut:
            reading.report(
                f"line {rows[-1].line}, the last, has no line break: if the file was cut off, or "
                f"is still being written, its last number may lack digits"
            )
        values = {layout.names[column]: _mean(rows, column, layout) for column in layout.logged}
        yield Generation(number, errors, block.run, layout.description, values, rows[-1].may_be_cut)


def _mean(rows: list[Row], column: int, layout: Layout) -> float | None:
    """The mean of the values that are not missing; None if there are none, or one is infinite."""
    values = []
    for row in rows:
        cell = row.cells[column]
        number = as_number(cell)
        if number is None:
            raise InputError(
                f"line {row.line} ({layout.names[column]}): {cell!r:.40} is not a number"
            )
        values.append(rounded(number))
    present = [value for value in values if not math.isnan(value)]
    if not present or not all(map(math.isfinite, present)):
        return None
    return present[0] if len(set(present)) == 1 else fmean(present)


def _refuse_merged_generations(rows: list[Row], layout: Layout, reading: Reading) -> None:
    """Raise if the rows seem to be of several generations, as when their counter starts again."""
    written_generation, *_ = rows[0].key
    has_number = written_generation is not None
    option = reading.spell("generation_column")
    if layout.counter is None:
        is_unsaid = reading.choice.generation_column is None and reading.number is None
        if layout.is_clojush and is_unsaid and not has_number:
            raise InputError(
                f"this Clojush log has no generations; {_CLOJUSH_HINT}. If it holds only one, give "
                f"{option} as ''"
            )
        return
    counts = [row.cells[layout.counter] for row in rows]
    if counts.count(counts[0]) == 1:
        return
    for place, pair in enumerate(pairwise(counts)):
        if place > 0 and pair == (counts[0], counts[1]):
            name = layout.names[layout.counter] or "the index"
            cause = f"line {rows[place].line}: {name} starts again"
            if has_number:
                raise InputError(
                    f"{cause} within a generation; if a restart wrote it twice, delete one"
                )
            hint = _CLOJUSH_HINT if layout.is_clojush else "add a column named generation"
            raise InputError(
                f"{cause}, so it holds several generations; {hint}. If it is one, give {option} as "
                f"''"
            )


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


def _explain_repeat(number: int, before: Key, now: Key, layout: Layout, reading: Reading) -> str:
    cells = zip(layout.labels, before[1:], now[1:], strict=True)
    changed = [layout.names[column] for column, old, new in cells if old != new]
    if not changed:
        return (
            f"generation {number} starts again. After a restart, delete its first copy; if these "
            f"are several runs, give {reading.spell('run_columns')}; if the rows are out of order, "
            f"sort them"
        )
    if role_of(changed[0]) != Role.TREATMENT:
        option = reading.spell("generation_column")
        return f"is {changed[0]} the generation? Name it with {option}, or give that as ''"
    names = ",".join([layout.names[column] for column in layout.runs] + changed)
    return (
        f"generation {number} has rows with more than one {changed[0]}; if those are different "
        f"runs, give {reading.spell('run_columns', names)}, and if not, "
        f"{reading.spell('run_columns', '')}"
    )


def _in_groups(rows: Iterator[Row]) -> Iterable[Row]:
    """The rows, with those of each generation together.

    A table that is sorted by something else shows it in its first rows. Only such a table is held
    in memory whole.
    """
    start = list(islice(rows, _ROWS_TO_JUDGE_ORDER))
    keys = [key for key, _ in groupby(start, attrgetter("key"))]
    # Long stretches that come again are generations written twice, which must not be merged.
    if len(keys) == len(set(keys)) or len(start) >= 2 * len(keys):
        return chain(start, rows)
    groups: dict[Key, list[Row]] = {}
    for count, row in enumerate(chain(start, rows), 1):
        limits.enforce(count, limits.ROWS, "a table that is not sorted by generation (rows)")
        groups.setdefault(row.key, []).append(row)
    return chain.from_iterable(groups.values())


def _flaw(last: list[Row], earlier_sizes: set[int], cuts: list[EOFError]) -> str | None:
    """Why the last generation is not whole; None if it seems to be."""
    if len(earlier_sizes) == 1 and len(last) < min(earlier_sizes):
        return f"it has only {len(last):,} of {min(earlier_sizes):,} individuals"
    if not cuts:
        return None
    cut_key = getattr(cuts[0], "key", None)
    is_whole = cut_key != last[0].key if cut_key else earlier_sizes == {len(last)}
    return None if is_whole else "the file is cut off in it"
