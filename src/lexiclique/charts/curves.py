"""Charts of the curve over ε."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import altair as alt

from lexiclique.charts import style
from lexiclique.charts.style import Colors, Dashes, Frame
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row
from lexiclique.results.groups import NO_TAG

_TERMS = {
    "bound": "bound 4N/ε + 2kC",
    "pool_term": "4N/ε",
    "case_term": "2kC",
    "evaluations": "measured",
}
_TERM_COLORS = [*style.COLORS[:3], "#000000"]
_TERM_DASHES = [[1, 0], [6, 3], [8, 3, 2, 3], [2, 2]]
_POINT_FIELDS = ("generation", "epsilon", "k", "k_upper", "exact")
_MOST_DOTS = 30  # on a line; more would hide it


def running_time(
    curves: Any,
    by: str | Iterable[str] = "run",
    *,
    width: int | None = None,
    height: int | None = None,
    colors: Colors = None,
    dashes: Dashes = None,
    columns: int | None = None,
    notes: Iterable[str] | None = (),
) -> Any:
    """Draw the bound, its terms and the measured evaluations over ε, as shares of the worst case.

    Args:
        curves: The rows of `curves`, or a data frame of them. They are averaged over generations.
        by: A panel for each "run", or for each value of a tag or of several.
        width, height, colors, dashes, columns, notes: As for `over_generations`.

    Returns:
        An Altair chart.
    """
    rows = mean_shares(curves, by)
    frame = Frame.of(rows, width, height, columns)
    color, dash = style.group_styles(
        list(_TERMS.values()),
        colors or _TERM_COLORS,
        _TERM_DASHES if dashes is None else dashes,
        frame,
    )
    epsilons = sorted({row["epsilon"] for row in rows})
    share = alt.Y(
        "share:Q",
        title="Share of the worst case N·C",
        scale=alt.Scale(type="log"),
        axis=style.axis(format="~g", tickCount=4),
    )
    tooltip: list[Any] = [
        "line:N",
        "epsilon:Q",
        alt.Tooltip("share:Q", format=".3g"),
        "runs:Q",
        "generations:Q",
    ]
    base = alt.Chart().encode(_epsilon_axis(epsilons), share, color, tooltip=tooltip)
    layers = [
        alt.Chart().mark_rule(color="#999").encode(y=alt.datum(1)),
        base.mark_line(strokeWidth=2).encode(dash),
        base.mark_circle(size=40 if len(epsilons) == 1 else 14, opacity=1),
        *style.whiskers(base, "lowest:Q", rows),
    ]
    chart = frame.draw(layers, rows)
    runs = max(row["runs"] for row in rows)
    means = (
        f"Means over all generations of up to {runs:,} runs, so longer runs weigh more"
        if runs > 1
        else "Means over generations"
    )
    own_notes = [means, "The grey line is the worst case", style.note_on_proof(rows)]
    return chart if notes is None else frame.captioned(chart, [*own_notes, *notes])


def _epsilon_axis(epsilons: list[float]) -> Any:
    if len(epsilons) == 1:  # it stands in the middle
        domain = [0, 2 * epsilons[0]]
        axis = style.axis(format="~g", values=epsilons)
    else:
        domain = [epsilons[0], epsilons[-1]]
        axis = style.axis(format="~g", tickCount=6)
    return alt.X("epsilon:Q", title="ε", scale=alt.Scale(domain=domain, nice=False), axis=axis)


def mean_shares(curves: Any, by: str | Iterable[str]) -> list[Row]:
    """What `running_time` draws. The bound is at its proved end, and may yet fall to `lowest`."""
    keys = [by] if isinstance(by, str) else list(by)
    needed = ("run", *_POINT_FIELDS, *_TERMS, "worst_case")
    curves = style.as_rows(curves, needed, "curves")
    if unknown := set(keys) - curves[0].keys():
        raise InputError(f"by: these runs have no tag {min(unknown)!r}")
    points: dict[tuple[str, float], list[Row]] = defaultdict(list)
    for row in curves:
        panel = ", ".join(NO_TAG if row[key] is None else str(row[key]) for key in keys)
        points[panel or "all runs", row["epsilon"]].append(row)

    rows = []
    for (panel, epsilon), own in points.items():
        counts = {"runs": len({row["run"] for row in own}), "generations": len(own)}
        for term, label in _TERMS.items():
            shares = [row[term] / row["worst_case"] for row in own if row[term]]
            if not shares:
                continue
            is_exact = term != "bound" or all(row["exact"] for row in own)
            lowest = fmean(shares if is_exact else map(_lowest_share, own))
            mean = {"line": label, "share": fmean(shares), "lowest": lowest, "exact": is_exact}
            rows.append({"panel": panel, "epsilon": epsilon, **mean, **counts})
    return rows


def _lowest_share(row: Row) -> float:
    """The bound's share if k turns out to be at the low end of its interval."""
    case_term = row["case_term"] * row["k"] / row["k_upper"]
    return float((row["pool_term"] + case_term) / row["worst_case"])


