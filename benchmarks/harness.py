"""Timing, inputs and tables, for all the suites."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import lexiclique as lq
from lexiclique.population import Errors, has_fractions


@dataclass
class Inputs:
    data: Path  # holds populations/, and perhaps hard/, archives/ and public/dimacs/
    mc_brb: Path | None
    time_limit: float  # for one graph or curve
    seed: int = 0  # of what is evolved
    baseline: Path | None = None  # a Python that has another version
    hard_graph: str = "parity7-g40:0.5"  # a population in hard/, and an ε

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


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare(title: str, timings: Iterable[tuple[str, float, dict[str, float]]]) -> None:
    """Print (input, our time, each peer's time) as ratios, with their geometric means."""
    ratios: dict[str, list[float]] = {}
    for name, ours, peers in timings:
        if not ratios:
            heading(title, "input", "Lexiclique", *peers)
        for peer, theirs in peers.items():
            ratios.setdefault(peer, []).append(theirs / ours)
        row(name, duration(ours), *(f"{duration(t)} ({ratio(t / ours)})" for t in peers.values()))
    if ratios:
        means = (
            f"{ratio(statistics.geometric_mean(r))} (least {ratio(min(r))})"
            for r in ratios.values()
        )
        row("**geometric mean**", "", *means)


def peak_megabytes() -> int:
    """The most memory that this process has held, on Linux."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1000
