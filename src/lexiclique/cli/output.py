"""Results go to standard output or a file; progress and messages go to standard error."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from rich.console import Console

from lexiclique.cli.common import Form
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.results.exports import export
from lexiclique.results.fields import Row

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_HEADINGS = {
    "generation": "gen",
    **{name: figure.heading for name, figure in FIGURES.items()},
    "epsilon": "ε",
    "first_generation": "first",
    "last_generation": "last",
}
# On a narrow terminal, columns are left out in this order: these, the tags, and then the rest.
_FIRST_TO_GO = (
    "maximize",
    "inclusive",
    "threshold",
    "worst_case",
    "tolerance",
    "correlation_diversity",
)
_LAST_TO_GO = (
    "error_diversity",
    "evaluations",
    "best_total_error",
    "pool_term",
    "case_term",
    "measure",
    "bound",
    "cases",
    "individuals",
)
_INTERVALS = ("k", "q1", "median", "q3")
_PAGE = 500


def say(message: str) -> None:
    messages.print("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message))


def choose_form(form: Form | None, output: Path | None) -> Form:
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    if not form and suffix not in ("", "txt", *Form):
        raise InputError("--output: name a .csv, .json, .parquet or .txt file, or give --format")
    form = form or (Form(suffix) if suffix in Form.__members__ else Form.table)
    if form == Form.parquet and not output and sys.stdout.isatty():
        raise InputError("Parquet is binary; name a file with --output")
    return form


def write_rows(
    rows: Iterable[Row], columns: Sequence[str], form: Form | None, output: Path | None
) -> None:
    form = choose_form(form, output)
    width = (
        shutil.get_terminal_size().columns if sys.stdout.isatty() and not output else sys.maxsize
    )
    write(
        _table(iter(rows), columns, width) if form == Form.table else export(rows, form, columns),
        output,
    )


def write(pieces: Iterable[bytes], output: Path | None) -> None:
    """An existing file is replaced only once all of the new one is written."""
    if output is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    if output.is_file() and _is_database(output):
        raise InputError(f"--output {output} is a database, so it is left as it is")
    with tempfile.TemporaryFile() as draft:
        draft.writelines(pieces)
        draft.seek(0)
        with output.open("wb") as file:
            shutil.copyfileobj(draft, file)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"


def _table(rows: Iterator[Row], fields: Sequence[str], width: int) -> Iterator[bytes]:
    """A page at a time, so that any number of rows can be shown."""
    left_out: set[str] = set()
    page = list(islice(rows, _PAGE))
    if not page:
        say("No rows.")
    for rows_of_page in chain([page] if page else [], iter(lambda: list(islice(rows, _PAGE)), [])):
        first = rows_of_page[0]
        names = [name for name in first if name not in fields or not name.endswith("_upper")]
        columns = {
            name: [_HEADINGS.get(name, name), *(_cell(row, name) for row in rows_of_page)]
            for name in names
        }
        widths = {name: max(map(cell_len, cells)) for name, cells in columns.items()}
        tags = [name for name in names if name not in fields]
        for name in [*_FIRST_TO_GO, *reversed(tags), *_LAST_TO_GO]:
            if name in widths and sum(widths.values()) + 2 * (len(widths) - 1) > width:
                left_out.add(name)
                del widths[name]
        is_text = {name: any(isinstance(row[name], str) for row in rows_of_page) for name in widths}
        lines = zip(
            *(
                [_pad(cell, widths[name], is_text[name]) for cell in columns[name]]
                for name in widths
            ),
            strict=True,
        )
        yield (b"" if rows_of_page is page else b"\n") + "".join(
            "  ".join(line).rstrip() + "\n" for line in lines
        ).encode()
    if left_out:
        sys.stdout.flush()
        say(f"Columns that did not fit: {len(left_out)}. --format csv has them all.")


def _pad(cell: str, width: int, is_text: bool) -> str:
    space = " " * (width - cell_len(cell))
    return cell + space if is_text else space + cell


def _cell(row: Row, name: str) -> str:
    """An unproved value is shown as its interval."""
    upper = row.get(f"{name}_upper") if name in _INTERVALS else None
    return _text(row[name]) + ("" if upper in (None, row[name]) else f"–{_text(upper)}")


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e10 else f"{value:.4g}"
    return "" if value is None else "per case" if isinstance(value, (list, tuple)) else str(value)
