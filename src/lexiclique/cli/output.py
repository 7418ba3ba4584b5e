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
_PAGE_ROWS = 500  # that are held at once, and aligned under one heading


def say(message: str) -> None:
    """Control characters are escaped, since a name from an archive could steer the terminal."""
    messages.print("".join(map(_escaped, message)))


def _escaped(character: str) -> str:
    return character if character.isprintable() or character == "\n" else repr(character)[1:-1]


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
    if form == Form.table:
        is_terminal = sys.stdout.isatty() and not output
        width = shutil.get_terminal_size().columns if is_terminal else sys.maxsize
        pieces = _table(iter(rows), columns, width)
    else:
        pieces = export(rows, form, columns)
    if output:
        write_whole(pieces, output)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


def _table(rows: Iterator[Row], fields: Sequence[str], width: int) -> Iterator[bytes]:
    """A page at a time, so that any number of rows can be shown."""
    left_out: set[str] = set()
    separator = ""
    while page := list(islice(rows, _PAGE_ROWS)):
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
    tags_and_values = [name for name in widths if name not in fields]
    for name in [*_FIRST_TO_GO, *reversed(tags_and_values), *_LAST_TO_GO]:
        if sum(widths.values()) + 2 * (len(widths) - 1) > width:
            widths.pop(name, None)
    return list(widths)
