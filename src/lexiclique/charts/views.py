"""What the dashboard and the report draw for a query: a chart, its rows, and what was left out."""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, zip_longest
from statistics import mode
from typing import Any

import vl_convert

from lexiclique.charts import figures
from lexiclique.exceptions import ConflictError
from lexiclique.results.fields import Row, tags_of
from lexiclique.results.query import Answers, Query

_GROUPS = len(figures.COLOURS)
_NAMES_IN_A_QUERY = 100  # as a URL is short
_TREATMENTS = ("selection", "method", "treatment")
_PANELS = 9
_RUNS_IN_PANELS = 27
_GENERATIONS_IN_PANELS = 150


@dataclass(frozen=True)
class View:
    rows: list[Row]
    spec: dict[str, Any] | None  # Vega-Lite; None if there is nothing to draw
    note: str


@cache
def javascript() -> str:
    """Vega, Vega-Lite and vega-embed in one script, so that no page needs the network."""
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")


def make_view(catalogue: Answers, name: str, query: Query) -> View:
    """`name` is `measure`, `running-time` or `similarity`."""
    return view_of_runs(list(catalogue.stream("runs", query)), catalogue, name, query)


def view_of_runs(found: list[Row], catalogue: Answers, name: str, query: Query) -> View:
    """As `make_view`, given the query's rows of `runs`."""
    runs = [run for run in found if run["generations"]]
    if not runs:
        return View([], None, "No generation is stored for this choice of runs.")
    try:
        return _draw(runs, catalogue, name, query)
    except ConflictError as mixed:
        # Whole and continuous errors get different tolerances without anyone choosing so.
        usual = mode(str(run["tolerance"]) for run in runs)
        alike = tuple(run["run"] for run in runs if str(run["tolerance"]) == usual)
        if len(alike) == len(runs) or (catalogue.is_remote and len(alike) > _NAMES_IN_A_QUERY):
            return View([], None, f"{mixed}.")
    view = make_view(catalogue, name, replace(query, runs=alike))
    note = f"Only runs with tolerance {usual} are drawn: {len(alike):,} of {len(runs):,}."
    return replace(view, note=f"{note} {view.note}")


def _draw(runs: list[Row], catalogue: Answers, name: str, query: Query) -> View:
    by = "run" if name == "similarity" else (query.by and query.by[0]) or _natural_grouping(runs)
    groups: dict[Any, list[Row]] = {}
    for run in runs:
        groups.setdefault(run.get(by or ""), []).append(run)
    if name == "measure":
        shown = list(chain.from_iterable(list(groups.values())[:_GROUPS]))
    else:
        in_turn = chain.from_iterable(zip_longest(*list(groups.values())[:_PANELS]))
        shown = [run for run in in_turn if run][: _RUNS_IN_PANELS if by else _PANELS]
    notes = [f"Grouped by the tag “{by}”."] if by not in (None, "run", *query.by) else []
    if len(shown) < len(runs):
        if len(shown) <= _NAMES_IN_A_QUERY:
            query = replace(query, runs=tuple(run["run"] for run in shown))
        notes.append(
            f"Drawn from {len(shown):,} of {len(runs):,} runs; narrow the choice to see others."
        )

    if name == "measure":
        wanted = {run.get(by or "") for run in shown}
        rows = [
            row
            for row in catalogue.stream("summary", replace(query, by=(by,) if by else ()))
            if not by or row["group"] in wanted
        ]
        chart = figures.over_generations(rows) if rows else None
    else:
        rows = list(catalogue.stream("curves", replace(query, epsilon=None)))
        numbers = sorted({row["generation"] for row in rows})
        if (
            name == "similarity"
            and (stride := math.ceil(len(numbers) / _GENERATIONS_IN_PANELS)) > 1
        ):
            kept = set(numbers[::stride])
            rows = [row for row in rows if row["generation"] in kept]
            notes.append(f"One generation in {stride} is drawn.")
        chart = rows and (
            figures.similarity(rows)
            if name == "similarity"
            else figures.running_time(rows, by or "run")
        )
    if not chart:
        return View([], None, "This measure is not stored for these runs and generations.")
    return View(rows, chart.to_dict(validate=False), " ".join(notes))


def _natural_grouping(runs: list[Row]) -> str | None:
    """A tag that sorts the runs into a few groups; else each run alone, if they are few."""
    tags = [*tags_of(runs[0])]
    for key in sorted(tags, key=lambda key: (key not in _TREATMENTS, key == "folder")):
        if 1 < len({run[key] for run in runs}) <= min(_GROUPS, len(runs) - 1):
            return key
    return "run" if len(runs) <= _GROUPS else None
