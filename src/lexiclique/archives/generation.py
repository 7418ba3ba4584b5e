"""What every format's reader takes and gives."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

from lexiclique.exceptions import InputError
from lexiclique.population import Errors

Names: TypeAlias = str | Iterable[str] | None


@dataclass(frozen=True)
class Generation:
    number: int
    errors: Errors = field(repr=False)
    run: str = ""
    columns: str = ""  # which columns were taken as cases
    values: dict[str, float | None] = field(default_factory=dict)  # of the columns in `log`
    may_be_cut: bool = False  # its last row ends the file, with no line break


@dataclass(frozen=True)
class Reading:
    """How to read files."""

    report: Callable[[str], None]  # told what was left out
    columns: Sequence[str] | None = None
    generation_column: str | None = None
    run_columns: Sequence[str] | None = None
    header: bool | None = None
    generations: Container[int] | None = None
    keep_partial: bool = False
    number: int = 0  # the generation, if the file does not say
    # The sizes of each run's generations so far. A run's files share one of these.
    sizes: dict[str, set[int]] = field(default_factory=dict)
    ends_run: bool = True  # whether no later file goes on with this one's run

    @classmethod
    def of(
        cls,
        report: Callable[[str], None],
        columns: Names = None,
        run_columns: Names = None,
        **rest: Any,
    ) -> Self:
        return cls(
            report,
            _as_names(columns, "columns"),
            run_columns=_as_names(run_columns, "run_columns"),
            **rest,
        )

    def wanted(self, number: int) -> bool:
        return self.generations is None or number in self.generations


def _as_names(names: Names, option: str) -> list[str] | None:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    listed = list(names) if isinstance(names, Iterable) else [names]
    if names is not None and not all(isinstance(name, str) for name in listed):
        raise InputError(f"{option} must be names of columns, not {names!r:.60}")
    return None if names is None else list(map(str, listed))


# The generation, then the cells of `runs` and `steady`, all as the file writes them.
Key: TypeAlias = tuple[Any, ...]
Row: TypeAlias = tuple[Key, int, Any]  # its key, its line, and its errors in the format's own form


@dataclass(frozen=True)
class Layout:
    """What a table's columns are."""

    names: Sequence[str]
    cases: list[int]
    is_list: bool  # one column holds the whole error vector
    is_sure: bool  # the names say that these are cases
    generation: int | None
    runs: list[int]  # these name the run
    steady: list[int]  # these might, so they must not change within a generation
    description: str

    @property
    def labels(self) -> list[int]:
        return self.runs + self.steady


class NotAnArchiveError(InputError):
    """The file is something else, as a folder of results often holds."""


class CutOffError(EOFError):
    """The file ends in the middle of a row; `key` is that row's, if it could be read."""

    def __init__(self, key: Key | None = None) -> None:
        self.key = key
