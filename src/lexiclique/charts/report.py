"""One HTML file with every chart, which opens with no network."""

from dataclasses import replace

import jinja2

import lexiclique
from lexiclique.charts.figures import TITLES
from lexiclique.charts.views import View, javascript, make_view
from lexiclique.exceptions import ConflictError, NotFoundError
from lexiclique.query import Catalogue, Query

_MEASURES = (
    "clusters",
    "error_diversity",
    "correlation_diversity",
    "best_total_error",
    "evaluations",
)


def write_report(catalogue: Catalogue, query: Query) -> str:
    runs = list(catalogue.stream("runs", query))
    if not any(run["generations"] for run in runs):
        raise NotFoundError(
            "no generation is stored for these runs; `lexiclique analyze` adds some"
        )

    def view(name: str, **changes: str) -> View:
        try:
            return make_view(catalogue, name, replace(query, **changes))  # type: ignore[arg-type]
        except ConflictError as mixed_settings:
            return View([], None, f"{mixed_settings}.")

    sections = {TITLES[measure]: view("measure", measure=measure) for measure in _MEASURES}
    sections["Running time of lexicase"] = view("running-time")
    sections["ε-Cluster Similarity"] = view("similarity")
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return templates.get_template("report.html").render(
        runs=runs, sections=sections, vega=javascript(), version=lexiclique.__version__
    )
