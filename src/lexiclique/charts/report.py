"""One HTML file with the outcomes and every chart, which opens with no network."""

import jinja2

import lexiclique
from lexiclique.charts.script import javascript
from lexiclique.charts.views import Views
from lexiclique.diversity.measures import FIGURES, label_of
from lexiclique.exceptions import InputError, NotFoundError
from lexiclique.results.query import Answers, Query
from lexiclique.results.table import cell

_FIGURES = (
    "clusters",
    "error_diversity",
    "correlation_diversity",
    "best_total_error",
    "evaluations",
)
_WIDTH = 980  # pixels; a narrower window scales the charts down


def write_report(answers: Answers, query: Query) -> str:
    runs = list(answers.stream("runs", query))
    if not any(run["generations"] for run in runs):
        raise NotFoundError(
            "no generation is stored for these runs; `lexiclique analyze` adds some"
        )
    views = Views(answers, query, _WIDTH)
    try:
        outcomes, no_outcomes = views.outcomes(), ""
    except InputError as error:
        outcomes, no_outcomes = [], f"No outcomes: {error}."

    sections = []
    if any(row["solved"] for row in outcomes):
        sections.append(("Runs solved", views.make("outcomes")))
    logged = [
        row["measure"] for row in answers.stream("measures", query) if row["measure"] not in FIGURES
    ]
    sections += [(label_of(name), views.make("measure", name)) for name in (*_FIGURES, *logged)]
    sections.append(("Running time of lexicase", views.make("running-time")))
    sections.append(("ε-Cluster Similarity", views.make("similarity")))

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return templates.get_template("report.html").render(
        runs=runs,
        outcomes=outcomes,
        no_outcomes=no_outcomes,
        solved=query.solved or 0,
        span=query.generations,
        sections=sections,
        cell=cell,
        vega=javascript(),
        version=lexiclique.__version__,
    )
