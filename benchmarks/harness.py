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
    data: Path  # holds populations/, and perhaps archives/ and public/dimacs/
    mc_brb: Path | None
    time_limit: float  # for one graph or curve

    def populations(self, continuous: bool | None = None) -> Iterator[tuple[str, Errors]]:
        for path in sorted(self.data.glob("populations/*.npz")):
            errors = np.load(path)["errors"]
            if continuous in (None, has_fractions(errors)):
                yield path.stem, errors

    def logs(self) -> list[Path]:
        return sorted(self.data.glob("archives/*/*.csv.gz"))

    def generations(self) -> Iterator[tuple[str, Errors]]:
        for log in self.logs():
            for generation in lq.read_archive(log):
                yield f"{log.parent.name}/{log.name.split('.')[0]}", generation.errors


def seconds(work: Callable[[], object], budget: float = 0.15) -> float:
    """The median time of as many calls as fit the budget. A quick first call only warms up."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 2000:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def duration(value: float) -> str:
    for unit, scale in (("µs", 1e-6), ("ms", 1e-3)):
        if value < 999 * scale:
            return f"{value / scale:.3g} {unit}"
    return f"{value:.3g} s"


def ratio(value: float) -> str:
    return (
        f"{value:,.0f}×"
        if value >= 100
        else f"{value:.1f}×"
        if value >= 0.5
        else f"1/{1 / value:.0f}"
    )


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
