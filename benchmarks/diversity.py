"""Clique searches and cluster counts."""

import csv
import math
import multiprocessing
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
from pathlib import Path

import fastcluster
import igraph
import numpy as np
from scipy.spatial.distance import pdist

import lexiclique as lq
from benchmarks.harness import (
    Inputs,
    compare,
    duration,
    heading,
    once,
    peak_megabytes,
    ratio,
    row,
    seconds,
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


def mc_brb(inputs: Inputs, graph: Errors, limit: float) -> tuple[int | None, float]:
    """The clique number and the time that MC-BRB prints; None and the limit if it runs past it."""
    if inputs.mc_brb is None:
        raise SystemExit("this suite needs --mc-brb, the path of an MC-BRB binary")
    degrees = graph.sum(axis=1)
    if not degrees.any():
        return 1, 0.0
    with tempfile.TemporaryDirectory() as folder:
        np.array([4, len(graph), degrees.sum(), *degrees], np.int32).tofile(
            f"{folder}/b_degree.bin"
        )
        np.nonzero(graph)[1].astype(np.int32).tofile(f"{folder}/b_adj.bin")
        command = [inputs.mc_brb.resolve(), "MC-BRB", folder]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=limit, cwd=folder
            )
        except subprocess.TimeoutExpired:
            return None, limit
    size, microseconds = re.findall(r"Clique Size: (\d+),.*Total Time: ([\d,]+)", done.stdout)[-1]
    return int(size), int(microseconds.replace(",", "")) / 1e6


@dataclass
class _Tally:
    graphs: int = 0
    own_seconds: float = 0
    their_seconds: float = 0
    own_time_outs: int = 0
    their_time_outs: int = 0
    both_time_outs: int = 0  # these are in neither time


def curves(inputs: Inputs) -> None:
    """Both solvers get the time limit on each graph. A time-out of one counts as just that long."""
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    total, limit = _Tally(), inputs.time_limit
    for name, errors in chain(inputs.populations(), inputs.generations()):
        for graph in graphs(errors):
            start = time.perf_counter()
            clique = lq.max_clique(graph, limit, threads=1)
            own = time.perf_counter() - start
            size, theirs = mc_brb(inputs, graph, limit)
            assert size is None or clique.size <= size <= clique.upper_bound, name
            for tally in (tallies[name], total):
                tally.graphs += 1
                if size is None and not clique.exact:
                    tally.both_time_outs += 1
                    continue
                tally.own_seconds += own
                tally.their_seconds += theirs
                tally.own_time_outs += not clique.exact
                tally.their_time_outs += size is None
    columns = "graphs", "`max_clique`", "MC-BRB", "time-outs: ours, theirs, both"
    heading("Every graph of the default curve, one thread", "input", *columns)
    for name, tally in (tallies | {"**total**": total}).items():
        rival = (
            f"{duration(tally.their_seconds)} ({ratio(tally.their_seconds / tally.own_seconds)})"
        )
        late = f"{tally.own_time_outs}, {tally.their_time_outs}, {tally.both_time_outs}"
        row(name, tally.graphs, duration(tally.own_seconds), rival, late)


def _time_igraph(graph: Errors) -> float:
    built = igraph.Graph(len(graph), np.argwhere(np.triu(graph)).tolist())
    return once(built.clique_number)


def against_igraph(inputs: Inputs) -> None:
    own = theirs = late = count = 0.0
    for _, errors in chain(inputs.populations(), inputs.generations()):
        for graph in graphs(errors):
            own += once(partial(lq.max_clique, graph, threads=1))
            count += 1
            with multiprocessing.Pool(1) as pool:
                try:
                    theirs += pool.apply_async(_time_igraph, [graph]).get(inputs.time_limit)
                except multiprocessing.TimeoutError:
                    theirs, late = theirs + inputs.time_limit, late + 1
    heading("The same graphs in igraph", "graphs", "Lexiclique", "`clique_number`", "time-outs")
    outcome = f"over {duration(theirs)} ({ratio(theirs / own)})"
    row(int(count), duration(own), outcome, f"{late:.0f} at {inputs.time_limit:g} s")


def dimacs(inputs: Inputs) -> None:
    folder, own_total, their_total = inputs.data / "public/dimacs", 0.0, 0.0
    heading("DIMACS, one thread", "graph", "Lexiclique", "MC-BRB")
    for known in csv.DictReader(Path(folder / "optima.csv").read_text().splitlines()):
        graph = read_dimacs(folder / f"{known['graph']}.clq")
        assert lq.max_clique(graph).size == int(known["clique_number"])
        own = seconds(partial(lq.max_clique, graph, threads=1))
        theirs = mc_brb(inputs, graph, inputs.time_limit)[1]
        own_total, their_total = own_total + own, their_total + theirs
        row(known["graph"], duration(own), f"{duration(theirs)} ({ratio(theirs / own)})")
    row(
        "**total**",
        duration(own_total),
        f"{duration(their_total)} ({ratio(their_total / own_total)})",
    )


def clusters(inputs: Inputs) -> None:
    def theirs(errors: Errors) -> dict[str, float]:
        elitized = np.ascontiguousarray(lq.elitize(errors), bool)
        work = seconds(lambda: fastcluster.linkage(pdist(elitized, "hamming"), "average"))
        return {"`pdist` + fastcluster": work}

    compare(
        "`count_clusters`",
        (
            (name, seconds(partial(lq.count_clusters, e)), theirs(e))
            for name, e in inputs.populations()
        ),
    )


def _analyze_alone(errors: Errors, time_limit: float) -> tuple[float, bool | None, int]:
    start = time.perf_counter()
    exact = lq.analyze(errors, time_limit=time_limit).exact
    return time.perf_counter() - start, exact, peak_megabytes()


def large(inputs: Inputs) -> None:
    heading(
        "`analyze` of large populations, 10 s of search", "input", "time", "proved", "peak memory"
    )
    random = np.random.default_rng(0)
    for name, errors in {
        "10,000 × 200, random integers": random.integers(0, 2, (10_000, 200)),
        "10,000 × 200, random floats": random.exponential(size=(10_000, 200)),
        "20,000 × 200, random integers": random.integers(0, 3, (20_000, 200)),
        "1,000 × 10,000, random integers": random.integers(0, 3, (1000, 10_000)),
    }.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            spent, exact, peak = pool.apply(_analyze_alone, [errors, 10])
        row(name, duration(spent), "yes" if exact else "no", f"{peak} MB")
