"""Stored runs. A local database and a service offer the same methods, which are written here."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

from lexiclique import limits
from lexiclique.arguments import as_count, as_flag, as_threads
from lexiclique.diversity.settings import Request
from lexiclique.exceptions import HistoryWarning, InputError
from lexiclique.packing import unpack_matrix
from lexiclique.population import Errors
from lexiclique.results.entry import Keep
from lexiclique.results.fields import as_names, as_tags, as_text
from lexiclique.results.query import By, Generations, Query, Runs, Tags, as_generations
from lexiclique.results.table import Table
from lexiclique.runs.backend import Backend, Opening
from lexiclique.runs.copying import copy_runs
from lexiclique.system.files import Paths, write_whole

_RUNS_NAMED = 5  # in a warning


class Catalogue:
    """The queries and changes that `Database` and `Client` share."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.location = backend.location
        self.is_remote = backend.is_remote
        self.open_runs: WeakSet[Any] = WeakSet()

    def history(
        self, runs: Runs = None, tags: Tags = None, generations: Generations = None
    ) -> Table:
        """The stored figures of each generation.

        Args:
            runs: A name, a pattern such as `lexicase/*`, or a list of them; by default all.
            tags: Keep the runs whose tags have these values, or one of a list of them.
            generations: A number, a range, or text such as `0-100:10`; by default all.

        Returns:
            A row for each run and generation: its measures, logged values and tags. The measures
            are None while its analysis is pending.
        """
        return Table(self.backend.stream("history", Query.of(runs, tags, generations)))

    def curves(
        self,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        epsilon: float | None = None,
    ) -> Table:
        """The stored curves of k over ε.

        Args:
            runs: A name, a pattern such as `lexicase/*`, or a list of them; by default all.
            tags: Keep the runs whose tags have these values, or one of a list of them.
            generations: A number, a range, or text such as `0-100:10`; by default all.
            epsilon: Keep only the points at this ε.

        Returns:
            A row for each run, generation and ε: `k`, `k_upper`, `exact`, the `bound` and its
            terms, the settings and the tags.
        """
        return Table(
            self.backend.stream("curves", Query.of(runs, tags, generations, epsilon=epsilon))
        )

    def runs(self, runs: Runs = None, tags: Tags = None) -> Table:
        """List the stored runs.

        Args:
            runs: A name, a pattern such as `lexicase/*`, or a list of them; by default all.
            tags: Keep the runs whose tags have these values, or one of a list of them.

        Returns:
            A row for each run: how many `generations` it has, how many are `unproved`, `pending`
            or `missing`, the `kept_bytes` of its matrices, and its tags.
        """
        return Table(self.backend.stream("runs", Query.of(runs, tags)))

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
            runs, tags, generations: Which to use, as in `history`.
            epsilon: Take `k` or `bound` at this ε, and not at each generation's best.
            facet: A tag whose values each get a panel. Settings need only agree within a panel.
            ended: "carry" keeps a run's last value after its end, and "drop" leaves it out. By
                default only solved runs are carried, and only for `best_total_error`.
            solved: The total error that counts as solved; by default 0, unless runs maximize.
            samples: True for down-sampled generations alone, False for full ones alone.

        Returns:
            Rows with `q1`, `median` and `q3`. Where `exact` is false, a value is unproved, and the
            true median lies from `median` to `median_upper`. `runs` counts the values, `carried`
            those of runs that have ended, and `absent` the runs that skip this generation.

        Raises:
            ConflictError: The runs differ in something that the measure depends on.
        """
        query = Query.of(
            runs,
            tags,
            generations,
            epsilon=epsilon,
            measure=measure,
            by=by,
            facet=facet,
            ended=ended,
            solved=solved,
            samples=samples,
        )
        return Table(self.backend.stream("summary", query))

    def outcomes(
        self,
        by: By = None,
        solved: float | None = None,
        runs: Runs = None,
        tags: Tags = None,
        generations: Generations = None,
        measure: str = "best_total_error",
        maximize: bool | None = None,
    ) -> Table:
        """How many runs of each group solved their problem, and when.

        Args:
            by: A tag, or a list of tags.
            solved: A run is solved once `measure` is this or better. The default is 0, but runs
                that maximize need it given. The best total of a down-sample never counts.
            runs, tags: Which to use, as in `history`.
            generations: Judge the runs as they stood at the last of these, such as `0-100`.
            measure: `best_total_error`, or a logged value such as a test error.
            maximize: Whether more of the logged value is better, as with an accuracy. By default
                less is, but runs that maximize need it given.

        Returns:
            A row for each group: `runs`, `solved`, their `rate` with its 95% interval, and the
            quartiles of the solving generation. `unknown` counts runs with nothing to judge by.
        """
        query = Query.of(
            runs, tags, generations, measure=measure, by=by, solved=solved, maximize=maximize
        )
        return Table(self.backend.stream("outcomes", query))

    def errors(self, run: str, generation: int) -> Errors:
        """Read a generation's kept matrix.

        Args:
            run: The run's exact name.
            generation: Its number.

        Returns:
            The errors, as int64 where their values allow and else as float64.

        Raises:
            NotFoundError: There is no such generation, or its matrix is not kept.
        """
        number = as_count(generation, "generation", 0, limits.GENERATION)
        return _widened(unpack_matrix(self.backend.read_matrix(as_text(run, "run"), number)))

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
        """Finish what is pending, and measure kept matrices again.

        Args:
            runs, tags, generations: Which to measure, as in `history`.
            replace: Allow settings that change the stored figures. Given `epsilons` then take
                the place of the stored ones.
            threads: The cores to use in a local database; by default all.
            **settings: Those of `lexiclique.analyze`; any that is not given stays as it is. A
                longer `time_limit`, more `measures` and more `epsilons` add to what is stored.
                The others need `replace=True`.

        Returns:
            The history rows of the chosen generations. A `HistoryWarning` names the runs that
            were left as they were because their matrices are not kept.
        """
        query = Query.of(runs, tags, generations)
        checked = Request.of(**settings).options
        given = {name: checked[name] for name in settings}
        not_kept = self.backend.measure_again(
            query, given, as_flag(replace, "replace"), as_threads(threads)
        )
        if not_kept:
            warnings.warn(_describe_not_kept(not_kept), HistoryWarning, stacklevel=2)
        return Table(self.backend.stream("history", query))

    def _analyze_archives(self, paths: Paths, **options: Any) -> Table:
        from lexiclique.runs.archiving import analyze_archives  # the readers are slow to import

        return analyze_archives(self.backend, paths, **options)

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
        """Write the outcomes and every chart into one HTML file that opens offline.

        Args:
            path: The file to write.
            runs, tags, generations: Which to show, as in `history`.
            by, facet, solved: How to group, split and judge the runs, as in `summary`.

        Returns:
            The file's path.
        """
        from lexiclique.charts.report import write_report  # needs the charts extra

        query = Query.of(runs, tags, generations, by=by, facet=facet, solved=solved)
        file = Path(path)
        if file.suffix.lower() in (".pdf", ".png", ".svg"):
            raise InputError(f"{file}: a report is an HTML file; lexiclique.charts makes pictures")
        write_whole([write_report(self.backend, query).encode()], file)
        return file

    def copy(
        self, to: "Catalogue", runs: Runs = None, tags: Tags = None, prefix: str = ""
    ) -> list[str]:
        """Copy runs, with all that is stored of them. It is safe to repeat or interrupt.

        Args:
            to: Another `Database` or `Client`.
            runs, tags: Which to copy, as in `history`.
            prefix: Goes before each name.

        Returns:
            The runs' names at the destination.

        Raises:
            ConflictError: Another run has one of the names there. Nothing is copied.
        """
        if not isinstance(to, Catalogue):
            raise InputError(f"to must be a Database or a Client, such as Database({to!r:.60})")
        return copy_runs(self.backend, to.backend, runs, tags, prefix)

    def tag(self, run: str, tags: Tags = None, remove: Iterable[str] = ()) -> None:
        """Set, change or remove tags of one run.

        Args:
            run: The run's exact name.
            tags: The tags to set. Their values become text.
            remove: The names of tags to remove.
        """
        self.backend.change_run(as_text(run, "run"), tags=as_tags(tags), remove=as_names(remove))

    def rename(self, run: str, name: str) -> None:
        """Rename a run. Whoever is recording it can go on.

        Args:
            run: The run's exact name.
            name: Its new name, which no other run may have.
        """
        self.backend.change_run(as_text(run, "run"), name=as_text(name, "name"))

    def delete(self, run: str, generations: Generations = None) -> None:
        """Delete a run or some of its generations, with their matrices, logged values and jobs.

        Args:
            run: The run's exact name.
            generations: A number, a range, or text such as `50-`; by default the whole run.
        """
        self.backend.remove(as_text(run, "run"), as_generations(generations), only_matrices=False)

    def drop_errors(self, run: str, generations: Generations = None) -> None:
        """Delete a run's kept matrices, to free their space. Its figures stay.

        Args:
            run: The run's exact name.
            generations: A number, a range, or text such as `50-`; by default all.
        """
        self.backend.remove(as_text(run, "run"), as_generations(generations), only_matrices=True)

    def close(self) -> None:
        """Wait for the analyses of what its runs have recorded, and disconnect."""
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *outcome: Any) -> None:
        leaving = ExitStack()
        leaving.callback(self.backend.disconnect)
        for run in list(self.open_runs):
            leaving.push(run)
        leaving.__exit__(*outcome)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.location}>"

    def _opened(
        self, name: str, tags: Tags, restart_at: int | None, keep_errors: Any
    ) -> tuple[str, Opening, Keep]:
        """Check the arguments of `run`, open the run, and return the arguments for a `Run`."""
        keep = Keep.of(keep_errors)
        if restart_at is not None:
            restart_at = as_count(restart_at, "restart_at", 0, limits.GENERATION)
        return name, self.backend.open(as_text(name, "run"), as_tags(tags), restart_at), keep


def _widened(matrix: Errors) -> Errors:
    """In the narrow type that it is stored in, a user's own arithmetic would wrap or round."""
    kind = matrix.dtype.kind
    if kind == "u" and matrix.dtype.itemsize < 8:
        kind = "i"
    return matrix.astype(f"{kind}8")


def _describe_not_kept(not_kept: dict[str, list[int]]) -> str:
    named = list(not_kept)[:_RUNS_NAMED]
    counts = ", ".join(f"{len(not_kept[run]):,} of {run!r}" for run in named)
    if len(not_kept) > _RUNS_NAMED:
        counts += f", and more in {len(not_kept) - _RUNS_NAMED:,} other runs"
    return (
        f"generations that stay as they were, as their matrices are not kept: {counts}. "
        "If they came from archives, analyze those again"
    )
