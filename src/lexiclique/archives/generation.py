"""What every format's reader takes and gives."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

from lexiclique.exceptions import InputError
from lexiclique.options import Spelling, in_python
from lexiclique.population import Errors
from lexiclique.tables.columns import Choice

Names: TypeAlias = str | Iterable[str] | None


@dataclass(frozen=True)
class Generation:
    number: int
    errors: Errors = field(repr=False)
    run: str = ""
    columns: str = ""  # which columns were taken as cases
    values: dict[str, float | None] = field(default_factory=dict)  # the means of those in `log`
    may_be_cut: bool = False  # its last row ends the file, with no line break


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
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    listed = list(names) if isinstance(names, Iterable) else [names]
    if names is not None and not all(isinstance(name, str) for name in listed):
        raise InputError(f"{option} must be names of columns, not {names!r:.60}")
    return None if names is None else list(map(str, listed))


# The generation, then the cells of the layout's `labels`, all as the file writes them.
Key: TypeAlias = tuple[Any, ...]


class Row(NamedTuple):
    key: Key
    line: int
    errors: Any  # in the format's own form
    cells: Any  # by column, at least for the layout's `counter` and `logged`
    may_be_cut: bool = False


class CutOffError(EOFError):
    """The file ends in the middle of a row; `key` is that row's, if it could be read."""

    def __init__(self, key: Key | None = None) -> None:
        self.key = key
