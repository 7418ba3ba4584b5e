"""Runs are never spliced or relabelled, and kept matrices can be measured again."""

import gc
import pickle
import threading

import numpy as np
import pytest

import lexiclique as lq
from lexiclique import limits
from lexiclique.store.matrices import choose_surplus
from lexiclique.store.queries import describe_holes
from support import analyze, hard_errors, random_errors


def record(catalogue, name, seeds, tags=None, **options):
    with catalogue.run(name, tags, **options) as run:
        for generation, seed in enumerate(seeds, options.get("restart_at") or 0):
            run.record(random_errors(seed), generation)


def test_a_script_that_is_run_again_is_refused_whole(catalogue):
    record(catalogue, "r", [0, 1, 2], {"arm": "a"})
    before = catalogue.history()
    with pytest.raises(lq.ConflictError, match="tagged arm=a"):
        catalogue.run("r", {"arm": "b"}, restart_at=0)

    again = catalogue.run("r", {"arm": "a", "new": "tag"})
    again.record(random_errors(0), 0)  # the same seed gives the same first generation
    for generation in range(1, 6):
        with pytest.raises(lq.ConflictError, match="restart_at"):
            again.record(random_errors(10 + generation), generation)
    with pytest.raises(lq.ConflictError, match="restart_at"):
        again.log(7, size=3)
    assert catalogue.history() == before


def test_a_restart_drops_what_came_after_its_checkpoint(catalogue):
    record(catalogue, "r", range(6))
    catalogue.run("r").log(5, size=9)
    record(catalogue, "r", [20, 21], restart_at=3)
    record(catalogue, "straight", [0, 1, 2, 20, 21])
    assert [row | {"run": "r"} for row in catalogue.history("straight")] == catalogue.history("r")


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda catalogue: catalogue.delete("r"), id="delete"),
        pytest.param(lambda catalogue: catalogue.delete("r", 0), id="delete a generation"),
        pytest.param(lambda catalogue: catalogue.drop_errors("r"), id="drop errors"),
        pytest.param(lambda catalogue: catalogue.tag("r", remove=["arm"]), id="untag"),
    ],
)
def test_what_is_taken_from_one_run_stays_in_another(catalogue, change):
    for name in ("r", "other"):
        record(catalogue, name, [0], {"arm": "a"})
        catalogue.run(name).log(0, size=3)
    change(catalogue)
    [row] = catalogue.history("other")
    assert (row["arm"], row["size"], row["exact"]) == ("a", 3, True)
    assert (catalogue.errors("other", 0) == random_errors(0)).all()


def test_replacing_a_matrix_drops_its_selection_statistics_and_keeps_logged_values(catalogue):
    with catalogue.run("r") as run:
        run.select(random_errors(0), generation=0)
        run.log(0, size=3)
        run.record(random_errors(1), 0, replace=True)
    [row] = catalogue.history()
    assert row["size"] == 3
    assert "distinct_parents" not in row


def test_a_recording_follows_a_change_of_name(catalogue):
    catalogue.run("taken")
    with catalogue.run("old", {"arm": "a"}) as run:
        run.record(random_errors(0), 0)
        with pytest.raises(lq.ConflictError):
            catalogue.rename("old", "taken")
        catalogue.rename("old", "new")
        run.record(random_errors(1), 1)
    found = [(row["run"], row["arm"], row["exact"]) for row in catalogue.history()]
    assert found == [("new", "a", True)] * 2


def test_the_list_of_runs_shows_holes_and_kept_bytes(catalogue):
    record(catalogue, "r", range(9))
    whole = catalogue.runs()[0]
    catalogue.delete("r", "2-4")
    catalogue.delete("r", 7)
    [run] = catalogue.runs()
    assert (run["generations"], run["missing"], run["holes"]) == (5, 4, "2-4, 7")
    assert 0 < run["kept_bytes"] < whole["kept_bytes"]
    history = catalogue.history()
    catalogue.drop_errors("r")
    assert (catalogue.runs()[0]["kept_bytes"], catalogue.history()) == (0, history)
    with pytest.raises(lq.NotFoundError, match="not kept"):
        catalogue.errors("r", 0)


@pytest.mark.parametrize(
    ("numbers", "holes"),
    [([0, 10, 20, 30, 33], None), ([0, 10, 30, 40], "11-29"), ([0, 5], "1-4"), ([0, 5, 6], "1-4")],
)
def test_a_stride_is_no_hole(numbers, holes):
    assert describe_holes(numbers) == holes


@pytest.mark.parametrize(
    "errors",
    [[[0, 1], [1, 1]], [[200, 3]], [[-1, 3]], [[0.5, np.nan]], [[0.1, -np.inf]], [[2**64 - 1, 0]]],
)
def test_a_kept_matrix_comes_back_exactly_and_wide(catalogue, errors):
    analyze(catalogue.run("r"), errors, 3)
    kept = catalogue.errors("r", 3)
    assert kept.dtype.itemsize == 8
    assert repr(kept.tolist()) == repr(errors)


