"""Stored runs. A local database and a service offer the same methods, which are written here."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from lexiclique import limits
from lexiclique.arguments import as_count, as_flag, as_threads
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import HistoryWarning
from lexiclique.packing import unpack_matrix
from lexiclique.population import Errors
from lexiclique.results.entry import Keep
from lexiclique.results.fields import as_names, as_tags, as_text
from lexiclique.results.query import By, Generations, Query, Runs, Tags, as_generations
from lexiclique.results.table import Table
from lexiclique.runs.backend import Backend, Opening
from lexiclique.runs.copying import copy_runs
from lexiclique.system.files import Paths, write_whole


class Catalogue(Backend):
    """Wherever a method takes `runs`, that is a name, a pattern such as `lexicase/*`, or a list of
    them; `tags` keeps the runs that have these values, or one of a list of them; and `generations`
    is a number, a range, or text such as `0-100:10`."""

    def history(
        self, runs: Runs = None, tags: Tags = None, generations: Generations = None
    ) -> Table:
        """A row for each run and generation: its measures, logged values and tags."""
        return Table(self.stream("history", Query.of(runs, tags, generations)))

    def curves(
        self,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        epsilon: float | None = None,
    ) -> Table:
        """A row for each run, generation and ε; or only those at one `epsilon`."""
        return Table(self.stream("curves", Query.of(runs, tags, generations, epsilon=epsilon)))

    def runs(self, runs: Runs = None, tags: Tags = None) -> Table:
        """A row for each run: its generations, those that are unproved, pending or missing, and the
        bytes of its kept matrices."""
        return Table(self.stream("runs", Query.of(runs, tags)))

    def summary(
        self,
        measure: str = "clusters",
        by: By = None,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        epsilon: float | None = None,
        *,
        facet: str | None = None,
        ended: str | None = None,
        solved: float | None = None,
        samples: bool | None = None,
    ) -> Table:
        """A measure's median and quartiles over runs, for each group and generation.

        Args:
            measure: A figure of a history row, or a logged value.
            by: A tag, a list of tags, or "run". Runs with the same values form a group.
            epsilon: Take `k` or `bound` at this ε, and not at each generation's best.
            facet: A tag whose values each get a panel. Settings need only agree within a panel.
            ended: "carry" keeps a run's last value after its end, and "drop" leaves it out. By
                default only solved runs are carried, and only for `best_total_error`.
            solved: The total error that counts as solved; by default 0, unless runs maximize.
            samples: True for down-sampled generations alone, False for full ones alone.

        Returns:
            Rows. Where a value is unproved, the true median lies from `median` to `median_upper`.

        Raises:
            ConflictError: The runs differ in something that the measure depends on.
        """
        options: dict[str, Any] = {
            "facet": facet,
            "ended": ended,
            "solved": solved,
            "samples": samples,
        }
        query = Query.of(
            runs, tags, generations, epsilon=epsilon, measure=measure, by=by, **options
        )
        return Table(self.stream("summary", query))

    def outcomes(
        self,
        by: By = None,
        solved: float | None = None,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        measure: str = "best_total_error",
    ) -> Table:
        """How many runs of each group solved their problem, and when.

        Args:
            by: A tag, or a list of tags.
            solved: A run is solved once `measure` is this or better. The default is 0, but runs
                that maximize need it given. A down-sampled generation never counts.
            measure: `best_total_error`, or a logged value of which less is better.

        Returns:
            A row for each group: `runs`, `solved`, their `rate` with its 95% interval, and the
            quartiles of the solving generation. `unknown` counts runs with nothing to judge by.
        """
        query = Query.of(runs, tags, generations, measure=measure, by=by, solved=solved)
        return Table(self.stream("outcomes", query))

    def errors(self, run: str, generation: int) -> Errors:
        """A generation's kept matrix, as int64 where its values allow and else as float64."""
        number = as_count(generation, "generation", 0, limits.GENERATION)
        matrix = unpack_matrix(self.read_matrix(as_text(run, "run"), number))
        # In the narrow type that it is stored in, a user's own arithmetic would wrap or round.
        kind = (
            matrix.dtype.kind if matrix.dtype.itemsize == 8 else matrix.dtype.kind.replace("u", "i")
        )
        return matrix.astype(f"{kind}8")

    def reanalyze(
        self,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        replace: bool = False,
        *,
        threads: int | None = None,
        **settings: Any,
    ) -> Table:
        """Finish what is pending, and measure kept matrices again. Returns their history.

        A longer `time_limit`, more `measures` and more `epsilons` add to what is stored. The other
        settings of `lexiclique.analyze` change its figures, so they need `replace=True`. Settings
        that are not given stay as they are. A `HistoryWarning` names runs that lack matrices.
        """
        query = Query.of(runs, tags, generations)
        checked = Request.of(**settings).options
        given = {name: checked[name] for name in settings}
        not_kept = self.measure_again(
            query, given, as_flag(replace, "replace"), as_threads(threads)
        )
        if not_kept:
            counts = ", ".join(f"{len(not_kept[run]):,} of {run!r}" for run in list(not_kept)[:5])
            others = f", and more in {len(not_kept) - 5:,} other runs" * (len(not_kept) > 5)
            message = (
                f"generations that stay as they were, as their matrices are not kept: {counts}"
                f"{others}. If they came from archives, analyze those again"
            )
            warnings.warn(message, HistoryWarning, stacklevel=2)
        return Table(self.stream("history", query))

    def _analyze_archives(self, paths: Paths, **options: Any) -> Table:
        from lexiclique.runs.archiving import analyze_archives  # the readers are slow to import

        return analyze_archives(self, paths, **options)

    def report(
        self,
        path: str | os.PathLike[str] = "report.html",
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        by: By = None,
        facet: str | None = None,
        solved: float | None = None,
    ) -> Path:
        """Write the outcomes and every chart into one HTML file that opens offline."""
        from lexiclique.charts.report import write_report  # needs the charts extra

        query = Query.of(runs, tags, generations, by=by, facet=facet, solved=solved)
        write_whole([write_report(self, query).encode()], Path(path))
        return Path(path)

    def copy(
        self, to: "Catalogue", runs: Runs = None, tags: Tags = None, prefix: str = ""
    ) -> list[str]:
        """Copy runs, with all that is stored of them, to another `Database` or `Client`.

        It is safe to repeat or interrupt. If another run has one of the names there, it raises
        `ConflictError` and copies nothing; a `prefix` goes before each name. Returns the new names.
        """
        return copy_runs(self, to, runs, tags, prefix)

    def tag(self, run: str, tags: Tags = None, remove: Iterable[str] = ()) -> None:
        """Set, change or remove tags of one run."""
        self.change_run(as_text(run, "run"), tags=as_tags(tags), remove=as_names(remove))

    def rename(self, run: str, name: str) -> None:
        """Give a run a name that no other has. Whoever is recording it can go on."""
        self.change_run(as_text(run, "run"), name=as_text(name, "name"))

    def delete(self, run: str, generations: Generations = None) -> None:
        """Delete the run with exactly this name, or some of its `generations`, with their matrices,
        logged values and jobs."""
        self.remove(as_text(run, "run"), as_generations(generations), only_matrices=False)

    def drop_errors(self, run: str, generations: Generations = None) -> None:
        """Free a run's kept matrices, or those of some `generations`. Its figures stay."""
        self.remove(as_text(run, "run"), as_generations(generations), only_matrices=True)

    def close(self) -> None:
        """Wait for the analyses of what its runs have recorded, and disconnect."""
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *outcome: Any) -> None:
        leaving = ExitStack()
        leaving.callback(self.disconnect)
        for run in list(self.open_runs):
            leaving.push(run)
        leaving.__exit__(*outcome)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.location}>"

    def _opened(
        self, name: str, tags: Tags, restart_at: int | None, keep_errors: Any
    ) -> tuple[str, Opening, Keep]:
        """What a `Run` is made from."""
        keep = Keep.of(keep_errors)
        if restart_at is not None:
            restart_at = as_count(restart_at, "restart_at", 0, limits.GENERATION)
        return name, self.open(as_text(name, "run"), as_tags(tags), restart_at), keep
