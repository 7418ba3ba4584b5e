"""What the charts share: their input, colours, labels, panels and captions.

No chart has a `config` of its own, as Altair could then not set two side by side.
"""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import altair as alt

from lexiclique.exceptions import InputError
from lexiclique.results.fields import Row

# Okabe and Ito's colours, which colour-blind readers can tell apart; yellow, the faintest, is last.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREYS = ("#000000", "#555555", "#888888")
_SOLID = [1, 0]
DASHES = (_SOLID, [6, 3], [2, 2], [8, 3, 2, 3], [12, 4])

Colors = str | Sequence[str] | Mapping[str, str] | None
Dashes = bool | Sequence[Sequence[float]] | Mapping[str, Sequence[float]] | None

_LABEL_LENGTH = 34  # letters; longer labels leave a legend too few columns
_LABEL_CONTEXT = 8  # shared letters that stay on each side of what tells names apart
# Estimates in pixels, since only the renderer can measure text.
_CAPTION_LETTER = 5.6
_LEGEND_LETTER = 7
_LEGEND_SYMBOL = 45
_Y_AXIS = 55

_PANEL_MARGIN = 75  # pixels of a page that go to a panel's axis and padding
_NARROWEST_PANEL = 120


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
    """A short label for each name. Long names lose the start and end that they all share, and then
    their middles. If that makes two alike, all are numbered."""
    names = list(dict.fromkeys(names))
    if max(map(len, names)) <= _LABEL_LENGTH:
        return {name: name for name in names}
    labels = _without_shared_ends(names) if len(names) > 1 else names
    half = _LABEL_LENGTH // 2
    cut = [
        label if len(label) <= 2 * half else f"{label[:half]}…{label[-half:]}" for label in labels
    ]
    if len(set(cut)) < len(cut):
        cut = [f"{label} ({number})" for number, label in enumerate(cut, 1)]
    return dict(zip(names, cut, strict=True))


def _without_shared_ends(names: list[str]) -> list[str]:
    start = max(0, _shared_length(names) - _LABEL_CONTEXT)
    backwards = [name[start:][::-1] for name in names]
    end = max(0, _shared_length(backwards) - _LABEL_CONTEXT)
    before = "…" if start else ""
    after = "…" if end else ""
    return [before + name[start : len(name) - end] + after for name in names]


def _shared_length(texts: list[str]) -> int:
    """Of the start that they all have in common."""
    for place, letters in enumerate(zip(*texts, strict=False)):
        if len(set(letters)) > 1:
            return place
    return min(map(len, texts))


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
        aspect = 0.52 if width > 400 else 0.75
        height = height or min(420, max(140, round(width * aspect)))
        return cls(panels, width, height, columns or columns_for(len(panels)))

    @property
    def whole_width(self) -> int:
        return (self.width + _Y_AXIS) * min(self.columns, max(1, len(self.panels)))

    def draw(self, layers: list[Any], rows: Sequence[Row], own_scales: bool = False) -> Any:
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
        lines = textwrap.wrap(text, int(self.whole_width / _CAPTION_LETTER))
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


def panel_width(room: int) -> int:
    """The width of a panel that has so many pixels of a page."""
    return max(_NARROWEST_PANEL, room - _PANEL_MARGIN)


def is_grey(colors: Colors) -> bool:
    return colors in ("grey", "gray")


def palette_of(colors: Colors, usual: Sequence[str]) -> Sequence[str] | Mapping[str, str]:
    if is_grey(colors):
        return GREYS
    if isinstance(colors, str):
        return [colors]
    return colors or usual


def group_styles(
    groups: Sequence[str], colors: Colors, dashes: Dashes, frame: Frame
) -> tuple[Any, Any]:
    """The encodings of colour and dashes, on the field `line`, which holds `short_labels`."""
    labels = list(short_labels(groups).values())
    chosen_colors = _for_each(groups, palette_of(colors, COLORS), COLORS)
    if dashes is None:
        dashes = is_grey(colors) or len(set(chosen_colors)) < len(groups)
    patterns = DASHES if dashes is True else dashes or [_SOLID]
    chosen_dashes = [list(each) or _SOLID for each in _for_each(groups, patterns, [_SOLID])]
    entry_width = _LEGEND_LETTER * max(map(len, labels)) + _LEGEND_SYMBOL
    room = frame.whole_width // entry_width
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
    return "" if all(row["exact"] for row in rows) else "Whiskers span what is not yet proved"
