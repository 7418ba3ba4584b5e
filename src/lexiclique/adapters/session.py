"""What the adapters share: selecting for one generation after another, and recording them."""

import random
from typing import TYPE_CHECKING, Any

from lexiclique.arguments import Indices, as_count
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.selection.parents import select
from lexiclique.selection.plan import check_names

if TYPE_CHECKING:
    from lexiclique.runs.recording import Run


class Session:
    def __init__(
        self,
        method: str,
        run: "Run | None",
        offload: bool,
        start: int,
        every: int,
        analysis: dict[str, Any] | None,
        options: dict[str, Any],
    ) -> None:
        check_names(method, {name: value for name, value in options.items() if name != "threads"})
        if run is not None and not hasattr(run, "record"):
            raise InputError(f"run must come from lq.open_run or client.run, not be {run!r:.40}")
        if offload and not (run and run.is_remote):
            raise InputError("offload=True needs a run from a client: run=client.run(name)")
        self.method, self.run, self.offload, self.options = method, run, offload, options
        self.analysis = analysis or {}
        self.generation = self.start = as_count(start, "start")
        self.every = as_count(every, "every", 1)

    def select(self, errors: Errors, n: int, maximize: bool = False, **recording: Any) -> Indices:
        """Seeded from Python's `random`, so that `random.seed` makes a run repeatable."""
        choose = self.run.select if self.run and self.offload else select
        return choose(
            errors, n, self.method, random.getrandbits(64), maximize, **self.options, **recording
        )

    def begin_generation(self, errors: Errors, n: int, maximize: bool = False) -> Indices:
        """Select, and record in the background. Raises the failure of an earlier recording."""
        if self.run:
            self.run.raise_failure()
        is_due = (self.generation - self.start) % self.every == 0
        if self.offload and is_due:  # one sending serves both
            parents = self.select(
                errors, n, maximize, generation=self.generation, analysis=self.analysis
            )
        else:
            parents = self.select(errors, n, maximize)
            if self.run and is_due:
                self.run.record(errors, self.generation, **{"maximize": maximize, **self.analysis})
        self.generation += 1
        return parents
