"""What the charts share: their input, colours, labels, panels and captions.

No chart has a `config` of its own, as Altair could then not set two side by side.
"""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, takewhile
from typing import Any

import altair as alt

from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row

# Okabe and Ito's colours, which colour-blind readers can tell apart; yellow, the faintest, is last.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREYS = ("#000000", "#555555", "#888888")
DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4])
UNPROVED = "Whiskers span what is not yet proved"

Colors = str | Sequence[str] | Mapping[str, str] | None
Dashes = bool | Sequence[Sequence[float]] | Mapping[str, Sequence[float]] | None

_LABEL_LENGTH = 34
_PIXELS_A_LETTER = 5.6


def as_rows(given: Any, needed: Iterable[str], query: str) -> list[Row]:
    """From a list of rows, or a pandas or Polars frame."""
    if hasattr(given, "to_dicts"):
        given = given.to_dicts()
    elif hasattr(given, "to_dict"):
        given = given.astype(object).where(given.notna(), None).to_dict("records")
    rows: list[Row] = list(given)
    if not rows:
        raise InputError("there are no rows to draw")
    if missing := set(needed) - rows[0].keys():
        raise InputError(
            f"this chart takes the rows of `{query}`, but these have no {min(missing)!r}"
        )
    return rows


def short_labels(names: Iterable[str]) -> dict[str, str]:
    """Long names lose what they all share, and then their middles, for as long as they differ."""
    names = list(dict.fromkeys(names))
    if max(map(len, names)) <= _LABEL_LENGTH:
        return {name: name for name in names}
    context = 8  # shared characters that stay on each side
    start = end = 0
    if len(names) > 1:
        start = max(0, _shared_length(names) - context)
        end = max(0, _shared_length([name[start:][::-1] for name in names]) - context)
    labels = ["…" * bool(start) + name[start : len(name) - end] + "…" * bool(end) for name in names]
    half = _LABEL_LENGTH // 2
    cut = [
        label if len(label) <= 2 * half else f"{label[:half]}…{label[-half:]}" for label in labels
    ]
    if len(set(cut)) < len(cut):
        cut = [f"{label} ({number})" for number, label in enumerate(cut, 1)]
    return dict(zip(names, cut, strict=True))


def _shared_length(texts: list[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def axis(**options: Any) -> Any:
    return alt.Axis(
        labelFontSize=11, titleFontSize=12, titleFontWeight="normal", gridColor="#eee", **options
    )


def legend(**options: Any) -> Any:
    usual = {"labelFontSize": 12, "titleFontSize": 12, "labelLimit": 400, "symbolOpacity": 1}
    return alt.Legend(orient="top", titleOrient="left", **usual, **options)  # type: ignore[arg-type]


def generation_axis(width: int) -> Any:
    whole_numbers = "datum.value % 1 ? '' : datum.value"
    return alt.X(
        "generation:Q",
        title="Generation",
        axis=axis(tickCount=max(3, width // 80), labelExpr=whole_numbers),
        scale=alt.Scale(nice=False, zero=False),
    )


def inline(rows: Iterable[Row]) -> Any:
    return {"values": list(rows)}


@dataclass(frozen=True)
class Frame:
    """A chart's panels, and their size."""

    panels: list[str]
    width: int
    height: int
    columns: int

    @classmethod
    def of(
        cls, rows: Sequence[Row], width: int | None, height: int | None, columns: int | None
    ) -> "Frame":
        panels = list(dict.fromkeys(row["panel"] for row in rows if "panel" in row))
        width = width or (620 if len(panels) <= 1 else 270)
        height = height or min(420, max(140, round(width * (0.52 if width > 400 else 0.75))))
        return cls(panels, width, height, columns or columns_for(len(panels)))

    @property
    def whole_width(self) -> int:
        return (self.width + 55) * min(self.columns, max(1, len(self.panels)))

    def around(self, layers: list[Any], rows: Sequence[Row], own_scales: bool = False) -> Any:
        chart = alt.layer(*layers).properties(width=self.width, height=self.height)
        if not self.panels:
            return chart.properties(data=inline(rows))
        labels = short_labels(self.panels)
        header = alt.Header(labelFontSize=13, labelFontWeight="bold", labelLimit=self.width + 40)
        panel = alt.Facet("panel:N", title=None, header=header, sort=list(labels.values()))
        data = inline(row | {"panel": labels[row["panel"]]} for row in rows)
        faceted = chart.facet(panel, data=data, columns=self.columns).resolve_axis(x="independent")
        return faceted.resolve_scale(x="independent", y="independent") if own_scales else faceted

    def captioned(self, chart: Any, notes: Iterable[str]) -> Any:
        text = " ".join(f"{note.rstrip('.')}." for note in notes if note)
        if not text:
            return chart
        lines = textwrap.wrap(text, int(self.whole_width / _PIXELS_A_LETTER))
        caption = alt.Title(
            lines,
            orient="bottom",
            anchor="start",
            fontSize=11,
            fontWeight="normal",
            color="#555",
            offset=10,
        )
        return chart.properties(title=caption)


def columns_for(panels: int) -> int:
    return 2 if panels == 4 else 3


def group_styles(
    groups: Sequence[str], colors: Colors, dashes: Dashes, frame: Frame
) -> tuple[Any, Any]:
    """The encodings of colour and dashes, on the field `line`, which holds `short_labels`."""
    labels = list(short_labels(groups).values())
    is_grey = colors in ("grey", "gray")
    palette = GREYS if is_grey else [colors] if isinstance(colors, str) else colors or COLORS
    chosen_colors = _for_each(groups, palette, COLORS)
    if dashes is None:
        dashes = is_grey or len(set(chosen_colors)) < len(groups)
    patterns = DASHES if dashes is True else dashes or [[1, 0]]
    chosen_dashes = [list(each) or [1, 0] for each in _for_each(groups, patterns, DASHES[:1])]
    room = int(frame.whole_width / (7 * max(map(len, labels)) + 45))
    key = legend(
        columns=max(1, min(4, room)), symbolType="stroke", symbolStrokeWidth=2, symbolSize=500
    )
    return (
        alt.Color(
            "line:N", title=None, scale=alt.Scale(domain=labels, range=chosen_colors), legend=key
        ),
        alt.StrokeDash(
            "line:N", title=None, scale=alt.Scale(domain=labels, range=chosen_dashes), legend=key
        ),
    )


def _for_each(groups: Sequence[str], given: Any, usual: Sequence[Any]) -> list[Any]:
    if isinstance(given, Mapping):
        return [given.get(group, other) for group, other in zip(groups, cycle(usual))]
    return [item for _, item in zip(groups, cycle(given))]


def whiskers(chart: Any, other_end: str, rows: Sequence[Row]) -> list[Any]:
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


def note_on_proof(rows: Sequence[Row]) -> str:
    return "" if all(row["exact"] for row in rows) else UNPROVED
