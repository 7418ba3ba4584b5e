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

_SUMMARY_FIELDS = (
    "measure",
    "group",
    "generation",
    "runs",
    "q1",
    "median",
    "median_upper",
    "q3_upper",
    "exact",
)
_MOST_DOTS = 60  # on a line
_PIXELS_A_COUNT = 22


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
    """Each group's median in its quartile band, with a panel for each facet.

    A triangle marks where runs have fallen away, and whiskers span what is unproved.

    Args:
        summary: The rows of `summary`, or a data frame of them.
        width, height: Of one panel, in pixels. A PDF has 72 to the inch.
        colors: A list, a dictionary by group, or "grey".
        dashes: True for a pattern to each group; or a list or dictionary of patterns such as [6,
            3].
        columns: How many panels stand in a row.
        notes: Sentences to add to the caption; None for no caption at all.

    Returns:
        An Altair chart.
    """
    given = style.as_rows(summary, _SUMMARY_FIELDS, "summary")
    measure, at, epsilon = given[0]["measure"].partition(" at ε")
    rows = [_as_point(row, measure) for row in given if is_drawn(row)]
    groups = list(dict.fromkeys(row["group"] for row in rows))
    labels, frame = style.short_labels(groups), Frame.of(rows, width, height, columns)
    rows = [row | {"line": labels[row["group"]]} for row in rows]
    _mark_losses(rows, frame)

    color, dash = style.group_styles(groups, colors, dashes, frame)
    title = label_of(measure) + at + epsilon
    base = alt.Chart().encode(style.generation_axis(frame.width), color)
    tooltip = ["group:N", "generation:Q", "runs:Q", "q1:Q", "median:Q", "median_upper:Q", "q3:Q"]
    median = base.encode(alt.Y("value:Q", title=title, axis=style.axis()), tooltip=tooltip)
    has_few = len(rows) <= min(_MOST_DOTS, frame.width / 10) * len(groups) * max(
        1, len(frame.panels)
    )
    layers = [
        base.mark_area(opacity=0.15).encode(alt.Y("q1:Q", title=title), alt.Y2("q3_upper:Q")),
        median.mark_line(strokeWidth=2).encode(dash),
        median.mark_circle(size=20, opacity=1 if has_few else 0),
        *style.whiskers(median, "other_end:Q", rows),
    ]
    if any("left" in row for row in rows):
        losses = median.transform_filter("isValid(datum.left)")
        layers.append(losses.mark_point(shape="triangle-down", size=45, filled=True, opacity=1))
        layers.append(
            losses.transform_filter("datum.is_counted")
            .mark_text(dy=-10, fontSize=10)
            .encode(text="left:Q")
        )
    chart = frame.around(layers, rows, own_scales=True)
    return chart if notes is None else frame.captioned(chart, [*_notes(rows, len(given)), *notes])


def is_drawn(row: Row) -> bool:
    """Not a generation that most running runs have not recorded, such as one run's very last."""
    return bool(row.get("absent", 0) <= row["runs"] - row.get("carried", 0))


def _as_point(row: Row, measure: str) -> Row:
    """The line is at the end that is proved: k is at least its value, and the bound holds."""
    value, other_end = row["median"], row["median_upper"]
    if measure == "bound":
        value, other_end = other_end, value
    point = {name: row.get(name) for name in (*_SUMMARY_FIELDS[2:], "q3")}
    point |= {"value": value, "other_end": other_end, "group": _name(row["group"])}
    point["carried"] = row.get("carried", 0)
    point["running"] = row["runs"] - point["carried"] + row.get("absent", 0)
    return point | ({"panel": _name(row["facet"])} if "facet" in row else {})


def _name(group: Any) -> str:
    return NO_TAG if group is None else str(group)


