"""What the dashboard and the report draw for a query: a chart, its rows, and what was left out.

The user's choice is applied first. Only what is left is cut to what a chart can hold, and the
caption says so, since a saved image keeps nothing else.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, cycle, groupby, zip_longest
from operator import itemgetter
from typing import Any

from lexiclique.charts import curves, style, trends
from lexiclique.exceptions import ConflictError, InputError, MixedSamplesError
from lexiclique.results.fields import Row, tags_of
from lexiclique.results.groups import NO_TAG, Group
from lexiclique.results.query import Answers, Query
from lexiclique.system.caching import cached_property

# The most that a chart holds and stays readable.
_LINES = 2 * len(style.COLORS)  # the second round is dashed
_PANELS = 12
_RUN_PANELS = 9  # where each run has a panel, unless more are needed to show every group
_GENERATIONS_IN_A_PANEL = 150
_NAMES_IN_A_NOTE = 3
_PIXELS_A_COLUMN = 320  # at least

_NAMES_IN_A_QUERY = 100  # as a URL is short
_POINTS_IN_A_MEAN = 120_000  # more would be slow to read, and hardly move the mean
_POINTS_IN_A_CURVE = 12  # with the default epsilons
_TREATMENTS = ("selection", "method", "treatment")  # the tags that are first tried as groups


@dataclass(frozen=True)
class View:
    rows: list[Row] = field(default_factory=list)  # what is plotted
    spec: dict[str, Any] | None = None  # Vega-Lite; None if there is nothing to draw
    note: str = ""  # why not


class Views:
    """The charts of one choice of runs. A group has the same colour in all of them."""

    def __init__(self, answers: Answers, query: Query, width: int = 1000) -> None:
        """`width` is the room for a whole chart, in pixels."""
        self._answers, self._width = answers, width
        any_measure = replace(query, measure=None, epsilon=None, samples=None)
        self._runs = {row["run"]: row for row in answers.stream("present", any_measure)}
        tags = [tags_of(row) for row in self._runs.values()]
        facet = query.facet or _natural_facet(tags, query.by)
        self.query = replace(query, facet=facet, by=query.by or _natural_grouping(tags, facet))
        self._is_grouping_ours = not query.by and self.query.by not in ((), ("run",))

    def make(self, name: str, measure: str | None = None) -> View:
        """`name` is measure, outcomes, running-time or similarity."""
        if not self._runs:
            return View(note="No generation is stored for this choice of runs.")
        query = replace(self.query, measure=measure or self.query.measure)
        makers = {
            "measure": self._measure,
            "outcomes": self._outcomes,
            "running-time": self._running_time,
            "similarity": self._similarity,
        }
        try:
            return makers[name](query)
        except ConflictError as unlike:
            return View(note=f"{unlike}.")

    def outcomes(self) -> list[Row]:
        query = replace(self.query, by=self._facet_and_groups, measure=None)
        return list(self._answers.stream("outcomes", query))

    @property
    def _facets(self) -> list[str]:
        return [self.query.facet] if self.query.facet else []

    @property
    def _facet_and_groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._facets, *self.query.by]))

    def _measure(self, query: Query) -> View:
        query = replace(query, measure=query.measure or "clusters")
        present, notes = self._present(query)
        if not present:
            return View(note="This measure is not stored for these runs and generations.")
        groups = _first(present, self._group_of, _LINES, "groups", notes)
        panels = _first(present, self._panel_of, _PANELS, "panels", notes)
        shown = [
            run
            for run in present
            if self._group_of(run) in groups and self._panel_of(run) in panels
        ]
        rows = [
            row
            for row in self._summary(self._narrowed(query, shown), notes)
            if (row["group"] or NO_TAG) in groups
            and (row.get("facet") or NO_TAG) in {*panels, NO_TAG}
        ]
        options = self._options(len(panels) if query.facet else 1, [*self._grouping_note(), *notes])
        chart = trends.over_generations(rows, **self._styles, **options)
        return View(list(filter(trends.is_drawn, rows)), chart.to_dict(validate=False))

    def _summary(self, query: Query, notes: list[str]) -> list[Row]:
        """Samples of the cases and full generations do not compare, so the commoner kind is
        drawn."""
        try:
            return list(self._answers.stream("summary", query))
        except MixedSamplesError:
            pass
        kinds = {
            kind: list(self._answers.stream("summary", replace(query, samples=kind)))
            for kind in (False, True)
        }
        samples = max(kinds, key=lambda kind: sum(row["runs"] for row in kinds[kind]))
        drawn, other = ("down-sampled", "full") if samples else ("full", "down-sampled")
        notes.append(
            f"Only {drawn} generations are drawn, as they do not compare with {other} ones"
        )
        return kinds[samples]

    def _outcomes(self, query: Query) -> View:
        try:
            outcomes = self.outcomes()
        except InputError as error:
            return View(note=f"{error}.")
        notes = self._grouping_note()
        if unknown := sum(row["unknown"] for row in outcomes):
            notes.append(
                f"Runs that count as unsolved, as they have no full generation: {unknown:,}"
            )
        facet = query.facet if query.facet in outcomes[0] else None
        places = [trends.place_of(outcome, facet) for outcome in outcomes]
        groups = _first(places, itemgetter("group"), _LINES, "groups", notes)
        panels = _first(places, lambda place: place.get("panel"), _PANELS, "panels", notes)
        shown = [
            outcome
            for outcome, place in zip(outcomes, places, strict=True)
            if place["group"] in groups and place.get("panel") in panels
        ]
        chart = trends.successes(
            shown, facet=facet, **self._styles, **self._options(len(panels), notes)
        )
        return View(trends.success_curves(shown, facet), chart.to_dict(validate=False))

    def _running_time(self, query: Query) -> View:
        query = replace(query, measure="k", epsilon=None)
        present, notes = self._present(query)
        if not present:
            return View(note="No curve is stored for these runs and generations.")

        def panel_of(run: str) -> Group:
            return Group.of(run, tags_of(self._runs[run]), self._facet_and_groups)

        panels = _first(present, panel_of, _PANELS, "panels", notes)
        shown = [run for run in present if panel_of(run) in panels]
        rows = self._curves_to_average(self._narrowed(query, shown), set(shown), notes)
        keys = [key for key, _ in panel_of(shown[0]).tags]
        chart = curves.running_time(rows, keys, **self._options(len(panels), notes))
        return View(curves.mean_shares(rows, keys), chart.to_dict(validate=False))

    def _curves_to_average(self, query: Query, runs: set[str], notes: list[str]) -> list[Row]:
        """The curves of these runs. If they are too many to read in a moment, evenly spaced
        generations are taken, but some from every run."""
        sizes = [row for row in self._answers.stream("runs", query) if row["run"] in runs]
        points = _POINTS_IN_A_CURVE * sum(row["generations"] for row in sizes)
        stride = math.ceil(points / _POINTS_IN_A_MEAN)
        thinned = query
        if stride > 1:
            span = query.generations or range(max(row["last_generation"] for row in sizes) + 1)
            thinned = replace(query, generations=span[::stride])
            notes.append(f"One generation in {stride} is taken")
        rows = [row for row in self._answers.stream("curves", thinned) if row["run"] in runs]
        passed_over = sorted(runs - {row["run"] for row in rows})
        for start in range(0, len(passed_over), _NAMES_IN_A_QUERY):
            names = tuple(passed_over[start : start + _NAMES_IN_A_QUERY])
            rows += _thinned(
                self._answers.stream("curves", replace(query, runs=names)), lambda _: stride
            )
        return rows

    def _similarity(self, query: Query) -> View:
        query = replace(query, measure="k", epsilon=None)
        present, notes = self._present(query)
        if not present:
            return View(note="No curve is stored for these runs and generations.")
        groups: dict[tuple[str, str], list[str]] = {}
        for run in present:
            groups.setdefault((self._panel_of(run), self._group_of(run)), []).append(run)
        in_turn = [run for run in chain.from_iterable(zip_longest(*groups.values())) if run]
        shown = in_turn[: max(_RUN_PANELS, min(len(groups), _PANELS))]
        if len(shown) < len(present):
            notes.append(f"Drawn: {len(shown):,} of {len(present):,} runs, from each group in turn")
        every = list(self._answers.stream("curves", replace(query, runs=tuple(shown))))
        rows = _thinned(every, lambda count: math.ceil(count / _GENERATIONS_IN_A_PANEL))
        if len(rows) < len(every):
            notes.append(f"Long runs are thinned to at most {_GENERATIONS_IN_A_PANEL} generations")
        chart = curves.similarity(rows, **self._options(len(shown), notes))
        return View(rows, chart.to_dict(validate=False))

    def _present(self, query: Query) -> tuple[list[str], list[str]]:
        """The runs that have the query's measure, and a note that names the others."""
        present = [
            row["run"] for row in self._answers.stream("present", query) if row["run"] in self._runs
        ]
        lacking = sorted(self._runs.keys() - set(present))
        if not lacking:
            return present, []
        names = ", ".join(style.short_labels(lacking[:_NAMES_IN_A_NOTE]).values())
        if len(lacking) > _NAMES_IN_A_NOTE:
            names += f" and {len(lacking) - _NAMES_IN_A_NOTE:,} more"
        return present, [f"Not drawn, as this is not stored for them: {names}"]

    def _narrowed(self, query: Query, shown: list[str]) -> Query:
        """Ask for the shown runs alone, to read less. They must have the tags that they are grouped
        by, as a query refuses a tag that none of its runs has."""
        is_worth_it = len(shown) < len(self._runs) and len(shown) <= _NAMES_IN_A_QUERY
        has_every_tag = all(
            self._runs[run].get(key) for run in shown for key in [*query.by, query.facet or "run"]
        )
        return replace(query, runs=tuple(shown)) if is_worth_it and has_every_tag else query

    def _group_of(self, run: str) -> str:
        return Group.of(run, tags_of(self._runs[run]), self.query.by).name or NO_TAG

    def _panel_of(self, run: str) -> str:
        return Group.of(run, tags_of(self._runs[run]), self._facets).name or NO_TAG

    def _grouping_note(self) -> list[str]:
        return [f"Grouped by the tag “{self.query.by[0]}”"] if self._is_grouping_ours else []

    @cached_property
    def _styles(self) -> dict[str, Any]:
        groups = sorted(set(map(self._group_of, self._runs)))
        dashes = {
            group: style.DASHES[place // len(style.COLORS) % len(style.DASHES)]
            for place, group in enumerate(groups)
        }
        return {"colors": dict(zip(groups, cycle(style.COLORS))), "dashes": dashes}

    def _options(self, panels: int, notes: list[str]) -> dict[str, Any]:
        columns = max(1, min(style.columns_for(panels), panels, self._width // _PIXELS_A_COLUMN))
        width = style.panel_width(self._width // columns)
        return {"width": width, "columns": columns, "notes": notes}


def _first(
    items: Iterable[Any], key: Callable[[Any], Any], most: int, what: str, notes: list[str]
) -> set[Any]:
    """The first few different keys. If there are more, that is added to the notes."""
    keys = list(dict.fromkeys(map(key, items)))
    if len(keys) > most:
        notes.append(f"Drawn: {most} of {len(keys):,} {what}; narrow the choice to see others")
    return set(keys[:most])


def _thinned(rows: Iterable[Row], stride_for: Callable[[int], int]) -> list[Row]:
    """Keep each run's last generation, and evenly spaced others. `stride_for` gives the spacing
    from a run's number of generations."""
    kept: list[Row] = []
    for _, of_run in groupby(rows, itemgetter("run")):
        points = list(of_run)
        numbers = sorted({row["generation"] for row in points})
        chosen = {*numbers[:: stride_for(len(numbers))], numbers[-1]}
        kept += [row for row in points if row["generation"] in chosen]
    return kept


def _count_values(tags: list[dict[str, str | None]], key: str) -> int:
    return len({own[key] for own in tags})


def _natural_facet(tags: list[dict[str, str | None]], by: tuple[str, ...]) -> str | None:
    """Different problems get different panels."""
    has_problems = tags and "problem" in tags[0] and _count_values(tags, "problem") > 1
    return "problem" if has_problems and "problem" not in by else None


def _natural_grouping(tags: list[dict[str, str | None]], facet: str | None) -> tuple[str, ...]:
    """A tag that sorts the runs into a few groups; else each run alone, if they are few."""
    keys = [key for key in tags[0] if key != facet] if tags else []
    keys.sort(key=lambda key: (key not in _TREATMENTS, key == "seed", key == "folder"))
    for key in keys:
        if 1 < _count_values(tags, key) <= min(len(style.COLORS), len(tags) - 1):
            return (key,)
    return ("run",) if len(tags) <= len(style.COLORS) else ()
