"""What each column of a table is.

The wrong columns give plausible, wrong figures. So a choice is made only where one is plainly
right; otherwise the reading stops with one question that offers every candidate.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise
from typing import Any

from lexiclique.exceptions import InputError
from lexiclique.options import Spelling, in_python
from lexiclique.tables.cells import Kind, kind_of, parse_number
from lexiclique.tables.names import Role, family, numbers_in, plain, role_of

# Plain names that give away who wrote a table.
_OUR_OWN = {"k-upper", "first-generation", "median-upper", "rate-upper"}
_CLOJUSH = {"parent-uuids", "genetic-operators", "push-program", "plush-genome"}
_CLOJUSH |= {"push-program-size", "plush-genome-size"}
# Plain names of columns that may number the rows.
_COUNTERS = {"location", "", "unnamed-0", "index", "row", "id", "ind", "individual"}
_CANDIDATE_ROLES = (Role.ERRORS, Role.SCORES, Role.UNKNOWN)
# In the ALife data standard: whether a row with this value is one living individual.
_IS_INDIVIDUAL: dict[str, Callable[[float], bool]] = {
    "destruction-time": lambda time: not 0 <= time < 1e18,
    "num-orgs": lambda count: count == 1,
}


class NotAnArchiveError(InputError):
    """The file is something else, as a folder of results often holds."""


@dataclass(frozen=True)
class Choice:
    """What the user has said about the columns."""

    columns: Sequence[str] | None = None
    generation_column: str | None = None
    run_columns: Sequence[str] | None = None
    log: Sequence[str] | None = None
    spell: Spelling = in_python


@dataclass(frozen=True)
class Layout:
    """What the columns are for. Each is given by its place in `names`."""

    names: Sequence[str]
    cases: list[int]
    is_list: bool  # one column holds the whole error vector
    is_sure: bool  # the user or the names say that these are errors
    generation: int | None
    runs: list[int]  # these name the run
    steady: list[int]  # these might name a run or a generation, so they must not change within one
    counter: int | None  # numbers the rows of a generation
    logged: list[int]  # their means are stored
    description: str  # of the cases, for the user

    @property
    def labels(self) -> list[int]:
        return self.runs + self.steady

    @property
    def kept(self) -> list[int]:
        """The columns whose cells a row carries beside its errors."""
        return self.logged if self.counter is None else [*self.logged, self.counter]

    @property
    def is_clojush(self) -> bool:
        return _is_clojush(self.names)


def choose_columns(
    names: Sequence[str], sample: Callable[[int], Sequence[Any]], choice: Choice
) -> Layout:
    """Decide what each column is for. `sample(column)` gives that column's first cells."""
    return _Table(names, sample, choice).layout()


def _is_clojush(names: Sequence[str]) -> bool:
    plains = set(map(plain, names))
    if plains - {"program", "weighted-error"} == {"total-error", "generation", "size"}:
        return True  # its JSON log, without the errors
    has_its_errors = bool(plains & {"tc0", "total-error"})
    return bool(plains & _CLOJUSH) or (has_its_errors and bool(plains & {"uuid", "location"}))


