"""The questions of a paper: logged values, outcomes, runs that end, groups and panels."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import lexiclique as lq
from support import analyze, random_errors


def record_bests(catalogue, name, bests, tags=None, cases=2, **settings):
    """A generation for each of `bests`, which is its least total error."""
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


def test_outcomes_count_solved_runs_and_when_they_were_solved(study):
    a, b = study.outcomes(by="arm")
    interval = binomtest(4, 5).proportion_ci(method="wilson")
    assert (a["runs"], a["solved"], a["rate"], a["solved_at"]) == (5, 4, 0.8, [1, 2, 2, 3])
    assert (a["rate_lower"], a["rate_upper"]) == pytest.approx(interval)
    assert [a["q1"], a["median"], a["q3"]] == np.percentile([1, 2, 2, 3], [25, 50, 75]).tolist()
    assert (a["last_generation"], b["last_generation"]) == (4, 1)
    assert (b["arm"], b["solved"], b["median"], b["rate_lower"]) == ("b", 0, None, 0)
    assert [row["solved"] for row in study.outcomes(["problem", "arm"], solved=4)] == [4, 1]


def test_a_run_is_solved_at_its_first_chosen_generation_that_reaches_the_goal(study):
    assert study.outcomes(runs="a/*", solved=4)[0]["solved_at"] == [1, 1, 1, 1]
    assert study.outcomes(runs="a/*", generations="0-2")[0]["solved_at"] == [1, 2, 2]


def test_solved_runs_are_carried_forward_for_the_best_error(study):
    def last(measure="best_total_error", **options):
        """In the last generation, only a/4 is still running."""
        row = study.summary(measure, runs="a/*", **options)[-1]
        return row["runs"], row["carried"], row["median"]

    assert last() == last(ended="carry") == (5, 4, 0)
    assert last(solved=-1) == last(ended="drop") == (1, 0, 7)
    assert last("individuals") == (1, 0, 2)
    assert last("individuals", ended="carry") == (5, 4, 2)
    assert study.summary("best_total_error")[-1]["runs"] == 5  # b/0 ended unsolved


def test_a_summary_tells_runs_that_lack_a_generation_from_those_that_have_ended(study):
    study.delete("a/4", 2)
    rows = study.summary("best_total_error", runs="a/*")
    assert [row["absent"] for row in rows] == [0, 0, 1, 0, 0]
    assert [row["carried"] for row in rows] == [0, 0, 1, 3, 4]


def test_runs_that_maximize_need_their_goal(catalogue):
    record_bests(catalogue, "r", [1, 500], maximize=True)
    with pytest.raises(lq.InputError, match="maximize"):
        catalogue.outcomes()
    assert catalogue.outcomes(solved=500)[0]["solved_at"] == [1]


def test_other_cases_and_settings_are_never_pooled_silently(study):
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


def test_k_over_other_epsilons_is_pooled_only_at_one_of_them(catalogue):
    analyze(catalogue.run("a"), random_errors(0), 0, epsilons=[0.25, 0.5])
    analyze(catalogue.run("b"), random_errors(1), 0, epsilons=[0.5])
    with pytest.raises(lq.ConflictError, match="epsilons"):
        catalogue.summary("k")
    assert catalogue.summary("k", epsilon=0.5)[0]["runs"] == 2


@pytest.mark.parametrize("tolerance", [0, "mad"])
def test_auto_that_came_to_two_tolerances_is_pooled_with_neither(catalogue, tolerance):
    whole = random_errors(0)
    for generation, errors in enumerate([whole, whole / 3]):
        analyze(catalogue.run("auto"), errors, generation)
    analyze(catalogue.run("given"), whole, 0, tolerance=tolerance)
    with pytest.raises(lq.ConflictError, match="tolerance"):
        catalogue.summary("clusters")


def test_samples_are_never_pooled_with_full_generations_and_never_solve(study):
    record_bests(study, "s/0", [0], {"arm": "s", "problem": "p"}, sample_of=8)
    with pytest.raises(lq.ConflictError, match="samples of 2 of 8 cases"):
        study.summary("distinct", by="arm", facet="problem")
    assert [row["group"] for row in study.summary("distinct", by="arm", samples=True)] == ["s"]
    full = study.summary("distinct", by="arm", samples=False)
    assert {row["group"] for row in full} == {"a", "b"}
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
    assert [row["size"] for row in catalogue.history("r2", generations=1)] == [2]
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


def test_a_logged_value_is_overwritten_only_on_request(catalogue):
    run = catalogue.run("r")
    run.log(0, size=1, age=5)
    run.log(0, size=2, replace=True)
    assert [(row["size"], row["age"]) for row in catalogue.history()] == [(2, 5)]


def test_selection_statistics_follow_maximize_and_the_number_of_parents(catalogue):
    scores = [
        [9, 0],
        [0, 5],
        [3, 3],
        [3, 3],
        [1, 1],
    ]  # the median total is 6; lexicase takes 9 or 5
    with catalogue.run("r") as run:
        parents = run.select(scores, 50, seed=1, maximize=True, generation=0)
    times = np.bincount(parents)
    [row] = catalogue.history()
    assert row["best_total_error"] == 9
    assert row["hyperselection"] == times.max() / 50
    assert row["specialists"] == times[1] / 50 != 0.5


def test_selection_statistics_are_stored_and_an_old_tag_keeps_its_name(catalogue):
    errors = random_errors(0)
    with catalogue.run("r", {"specialists": "many", "pending": "approval"}) as run:
        parents = run.select(errors, seed=1, generation=0)
    [row] = catalogue.history()
    totals = errors.sum(axis=1)
    assert row["distinct_parents"] == len(set(parents))
    assert row["hyperselection"] == np.bincount(parents).max() / 30
    assert row["specialists_"] == np.mean(totals[parents] > np.median(totals))
    assert row["specialists"] == "many"
    [listed] = catalogue.runs()
    assert (listed["pending"], listed["pending_"]) == ("approval", 0)


@pytest.mark.parametrize("catalogue", ["sqlite"], indirect=True)
@pytest.mark.parametrize("frame", [list, pd.DataFrame, pl.DataFrame])
def test_charts_take_frames_compose_and_can_be_grey(study, frame):
    summary = frame(study.summary("best_total_error", by="arm", facet="problem"))
    left = lq.charts.over_generations(summary, width=240, height=160, colors="grey")
    right = lq.charts.successes(frame(study.outcomes("arm")), colors={"a": "red"}, dashes=True)
    left.save("left.svg")
    (left | right).save("both.svg")
    grey, both = Path("left.svg").read_text(), Path("both.svg").read_text()
    assert "#0072B2" not in grey  # the first colour otherwise
    assert 'stroke-dasharray="6,3"' in grey
    assert "where runs have ended" in both
    assert "Runs solved" in both


def test_rows_print_as_a_table_and_escape_their_html(study):
    outcomes = study.outcomes("arm")
    assert str(outcomes).splitlines()[1].split()[:4] == ["a", "5", "4", "0.8"]
    study.run("<b>")
    assert "<td>&lt;b&gt;</td>" in study.runs()._repr_html_()
