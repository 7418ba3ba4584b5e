"""What every format's reader takes and gives."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias, TypeVar

from lexiclique.exceptions import InputError
from lexiclique.options import Spelling, in_python
from lexiclique.population import Errors
from lexiclique.tables.columns import Choice

Names: TypeAlias = str | Iterable[str] | None
Item = TypeVar("Item")


@dataclass(frozen=True)
class Generation:
    """One population, as read from an archive.

    Attributes:
        number: The generation's number in its run.
        errors: A row for each individual and a column for each case.
        run: The run's name, from the file's path and any columns that tell runs apart.
        columns: Says which columns were taken as cases.
        values: The mean of each column that `log` named.
        may_be_cut: Whether the file ends in its last number, which may therefore lack digits.
    """

    number: int
    errors: Errors = field(repr=False)
    run: str = ""
    columns: str = ""
    values: dict[str, float | None] = field(default_factory=dict)
    may_be_cut: bool = False


@dataclass(frozen=True)
class Reading:
    """How to read files."""

    report: Callable[[str], None]  # told what was left out
    choice: Choice = field(default_factory=Choice)
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    empty_rows: str | None = None
    generations: Container[int] | None = None
    keep_partial: bool = False
    number: int | None = None  # the generation in the file's name
    # The sizes of each run's generations so far. A run's files share one of these.
    sizes: dict[str, set[int]] = field(default_factory=dict)
    ends_run: bool = True  # whether no later file goes on with this one's run

    @classmethod
    def of(
        cls,
        report: Callable[[str], None],
        spell: Spelling = in_python,
        *,
        columns: Names = None,
        generation_column: str | None = None,
        run_columns: Names = None,
        log: Names = None,
        separator: str | None = None,
        **rest: Any,
    ) -> Self:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
        if separator is not None and not _can_separate(separator):
            raise InputError(
                f"{spell('separator')} must be one sign, tab or space, not {separator!r}"
            )
        for option, choices in (("decimal", (".", ",")), ("empty_rows", ("skip", "failed"))):
            if rest.get(option) not in (None, *choices):
                raise InputError(f"{spell(option)} must be {' or '.join(map(repr, choices))}")
        choice = Choice(
            columns=_as_names(columns, spell("columns")),
            generation_column=generation_column,
            run_columns=_as_names(run_columns, spell("run_columns")),
            log=_as_names(log, spell("log")),
            spell=spell,
        )
        return cls(report, choice, separator=separator, **rest)

    def wanted(self, number: int) -> bool:
        return self.generations is None or number in self.generations

    def spell(self, option: str, value: Any = None) -> str:
        return self.choice.spell(option, value)


def _can_separate(sign: Any) -> bool:
    is_sign = isinstance(sign, str) and len(sign) == 1 and sign.isascii() and not sign.isalnum()
    return is_sign and sign not in '"\n\r.+-'


def _as_names(names: Names, option: str) -> list[str] | None:
    if names is None:
        return None
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    listed = list(names) if isinstance(names, Iterable) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise InputError(f"{option} must be names of columns, not {names!r:.60}")
    return list(map(str, listed))


# The generation, then the cells of the layout's `labels`, all as the file writes them.
Key: TypeAlias = tuple[Any, ...]


@dataclass(slots=True)
class Row:
    """One individual of a table."""

    key: Key
    line: int
    errors: Any  # in the format's own form
    cells: Any  # by column, for those that the layout has as `kept`
    may_be_cut: bool = False


class CutOffError(EOFError):
    """The file ends in the middle of a row; `key` is that row's, if it could be read."""

    def __init__(self, key: Key | None = None) -> None:
        self.key = key


def until_cut(items: Iterable[Item], cuts: list[EOFError]) -> Iterator[Item]:
    """Yield the items. If the file is cut off, add that error to `cuts` and do not raise it."""
    try:
        yield from items
    except EOFError as cut:
        cuts.append(cut)
