"""One HTML file with every chart, which opens with no network."""

from dataclasses import replace

import jinja2

import lexiclique
from lexiclique.charts.views import javascript, view_of_runs
from lexiclique.diversity.measures import FIGURES
from lexiclique.exceptions import NotFoundError
from lexiclique.results.query import Answers, Query

_MEASURES = (
    "clusters",
    "error_diversity",
    "correlation_diversity",
    "best_total_error",
    "evaluations",
)


def write_report(catalogue: Answers, query: Query) -> str:
    runs = list(catalogue.stream("runs", query))
    if not any(run["generations"] for run in runs):
        raise NotFoundError(
            "no generation is stored for these runs; `lexiclique analyze` adds some"
        )

    sections = {
        FIGURES[measure].label: view_of_runs(
            runs, catalogue, "measure", replace(query, measure=measure)
        )
        for measure in _MEASURES
    }
    sections["Running time of lexicase"] = view_of_runs(runs, catalogue, "running-time", query)
    sections["ε-Cluster Similarity"] = view_of_runs(runs, catalogue, "similarity", query)
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return templates.get_template("report.html").render(
        runs=runs, sections=sections, vega=javascript(), version=lexiclique.__version__
    )
