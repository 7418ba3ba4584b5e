"""Clique searches and cluster counts."""

import csv
import math
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

import fastcluster
import igraph
import numpy as np
from scipy.spatial.distance import pdist

import lexiclique as lq
from benchmarks.harness import (
    Inputs,
    Timing,
    against,
    compare,
    duration,
    heading,
    in_own_process,
    once,
    row,
    seconds,
    with_peak_memory,
)
from lexiclique.diversity.measures import DEFAULT_EPSILONS
from lexiclique.diversity.vectors import distinct_rows
from lexiclique.graphs.dimacs import read_dimacs
from lexiclique.population import Errors


def graphs(errors: Errors) -> Iterator[Errors]:
    apart = lq.distances(errors[distinct_rows(errors, 1)])
    for epsilon in DEFAULT_EPSILONS:
        graph = apart < math.ceil(Fraction(str(epsilon)) * errors.shape[1])
        np.fill_diagonal(graph, False)
        yield graph


class Rival(NamedTuple):
    size: int | None  # of the largest clique; None after a time-out
    seconds: float  # those that it prints, or else the limit


def _write_for_mc_brb(graph: Errors, folder: str) -> None:
    degrees = graph.sum(axis=1)
    _, neighbours = np.nonzero(graph)
    header = [np.int32().itemsize, len(graph), len(neighbours)]
    np.array([*header, *degrees], np.int32).tofile(f"{folder}/b_degree.bin")
    neighbours.astype(np.int32).tofile(f"{folder}/b_adj.bin")


def mc_brb(inputs: Inputs, graph: Errors) -> Rival:
    limit = inputs.time_limit
    if inputs.mc_brb is None:
        raise SystemExit("this suite needs --mc-brb, the path of an MC-BRB binary")
    if not graph.any():
        return Rival(size=1, seconds=0)
    with tempfile.TemporaryDirectory() as folder:
        _write_for_mc_brb(graph, folder)
        command = [inputs.mc_brb.resolve(), "MC-BRB", folder]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=limit, cwd=folder
            )
        except subprocess.TimeoutExpired:
            return Rival(size=None, seconds=limit)
    size, microseconds = re.findall(r"Clique Size: (\d+),.*Total Time: ([\d,]+)", done.stdout)[-1]
    return Rival(int(size), int(microseconds.replace(",", "")) / 1e6)


@dataclass
class _Tally:
    graphs: int = 0
    own_seconds: float = 0
    their_seconds: float = 0
    own_time_outs: int = 0
    their_time_outs: int = 0
    both_time_outs: int = 0  # these are in neither time

    def add(self, clique: lq.Clique, own_seconds: float, rival: Rival) -> None:
        self.graphs += 1
        if rival.size is None and not clique.exact:
            self.both_time_outs += 1
            return
        self.own_seconds += own_seconds
        self.their_seconds += rival.seconds
        self.own_time_outs += not clique.exact
        self.their_time_outs += rival.size is None


def _all_graphs(inputs: Inputs) -> Iterator[tuple[str, Errors]]:
    for name, errors in chain(inputs.populations(), inputs.generations()):
        for graph in graphs(errors):
            yield name, graph


def curves(inputs: Inputs) -> None:
    """Both solvers get the time limit on each graph. A time-out of one counts as just that long."""
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    total = _Tally()
    for name, graph in _all_graphs(inputs):
        start = time.perf_counter()
        clique = lq.max_clique(graph, inputs.time_limit, threads=1)
        own = time.perf_counter() - start
        rival = mc_brb(inputs, graph)
        assert rival.size is None or clique.size <= rival.size <= clique.upper_bound, name
        tallies[name].add(clique, own, rival)
        total.add(clique, own, rival)
    columns = "graphs", "`max_clique`", "MC-BRB", "time-outs: ours, theirs, both"
    heading("Every graph of the default curve, one thread", "input", *columns)
    for name, tally in (tallies | {"**total**": total}).items():
        theirs = against(tally.their_seconds, tally.own_seconds)
        time_outs = f"{tally.own_time_outs}, {tally.their_time_outs}, {tally.both_time_outs}"
        row(name, tally.graphs, duration(tally.own_seconds), theirs, time_outs)


def _time_igraph(graph: Errors) -> float:
    built = igraph.Graph(len(graph), np.argwhere(np.triu(graph)).tolist())
    return once(built.clique_number)


def against_igraph(inputs: Inputs) -> None:
    limit = inputs.time_limit
    own_times, their_times = [], []
    for _, graph in _all_graphs(inputs):
        own_times.append(once(partial(lq.max_clique, graph, threads=1)))
        their_times.append(in_own_process(partial(_time_igraph, graph), limit))
    own = sum(own_times)
    theirs = sum(limit if spent is None else spent for spent in their_times)
    time_outs = f"{their_times.count(None)} at {limit:g} s"
    heading("The same graphs in igraph", "graphs", "Lexiclique", "`clique_number`", "time-outs")
    row(len(own_times), duration(own), f"over {against(theirs, own)}", time_outs)


def dimacs(inputs: Inputs) -> None:
    folder = inputs.data / "public/dimacs"

    def measure(known: dict[str, str]) -> Timing:
        graph = read_dimacs(folder / f"{known['graph']}.clq")
        assert lq.max_clique(graph).size == int(known["clique_number"])
        own = seconds(partial(lq.max_clique, graph, threads=1))
        return Timing(own, {"MC-BRB": mc_brb(inputs, graph).seconds})

    optima = csv.DictReader((folder / "optima.csv").read_text().splitlines())
    compare("DIMACS, one thread", [(known["graph"], known) for known in optima], measure)


def clusters(inputs: Inputs) -> None:
    def measure(errors: Errors) -> Timing:
        own = seconds(partial(lq.count_clusters, errors))
        elitized = np.ascontiguousarray(lq.elitize(errors), bool)
        theirs = seconds(lambda: fastcluster.linkage(pdist(elitized, "hamming"), "average"))
        return Timing(own, {"`pdist` + fastcluster": theirs})

    compare("`count_clusters`", inputs.populations(), measure)


def _time_analysis(errors: Errors) -> tuple[float, bool | None]:
    start = time.perf_counter()
    exact = lq.analyze(errors, time_limit=10).exact
    return time.perf_counter() - start, exact


def large(_: Inputs) -> None:
    random = np.random.default_rng(0)
    shapes = {
        "10,000 × 200, random integers": random.integers(0, 2, (10_000, 200)),
        "10,000 × 200, random floats": random.exponential(size=(10_000, 200)),
        "20,000 × 200, random integers": random.integers(0, 3, (20_000, 200)),
        "1,000 × 10,000, random integers": random.integers(0, 3, (1000, 10_000)),
    }
    columns = "time", "proved", "peak memory"
    heading("`analyze` of large populations, 10 s of search", "input", *columns)
    for name, errors in shapes.items():
        (spent, exact), peak = with_peak_memory(partial(_time_analysis, errors))
        row(name, duration(spent), "yes" if exact else "no", peak)