def _mark_losses(rows: list[Row], frame: Frame) -> None:
    """Where fewer runs are running than before, `left` says how many; as text, where it has
    room."""
    for _, points in groupby(rows, lambda row: (row.get("panel"), row["group"])):
        line = list(points)
        room = (line[-1]["generation"] - line[0]["generation"]) * _PIXELS_A_COUNT / frame.width
        next_counted = float("inf")
        for place in reversed(range(1, len(line))):
            point = line[place]
            if point["running"] < line[place - 1]["running"]:
                point["left"] = point["running"]
                point["is_counted"] = next_counted - point["generation"] >= room
                next_counted = point["generation"] if point["is_counted"] else next_counted


def _notes(rows: list[Row], given: int) -> list[str]:
    runs = max(row["runs"] for row in rows)
    return [
        f"Median and quartiles of up to {runs:,} runs" * (runs > 1),
        "▼ marks where runs have ended, with the number left" * any("left" in row for row in rows),
        "Runs that have ended are carried forward" * any(row["carried"] for row in rows),
        "Generations that most runs did not record are left out" * (len(rows) < given),
        style.note_on_proof(rows),
    ]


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
    """The share of each group's runs that are solved by each generation.

    Args:
        outcomes: The rows of `outcomes`, or a data frame of them.
        facet: One of the tags that they are grouped by; each of its values gets a panel.

    The rest is as for `over_generations`.
    """
    rows = success_curves(outcomes, facet)
    groups = list(dict.fromkeys(row["group"] for row in rows))
    labels, frame = style.short_labels(groups), Frame.of(rows, width, height, columns)
    rows = [row | {"line": labels[row["group"]]} for row in rows]
    color, dash = style.group_styles(groups, colors, dashes, frame)
    share = alt.Y(
        "share:Q",
        title="Runs solved",
        scale=alt.Scale(domain=[0, 1]),
        axis=style.axis(format="%", tickCount=5),
    )
    tooltip = ["group:N", "generation:Q", "solved:Q", "runs:Q"]
    base = alt.Chart().encode(style.generation_axis(frame.width), share, color, tooltip=tooltip)
    ends = base.transform_filter("datum.is_last").mark_point(
        shape="triangle-down", size=45, filled=True, opacity=1
    )
    chart = frame.around(
        [base.mark_line(interpolate="step-after", strokeWidth=2).encode(dash), ends],
        rows,
        own_scales=True,
    )
    return (
        chart
        if notes is None
        else frame.captioned(chart, ["▼ marks where a group's last run ends", *notes])
    )


def success_curves(outcomes: Any, facet: str | None = None) -> list[Row]:
    """The corners of each group's steps."""
    needed = ["group", "runs", "solved_at", "last_generation", *filter(None, [facet])]
    rows = []
    for outcome in style.as_rows(outcomes, needed, "outcomes"):
        solved_at, last = outcome["solved_at"], int(outcome["last_generation"])
        solved_at = (
            json.loads(solved_at) if isinstance(solved_at, str) else list(map(int, solved_at))
        )
        place = {"group": _name(outcome["group"])}
        if facet:
            tags = list(outcome)[list(outcome).index("solved_at") + 1 :]
            others = ", ".join(_name(outcome[tag]) for tag in tags if tag != facet)
            place = {"panel": _name(outcome[facet]), "group": others or "all runs"}
        for generation in sorted({0, *solved_at, last}):
            solved = bisect_right(solved_at, generation)
            counts = {"solved": solved, "runs": outcome["runs"], "share": solved / outcome["runs"]}
            rows.append(place | {"generation": generation, **counts, "is_last": generation == last})
    return rows


def grid(charts: Iterable[tuple[str, Any]], columns: int = 3) -> Any:
    """Several (title, `over_generations` chart) as the panels of one figure, with one legend."""
    panels = []
    captions: dict[str, None] = {}
    for title, chart in charts:
        if chart.title is not alt.Undefined:
            captions |= dict.fromkeys(" ".join(chart.title.text).split(". "))
        panels.append(chart.properties(title=title, width=270, height=210))
    frame = Frame([str(number) for number in range(len(panels))], 270, 210, columns)
    notes = dict.fromkeys(caption.rstrip(".") for caption in captions)
    return frame.captioned(alt.concat(*panels, columns=columns), notes)
