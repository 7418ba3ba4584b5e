"""Rows for people: as aligned text, and in a notebook."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from lexiclique.results.fields import Row

_INTERVALS = ("k", "q1", "median", "q3")
_UPPER_ENDS = {f"{name}_upper" for name in _INTERVALS}
_ROWS_SHOWN = 40  # in a notebook
_ITEMS_SHOWN = 6  # of a list in a cell


class Table(list[Row]):
    """A list of dictionaries, which `pandas.DataFrame` takes, and which prints as a table."""

    def __str__(self) -> str:
        if not self:
            return "No rows."
        names = shown_names(self[0])
        return "".join(align(self, names, names)).rstrip("\n")

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(f"{Table(self[:_ROWS_SHOWN])}{self._rest()}")

    def _repr_html_(self) -> str | None:
        if not self:
            return None
        names = shown_names(self[0])
        rows = [_html_row("th", names)]
        rows += [_html_row("td", (cell(row, name) for name in names)) for row in self[:_ROWS_SHOWN]]
        return f"<table>{''.join(rows)}</table>{self._rest()}"

    def _rest(self) -> str:
        return f"\n… of {len(self):,} rows" if len(self) > _ROWS_SHOWN else ""


def _html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in cells) + "</tr>"


def shown_names(row: Row) -> list[str]:
    """The columns to show. An upper end gets none, as it shares the cell of its lower end."""
    return [name for name in row if name not in _UPPER_ENDS]


def align(rows: Sequence[Row], names: Sequence[str], headings: Sequence[str]) -> list[str]:
    """The lines of a table. Text stands at the left of its column, and numbers at the right."""
    columns = []
    for name, heading in zip(names, headings, strict=True):
        cells = [heading, *(cell(row, name) for row in rows)]
        width = max(map(cell_len, cells))
        is_text = any(isinstance(row.get(name), str) for row in rows)
        spaces = [" " * (width - cell_len(text)) for text in cells]
        pairs = zip(cells, spaces, strict=True)
        columns.append([text + space if is_text else space + text for text, space in pairs])
    return ["  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True)]


def cell(row: Row, name: str) -> str:
    """An unproved value is shown as its interval."""
    value = row.get(name)
    upper = row.get(f"{name}_upper") if name in _INTERVALS else None
    if name == "tolerance" and isinstance(value, (list, tuple)):
        return "per case"
    return _text(value) if upper in (None, value) else f"{_text(value)}–{_text(upper)}"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e10 else f"{value:.4g}"
    if isinstance(value, list):
        shown = " ".join(map(_text, value[:_ITEMS_SHOWN]))
        return f"{shown} …" if len(value) > _ITEMS_SHOWN else shown
    return "" if value is None else str(value)
