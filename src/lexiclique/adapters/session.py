"""What the adapters share: selecting for one generation after another, and recording them."""

import random
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexiclique.arguments import Indices, as_count, as_threads
from lexiclique.exceptions import InputError
from lexiclique.population import Errors
from lexiclique.runs.recording import Run
from lexiclique.selection.parents import Selection
from lexiclique.selection.plan import check_names
from lexiclique.selection.statistics import selection_statistics


@dataclass
class Population:
    """One generation's errors, as they are selected from."""

    errors: Errors
    maximize: bool = False
    cases: Indices | None = None  # which of `sample_of` cases its columns are
    sample_of: int | None = None
    number: int | None = None  # once it has been selected from
    is_recorded: bool = False
    parents: list[int] = field(default_factory=list)  # all that were handed out
    selection: Selection | None = None

    def reorder(self, rows: list[int]) -> None:
        """`rows` holds each of its rows once."""
        new_row = np.argsort(rows)
        self.errors = self.errors[rows]
        self.parents = new_row[self.parents].tolist()
        self.selection = None


class Session:
    """Numbers, selects from and records populations. Users' checkpoints hold its attributes by
    name."""

    def __init__(
        self,
        method: str,
        run: Run | None,
        offload: bool,
        start: int,
        every: int,
        analysis: dict[str, Any] | None,
        options: dict[str, Any],
    ) -> None:
        self.options = dict(options)
        self.threads = self.options.pop("threads", None)
        check_names(method, self.options)
        as_threads(self.threads)
        if run is not None and not hasattr(run, "record"):
            raise InputError(f"run must come from lq.open_run or client.run, not be {run!r:.40}")
        if offload and not (run and run.is_remote):
            raise InputError("offload=True needs a run from a client: run=client.run(name)")
        self.method, self.run, self.offload = method, run, offload
        self.analysis = analysis or {}
        self.generation = as_count(start, "start")  # the number that the next population gets
        self.every = as_count(every, "every", 1)

    def select(self, population: Population, n: int) -> Indices:
        """The first call on a population makes it a generation, and stores it if it is due. The
        seed comes from Python's `random`, so that `random.seed` makes a run repeatable."""
        seed, options = random.getrandbits(64), self._options_for(population)
        is_new = population.number is None
        is_due = is_new and self.generation % self.every == 0
        if self.run and self.offload:
            if is_due:  # one request both selects and records
                options |= {
                    "generation": self.generation,
                    "analysis": self.analysis,
                    "sample_of": population.sample_of,
                }
            parents = self.run.select(
                population.errors, n, self.method, seed, population.maximize, **options
            )
            population.is_recorded |= is_due
        elif population.selection:
            parents = population.selection.draw_again(n, seed, as_threads(self.threads))
        else:
            selection = Selection(
                population.errors, n, self.method, seed, population.maximize, options
            )
            parents = selection.draw(as_threads(self.threads))
            if self.run and is_due:
                statistics = selection_statistics(population.errors, population.maximize, parents)
                self._record(population, self.generation, statistics)
            population.selection = selection
        if is_new:
            self._number(population)
        return parents

    def note_parents(self, population: Population, parents: list[int], is_stored: bool) -> None:
        """Count these parents in the generation's statistics, which are then logged again.
        `is_stored` says that the stored statistics are already those of just these parents."""
        population.parents += parents
        if self.run and population.is_recorded and not is_stored:
            self.run.log_later(
                population.number or 0,
                lambda: selection_statistics(
                    population.errors, population.maximize, np.array(population.parents, np.int64)
                ),
            )

    def finish(self, population: Population) -> None:
        """Record the last population, whatever `every` says."""
        if self.run and not population.is_recorded:
            number = self.generation if population.number is None else population.number
            self._record(population, number, {})
        if population.number is None:
            self._number(population)

    def _number(self, population: Population) -> None:
        population.number = self.generation
        self.generation += 1

    def _record(self, population: Population, number: int, values: dict[str, Any]) -> None:
        assert self.run
        settings = {"maximize": population.maximize, "values": values, **self.analysis}
        self.run.record(population.errors, number, population.sample_of, **settings)
        population.is_recorded = True

    def _options_for(self, population: Population) -> dict[str, Any]:
        """Options with a value for each case follow the sample."""
        options = dict(self.options)
        if population.cases is None:
            return options
        for name in ("epsilon", "weights"):
            is_per_case = np.shape(options.get(name, 0)) == (population.sample_of,)
            if is_per_case:
                options[name] = np.asarray(options[name])[population.cases]
        return options
