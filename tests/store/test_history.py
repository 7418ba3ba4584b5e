"""Recording and querying, on SQLite, on PostgreSQL, and through the service."""

import multiprocessing

import numpy as np
import pandas as pd
import pytest

import lexiclique as lq
from lexiclique.results.fields import HISTORY
from support import analyze, eventually, hard_errors, random_errors


def test_a_row_holds_the_analysis_and_the_tags(catalogue):
    name, tags = '=it\'s "é"/[1]; --%', {"sélection": "=a'b", "seed": 7}
    wanted = lq.analyze(random_errors(0))
    assert analyze(catalogue.run(name, tags), random_errors(0), 12) == wanted
    figures = {field: getattr(wanted, field) for field in set(HISTORY) - {"run", "generation"}}
    assert catalogue.history(name) == [
        {"run": name, "generation": 12, **figures, **tags, "seed": "7"}
    ]
    assert [(row["epsilon"], row["k"], row["bound"]) for row in catalogue.curves(name)] == [
        (point.epsilon, point.k, point.bound) for point in wanted.similarity
    ]


def test_repeats_change_nothing_and_conflicts_are_refused(catalogue):
    run, errors = catalogue.run("r"), random_errors(0)
    first = analyze(run, errors, 0)
    again = analyze(run, np.asfortranarray(errors, np.float32), 0, time_limit=0)
    assert again == first
    assert [point.members for point in again.similarity] == [
        point.members for point in first.similarity
    ]
    with pytest.raises(lq.ConflictError, match="different matrix"):
        analyze(run, random_errors(1), 0)
    with pytest.raises(lq.ConflictError, match=r"threshold=0.1 \(not 0.2\)"):
        analyze(run, errors, 0, threshold=0.2)
    analyze(run, errors[:5], 0, replace=True)
    assert [row["individuals"] for row in catalogue.history("r")] == [5]


def test_the_sign_of_zero_and_the_kind_of_nan_make_no_other_matrix(catalogue):
    run = catalogue.run("r")
    first = analyze(run, [[0.0, np.nan, 0.1]], 0)
    assert analyze(run, [[-0.0, -np.nan, 0.1]], 0) == first


def test_another_shape_or_sample_makes_another_matrix(catalogue):
    run, errors = catalogue.run("r"), random_errors(0, 6, 4)
    run.record(errors, 0)
    run.record(errors, 0, sample_of=4)  # a sample of all the cases is none
    with pytest.raises(lq.ConflictError, match="different matrix"):
        run.record(errors.reshape(4, 6), 0)
    with pytest.raises(lq.ConflictError, match="a sample of 8 cases"):
        run.record(errors, 0, sample_of=8)
    run.record(errors, 1)  # a conflict with its own generation does not bar the run


def test_missing_measures_are_added(catalogue):
    run = catalogue.run("r")
    assert analyze(run, random_errors(0), 0, measures=["clusters"]).k is None
    others = ["similarity", "evaluations", "correlation"]
    assert analyze(run, random_errors(0), 0, measures=others) == lq.analyze(random_errors(0))


def test_more_time_tightens_and_less_never_loosens(catalogue):
    run = catalogue.run("r")
    quick = analyze(run, hard_errors(), 0, time_limit=0)
    slow = analyze(run, hard_errors(), 0, time_limit=0.5)
    assert slow != quick
    for before, after in zip(quick.similarity, slow.similarity, strict=True):
        assert before.k <= after.k <= after.k_upper <= before.k_upper
    assert analyze(run, hard_errors(), 0, time_limit=0) == slow

    [row] = catalogue.summary("k", epsilon=0.6)
    last = slow.similarity[-1]
    assert (row["median"], row["median_upper"], row["exact"]) == (last.k, last.k_upper, False)
    assert catalogue.runs()[0]["unproved"] == 1


def test_auto_tolerance_is_decided_for_each_generation_alone(catalogue):
    whole, continuous = random_errors(0), random_errors(0) / 3
    mixed = np.c_[whole[:, :-1], continuous[:, -1]]
    matrices = {"a": (np.full_like(whole, 10**6), continuous), "b": (mixed, whole)}
    for name, generations in matrices.items():
        for generation, errors in enumerate(generations):
            assert analyze(catalogue.run(name), errors, generation) == lq.analyze(errors)
    tolerances = [row["tolerance"] for row in catalogue.history()]
    assert tolerances == [0, "mad", [0] * 11 + [pytest.approx(1 / 3)], 0]
    assert [row["runs"] for row in catalogue.summary("clusters")] == [2, 2]

    analyze(catalogue.run("exact"), whole, 1, tolerance=0)
    assert catalogue.summary("clusters", runs=["b", "exact"], generations=1)[0]["runs"] == 2
    with pytest.raises(lq.ConflictError, match=r"different settings.*tolerance"):
        catalogue.summary("clusters")


