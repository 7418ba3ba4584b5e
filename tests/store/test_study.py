"""The questions of a paper: logged values, outcomes, runs that end, groups and panels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import lexiclique as lq
from support import analyze, random_errors


def record_bests(catalogue, name, bests, tags=None, cases=2, **settings):
    run = catalogue.run(name, tags)
    for generation, best in enumerate(bests):
        errors = [[best] + [0] * (cases - 1), [99] * cases]
        analyze(run, errors, generation, measures=["clusters"], **settings)
    return run


@pytest.fixture
def study(catalogue):
    for seed, bests in enumerate([[5, 0], [6, 3, 0], [7, 2, 0], [8, 4, 1, 0], [9, 9, 8, 8, 7]]):
        record_bests(catalogue, f"a/{seed}", bests, {"arm": "a", "problem": "p"})
    record_bests(catalogue, "b/0", [4, 4], {"arm": "b", "problem": "p"})
    return catalogue


def test_outcomes(study):
    a, b = study.outcomes(by="arm")
    interval = binomtest(4, 5).proportion_ci(method="wilson")
    assert (a["runs"], a["solved"], a["rate"], a["solved_at"]) == (5, 4, 0.8, [1, 2, 2, 3])
    assert (a["rate_lower"], a["rate_upper"]) == pytest.approx(interval)
    assert [a["q1"], a["median"], a["q3"]] == np.percentile([1, 2, 2, 3], [25, 50, 75]).tolist()
    assert (b["arm"], b["solved"], b["median"], b["rate_lower"]) == ("b", 0, None, 0)
    assert [row["solved"] for row in study.outcomes(["problem", "arm"], solved=4)] == [4, 1]


def test_solved_runs_are_carried_forward_for_the_best_error(study):
    def last(measure="best_total_error", **options):
        row = study.summary(measure, runs="a/*", **options)[-1]
        return row["runs"], row["carried"], row["median"]

    assert last() == last(ended="carry") == (5, 4, 0)
    assert last(ended="drop") == (1, 0, 7)
    assert (last("clusters")[:2], last("clusters", ended="carry")[:2]) == ((1, 0), (5, 4))
    assert study.summary("best_total_error")[-1]["runs"] == 5  # b/0 ended unsolved


def test_runs_that_maximize_need_their_goal(catalogue):
    record_bests(catalogue, "r", [1, 500], maximize=True)
    with pytest.raises(lq.InputError, match="maximize"):
        catalogue.outcomes()
    assert catalogue.outcomes(solved=500)[0]["solved_at"] == [1]


def test_other_cases_and_samples_are_never_pooled_silently(study):
    record_bests(study, "q/0", [3], {"arm": "a", "problem": "q"}, cases=5, threshold=0.5)
    with pytest.raises(lq.ConflictError, match="different numbers of cases"):
        study.summary("distinct", by="arm")
    with pytest.raises(lq.ConflictError, match="threshold"):
        study.summary("clusters", by=["problem", "arm"])
    rows = study.summary("clusters", by="arm", facet="problem", generations=0)
    assert [(row["facet"], row["group"], row["runs"]) for row in rows] == [
        ("p", "a", 5),
        ("p", "b", 1),
        ("q", "a", 1),
    ]
    rows = study.summary("distinct", by=["problem", "arm"], generations=0)
    assert [(row["group"], row["arm"]) for row in rows] == [
        ("p, a", "a"),
        ("p, b", "b"),
        ("q, a", "a"),
    ]

    record_bests(study, "s/0", [0], {"arm": "s", "problem": "p"}, sample_of=8)
    with pytest.raises(lq.ConflictError, match="samples of 2 of 8 cases"):
        study.summary("distinct", by="arm", facet="problem")
    assert [row["group"] for row in study.summary("distinct", by="arm", samples=True)] == ["s"]
    assert study.outcomes(runs="s/0")[0]["solved"] == 0


def test_logged_values_work_wherever_a_measure_does(catalogue):
    for seed in range(3):
        run = record_bests(catalogue, f"r{seed}", [1])
        run.log(0, size=np.float32(10 * seed), test_error=None)
        run.log(1, size=seed, test_error=seed)  # a generation that is not recorded
    rows = catalogue.history("r2")
    assert [(row["size"], row["test_error"], row["cases"]) for row in rows] == [
        (20, None, 2),
        (2, 2, None),
    ]
    assert [(row["runs"], row["median"]) for row in catalogue.summary("size")] == [(3, 10), (3, 1)]
    assert catalogue.outcomes(measure="test_error")[0]["solved_at"] == [1]
    for values, message in [
        ({"size": 1}, "restart_at"),
        ({"k": 1}, "field"),
        ({"a": "b"}, "number"),
    ]:
        with pytest.raises(lq.InputError, match=message):
            run.log(0, **values)
    with pytest.raises(lq.InputError, match="size, test_error, not 'sise'"):
        catalogue.summary("sise")


def test_selection_statistics_are_stored_and_an_old_tag_keeps_its_name(catalogue):
    errors = random_errors(0)
    with catalogue.run("r", {"specialists": "many", "pending": "review"}) as run:
        parents = run.select(errors, seed=1, generation=0)
    [row], totals = catalogue.history(), errors.sum(axis=1)
    assert (row["distinct_parents"], row["hyperselection"]) == (
        len(set(parents)),
        np.bincount(parents).max() / 30,
    )
    assert (row["specialists"], row["specialists_"]) == (
        "many",
        np.mean(totals[parents] > np.median(totals)),
    )
    assert (catalogue.runs()[0]["pending"], catalogue.runs()[0]["pending_"]) == ("review", 0)


@pytest.mark.parametrize("catalogue", ["sqlite"], indirect=True)
@pytest.mark.parametrize("frame", [list, pd.DataFrame, pl.DataFrame])
def test_charts_take_frames_compose_and_can_be_grey(study, frame):
    summary = frame(study.summary("best_total_error", by="arm", facet="problem"))
    left = lq.charts.over_generations(summary, width=240, height=160, colors="grey")
    right = lq.charts.successes(frame(study.outcomes("arm")), colors={"a": "red"}, dashes=True)
    left.save("left.svg")
    (left | right).save("both.svg")
    with open("left.svg") as grey, open("both.svg") as both:  # noqa: PTH123
        grey, both = grey.read(), both.read()
    assert "#0072B2" not in grey and 'stroke-dasharray="6,3"' in grey
    assert "where runs have ended" in both and "Runs solved" in both


def test_rows_show_themselves(study):
    outcomes = study.outcomes("arm")
    assert str(outcomes).splitlines()[1].split()[:4] == ["a", "5", "4", "0.8"]
    study.run("<b>")
    assert "<td>&lt;b&gt;</td>" in study.runs()._repr_html_()