def test_without_keep_errors_a_matrix_stays_only_until_it_is_proved(catalogue):
    run = catalogue.run("r", keep_errors=False)
    analyze(run, random_errors(0), 0)
    analyze(run, hard_errors(), 1, time_limit=0)
    assert (catalogue.errors("r", 1) == hard_errors()).all()
    with pytest.raises(lq.NotFoundError, match="not kept"):
        catalogue.errors("r", 0)


def test_a_matrix_that_is_sent_twice_stays_for_the_longer_of_the_two_times(catalogue):
    for keep_errors in (True, False):
        analyze(catalogue.run("r", keep_errors=keep_errors), random_errors(0), 0)
    assert (catalogue.errors("r", 0) == random_errors(0)).all()


def test_matrices_are_thinned_evenly_to_the_budget(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_BYTES", 20_000)
    matrices = np.random.default_rng(0).random((60, 20, 10))
    with lq.Database() as database:
        for name, keep in {"all": True, "auto": "auto"}.items():
            with database.run(name, keep_errors=keep) as run:
                for generation, errors in enumerate(matrices):
                    run.analyze(errors, generation, measures=["clusters"])
        kept = list(database.backend.find("auto").matrices)
        assert 15_000 < database.runs("auto")[0]["kept_bytes"] <= 20_000
        assert len(database.backend.find("all").matrices) == len(database.history("auto")) == 60
    assert (kept[0], kept[-1]) == (0, 59)
    assert np.diff(kept).max() <= 2 * 60 / len(kept)


def test_a_matrix_larger_than_the_budget_is_not_kept():
    assert choose_surplus({0: 5, 1: 20}, 10) == [0, 1]


def test_reanalyze_adds_measures_and_epsilons(catalogue):
    run, errors = catalogue.run("r"), random_errors(0)
    analyze(run, errors, 0, measures=["clusters"], threshold=0.3)
    assert catalogue.reanalyze()[0]["k"] is None
    catalogue.reanalyze(epsilons=[0.5])
    [row] = catalogue.reanalyze(
        epsilons=[0.9], measures=["evaluations", "correlation", "similarity"]
    )
    wanted = lq.analyze(errors, threshold=0.3, epsilons=[0.5, 0.9])
    assert (row["clusters"], row["evaluations"]) == (wanted.clusters, wanted.evaluations)
    assert [point["k"] for point in catalogue.curves()] == [point.k for point in wanted.similarity]
    assert analyze(run, errors, 0, threshold=0.3, epsilons=[0.9]) == wanted


def test_reanalyze_with_more_time_narrows_what_is_unproved(catalogue):
    analyze(catalogue.run("hard"), hard_errors(), 0, time_limit=0)

    def gaps():
        return sum(row["k_upper"] - row["k"] for row in catalogue.curves("hard"))

    before = gaps()
    catalogue.reanalyze("hard", time_limit=0.5)
    assert gaps() < before


def test_other_settings_need_replace_and_a_kept_matrix(catalogue):
    record(catalogue, "r", range(3))
    before = catalogue.history()
    with pytest.raises(lq.ConflictError, match="replace"):
        catalogue.reanalyze(threshold=0.5)
    assert catalogue.history() == before

    catalogue.drop_errors("r", 2)
    with pytest.warns(lq.HistoryWarning, match="1 of 'r'"):
        rows = catalogue.reanalyze(replace=True, threshold=0.5, maximize=True)
    for generation in (0, 1):
        wanted = lq.analyze(random_errors(generation), True, threshold=0.5)
        found = rows[generation]
        assert (found["clusters"], found["bound"]) == (wanted.clusters, wanted.bound)
        assert found["best_total_error"] == wanted.best_total_error
    assert rows[2] == before[2]
    with pytest.raises(lq.ConflictError, match="different settings"):
        catalogue.summary()


def test_replacing_the_settings_loses_no_measure(catalogue):
    record(catalogue, "r", [0])
    [before] = catalogue.history()
    [after] = catalogue.reanalyze(replace=True, threshold=0.5, measures=["clusters"])
    assert after == before | {"clusters": lq.count_clusters(random_errors(0), 0.5)}


def test_leaving_a_run_leaves_no_thread(catalogue):
    threads = threading.active_count()
    for number in range(30):
        with catalogue.run(f"run {number}") as run:
            run.record(random_errors(number), 0)
    assert threading.active_count() <= threads


def test_leaving_a_catalogue_waits_even_for_a_run_that_nothing_refers_to(catalogue):
    with pickle.loads(pickle.dumps(catalogue)) as again:
        again.run("dropped").record(hard_errors(), 0, time_limit=0.3)
        gc.collect()
    assert catalogue.history("dropped")[0]["exact"] is False


def test_a_pickle_holds_no_secret(embedded, postgres):
    url = postgres.new_database().replace("postgres@", "postgres:hunter2@")
    for catalogue, secret in [(embedded.client(), embedded.token), (lq.Database(url), "hunter2")]:
        with catalogue:
            assert secret.encode() not in pickle.dumps(catalogue.run("pickled"))