def similarity(
    curves: Any,
    *,
    width: int | None = None,
    height: int | None = None,
    colors: Colors = None,
    columns: int | None = None,
    notes: Iterable[str] | None = (),
) -> Any:
    """Draw k over generations, with a line for each ε and a panel for each run.

    Args:
        curves: The rows of `curves`, or a data frame of them.
        colors: A list, from the least ε to the greatest; or "grey".
        width, height, columns, notes: As for `over_generations`.

    Returns:
        An Altair chart.
    """
    given = style.as_rows(curves, ("run", *_POINT_FIELDS), "curves")
    rows: list[Row] = [
        {"panel": str(row["run"])} | {name: row[name] for name in _POINT_FIELDS} for row in given
    ]
    frame = Frame.of(rows, width, height, columns)
    key = style.legend(
        format="~g", formatType="number", symbolLimit=100, columns=max(3, frame.whole_width // 65)
    )
    epsilon = alt.Color("epsilon:O", title="ε", scale=_epsilon_colors(colors), legend=key)
    tooltip = ["generation:Q", "epsilon:Q", "k:Q", "k_upper:Q"]
    base = alt.Chart().encode(
        style.generation_axis(frame.width), _k_axis(rows), epsilon, tooltip=tooltip
    )

    generations: dict[str, set[int]] = defaultdict(set)
    for row in rows:
        generations[row["panel"]].add(row["generation"])
    rows = [row | {"has_dot": len(generations[row["panel"]]) <= _MOST_DOTS} for row in rows]
    layers = [
        base.mark_line(strokeWidth=1.5),
        base.transform_filter("datum.has_dot").mark_circle(size=18, opacity=1),
        *style.whiskers(base, "k_upper:Q", rows),
    ]
    chart = frame.draw(layers, rows)
    return chart if notes is None else frame.captioned(chart, [style.note_on_proof(rows), *notes])


def _k_axis(rows: list[Row]) -> Any:
    least = min(row["k"] for row in rows)
    greatest = max(row["k_upper"] for row in rows)
    round_numbers = [digit * 10**power for power in range(5) for digit in (1, 2, 5)]
    ticks = [number for number in round_numbers if least <= number <= greatest]
    return alt.Y(
        "k:Q",
        title=FIGURES["k"].label,
        scale=alt.Scale(type="log", nice=False, domain=[least / 1.15, greatest * 1.15]),
        axis=style.axis(format="d", values=ticks if len(ticks) > 1 else sorted({least, greatest})),
    )


def _epsilon_colors(colors: Colors) -> Any:
    if style.is_grey(colors):
        return alt.Scale(scheme=alt.SchemeParams("greys", extent=[0.3, 1]))
    if colors:
        return alt.Scale(range=[colors] if isinstance(colors, str) else list(colors))
    return alt.Scale(scheme="viridis")