@pytest.fixture
def two_arms(catalogue):
    """The runs a/0, b/1, a/2 … a/6, of 3, 4, 5, 3 … generations."""
    for seed in range(7):
        arm = "ab"[seed % 2]
        run = catalogue.run(f"{arm}/{seed}", {"arm": arm})
        for generation in range(3 + seed % 3):
            analyze(run, random_errors(10 * seed + generation), generation)
    return catalogue


def test_rows_are_chosen_by_name_tag_and_generation(two_arms):
    def places(*runs, **filters):
        return [(row["run"], row["generation"]) for row in two_arms.history(*runs, **filters)]

    assert places("b/*", generations=3) == [("b/1", 3), ("b/5", 3)]
    assert places(tags={"arm": "b"}, generations="3-3") == [("b/1", 3), ("b/5", 3)]
    even = [("a/2", 0), ("a/2", 2), ("a/2", 4)]
    assert places(["a/2", "c*"], generations=range(0, 99, 2)) == even
    assert places("a/2", generations=":2") == even
    assert {row["generation"] for row in two_arms.curves(generations="1-2")} == {1, 2}
    assert places([]) == places(tags={"arm": []}) == []
    assert places(tags={"arm": ["a", "b", "c"]}) == places()


def test_a_tags_value_counts_only_under_its_own_key(catalogue):
    catalogue.run("first", {"arm": 1, "seed": 2})
    catalogue.run("second", {"arm": 2, "seed": 1})
    assert [row["run"] for row in catalogue.runs(tags={"arm": 1})] == ["first"]


def test_summaries_agree_with_pandas(two_arms):
    for measure, epsilon, rows in [
        ("clusters", None, two_arms.history()),
        ("bound", 0.3, two_arms.curves(epsilon=0.3)),
    ]:
        wanted = pd.DataFrame(rows).groupby(["arm", "generation"])[measure].describe()
        found = pd.DataFrame(two_arms.summary(measure, "arm", epsilon=epsilon))
        assert list(zip(found["group"], found["generation"], strict=True)) == list(wanted.index)
        assert np.allclose(
            found[["runs", "q1", "median", "q3"]], wanted[["count", "25%", "50%", "75%"]]
        )


def test_bad_queries_and_names_are_explained(catalogue):
    analyze(catalogue.run("a/0", {"arm": "a"}), random_errors(0), 0)
    for ask, message in [
        (lambda: catalogue.history("a/9"), "no run named 'a/9'"),
        (lambda: catalogue.history(tags={"amr": "a"}), "tag 'amr'; the tags are arm"),
        (lambda: catalogue.history(generations="five"), "generations must be"),
        (lambda: catalogue.curves(epsilon=0.33), "on no stored curve"),
        (lambda: catalogue.summary(by="leg"), "tag 'leg'"),
        (lambda: catalogue.run("x", {"k": 1}), "field's name"),
        (lambda: catalogue.run("a\0b"), "printable"),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()


def test_tagging_and_deleting_touch_only_the_run_of_that_very_name(catalogue):
    for name in ("a*", "ab"):
        analyze(catalogue.run(name, {"old": 1}), random_errors(0), 0)
    catalogue.tag("ab", {"new": 2}, remove=["old"])
    assert [(run["old"], run["new"]) for run in catalogue.runs()] == [("1", None), (None, "2")]
    assert [run["run"] for run in catalogue.runs("a*")] == ["a*"]
    catalogue.delete("a*")
    assert {row["run"] for row in catalogue.curves()} == {"ab"}


def test_recording_copies_the_matrix_and_raises_a_conflict_at_once(catalogue):
    errors = random_errors(0)
    with catalogue.run("r") as run:
        assert (run.select(errors, seed=1, generation=0) == lq.select(errors, seed=1)).all()
        run.record(errors, 1)
        errors[:] = 0
    assert [row["distinct"] for row in catalogue.history("r")] == [30, 30]
    with pytest.raises(lq.ConflictError):
        run.record(errors, 1)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_have_connections_and_threads_of_their_own(catalogue):
    run = catalogue.run("r")

    def record(first):
        for generation in range(first, first + 5):
            run.record(random_errors(generation), generation)
            run.wait()
            assert catalogue.history("r", generations=generation)[0]["generation"] == generation

    record(0)
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=record, args=[first], daemon=True) for first in (5, 10)]
    for child in children:
        child.start()
    record(15)
    eventually(lambda: all(child.exitcode is not None for child in children))
    assert [child.exitcode for child in children] == [0, 0]
    assert len(catalogue.history("r")) == 20


def test_open_run_and_history_share_the_default_database(tmp_path):
    assert lq.history() == []
    assert not list(tmp_path.iterdir())
    with lq.open_run("r") as run:
        run.analyze([[0, 1], [1, 0]], generation=3)
    assert lq.history("r")[0]["generation"] == 3
    assert (tmp_path / "lexiclique.db").stat().st_mode & 0o077 == 0
