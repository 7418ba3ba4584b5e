"""Charts over generations, with a line for each group of runs."""

import json
from bisect import bisect_right
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import altair as alt

from lexiclique.charts import style
from lexiclique.charts.style import Colors, Dashes, Frame
from lexiclique.diversity.measures import label_of
from lexiclique.results.fields import Row
from lexiclique.results.groups import NO_TAG

_POINT_FIELDS = ("generation", "runs", "q1", "median", "median_upper", "q3_upper", "exact")
_SUMMARY_FIELDS = ("measure", "group", *_POINT_FIELDS)
# Dots on a line, and the counts of runs above it, are drawn only where they have room.
_MOST_DOTS = 60
_PIXELS_A_DOT = 10
_PIXELS_A_COUNT = 22
_GRID_WIDTH, _GRID_HEIGHT = 270, 210  # of a panel, in pixels


def over_generations(
    summary: Any,
    *,
    width: int | None = None,
    height: int | None = None,
    colors: Colors = None,
    dashes: Dashes = None,
    columns: int | None = None,
    notes: Iterable[str] | None = (),
) -> Any:
    """Draw each group's median in its quartile band, with a panel for each facet.

    A triangle marks where runs have ended, and whiskers span what is unproved.

    Args:
        summary: The rows of `summary`, or a data frame of them.
        width, height: Of one panel, in pixels. A PDF has 72 to the inch.
        colors: A list, a dictionary by group, or "grey".
        dashes: True to give each group a pattern of its own; or a list or dictionary of patterns
            such as [6, 3].
        columns: How many panels stand in a row.
        notes: Sentences to add to the caption; None for no caption at all.

    Returns:
        An Altair chart.
    """
    given = style.as_rows(summary, _SUMMARY_FIELDS, "summary")
    measure, at, epsilon = given[0]["measure"].partition(" at ε")
    rows = [_as_point(row, measure) for row in given if is_drawn(row)]
    frame = Frame.of(rows, width, height, columns)
    groups = _label_lines(rows)
    _mark_losses(rows, frame)

    color, dash = style.group_styles(groups, colors, dashes, frame)
    title = label_of(measure) + at + epsilon
    base = alt.Chart().encode(style.generation_axis(frame.width), color)
    tooltip = ["group:N", "generation:Q", "runs:Q", "q1:Q", "median:Q", "median_upper:Q", "q3:Q"]
    median = base.encode(alt.Y("value:Q", title=title, axis=style.axis()), tooltip=tooltip)
    lines = len(groups) * max(1, len(frame.panels))
    has_few = len(rows) <= lines * min(_MOST_DOTS, frame.width / _PIXELS_A_DOT)
    layers = [
        base.mark_area(opacity=0.15).encode(alt.Y("q1:Q", title=title), alt.Y2("q3_upper:Q")),
        median.mark_line(strokeWidth=2).encode(dash),
        median.mark_circle(size=20, opacity=1 if has_few else 0),
        *style.whiskers(median, "other_end:Q", rows),
    ]
    if any("left" in row for row in rows):
        losses = median.transform_filter("isValid(datum.left)")
        layers.append(_triangles(losses))
        layers.append(
            losses.transform_filter("datum.is_counted")
            .mark_text(dy=-10, fontSize=10)
            .encode(text="left:Q")
        )
    chart = frame.draw(layers, rows, own_scales=True)
    return chart if notes is None else frame.captioned(chart, [*_notes(rows, len(given)), *notes])


def is_drawn(row: Row) -> bool:
    """Whether at least half of the runs that were still going recorded this generation. A run that
    records every tenth also records its last, and would be alone in the median there."""
    recorded = row["runs"] - row.get("carried", 0)
    return bool(recorded >= row.get("absent", 0))


def _label_lines(rows: list[Row]) -> list[str]:
    """Give each row its group's short label as `line`, and return the groups."""
    labels = style.short_labels(row["group"] for row in rows)
    for row in rows:
        row["line"] = labels[row["group"]]
    return list(labels)


def _triangles(chart: Any) -> Any:
    return chart.mark_point(shape="triangle-down", size=45, filled=True, opacity=1)


def _as_point(row: Row, measure: str) -> Row:
    """The line is at the end that is proved: k is at least its value, and the bound holds."""
    value, other_end = row["median"], row["median_upper"]
    if measure == "bound":
        value, other_end = other_end, value
    point = {name: row.get(name) for name in (*_POINT_FIELDS, "q3")}
    point |= {"value": value, "other_end": other_end, "group": _name(row["group"])}
    point["carried"] = row.get("carried", 0)
    point["running"] = row["runs"] - point["carried"] + row.get("absent", 0)
    if "facet" in row:
        point["panel"] = _name(row["facet"])
    return point


def _name(group: Any) -> str:
    return NO_TAG if group is None else str(group)


