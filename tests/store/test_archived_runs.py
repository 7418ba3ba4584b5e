"""An archive and its stored run: the same file is the same run, and nothing is spliced."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

import lexiclique as lq
from support import random_errors


def write_log(path, seeds, rows=6):
    """A generation for each seed. Its errors have two digits, so that a cut can spoil one."""
    lines = [
        f"{generation},{','.join(map(str, row))}\n"
        for generation, seed in enumerate(seeds)
        for row in random_errors(seed, rows, 3) + 10
    ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("generation,e0,e1,e2\n" + "".join(lines))


def stored(catalogue, run):
    """By generation, a figure that tells the seeds' matrices apart."""
    return {row["generation"]: row["evaluations"] for row in catalogue.history(run)}


def as_analyzed(seeds):
    return {g: lq.analyze(random_errors(seed, 6, 3)).evaluations for g, seed in enumerate(seeds)}


def test_another_experiment_under_the_same_name_changes_nothing(catalogue, monkeypatch):
    write_log("a/logs/run1.csv", [0, 1])
    write_log("b/logs/run1.csv", [0, 1])
    monkeypatch.chdir("a")
    before = catalogue.analyze("logs")
    monkeypatch.chdir("../b")
    with pytest.raises(lq.ConflictError, match=r"another file.*prefix"):
        catalogue.analyze("logs", tags={"selection": "tournament"})
    assert catalogue.history() == before
    catalogue.analyze("logs/*.csv", prefix="b/")
    assert [run["run"] for run in catalogue.runs()] == ["b/logs/run1", "logs/run1"]


def test_the_same_file_is_the_same_run_from_anywhere_and_after_a_move(catalogue, monkeypatch):
    write_log("a/logs/run1.csv", [0, 1])
    catalogue.analyze(Path("a/logs"))
    monkeypatch.chdir("a/logs")
    write_log("run1.csv", [0, 1, 2])
    Path("run1.csv.gz").write_bytes(gzip.compress(Path("run1.csv").read_bytes()))
    Path("run1.csv").unlink()
    catalogue.analyze(["run1.csv.gz"])
    monkeypatch.chdir("../..")
    Path("moved").mkdir()
    shutil.move("a", "moved")
    monkeypatch.chdir("moved")
    catalogue.analyze("a/logs")
    assert [(run["run"], run["generations"]) for run in catalogue.runs()] == [("a/logs/run1", 3)]


def test_a_log_that_differs_only_later_fills_no_gap(catalogue):
    write_log("run.csv", [0, 1, 2, 3])
    before = catalogue.analyze("run.csv", generations=":3")
    write_log("run.csv", [0, 11, 12, 13, 14])
    with pytest.raises(lq.ConflictError, match="generation 3"):
        catalogue.analyze("run.csv", tags={"arm": "other"})
    assert catalogue.history() == before


def test_replace_makes_the_run_equal_its_archive(catalogue):
    write_log("run.csv", range(6))
    catalogue.analyze("run.csv")
    write_log("run.csv", [10, 11, 12])
    catalogue.analyze("run.csv", replace=True, generations="2-4")
    assert stored(catalogue, "run") == as_analyzed([0, 1, 12]) | {5: as_analyzed([5])[0]}
    catalogue.analyze("run.csv", replace=True)
    assert stored(catalogue, "run") == as_analyzed([10, 11, 12])

    write_log("run.csv", [20, 21, 22])
    Path("run.csv").write_text(Path("run.csv").read_text() + "3,oops,1,1\n" * 6)
    with pytest.raises(lq.InputError, match="oops"):
        catalogue.analyze("run.csv", replace=True)
    assert stored(catalogue, "run") == as_analyzed([10, 11, 12])


def test_replace_deletes_nothing_of_a_run_with_another_tag(catalogue):
    write_log("run.csv", [0, 1])
    before = catalogue.analyze("run.csv", tags={"arm": "a"})
    write_log("run.csv", [10])
    with pytest.raises(lq.ConflictError, match="tagged arm=a"):
        catalogue.analyze("run.csv", tags={"arm": "b"}, replace=True)
    assert catalogue.history() == before


def test_replacing_one_file_of_a_series_leaves_the_others():
    Path("run").mkdir()
    for generation in range(3):
        np.save(f"run/gen_{generation}", random_errors(generation, 6, 3))
    database = lq.Database()
    database.analyze("run")
    np.save("run/gen_1", random_errors(11, 6, 3))
    database.analyze("run/gen_1.npy", replace=True)
    assert stored(database, "run") == as_analyzed([0, 11, 2])
    Path("run/gen_2.npy").unlink()
    database.analyze("run", replace=True)
    assert stored(database, "run") == as_analyzed([0, 11])


@pytest.mark.filterwarnings("ignore::lexiclique.ArchiveWarning")
def test_a_log_that_is_analyzed_while_it_grows_ends_as_if_analyzed_once():
    write_log("whole.csv", [0, 1])
    text, database = Path("whole.csv").read_text(), lq.Database()
    for end in range(text.index("\n0,", 30), len(text) + 1):
        Path("run.csv").write_text(text[:end])
        try:
            database.analyze("run.csv")
        except lq.InputError as error:
            assert "no generation" in str(error)
    assert stored(database, "run") == as_analyzed([0, 1])


@pytest.mark.filterwarnings("ignore::lexiclique.ArchiveWarning")
@pytest.mark.parametrize("ending", ["\n", ""])
def test_a_longer_generation_that_starts_otherwise_has_not_grown(ending):
    database = lq.Database()
    Path("run.csv").write_text(f"gen,e0,e1\n0,1,2\n0,3,4{ending}")
    before = database.analyze("run.csv")
    Path("run.csv").write_text("gen,e0,e1\n0,9,9\n0,3,4\n0,5,6\n")
    with pytest.raises(lq.ConflictError, match="different matrix"):
        database.analyze("run.csv")
    assert database.history() == before


def test_analyzing_again_adds_measures_and_logged_values(catalogue):
    Path("run.csv").write_text("gen,size,e0,e1\n0,10,0,1\n0,20,1,0\n")
    assert catalogue.analyze("run.csv", measures=["clusters"])[0]["k"] is None
    assert catalogue.analyze("run.csv")[0]["k"] == 2
    assert catalogue.analyze("run.csv", log="size")[0]["size"] == 15


def test_archives_matrices_are_kept_only_on_request(catalogue):
    write_log("run.csv", [0])
    catalogue.analyze("run.csv")
    assert catalogue.runs()[0]["kept_bytes"] == 0
    catalogue.analyze("run.csv", keep_errors=True)
    assert (catalogue.errors("run", 0) == random_errors(0, 6, 3) + 10).all()
