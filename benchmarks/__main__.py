"""Prints timings and ratios as Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Inputs
from lexiclique import _core
from lexiclique.arguments import as_threads

SUITES = {
    "selection": ["lexicase", "methods", "deap", "adapter", "awkward", "lazy", "probabilities"],
    "diversity": ["clusters", "curves", "against_igraph", "dimacs", "large"],
    "long_searches": ["proofs", "gaps", "teamwork", "many_workers"],
    "inputs": ["evolve", "evolve_hard"],
    "storage": ["recording", "reading", "queries"],
    "interfaces": ["interfaces"],
    "service": ["offload", "bodies", "large_matrix", "contention", "throughput", "soak"],
}
MAIN_SUITES = ["lexicase", "methods", "clusters", "reading", "offload"]
MODULES = {suite: module for module, suites in SUITES.items() for suite in suites}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"among {', '.join(MODULES)}")
    parser.add_argument("--data", type=Path, default=Path("tests/data"), help="has populations/")
    parser.add_argument("--mc-brb", type=Path, help="an MC-BRB binary")
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for one search")
    parser.add_argument("--seed", type=int, default=0, help="of the populations that are evolved")
    parser.add_argument("--baseline", type=Path, help="a Python that has another version")
    parser.add_argument(
        "--graph", dest="hard_graph", default="parity7-g40:0.5", help="NAME:EPSILON, from hard/"
    )
    options = vars(parser.parse_args())
    suites = options.pop("suites") or MAIN_SUITES
    unknown = set(suites) - MODULES.keys()
    if unknown:
        parser.error(f"no such suite: {', '.join(unknown)}")
    print(f"{_core.in_use}, {as_threads(None)} cores")
    for suite in suites:
        module = import_module(f"benchmarks.{MODULES[suite]}")
        getattr(module, suite)(Inputs(**options))