def _mark_losses(rows: list[Row], frame: Frame) -> None:
    """Where runs have ended, set `left` to the number still running, and `is_counted` if there is
    room to print it. Later counts take precedence."""
    for _, points in groupby(rows, lambda row: (row.get("panel"), row["group"])):
        line = list(points)
        room = (line[-1]["generation"] - line[0]["generation"]) * _PIXELS_A_COUNT / frame.width
        next_counted = float("inf")
        for place in reversed(range(1, len(line))):
            point = line[place]
            if point["running"] < line[place - 1]["running"]:
                point["left"] = point["running"]
                point["is_counted"] = next_counted - point["generation"] >= room
                if point["is_counted"]:
                    next_counted = point["generation"]


def _notes(rows: list[Row], given: int) -> list[str]:
    runs = max(row["runs"] for row in rows)
    notes = []
    if runs > 1:
        notes.append(f"Median and quartiles of up to {runs:,} runs")
    if any("left" in row for row in rows):
        notes.append("▼ marks where runs have ended, with the number left")
    if any(row["carried"] for row in rows):
        notes.append("Runs that have ended are carried forward")
    if len(rows) < given:
        notes.append("Generations that most runs did not record are left out")
    return [*notes, style.note_on_proof(rows)]


def successes(
    outcomes: Any,
    *,
    facet: str | None = None,
    width: int | None = None,
    height: int | None = None,
    colors: Colors = None,
    dashes: Dashes = None,
    columns: int | None = None,
    notes: Iterable[str] | None = (),
) -> Any:
    """Draw the share of each group's runs that are solved by each generation.

    Args:
        outcomes: The rows of `outcomes`, or a data frame of them.
        facet: One of the tags that they are grouped by; each of its values gets a panel.
        width, height, colors, dashes, columns, notes: As for `over_generations`.

    Returns:
        An Altair chart.
    """
    rows = success_curves(outcomes, facet)
    frame = Frame.of(rows, width, height, columns)
    groups = _label_lines(rows)
    color, dash = style.group_styles(groups, colors, dashes, frame)
    share = alt.Y(
        "share:Q",
        title="Runs solved",
        scale=alt.Scale(domain=[0, 1]),
        axis=style.axis(format="%", tickCount=5),
    )
    tooltip = ["group:N", "generation:Q", "solved:Q", "runs:Q"]
    base = alt.Chart().encode(style.generation_axis(frame.width), share, color, tooltip=tooltip)
    steps = base.mark_line(interpolate="step-after", strokeWidth=2).encode(dash)
    ends = _triangles(base.transform_filter("datum.is_last"))
    chart = frame.draw([steps, ends], rows, own_scales=True)
    own_note = "▼ marks where a group's last run ends"
    return chart if notes is None else frame.captioned(chart, [own_note, *notes])


def success_curves(outcomes: Any, facet: str | None = None) -> list[Row]:
    """The corners of each group's steps."""
    needed = ["group", "runs", "solved_at", "last_generation"]
    if facet:
        needed.append(facet)
    rows = []
    for outcome in style.as_rows(outcomes, needed, "outcomes"):
        solved_at = outcome["solved_at"]
        if isinstance(solved_at, str):  # as read from CSV
            solved_at = json.loads(solved_at)
        solved_at = list(map(int, solved_at))
        last = int(outcome["last_generation"])
        place = place_of(outcome, facet)
        for generation in sorted({0, *solved_at, last}):
            solved = bisect_right(solved_at, generation)
            counts = {"solved": solved, "runs": outcome["runs"], "share": solved / outcome["runs"]}
            rows.append(place | {"generation": generation, **counts, "is_last": generation == last})
    return rows


def place_of(outcome: Row, facet: str | None) -> Row:
    """The `group` of an outcome's line, and with a facet its `panel`."""
    if not facet:
        return {"group": _name(outcome["group"])}
    columns = list(outcome)
    tags = columns[columns.index("solved_at") + 1 :]  # they follow the last fixed column
    others = ", ".join(_name(outcome[tag]) for tag in tags if tag != facet)
    return {"panel": _name(outcome[facet]), "group": others or "all runs"}


def grid(charts: Iterable[tuple[str, Any]], columns: int = 3) -> Any:
    """Set several charts out as the panels of one figure, with one legend and one caption.

    Args:
        charts: Pairs of a title and a chart from `over_generations`.
        columns: How many panels stand in a row.

    Returns:
        An Altair chart.
    """
    panels, titles, sentences = [], [], []
    for title, chart in charts:
        if chart.title is not alt.Undefined:  # which is where a chart has its caption
            sentences += " ".join(chart.title.text).split(". ")
        panels.append(chart.properties(title=title, width=_GRID_WIDTH, height=_GRID_HEIGHT))
        titles.append(title)
    frame = Frame(titles, _GRID_WIDTH, _GRID_HEIGHT, columns)
    notes = dict.fromkeys(sentence.rstrip(".") for sentence in sentences)
    return frame.captioned(alt.concat(*panels, columns=columns), notes)
