"""What each column of a table is. Reading the wrong ones as cases gives plausible, wrong figures,
so whatever is in doubt stops the reading, with the option that settles it."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, TypeAlias

from lexiclique.archives.generation import Layout, NotAnArchiveError, Reading
from lexiclique.exceptions import InputError

Kind: TypeAlias = Literal["numbers", "lists", "text"]

_CLOJUSH = re.compile(r"uuid|parent-uuids|genetic-operators|(push-program|plush-genome)(-size)?")
_ERRORS = re.compile(r"(case-)?errors|error-vector")
_OUR_OWN = {"k-upper", "first-generation", "median-upper"}
_PERHAPS_GENERATION = re.compile(
    r"iter(ation)?|step|epoch|gen(eration)?-(id|idx|index|no|num|number)"
)
_PERHAPS_RUN = re.compile(
    r"(seed|trial|rep|replicate|job|experiment)(-id)?|method|treatment|selection|problem"
)
# These only label a row, or sum it up.
_LABEL = re.compile(
    r"|unnamed-\d+|index|index-level-\d+|row|id|.*-ids?|(parent-)?uuids?|ind|individual|location|name"
    r"|gen|generation|run|total(-?errors?)?"
)
# These are no cases either, but where they stand, other columns may be figures of their kind.
_BOOKKEEPING = re.compile(
    r"age|rank|depth|height|nodes|complexity|fitness|(.*-)?(size|length|time|program|genome)|elapsed"
    r"|parents?|genetic-operators|(weighted|mean|sum)(-errors?)?|r?mse|mae|nevals|avg|std|min|max|"
    + _PERHAPS_RUN.pattern
    + "|"
    + _PERHAPS_GENERATION.pattern
)


def plain(name: str) -> str:
    """A name without the case and punctuation that R and spreadsheets change."""
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


def holds_errors(name: str) -> bool:
    return bool(_ERRORS.fullmatch(plain(name)))


def choose_columns(
    names: Sequence[str], kind_of: Callable[[int], Kind], reading: Reading
) -> Layout:
    plains = [plain(name) for name in names]
    if _OUR_OWN.intersection(plains):
        raise NotAnArchiveError("it holds Lexiclique's own results")
    generation = _find_generation(names, plains, reading)
    if reading.run_columns is None:
        runs = [i for i, name in enumerate(plains) if name in ("run", "run-id")]
        steady = [i for i, name in enumerate(plains) if _PERHAPS_RUN.fullmatch(name)]
    else:
        runs, steady = _match_all(names, reading.run_columns, "--run-columns"), []
    others = [i for i in range(len(names)) if i != generation and i not in runs]
    if reading.columns is None:
        cases, is_sure = _guess_cases(names, plains, others, kind_of)
    else:
        cases, is_sure = (
            sorted(set(_match_all(names, reading.columns, "--columns")) - {generation, *runs}),
            True,
        )
    if not cases:
        raise NotAnArchiveError("no column holds errors; if some do, name them with --columns")

    is_list = kind_of(cases[0]) == "lists"
    if is_list and len(cases) > 1:
        raise InputError(
            f"{_list(names, cases)} could each be the errors; choose one with --columns"
        )
    description = (
        f"the lists under {names[cases[0]]!r}"
        if is_list
        else f"{len(cases):,} columns, {_list(names, cases)}"
    )
    if left_out := [
        i for i in sorted(set(others) - set(cases)) if names[i] and kind_of(i) != "text"
    ]:
        description += f" (left out: {_list(names, left_out)})"
    steady = [i for i in steady if i not in cases and kind_of(i) != "lists"]
    return Layout(names, cases, is_list, is_sure, generation, runs, steady, description)


def _find_generation(names: Sequence[str], plains: list[str], reading: Reading) -> int | None:
    found = [i for i, name in enumerate(plains) if name in ("generation", "gen")]
    perhaps = [i for i, name in enumerate(plains) if _PERHAPS_GENERATION.fullmatch(name)]
    if reading.generation_column is not None:
        found = _match_all(names, [reading.generation_column], "--generation-column")
    elif perhaps and not found:
        raise InputError(
            f"is {names[perhaps[0]]} the generation? Name it with --generation-column, or give "
            "that as ''"
        )
    if len(found) > 1:
        raise InputError(
            f"{_list(names, found)} could each be the generation; choose with --generation-column"
        )
    return found[0] if found else None


def _guess_cases(
    names: Sequence[str], plains: list[str], columns: list[int], kind_of: Callable[[int], Kind]
) -> tuple[list[int], bool]:
    """The cases, and whether their names say that they are."""
    if named := [i for i in columns if holds_errors(names[i]) and kind_of(i) == "lists"]:
        return named, True
    families: dict[str, list[int]] = {}
    for i in columns:
        is_row_name = i < 2 and names[i] in ("X", "X.1") and "Y" not in names  # R's, read back
        if not (is_row_name or _LABEL.fullmatch(plains[i]) or _BOOKKEEPING.fullmatch(plains[i])):
            families.setdefault(re.sub(r"-?\d+", "#", plains[i]), []).append(i)
    if "tc#" in families:
        families = {"tc#": families["tc#"]}
    elif any(map(_CLOJUSH.fullmatch, plains)) and families.keys() <= {"b#"}:
        raise InputError(
            "this Clojush log has no TC columns, so it holds no errors per case; "
            "run Clojush with :test-case-errors among its :csv-columns"
        )
    if families.keys() & {"case", "test-case", "test"} and len(families) > 1:
        raise InputError(
            "it has a row for each case; give each individual one row, with a column for each case"
        )
    families = {
        key: group for key, group in families.items() if any(kind_of(i) != "text" for i in group)
    }
    groups = list(families.values())
    cases = sorted(i for group in groups for i in group)
    is_numbered = any("#" in key for key in families)
    is_list = any(kind_of(group[0]) == "lists" for group in groups)
    if cases and not is_numbered and not is_list:
        groups = [cases] + [
            [i] for i in columns if _BOOKKEEPING.fullmatch(plains[i]) and kind_of(i) == "numbers"
        ]
    elif all(len(group) == 1 for group in groups) and not is_list:
        groups = [cases]
    if len(groups) > 1:
        choices = "; ".join(_list(names, group) for group in groups[:6])
        raise InputError(
            f"which columns are cases is ambiguous ({choices}); name them with --columns"
        )
    if len({plains[i] for i in cases}) < len(cases):
        raise InputError("two columns of errors have the same name; name the cases with --columns")
    if is_numbered and len(families) == 1:  # TC2 comes before TC10, wherever they stand
        cases.sort(key=lambda i: [int(number) for number in re.findall(r"\d{1,18}", plains[i])])
    return cases, is_numbered


def _match_all(names: Sequence[str], wanted: Sequence[str], option: str) -> list[int]:
    return [i for one in wanted if one for i in _match(names, one, option)]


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
    if len(columns) <= 8:
        return ", ".join(names[i] for i in columns)
    return f"{names[columns[0]]}, {names[columns[1]]} … {names[columns[-1]]}"
