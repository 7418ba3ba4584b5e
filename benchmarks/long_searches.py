"""Hard clique proofs: against another version, in steps, and on several workers."""

import heapq
import json
import math
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Inputs, Timing, compare, duration, heading, ratio, row
from lexiclique import _core
from lexiclique.diversity.similarity import as_epsilons, similarity_problem
from lexiclique_worker.teamwork import piece_seconds
from tests.support import eventually
from tests.support.servers import Service

_EPSILONS = (0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
_SHORTEST_PROOF_SECONDS = 0.3
_TRADE_SECONDS = 0.1  # between a search's looks at its pieces
_SEARCH = """
import json, sys, time, numpy, lexiclique
errors, search = numpy.load(sys.argv[1])["errors"], lexiclique.cluster_similarity
start = time.perf_counter()
found = search(errors, float(sys.argv[2]), time_limit=float(sys.argv[3]), threads=1)
print(json.dumps([time.perf_counter() - start, found.k, found.k_upper]))
"""


class Outcome(NamedTuple):
    seconds: float
    k: int
    k_upper: int


def _search(python: Path | str | None, file: Path, epsilon: float, limit: float) -> Outcome:
    if python is None:
        raise SystemExit("this suite needs --baseline, a Python that has another version")
    command = [python, "-P", "-c", _SEARCH, file, str(epsilon), str(limit)]
    return Outcome(*json.loads(subprocess.check_output(command)))


class Proof(NamedTuple):
    file: Path
    epsilon: float
    baseline: Outcome


def _hard_proofs(inputs: Inputs) -> Iterator[tuple[str, Proof]]:
    """The baseline alone decides which graphs count: those it proves in 0.3 s to the limit."""
    for file in sorted(inputs.data.glob("hard/*.npz")):
        for epsilon in _EPSILONS:
            baseline = _search(inputs.baseline, file, epsilon, inputs.time_limit)
            if baseline.k < baseline.k_upper:
                break
            if baseline.seconds >= _SHORTEST_PROOF_SECONDS:
                yield f"{file.stem}, ε {epsilon}", Proof(file, epsilon, baseline)


def proofs(inputs: Inputs) -> None:
    def measure(proof: Proof) -> Timing:
        own = _search(sys.executable, proof.file, proof.epsilon, 10 * inputs.time_limit)
        assert own.k == own.k_upper == proof.baseline.k
        return Timing(own.seconds, {"baseline": proof.baseline.seconds})

    compare("Hard proofs, one thread", _hard_proofs(inputs), measure)


def gaps(inputs: Inputs) -> None:
    file, epsilon = inputs.graph()
    heading(f"k of {file.stem} at ε {epsilon}, after {inputs.time_limit:g} s", "version", "k")
    for name, python in (("this", sys.executable), ("baseline", inputs.baseline)):
        outcome = _search(python, file, epsilon, inputs.time_limit)
        row(name, f"{outcome.k}–{outcome.k_upper}")


def teamwork(inputs: Inputs) -> None:
    """One proof on a service: in one go, given its time in five steps, and on two workers."""
    file, epsilon = inputs.graph()
    errors = np.load(file)["errors"]
    with Service(workers=0) as service, service.client() as client:

        def prove(step: float) -> Outcome:
            start, total = time.perf_counter(), step
            job = client.analyze(
                errors, epsilons=[epsilon], measures=["similarity"], time_limit=step
            )
            while not job.result().exact and total < inputs.time_limit:
                total += step
                job = job.extend(total)
            [point] = job.result().similarity
            return Outcome(time.perf_counter() - start, point.k, point.k_upper)

        def worker() -> object:
            return service.worker("--queue", "analysis", "--threads", "1")

        heading(f"{file.stem} at ε {epsilon}", "way", "time", "against one go", "k")
        with worker():
            ways = {"one go": prove(inputs.time_limit)}
            one_go = ways["one go"].seconds
            ways["five steps"] = prove(one_go / 5)
            with worker():
                eventually(lambda: len(client.workers()["workers"]) == 2)
                ways["two workers"] = prove(inputs.time_limit)
    for way, outcome in ways.items():
        speed = ratio(one_go / outcome.seconds)
        row(way, duration(outcome.seconds), speed, f"{outcome.k}–{outcome.k_upper}")


def many_workers(inputs: Inputs) -> None:
    """The real pieces are done one after another, and their times are laid side by side."""
    file, epsilon = inputs.graph()
    errors = np.load(file)["errors"]
    tolerances = np.zeros(errors.shape[1])
    problem = similarity_problem(errors, as_epsilons(epsilon, "epsilon"), tolerances, False, 1)
    heading(f"{file.stem} at ε {epsilon}, simulated", "workers", "time", "speed-up")
    times = {
        count: _simulate(problem.build(1, None), problem.offsets, count) for count in (1, 16, 64)
    }
    for count, spent in times.items():
        row(count, duration(spent), ratio(times[1] / spent))


class _Report(NamedTuple):
    arrives_at: float
    number: int
    content: Any


def _simulate(graphs: _core.Graphs, offsets: dict[int, float], workers: int) -> float:
    [cutoff] = offsets
    search = _core.Search(graphs, [cutoff], list(offsets.values()), [])
    clock = 0.0
    free_at = [0.0] * (workers - 1)  # a heap: when each helping worker is next free
    reports: list[_Report] = []  # a heap
    while not search.exact():
        start = time.perf_counter()
        search.advance(_TRADE_SECONDS, math.inf, 1, workers, None)
        while reports and reports[0].arrives_at <= clock:
            report = heapq.heappop(reports)
            search.take_back(report.number, report.content)
        clock += time.perf_counter() - start
        seconds = piece_seconds(clock)
        while len(reports) < 2 * len(free_at):
            loan = search.lend(seconds, math.inf)
            if not loan:
                break
            start = time.perf_counter()
            content = graphs.work_on(cutoff, loan.piece, seconds, 1, None)
            end = max(clock, heapq.heappop(free_at)) + time.perf_counter() - start
            heapq.heappush(free_at, end)
            heapq.heappush(reports, _Report(end, loan.number, content))
    return clock