class _Table:
    def __init__(
        self, names: Sequence[str], sample: Callable[[int], Sequence[Any]], choice: Choice
    ) -> None:
        self.names, self.choice, self.spell = names, choice, choice.spell
        self.sample = cache(sample)
        self.kind = cache(lambda column: kind_of(self.sample(column)))
        self.roles = [role_of(name) for name in names]
        for column in self._with(Role.FITNESS):
            self.roles[column] = Role.SCORES if self.kind(column) == Kind.LISTS else Role.TRAIT
        if "Y" not in names:  # R's row names, read back
            for column, name in enumerate(names[:2]):
                if name in ("X", "X.1"):
                    self.roles[column] = Role.LABEL

    def layout(self) -> Layout:
        if _OUR_OWN.intersection(map(plain, self.names)):
            raise NotAnArchiveError("it holds Lexiclique's own results")
        choice, generation = self.choice, self._generation()
        runs = (
            self._given("run_columns") if choice.run_columns is not None else self._with(Role.RUN)
        )
        logged = self._given("log")
        placed = {generation, *runs, *logged}
        others = [column for column in range(len(self.names)) if column not in placed]
        if choice.columns is None:
            cases, is_sure = self._guess_cases(others, generation)
        else:
            cases, is_sure = sorted(set(self._given("columns")) - placed), True
        if not cases:
            raise NotAnArchiveError(
                f"no column holds errors; if some do, give {self.spell('columns')}"
            )

        is_list = self._is_list(cases[0])
        if is_list and len(cases) > 1:
            raise self._question([[column] for column in cases])
        left_out = sorted(set(others) - set(cases))
        return Layout(
            names=self.names,
            cases=cases,
            is_list=is_list,
            is_sure=is_sure,
            generation=generation,
            runs=runs,
            steady=[column for column in left_out if self._is_steady(column, generation)],
            counter=self._counter(left_out, generation),
            logged=logged,
            description=self._describe(cases, is_list, left_out),
        )

    def _with(self, role: Role) -> list[int]:
        return [column for column, its_role in enumerate(self.roles) if its_role == role]

    def _generation(self) -> int | None:
        found, clocks = self._with(Role.GENERATION), self._with(Role.CLOCK)
        option = self.spell("generation_column")
        if self.choice.generation_column is not None:
            found = self._given("generation_column")
        elif not found:
            found = [column for column in clocks if plain(self.names[column]) == "update"]
            if clocks and not found:
                self._refuse_time_series(clocks[0])
                name = self.names[clocks[0]]
                raise InputError(
                    f"is {name} the generation? Name it with {option}, or give that as ''"
                )
        if len(found) > 1:
            raise InputError(
                f"{self._list(found)} could each be the generation; choose with {option}"
            )
        return found[0] if found else None

    def _guess_cases(self, columns: list[int], generation: int | None) -> tuple[list[int], bool]:
        """The cases, and whether their names say that they are errors."""
        open_columns = [column for column in columns if self.roles[column] in _CANDIDATE_ROLES]
        families: dict[str, list[int]] = {}
        for column in open_columns:
            families.setdefault(family(self.names[column]), []).append(column)
        if self._is_long_form(families):
            raise InputError(
                "it has a row for each case; give each individual one row, with a column for each "
                "case"
            )
        if _is_clojush(self.names) and families.keys() <= {"b#", "behaviors"}:
            raise InputError(
                "this Clojush log holds no errors per case. For CSV, put :test-case-errors among "
                "its :csv-columns; for JSON, set :log-fitnesses-for-all-cases; for EDN, put "
                ":errors among its :edn-keys"
            )
        candidates = self._candidates(families)
        if not any(self.roles[group[0]] != Role.UNKNOWN for group in candidates):
            self._refuse_time_series(generation)
        if not candidates:
            return [], False
        cases = self._plainly_right(candidates, columns)
        if cases is None or self._has_dead_or_counted_rows():
            raise self._question(candidates)
        if len({plain(self.names[column]) for column in cases}) < len(cases):
            raise InputError(
                f"two columns of errors have the same name; give {self.spell('columns')}"
            )
        if len({family(self.names[column]) for column in cases}) == 1:  # TC2 comes before TC10
            cases.sort(key=lambda column: numbers_in(self.names[column]))
        return cases, self.roles[cases[0]] != Role.UNKNOWN

    def _candidates(self, families: dict[str, list[int]]) -> list[list[int]]:
        """The groups of columns that could be the cases.

        Each list is one, each numbered family is one, and all other numbers together are one. A
        column named as errors is kept whatever it holds, so that a bad cell there is reported.
        """
        candidates, loose = [], []
        for key, group in families.items():
            is_named = self.roles[group[0]] != Role.UNKNOWN
            if not is_named and all(self.kind(column) == Kind.TEXT for column in group):
                continue
            if self._is_list(group[0]):
                candidates += [[column] for column in group]
            elif is_named or ("#" in key and len(group) > 1):
                candidates.append(group)
            else:
                loose += group
        if loose:
            candidates.append(sorted(loose))
        return candidates

    def _plainly_right(self, candidates: list[list[int]], columns: list[int]) -> list[int] | None:
        """The one candidate that must be the cases; None if the user has to say."""

        def those(test: Callable[[int], bool]) -> list[list[int]]:
            return [group for group in candidates if test(group[0])]

        surest = those(lambda column: self.roles[column] == Role.ERRORS and self._is_list(column))
        surest = surest or those(lambda column: family(self.names[column]) == "tc#")
        if len(surest) == 1:
            return surest[0]
        vectors = those(lambda column: self._is_list(column) or "#" in family(self.names[column]))
        if len(vectors) == 1:
            [vector] = vectors
            if self._is_list(vector[0]):
                is_alone = len(candidates) == 1
                return vector if is_alone or self.roles[vector[0]] == Role.SCORES else None
        if len(candidates) > 1:
            return None
        [only] = candidates
        if self.roles[only[0]] != Role.UNKNOWN or self._is_numbered_in_turn(only):
            return only
        has_traits = any(
            self.roles[column] not in (Role.LABEL, *_CANDIDATE_ROLES)
            and self.kind(column) != Kind.TEXT
            for column in columns
        )
        has_blanks = any(self.kind(column) == Kind.EMPTY for column in only)
        return None if has_traits or has_blanks else only

    def _is_list(self, column: int) -> bool:
        if self.kind(column) in (Kind.PAIRS, Kind.TEXT, Kind.EMPTY):
            is_named = self.roles[column] in (Role.ERRORS, Role.SCORES)
            return is_named and "#" not in family(self.names[column])
        return self.kind(column) == Kind.LISTS

    def _is_numbered_in_turn(self, columns: list[int]) -> bool:
        """True for V1, V2, V3, and for ten or more with gaps; not for the quartiles q1, q3."""
        names = [self.names[column] for column in columns]
        if len(set(map(family, names))) > 1 or not all(map(numbers_in, names)):
            return False
        numbers = sorted(numbers_in(name)[-1] for name in names)
        return len(columns) >= 10 or all(b - a <= 1 for a, b in pairwise(numbers))

    def _is_long_form(self, families: dict[str, list[int]]) -> bool:
        return bool(families.keys() & {"case", "test-case", "test"}) and len(families) > 1

    def _has_dead_or_counted_rows(self) -> bool:
        """In the ALife data standard, a phylogeny's rows can be ancestors, or stand for several."""
        for column, name in enumerate(self.names):
            is_individual = _IS_INDIVIDUAL.get(plain(name))
            if is_individual and not all(map(is_individual, map(_as_float, self.sample(column)))):
                return True
        return False

    def _refuse_time_series(self, clock: int | None) -> None:
        """Where no column is named as errors, one row at each time is a table of statistics."""
        is_named = self.choice.columns or self._with(Role.ERRORS) or self._with(Role.SCORES)
        if clock is None or is_named:
            return
        times = list(map(_as_float, self.sample(clock)))
        if len(times) > 1 and all(before < after for before, after in pairwise(times)):
            raise one_row_each(self.spell)

    def _is_steady(self, column: int, generation: int | None) -> bool:
        if self.roles[column] == Role.TREATMENT:
            return self.choice.run_columns is None and self.kind(column) != Kind.LISTS
        if generation is not None or self.choice.generation_column is not None:
            return False
        # A time is each individual's own, unless the first rows share it.
        is_time = plain(self.names[column]) in ("time", "t", "evals", "evaluations", "nevals")
        return is_time and len(self.sample(column)) > 1 and len(set(self.sample(column)[:2])) == 1

    def _counter(self, columns: list[int], generation: int | None) -> int | None:
        if self.choice.generation_column == "":
            return None
        wanted = _COUNTERS if generation is None else {"location"}
        for column in columns:
            if plain(self.names[column]) in wanted:
                first_two = list(map(_as_float, self.sample(column)[:2]))
                if first_two in ([0, 1], [1, 2]):
                    return column
        return None

    def _question(self, candidates: list[list[int]]) -> InputError:
        if len(candidates) == 1:
            doubt = f"is it a population, with the errors in {self._list(candidates[0])}? If so"
            if self._has_dead_or_counted_rows():
                doubt = f"its rows may be dead ancestors, or stand for several individuals; {doubt}"
            return InputError(f"{doubt}, give {self.spell('columns')}")
        offers = "; or ".join(self._list(group) for group in candidates)
        return InputError(
            f"which columns are cases is ambiguous ({offers}); give {self.spell('columns')}"
        )

    def _describe(self, cases: list[int], is_list: bool, left_out: list[int]) -> str:
        name = self.names[cases[0]]
        text = (
            f"the lists under {name!r}"
            if is_list
            else f"{len(cases):,} columns, {self._list(cases)}"
        )
        numeric = [c for c in left_out if self.names[c] and self.kind(c) != Kind.TEXT]
        if numeric:
            text += f" (left out: {self._list(numeric)})"
        if "score" in plain(name):
            text += f". If higher scores are better, they need {self.spell('maximize')}"
        return text

    def _given(self, option: str) -> list[int]:
        given = getattr(self.choice, option) or []
        wanted = [given] if isinstance(given, str) else given
        return [column for one in wanted if one for column in self._match(one, option)]

    def _match(self, wanted: str, option: str) -> list[int]:
        """The columns that a name, a pattern such as `err*`, or a range `first:last` stands for."""
        named = list(enumerate(self.names))
        found = [column for column, name in named if name == wanted]
        found = found or [c for c, name in named if fnmatchcase(name.lower(), wanted.lower())]
        if not found and wanted.count(":") == 1:
            first, last = (self._match(end, option) for end in wanted.split(":"))
            found = list(range(first[0], last[-1] + 1))
        if not found:
            has = self._list(range(len(self.names)))
            raise InputError(f"{self.spell(option)}: no column matches {wanted!r}; it has {has}")
        return found

    def _list(self, columns: Sequence[int]) -> str:
        names = [self.names[column] for column in columns]
        return ", ".join(names) if len(names) <= 8 else f"{names[0]}, {names[1]} … {names[-1]}"


def one_row_each(spell: Spelling) -> NotAnArchiveError:
    return NotAnArchiveError(
        "it has one row for each generation, as a table of statistics has; if that row is an "
        f"individual, give {spell('columns')}"
    )


def _as_float(cell: Any) -> float:
    number = parse_number(str(cell)[:100])
    return float("nan") if number is None else float(number)
