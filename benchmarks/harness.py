"""Timing, inputs and tables, for all the suites."""

import multiprocessing
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

import lexiclique as lq
from lexiclique.population import Errors, has_fractions

Input = TypeVar("Input")
Result = TypeVar("Result")


@dataclass
class Inputs:
    """The command's options."""

    data: Path  # holds populations/, and perhaps hard/, archives/ and public/dimacs/
    mc_brb: Path | None
    time_limit: float  # for one graph or curve
    seed: int  # of what is evolved
    baseline: Path | None  # a Python that has another version
    hard_graph: str  # a population in hard/, and an ε

    def populations(self, continuous: bool | None = None) -> Iterator[tuple[str, Errors]]:
        """As float64, which most users hold. Every contestant gets the same."""
        for path in sorted(self.data.glob("populations/*.npz")):
            errors = np.load(path)["errors"].astype(np.float64, order="C")
            if continuous in (None, has_fractions(errors)):
                yield path.stem, errors

    def hard_populations(self) -> Iterator[tuple[str, Errors]]:
        for path in sorted(self.data.glob("hard/*.npz")):
            yield f"hard/{path.stem}", np.load(path)["errors"].astype(np.float64, order="C")

    def graph(self) -> tuple[Path, float]:
        name, _, epsilon = self.hard_graph.partition(":")
        return self.data / f"hard/{name}.npz", float(epsilon)

    def logs(self) -> list[Path]:
        return sorted(self.data.glob("archives/*/*.csv.gz"))

    def generations(self) -> Iterator[tuple[str, Errors]]:
        for log in self.logs():
            for generation in lq.read_archive(log):
                yield f"{log.parent.name}/{log.name.split('.')[0]}", generation.errors


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work: Callable[[], object], budget: float = 0.15) -> float:
    """The median time of as many calls as fit the budget, after one that only warms up."""
    work()
    times: list[float] = []
    while sum(times) < budget and len(times) < 2000:
        times.append(once(work))
    return statistics.median(times)


def duration(value: float) -> str:
    for unit, scale in (("µs", 1e-6), ("ms", 1e-3)):
        if value < 999 * scale:
            return f"{value / scale:.3g} {unit}"
    return f"{value:.3g} s"


def ratio(value: float) -> str:
    if value >= 100:
        return f"{value:,.0f}×"
    return f"{value:.3g}×"


def against(theirs: float, own: float) -> str:
    return f"{duration(theirs)} ({ratio(theirs / own)})"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


class Timing(NamedTuple):
    own: float
    peers: dict[str, float]


def compare(
    title: str, inputs: Iterable[tuple[str, Input]], measure: Callable[[Input], Timing]
) -> None:
    """Print each named input's times as ratios, and their geometric means."""
    ratios: dict[str, list[float]] = defaultdict(list)
    for name, given in inputs:
        timing = measure(given)
        if not ratios:
            heading(title, "input", "Lexiclique", *timing.peers)
        for peer, theirs in timing.peers.items():
            ratios[peer].append(theirs / timing.own)
        beside_own = [against(theirs, timing.own) for theirs in timing.peers.values()]
        row(name, duration(timing.own), *beside_own)
    if ratios:
        row("**geometric mean**", "", *map(_mean_and_least, ratios.values()))


def _mean_and_least(ratios: list[float]) -> str:
    return f"{ratio(statistics.geometric_mean(ratios))} (least {ratio(min(ratios))})"


def in_own_process(work: Callable[[], Result], limit: float | None = None) -> Result | None:
    """For a peer that cannot be interrupted. None if it runs past the limit, in seconds."""
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(work).get(limit)
        except multiprocessing.TimeoutError:
            return None


def with_peak_memory(work: Callable[[], Result]) -> tuple[Result, str]:
    """Do the work in a fresh process, and tell the most memory that it held. It needs Linux."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply(work)
        status = pool.apply(Path("/proc/self/status").read_text)
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", status)
    return result, f"{int(kilobytes) // 1000} MB"
