"""Results go to standard output or a file; progress and messages go to standard error."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console

from lexiclique.cli.forms import Form
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import InputError
from lexiclique.results.exports import export
from lexiclique.results.fields import Row
from lexiclique.results.table import align, cell, shown_names
from lexiclique.system.files import write_whole

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_HEADINGS = {
    "generation": "gen",
    **{name: figure.heading for name, figure in FIGURES.items()},
    "epsilon": "ε",
    "first_generation": "first",
    "last_generation": "last",
    "kept_bytes": "kept bytes",
}
# On a narrow terminal, columns are left out in this order: these, the tags, and then the rest.
_FIRST_TO_GO = (
    "solved_at",
    "absent",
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
    if output:
        write_whole(pieces, output)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


def _table(rows: Iterator[Row], fields: Sequence[str], width: int) -> Iterator[bytes]:
    """A page at a time, so that any number of rows can be shown."""
    left_out: set[str] = set()
    separator = ""
    while page := list(islice(rows, _PAGE)):
        names = _fitting(page, fields, width)
        left_out |= set(shown_names(page[0])) - set(names)
        lines = align(page, names, [_HEADINGS.get(name, name) for name in names])
        yield (separator + "".join(lines)).encode()
        separator = "\n"
    if not separator:
        say("No rows.")
    if left_out:
        sys.stdout.flush()
        say(f"Columns that did not fit: {len(left_out)}. --format csv has them all.")


def _fitting(page: list[Row], fields: Sequence[str], width: int) -> list[str]:
    """The columns that there is room for."""
    widths = {
        name: max(cell_len(_HEADINGS.get(name, name)), *(cell_len(cell(row, name)) for row in page))
        for name in shown_names(page[0])
    }
    own = [name for name in widths if name not in fields]
    for name in [*_FIRST_TO_GO, *reversed(own), *_LAST_TO_GO]:
        if sum(widths.values()) + 2 * (len(widths) - 1) > width:
            widths.pop(name, None)
    return list(widths)
