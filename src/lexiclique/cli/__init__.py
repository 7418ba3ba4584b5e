"""The `lexiclique` command. Each command imports what it needs when it runs, so help is quick."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

import lexiclique
from lexiclique.cli import analyze, compute, history, jobs, runs, service
from lexiclique.exceptions import LexicliqueError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (analyze, compute, history, runs, service, jobs):
    app.add_typer(commands.app)

_EXTRAS = {
    "altair": "charts",
    "vl_convert": "charts",
    "jinja2": "charts",
    "celery": "server",
    "fastapi": "server",
    "redis": "server",
    "uvicorn": "server",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"lexiclique {lexiclique.__version__}")
        raise typer.Exit


@app.callback()
def _lexiclique(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Lexicase parent selection and population-diversity analysis for genetic programming."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on our cores
    # Imports make many objects that live to the end. Searching them for garbage, on the way and at
    # exit, would take a fifth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # As Ctrl-C, so that a search saves its work when a scheduler ends the command.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except (LexicliqueError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        extra = _EXTRAS[error.name]
        sys.exit(
            f"Error: this needs the {extra} extra; in Lexiclique's folder, pip install '.[{extra}]'"
        )
