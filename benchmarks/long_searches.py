"""Hard clique proofs: against another version, in steps, and on several workers."""

import heapq
import json
import math
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lexiclique as lq
from benchmarks.harness import Inputs, compare, duration, heading, ratio, row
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


def proofs(inputs: Inputs) -> None:
    """The baseline alone decides which graphs count: those it proves in 0.3 s to the limit."""

    def timings() -> Iterator[tuple[str, float, dict[str, float]]]:
        for file in sorted(inputs.data.glob("hard/*.npz")):
            for epsilon in _EPSILONS:
                theirs = _search(inputs.baseline, file, epsilon, inputs.time_limit)
                if theirs.k < theirs.k_upper:
                    break
                if theirs.seconds >= _SHORTEST_PROOF_SECONDS:
                    own = _search(sys.executable, file, epsilon, 10 * inputs.time_limit)
                    assert own.k == own.k_upper == theirs.k
                    yield f"{file.stem}, ε {epsilon}", own.seconds, {"baseline": theirs.seconds}

    compare("Hard proofs, one thread", timings())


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

        def prove(step: float) -> tuple[float, lq.Similarity]:
            start, total = time.perf_counter(), step
            job = client.analyze(
                errors, epsilons=[epsilon], measures=["similarity"], time_limit=step
            )
            while not job.result().exact and total < inputs.time_limit:
                total += step
                job = job.extend(total)
            return time.perf_counter() - start, job.result().similarity[0]

        def worker() -> object:
            return service.worker("--queue", "analysis", "--threads", "1")

        heading(f"{file.stem} at ε {epsilon}", "way", "time", "against one go", "k")
        with worker():
            ways = {"one go": prove(inputs.time_limit)}
            one_go = ways["one go"][0]
            ways["five steps"] = prove(one_go / 5)
            with worker():
                eventually(lambda: len(client.workers()["workers"]) == 2)
                ways["two workers"] = prove(inputs.time_limit)
    for way, (spent, point) in ways.items():
        row(way, duration(spent), ratio(one_go / spent), f"{point.k}–{point.k_upper}")


def many_workers(inputs: Inputs) -> None:
    """The real pieces are done one after another, and their times are laid side by side."""
    file, epsilon = inputs.graph()
    errors = np.load(file)["errors"]
    slack = np.zeros(errors.shape[1])
    problem = similarity_problem(errors, as_epsilons(epsilon, "epsilon"), slack, False, 1)
    heading(f"{file.stem} at ε {epsilon}, simulated", "workers", "time", "speed-up")
    times = {
        count: _simulate(problem.build(1, None), problem.offsets, count) for count in (1, 16, 64)
    }
    for count, spent in times.items():
        row(count, duration(spent), ratio(times[1] / spent))


def _simulate(graphs: _core.Graphs, offsets: dict[int, float], workers: int) -> float:
    [cutoff] = offsets
    search = _core.Search(graphs, [cutoff], list(offsets.values()), [])
    clock, free_at, reports = 0.0, [0.0] * (workers - 1), []
    while not search.exact():
        start = time.perf_counter()
        search.advance(_TRADE_SECONDS, math.inf, 1, workers, None)
        while reports and reports[0][0] <= clock:
            _, number, report = heapq.heappop(reports)
            search.take_back(number, report)
        clock += time.perf_counter() - start
        seconds = piece_seconds(clock)
        while len(reports) < 2 * len(free_at) and (loan := search.lend(seconds, math.inf)):
            start = time.perf_counter()
            report = graphs.work_on(cutoff, loan.piece, seconds, 1, None)
            end = max(clock, heapq.heappop(free_at)) + time.perf_counter() - start
            heapq.heappush(free_at, end)
            heapq.heappush(reports, (end, loan.number, report))
    return clock
