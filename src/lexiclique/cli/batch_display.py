"""What `lexiclique analyze` shows: its progress, then its rows, then what went wrong."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from rich.progress import Progress

from lexiclique.archives.discovery import Source
from lexiclique.archives.generation import Generation
from lexiclique.cli.common import Form
from lexiclique.cli.output import messages, say, write_rows
from lexiclique.exceptions import InputError
from lexiclique.results.fields import HISTORY, RUNS
from lexiclique.runs.archiving import Batch


def run_batch(batch: Batch, sources: Sequence[Source], form: Form, output: Path | None) -> bool:
    """Whether every file could be analyzed."""
    bar = Progress(
        console=messages,
        transient=True,
        redirect_stdout=False,
        disable=not messages.is_terminal,
        speed_estimate_period=300,
    )
    task = bar.add_task("Analyzing", total=sum(source.size for source in sources))
    archives: dict[str, set[Path]] = {}  # the files of each run that held a generation

    def announce(source: Source, generation: Generation) -> None:
        if source.run not in archives:
            say(f"{source.path}: the cases are {generation.columns}")
        archives.setdefault(source.run, set()).add(source.path.resolve())

    batch.advance, batch.announce = partial(bar.advance, task), announce
    counts: Counter[str] = Counter()
    unproved = 0
    # The rows wait on disk, as their tags are known only when every run has been opened.
    with tempfile.TemporaryFile("w+") as spool:
        try:
            with bar:
                for row in batch.rows(sources):
                    print(json.dumps(row), file=spool)
                    counts[row["run"]] += 1
                    unproved += row["exact"] is False
            if output and output.resolve() in {
                *chain(*archives.values()),
                *(s.path.resolve() for s in batch.failures),
            }:
                raise InputError(
                    f"--output {output} is one of the archives, so it is left as it is"
                )
            runs = {run["run"]: run for run in batch.catalogue.runs() if run["run"] in counts}
            tags = sorted(
                {key for run in runs.values() for key in run if key not in RUNS and run[key]}
            )
            spool.seek(0)
            rows = (
                row | {tag: runs[row["run"]][tag] for tag in tags} for row in map(json.loads, spool)
            )
            write_rows(rows, HISTORY, form, output)
        finally:
            say(
                f"Stored in {batch.catalogue.location}: runs {len(counts):,}, generations "
                f"{counts.total():,}."
            )
            if unproved:
                say(
                    f"Generations with an unproved k: {unproved:,}. A longer --time-limit works "
                    "on those."
                )
            for failure in batch.failures.values():
                say(f"Error: {failure}")
            if batch.failures:
                say(f"Files that failed: {len(batch.failures):,} of {len(sources):,}.")
    if not counts and not batch.failures:
        raise InputError("no generation was found to analyze")
    return not batch.failures
