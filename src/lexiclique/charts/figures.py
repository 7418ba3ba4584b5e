"""Each chart, defined once for Python, the report and the dashboard."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from lexiclique.diversity.clusters import cluster_labels
from lexiclique.diversity.measures import FIGURES
from lexiclique.diversity.vectors import Tolerance, elitize
from lexiclique.exceptions import InputError
from lexiclique.results.fields import COLUMNS, Row

# Okabe and Ito's colours, which colour-blind readers can tell apart; yellow, the faintest, is last.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")

_TERMS = {
    "bound": "bound 4N/ε + 2kC",
    "pool_term": "4N/ε",
    "case_term": "2kC",
    "evaluations": "measured",
}
_LAST_CHARACTERS = "truncate(datum.value, 36, 'left')"  # the end of a path says most
_PANEL = {"width": 270, "height": 210}
_GENERATION = alt.X(
    "generation:Q",
    title="Generation",
    axis=alt.Axis(tickCount=8, labelExpr="datum.value % 1 ? '' : datum.value"),
    scale=alt.Scale(nice=False, zero=False),
)
_EPSILON = alt.X(
    "epsilon:Q", title="ε", scale=alt.Scale(nice=False, zero=False), axis=alt.Axis(format=".2~f")
)


def over_generations(summary: Sequence[Row]) -> Any:
    """From `summary` rows: each group's median, in its quartile band. Whiskers mark the interval of
    a median that is unproved."""
    rows: list[Row] = [
        row | {"group": row["group"] or "(no tag)"} for row in _some(summary, "summary")
    ]
    measure, _, epsilon = rows[0]["measure"].partition(" ")
    groups = list(dict.fromkeys(row["group"] for row in rows))
    colour = alt.Color(
        "group:N",
        title=None,
        scale=alt.Scale(domain=groups, range=COLOURS),
        legend=alt.Legend(columns=2 if max(map(len, groups)) > 16 else 4),
    )
    base = alt.Chart().encode(_GENERATION, colour)
    title = f"{FIGURES[measure].label} {epsilon}".strip()
    tooltip = ["group:N", "generation:Q", "runs:Q", "q1:Q", "median:Q", "median_upper:Q", "q3:Q"]
    median = base.encode(alt.Y("median:Q", title=title), tooltip=tooltip)
    layers = [
        base.mark_area(opacity=0.18).encode(alt.Y("q1:Q", title=title), alt.Y2("q3_upper:Q")),
        median.mark_line(strokeWidth=2),
        median.mark_circle(size=28, opacity=1 if len(rows) <= 60 * len(groups) else 0),
        *_whiskers(median, "median_upper:Q", rows),
    ]
    runs = max(row["runs"] for row in rows)
    notes = [f"Median and quartiles of up to {runs:,} runs"] * (runs > 1)
    return _styled(
        alt.layer(*layers, data=_inline(rows)).properties(width=620, height=320), notes, rows
    )


def running_time(curves: Sequence[Row], by: str = "run") -> Any:
    """From `curves` rows: over ε, the bound, its two terms and the measured evaluations, as shares
    of the worst case, averaged over generations. A panel for each run, or value of the tag `by`."""
    points: dict[tuple[str, float], list[Row]] = defaultdict(list)
    for row in _some(curves, "curves"):
        lowest = row["pool_term"] + row["case_term"] * row["k"] / row["k_upper"]
        points[_panel_of(row, by), row["epsilon"]].append(row | {"lowest": lowest})
    rows = [
        {
            "panel": panel,
            "epsilon": epsilon,
            "term": label,
            "share": share,
            "lowest": _mean_share(point, "lowest"),
            "exact": term != "bound" or all(row["exact"] for row in point),
        }
        for (panel, epsilon), point in points.items()
        for term, label in _TERMS.items()
        if (share := _mean_share(point, term))
    ]
    terms = list(_TERMS.values())
    base = alt.Chart().encode(
        _EPSILON,
        alt.Y(
            "share:Q",
            title="Share of the worst case N·C",
            scale=alt.Scale(type="log"),
            axis=alt.Axis(format="~g", tickCount=4),
        ),
        alt.Color(
            "term:N",
            title=None,
            scale=alt.Scale(domain=terms, range=[*COLOURS[:3], "#000000"]),
            legend=alt.Legend(symbolType="stroke"),
        ),
        tooltip=["term:N", "epsilon:Q", alt.Tooltip("share:Q", format=".3g")],
    )
    dashes = alt.StrokeDash(
        "term:N", title=None, scale=alt.Scale(domain=terms, range=[[1, 0], [6, 3], [6, 3], [2, 2]])
    )
    layers = [
        alt.Chart().mark_rule(color="#999").encode(y=alt.datum(1)),
        base.mark_line(strokeWidth=2).encode(dashes),
        *_whiskers(base, "lowest:Q", rows),
    ]
    notes = ["Means over generations; the grey line is the worst case"]
    return _styled(_panels(layers, rows), notes, rows)


def similarity(curves: Sequence[Row]) -> Any:
    """From `curves` rows: k over generations, a line for each ε and a panel for each run."""
    names = ("generation", "epsilon", "k", "k_upper", "exact")
    rows = [
        {"panel": row["run"]} | {name: row[name] for name in names}
        for row in _some(curves, "curves")
    ]
    base = alt.Chart().encode(
        _GENERATION,
        alt.Y(
            "k:Q",
            title=FIGURES["k"].label,
            scale=alt.Scale(type="log", nice=False, padding=8),
            axis=alt.Axis(format="d", values=[m * 10**e for e in range(5) for m in (1, 2, 5)]),
        ),
        alt.Color(
            "epsilon:O",
            title="ε",
            scale=alt.Scale(scheme="viridis"),
            legend=alt.Legend(format=".2f", formatType="number", symbolLimit=100),
        ),
        tooltip=["generation:Q", "epsilon:Q", "k:Q", "k_upper:Q"],
    )
    layers = [
        base.mark_line(strokeWidth=1.5),
        *_whiskers(base, "k_upper:Q", rows),
    ]
    if len({row["generation"] for row in rows}) <= 30:
        layers.append(base.mark_circle(size=18, opacity=1))
    return _styled(_panels(layers, rows), [], rows)


def population(
    errors: ArrayLike, threshold: float = 0.1, tolerance: Tolerance = "auto", maximize: bool = False
) -> Any:
    """Where each individual is elite, with the rows ordered by cluster, the largest first."""
    from PIL import Image, ImageColor  # a picture, as a mark for each cell would take minutes

    labels = cluster_labels(errors, threshold, True, tolerance, maximize)
    elite = elitize(errors, tolerance, maximize) == 0
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    order = np.lexsort(
        (np.unique(np.packbits(elite, axis=1), axis=0, return_inverse=True)[1].ravel(), ranks)
    )
    palette = np.array([ImageColor.getrgb(colour) for colour in ("white", *COLOURS[:6])], np.uint8)
    cells = palette[elite[order] * (1 + ranks[order, None] % 6).astype(np.uint8)]
    width, height = 620, 460
    Image.fromarray(cells).resize((2 * width, 2 * height), Image.Resampling.BOX).save(
        file := io.BytesIO(), "PNG"
    )
    rows, cases = elite.shape
    picture = {
        "url": "data:image/png;base64," + base64.b64encode(file.getvalue()).decode(),
        "start": 0,
        "cases": cases,
        "rows": rows,
    }
    chart = (
        alt.Chart(_inline([picture]), width=width, height=height)
        .mark_image(aspect=False)
        .encode(
            alt.X("start:Q", title="Case", scale=alt.Scale(domain=[0, cases], nice=False)),
            alt.Y(
                "start:Q",
                title="Individual, in order of cluster",
                scale=alt.Scale(domain=[rows, 0], nice=False),
            ),
            alt.X2("cases:Q"),
            alt.Y2("rows:Q"),
            url="url:N",
        )
    )
    return _styled(
        chart,
        [f"Filled where elite; the colour changes with each of the {ranks.max() + 1:,} clusters"],
    )


def grid(charts: Iterable[tuple[str, Any]], columns: int = 3) -> Any:
    """Several (title, `over_generations` chart) as the panels of one figure, with one legend."""
    panels = [chart.properties(title=title, **_PANEL) for title, chart in charts]
    for panel in panels:
        panel.config = alt.Undefined  # only the outermost chart may have one
    return _styled(alt.concat(*panels, columns=columns), [])


def _some(rows: Sequence[Row], kind: str) -> Sequence[Row]:
    if not rows:
        raise InputError("there are no rows to draw")
    if not rows[0].keys() >= {*COLUMNS[kind]}:
        raise InputError(f"this chart takes the rows that the query `{kind}` gives")
    return rows


def _mean_share(rows: list[Row], term: str) -> float:
    return fmean([row[term] / row["worst_case"] for row in rows if row[term] is not None] or [0])


def _panel_of(row: Row, by: str) -> str:
    if by not in row:
        raise InputError(f"by: these runs have no tag {by!r}")
    return str(row[by] or "(no tag)")


def _inline(rows: Iterable[Row]) -> Any:
    return {"values": list(rows)}


def _whiskers(chart: Any, other_end: str, rows: list[Row]) -> list[Any]:
    """The interval of each row that is unproved."""
    if all(row["exact"] for row in rows):
        return []
    chart = chart.transform_filter("!datum.exact")
    caps = chart.mark_tick(orient="horizontal", size=7, thickness=1.5, opacity=1)
    return [
        chart.mark_rule(strokeWidth=1.5).encode(alt.Y2(other_end)),
        caps,
        caps.encode(alt.Y(other_end)),
    ]


def _panels(layers: list[Any], rows: list[Row]) -> Any:
    count = len({row["panel"] for row in rows})
    size = {"width": 560, "height": 320} if count == 1 else _PANEL
    panel = alt.Facet(
        "panel:N",
        title=None,
        header=alt.Header(labelFontSize=13, labelFontWeight="bold", labelExpr=_LAST_CHARACTERS),
    )
    chart = alt.layer(*layers, data=_inline(rows)).properties(**size)
    return chart.facet(panel, columns=2 if count == 4 else 3).resolve_axis(x="independent")


def _styled(chart: Any, notes: list[str], rows: Sequence[Row] = ()) -> Any:
    if not all(row["exact"] for row in rows):
        notes = [*notes, "Whiskers span what is not yet proved"]
    if notes:
        caption = alt.Title(
            ". ".join(notes) + ".",
            orient="bottom",
            anchor="start",
            fontSize=11,
            fontWeight="normal",
            color="#555",
            offset=10,
        )
        chart = chart.properties(title=caption)
    return (
        chart.configure(font="Helvetica, Arial, sans-serif")
        .configure_axis(
            labelFontSize=11, titleFontSize=12, titleFontWeight="normal", gridColor="#eee"
        )
        .configure_legend(
            labelFontSize=12,
            titleFontSize=12,
            labelLimit=400,
            symbolOpacity=1,
            orient="top",
            titleOrient="left",
        )
    )
