import io
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lexiclique as lq
from support import COMMAND, DATA, cli, cli_in_background, eventually, hard_errors, random_errors

FORMATS = DATA / "archives/formats"


def rows_of(*arguments, **options):
    return json.loads(cli(*arguments, "--format", "json", **options).stdout)


def test_each_format_of_one_run_gives_the_same_rows():
    shutil.copytree(FORMATS, "formats")
    rows = rows_of("analyze", "formats", "--tag", "arm==é")
    assert rows == rows_of("history") == lq.history()
    names = [row.pop("run") for row in rows]
    assert names[::3] == ["formats/clojush.csv", "formats/clojush.json", "formats/r-resaved"]
    assert rows[:3] == rows[3:6] == rows[6:]
    assert (rows[0]["arm"], rows[0]["folder"]) == ("=é", "formats")


def test_a_bad_file_stops_no_other_and_a_grown_log_is_continued():
    lines = ["generation,e0,e1\n", *(f"{g},{g},1\n{g},1,0\n" for g in range(4))]
    Path("good.csv").write_text("".join(lines[:3]))
    Path("bad.csv").write_text("e0,e1\n1,2\n3,oops\n")
    done = cli("analyze", ".", status=1)
    assert "bad.csv: line 3, column 2" in done.stderr
    assert "good.csv: the cases are 2 columns, e0, e1" in done.stderr
    Path("good.csv").write_text("".join(lines))
    cli("analyze", "good.csv")
    assert [row["generation"] for row in lq.history("good")] == [0, 1, 2, 3]
    assert "--replace" in cli("analyze", "good.csv", "--maximize", status=1).stderr
    assert "left as it is" in cli("analyze", "good.csv", "-o", "good.csv", status=1).stderr
    assert "threshold" in cli("analyze", "good.csv", "--threshold", "3", status=1).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_analysis_resumes(how):
    np.save("run.npy", [np.zeros_like(hard_errors()), hard_errors()])
    with cli_in_background("analyze", "run.npy", "--time-limit", 3600) as first:
        eventually(lq.history)
        first.send_signal(how)
        assert first.wait(30) != 0
    assert len(lq.history()) == 1
    done = cli("analyze", "run.npy", "--time-limit", "0.1")
    assert [row["exact"] for row in lq.history()] == [True, False]
    assert "unproved k: 1" in done.stderr


def test_two_commands_write_to_one_database_at_once(database_url):
    for name in "abc":
        np.save(name, [random_errors(seed) for seed in range(40)])
    commands = [
        [COMMAND, "analyze", own, "c.npy", "--database", database_url] for own in ("a.npy", "b.npy")
    ]
    processes = [subprocess.Popen(command) for command in commands]
    assert [process.wait(100) for process in processes] == [0, 0]
    assert len(lq.history(database=database_url)) == 120


def test_commands_give_the_same_rows_through_a_service(service, monkeypatch):
    monkeypatch.setenv("LEXICLIQUE_TOKEN", service.token)
    np.save("remote.npy", [random_errors(seed) for seed in range(9)])
    local = rows_of("analyze", "remote.npy")
    assert rows_of("analyze", "remote.npy", "--server", service.url, "--in-flight", "3") == local
    monkeypatch.setenv("LEXICLIQUE_URL", service.url)
    assert rows_of("history", "remote") == local
    job = service.client().analyze(hard_errors(), time_limit=3600)
    assert job.id in cli("jobs").stdout
    assert json.loads(cli("jobs", job.id, "--cancel").stdout)["state"] == "cancelled"


@pytest.fixture
def unproved_run():
    """Its name starts as a spreadsheet's formula does."""
    with lq.open_run("=a") as run:
        run.analyze(hard_errors(), 0, time_limit=0)


def test_an_unproved_k_is_printed_as_an_interval(unproved_run):
    last = lq.Database().curves()[-1]
    assert f"{last['k']}–{last['k_upper']}" in cli("curves", "--epsilon", "0.6").stdout


def test_runs_are_tagged_by_pattern_and_summarized_by_tag(unproved_run):
    cli("tag", "=*", "--tag", "arm=x")
    assert rows_of("summary", "--by", "arm")[0]["group"] == "x"


def test_csv_suits_spreadsheets_and_parquet_holds_the_names_as_they_are(unproved_run):
    text = cli("history", "--format", "csv").stdout
    assert pd.read_csv(io.StringIO(text))["run"].to_list() == ["'=a"]
    assert ",FALSE," in text  # a logical in R, as in pandas
    cli("history", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet")["run"].to_list() == ["=a"]


def test_deleting_asks_first(unproved_run):
    cli("delete", "=a", input="n\n", status=1)
    assert len(rows_of("runs")) == 1
    cli("delete", "=a", input="y\n")
    assert lq.Database().runs() == []


def test_a_table_fits_its_terminal():
    shutil.copy(FORMATS / "clojush.csv", ".")
    screen, terminal = pty.openpty()
    subprocess.run(
        [COMMAND, "analyze", "clojush.csv"],
        stdout=terminal,
        env=os.environ | {"COLUMNS": "70"},
        check=True,
    )
    lines = os.read(screen, 9999).decode().splitlines()
    assert len(lines) == 4
    assert max(map(len, lines)) <= 70


def test_select_prints_the_librarys_parents():
    errors = random_errors(0)
    np.save("population", errors)
    options = ["-n", 9, "--seed", 4, "--method", "epsilon", "--epsilon", 1, "--cases", "0,3"]
    wanted = lq.select(errors, 9, "epsilon", 4, epsilon=1, cases=[0, 3]).tolist()
    assert list(map(int, cli("select", "population.npy", *options).stdout.split())) == wanted
    assert "does not apply" in cli("select", "population.npy", "--alpha", 2, status=1).stderr
    assert "--generation" in cli("select", FORMATS / "clojush.csv", status=1).stderr


def test_clique_numbers_the_vertices_as_the_file_does():
    Path("graph.clq").write_text(
        "c a triangle and a tail\np edge 4 4\ne 2 3\ne 3 4\ne 2 4\ne 1 2\n"
    )
    assert cli("clique", "graph.clq").stdout == "size: 3 (proved maximum)\nmembers: 2 3 4\n"
