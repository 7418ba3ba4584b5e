"""Each feature through each interface, so that one that is slow out of proportion stands out."""

import itertools
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

import lexiclique as lq
from benchmarks import peers
from benchmarks.harness import Inputs, duration, heading, row, seconds
from lexiclique.adapters import deap, pyshgp
from lexiclique.population import Errors, has_fractions
from tests.support import COMMAND
from tests.support.servers import Service

_GENERATIONS = 10  # in the stored run that the queries read
_SEARCH = {"time_limit": 0.05}  # the search's own time is not what is measured here


@dataclass(frozen=True)
class Bench:
    """A population, saved in a folder, and a database or a service that holds a run of it."""

    errors: Errors
    method: str
    folder: Path
    catalogue: Any
    _numbers = itertools.count()

    def new_name(self) -> str:
        return f"run-{next(self._numbers)}"

    def new_threshold(self) -> float:
        """With the stored one, there would be nothing to measure again."""
        return (1000 + next(self._numbers)) / 10_000

    @property
    def selecting(self) -> Any:
        return self.catalogue if self.catalogue.is_remote else lq


def _select(bench: Bench) -> None:
    bench.selecting.select(bench.errors, method=bench.method)


def _select_lazily(bench: Bench) -> None:
    make = bench.catalogue.lazy_selector if bench.catalogue.is_remote else lq.LazySelector
    lazy = make(*bench.errors.shape, n=20, seed=1)
    while not lazy.done:
        rows, cases = lazy.ask()
        lazy.tell(bench.errors[rows, cases])


def _record(bench: Bench, name: str | None = None, generations: int = 1) -> None:
    with bench.catalogue.run(name or bench.new_name(), {"arm": 1}, keep_errors=True) as run:
        for generation in range(generations):
            run.record(bench.errors, generation, **_SEARCH)
            run.log(generation, size=1.5)


def _adapt(bench: Bench, individuals: list[Any]) -> None:
    with bench.catalogue.run(bench.new_name()) as run:
        deap.selector(bench.method, run=run, analysis=_SEARCH)(individuals, len(individuals))


def _analyze_archive(bench: Bench) -> None:
    file = bench.folder / f"{bench.new_name()}.npy"
    file.hardlink_to(bench.folder / "errors.npy")
    bench.catalogue.analyze(file, **_SEARCH)


def _reanalyze(bench: Bench) -> None:
    threshold = bench.new_threshold()
    bench.catalogue.reanalyze("stored", generations=0, threshold=threshold, replace=True, **_SEARCH)


def _copy(bench: Bench) -> None:
    bench.catalogue.copy(lq.Database(bench.folder / f"{bench.new_name()}.db"), "stored")


@dataclass(frozen=True)
class Feature:
    name: str
    work: Callable[[Bench], object]
    command: str = ""  # {new} stands for a name that has not been used


FEATURES = [
    Feature("select", _select, "select errors.npy --method {method}"),
    Feature("select 20 lazily", _select_lazily),
    Feature("record, and wait for the analysis", _record),
    Feature("analyze a file", _analyze_archive, "analyze {new}.npy --time-limit 0.05"),
    Feature(
        "reanalyze",
        _reanalyze,
        "reanalyze stored --generations 0 --time-limit 0.05 --threshold {threshold} --replace",
    ),
    Feature("read a matrix", lambda bench: bench.catalogue.errors("stored", 0)),
    Feature("history", lambda bench: bench.catalogue.history("stored"), "history stored"),
    Feature(
        "summary",
        lambda bench: bench.catalogue.summary("size", "arm"),
        "summary --measure size --by arm",
    ),
    Feature("outcomes", lambda bench: bench.catalogue.outcomes("arm"), "outcomes --by arm"),
    Feature(
        "report",
        lambda bench: bench.catalogue.report(bench.folder / "report.html", runs="stored"),
        "report stored",
    ),
    Feature("copy", _copy, "copy stored --from lexiclique.db --to {new}.db"),
]


def _run_command(bench: Bench, command: str) -> None:
    name = bench.new_name()
    (bench.folder / f"{name}.npy").hardlink_to(bench.folder / "errors.npy")
    arguments = command.format(
        new=name, threshold=bench.new_threshold(), method=bench.method
    ).split()
    subprocess.run([COMMAND, *arguments], cwd=bench.folder, check=True, capture_output=True)


def _select_for_pyshgp(population: Any, method: str) -> None:
    selector = pyshgp.Selector(method)
    for _ in population.evaluated:
        selector.select_one(population)


def _time_features(label: str, errors: Errors, folder: Path, service: Service) -> None:
    np.save(folder / "errors.npy", errors)
    method = "epsilon" if has_fractions(errors) else "lexicase"
    local = Bench(errors, method, folder, lq.Database(folder / "lexiclique.db"))
    benches = [local, Bench(errors, method, folder, service.client())]
    for bench in benches:
        _record(bench, "stored", _GENERATIONS)

    rows, cases = errors.shape
    heading(f"{label}: {rows:,} × {cases:,}", "feature", "Python", "`Client`", "command")
    for feature in FEATURES:
        times = [duration(seconds(partial(feature.work, bench), 0.5)) for bench in benches]
        command = partial(_run_command, local, feature.command)
        row(feature.name, *times, duration(seconds(command)) if feature.command else "")

    individuals = peers.deap_individuals(errors)
    times = [duration(seconds(partial(_adapt, bench, individuals), 0.5)) for bench in benches]
    row("DEAP: select, record and wait", *times, "")
    evaluated = [SimpleNamespace(error_vector=vector.copy()) for vector in errors]
    select = partial(_select_for_pyshgp, SimpleNamespace(evaluated=evaluated), method)
    row("PyshGP: select one at a time", duration(seconds(select)), "", "")


def interfaces(inputs: Inputs) -> None:
    """On a corner of one population, and on the largest discrete and continuous ones."""
    discrete = [errors for _, errors in (*inputs.populations(False), *inputs.hard_populations())]
    continuous = [errors for _, errors in inputs.populations(True)]
    chosen = {
        "Small": discrete[0][:100, :20].copy(),
        "Most individuals": max(discrete, key=np.shape),
        "Most errors": max(discrete, key=np.size),
        "Continuous": max(continuous, key=np.size),
    }
    for label, errors in chosen.items():
        with tempfile.TemporaryDirectory() as folder, Service() as service:
            _time_features(label, errors, Path(folder), service)
