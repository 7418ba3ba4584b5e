"""Which of a table's columns are cases. Reading the wrong ones gives plausible, wrong figures, so
whatever is in doubt stops the reading, with the option that settles it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from lexiclique.archives.generation import Reading
from lexiclique.exceptions import InputError

_CLOJUSH = re.compile(r"uuid|parent-uuids|genetic-operators|(push-program|plush-genome)(-size)?")
_NOT_A_CASE = re.compile(
    r"|unnamed-\d+|x|index|index-level-\d+|row|id|.*-id|(parent-)?uuids?|ind|individual|location"
    r"|name|gen|generation|run|seed|trial|treatment|problem|age|rank|depth|height|fitness"
    r"|(.*-)?(size|length)|(.*-)?(program|genome)|genetic-operators|(weighted|mean|sum)(-errors?)?"
    r"|total(-?errors?)?"
)


@dataclass(frozen=True)
class Layout:
    cases: list[int]
    generation: int | None
    run: int | None
    description: str


def plain(name: str) -> str:
    """A name without the case and punctuation that R and spreadsheets change."""
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


def find_keys(names: Sequence[str], reading: Reading) -> tuple[int | None, int | None]:
    """The generation column and the run column."""
    plains = [plain(name) for name in names]
    found = [i for i, name in enumerate(plains) if name in ("generation", "gen")]
    if reading.generation_column is not None:
        found = _match(names, reading.generation_column, "--generation-column")
    if len(found) > 1:
        raise InputError(
            f"{_list(names, found)} could each be the generation; choose with --generation-column"
        )
    return (found[0] if found else None), (plains.index("run") if "run" in plains else None)


def choose_columns(
    names: Sequence[str], is_text: Callable[[int], bool], reading: Reading
) -> Layout:
    generation, run = find_keys(names, reading)
    if reading.columns is None:
        others = [i for i in range(len(names)) if i not in (generation, run)]
        cases = _guess_cases(names, others, is_text)
    else:
        matches = (i for wanted in reading.columns for i in _match(names, wanted, "--columns"))
        cases = sorted(set(matches) - {generation})
    if not cases:
        raise InputError("no column holds errors; name the cases with --columns")
    return Layout(cases, generation, run, f"{len(cases):,} columns, {_list(names, cases)}")


def _guess_cases(
    names: Sequence[str], columns: list[int], is_text: Callable[[int], bool]
) -> list[int]:
    plains = [plain(name) for name in names]
    families: dict[str, list[int]] = {}
    for i in columns:
        if not _NOT_A_CASE.fullmatch(plains[i]):
            families.setdefault(re.sub(r"-?\d+", "#", plains[i]), []).append(i)
    if "tc#" in families:
        families = {"tc#": families["tc#"]}
    elif any(map(_CLOJUSH.fullmatch, plains)) and families.keys() <= {"b#"}:
        raise InputError(
            "this Clojush log has no TC columns, so it holds no errors per case; "
            "run Clojush with :test-case-errors among its :csv-columns"
        )
    groups = [group for group in families.values() if not all(map(is_text, group))]
    cases = sorted(i for group in groups for i in group)
    if len(groups) > 1 and any(len(group) > 1 for group in groups):
        choices = "; ".join(_list(names, group) for group in groups[:6])
        raise InputError(
            f"which columns are cases is ambiguous ({choices}); name them with --columns"
        )
    if len({plains[i] for i in cases}) < len(cases):
        raise InputError("two columns of errors have the same name; name the cases with --columns")
    return cases


def _match(names: Sequence[str], wanted: str, option: str) -> list[int]:
    """The columns that a name, a pattern such as `err*`, or a range `first:last` stands for."""
    found = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if fnmatchcase(name.lower(), wanted.lower())
    ]
    if not found and wanted.count(":") == 1:
        first, last = (_match(names, end, option) for end in wanted.split(":"))
        found = list(range(first[0], last[-1] + 1))
    if not found:
        raise InputError(
            f"{option}: no column matches {wanted!r}; it has {_list(names, range(len(names)))}"
        )
    return found


def _list(names: Sequence[str], columns: Sequence[int]) -> str:
    if len(columns) <= 4:
        return ", ".join(names[i] for i in columns)
    return f"{names[columns[0]]}, {names[columns[1]]} … {names[columns[-1]]}"
