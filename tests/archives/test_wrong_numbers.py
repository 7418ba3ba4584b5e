"""Never a plausible matrix of the wrong numbers: the one that was written, or a refusal."""

import io
import json
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import lexiclique as lq
from lexiclique import limits
from lexiclique.graphs.dimacs import read_dimacs
from lexiclique.tables.cells import kind_of, parse_number, split_list
from support import DATA, cli, read

FAULTS = DATA / "faults"
THREE = [[0, 1, 2], [2, 1, 0], [1, 1, 1]]


def read_fault(name, **options):
    return read((FAULTS / name).read_bytes(), name, **options)


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("numpy-scalars.csv", THREE),
        ("bare-list.csv", [[0, 1, 2], [4, 1, 1], [2, 1, 0]]),
        ("semicolon-in-text.csv", [[1, 2], [2, 1]]),
        ("list-among-numbers.csv", [[1, 0, 1], [0, 1, 1]]),
        ("clojush.edn", THREE[:2]),
    ],
)
def test_other_programs_files_are_read(name, errors):
    assert read_fault(name) == {0: errors}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("time-series.csv", "table of statistics"),
        ("ancestors.csv", "no column holds errors"),
        ("no-generation.csv", "line 4: location starts again.*:generation among Clojush's :csv-c"),
        ("triangle.mtx", "Matrix Market"),
    ],
)
def test_what_is_no_population_is_refused(name, message):
    with pytest.raises(lq.InputError, match=message):
        read_fault(name)


def test_in_a_folder_what_is_no_population_is_passed_over():
    for name in ("time-series.csv", "ancestors.csv", "clojush.edn"):
        shutil.copy(FAULTS / name, ".")
    assert cli("analyze", ".").stderr.count("Passed over") == 2
    assert [row["run"] for row in lq.history()] == ["clojush"]


@pytest.mark.parametrize(
    "write",
    [
        repr,
        lambda row: str(np.array(row, float)),
        lambda row: repr(np.array(row, np.float32)),
        lambda row: repr(tuple(map(np.int64, row))),
        lambda row: f"c({', '.join(map(str, row))})",
        lambda row: f"[ {' '.join(map(str, row))} ]",
        lambda row: " ".join(map(str, row)),
        lambda row: ";".join(map(str, row)),
    ],
)
@pytest.mark.parametrize("name", ["errors", "fitness", "test_scores"])
def test_lists_however_they_are_written(write, name):
    frame = pd.DataFrame({"id": range(3), "ancestor_list": "[NONE]", "origin_time": 4, "loss": 3.5})
    frame[name] = list(map(write, THREE))
    assert read(frame.to_csv(index=False)) == {0: THREE}
    assert read(frame.to_json(orient="records", lines=True), "run.jsonl") == {0: THREE}
    assert lq.elitize(frame).tolist() == lq.elitize(THREE).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("loss,errors\n1,[0. 1. ... 5.]\n2,[1. 1. ... 0.]\n", "line 2: its list of errors is cut"),
        ("loss,outcome\n1,[0 1 ... 5]\n2,[1 1 ... 0]\n", "ambiguous .outcome; or loss"),
        ("x,y,errors\n1,2,<array>\n3,4,<array>\n", "line 2, case 0"),
        ("e0,e1,x\n1 ms,2 ms,3\n1 ms,2 ms,4\n", "ambiguous .e0, e1; or x"),
        ("time,e0,e1\n0,1,2\n0,2,1\n5,1,1\n5,2,2\n", "is time the generation"),
        (",e0,e1\n0,1,2\n1,2,1\n0,1,1\n1,2,2\n", "the index starts again"),
        ("gen,location,e0\n0,0,1\n0,1,2\n0,0,3\n0,1,4\n", "a restart wrote it twice"),
        ("uuid,TC0,TC1\na,1,2\nb,2,1\n", ":generation among"),
        ("update,task0,task1\n0,1,2\n1,2,3\n", "table of statistics"),
        ("parent1,parent2\n1,2\n3,4\n", "no column holds errors"),
        ("q1,median,q3\n1,2,3\n2,3,4\n", "is it a population"),
        ("id,destruction_time,scores\n0,7,[1 2]\n1,inf,[2 1]\n", "dead ancestors"),
        ("e0,e1\n,\n1,2\n", "line 2 is an empty row.*empty_rows='failed'"),
        ("e0,e1\n1,2\n,\n", "line 3 is an empty row"),
        ("e0;e1\n1.000;2\n", "1.000 could have a decimal mark"),
        ("e0;e1\n1,5;2.5\n", "2.5 does not fit"),
        ("# Avida task data\n# 1: Update\n0 1 2\n", "an Avida data file"),
        (b"SQLite format 3\0", "a database"),
    ],
)
def test_a_doubtful_file_is_refused_with_what_is_in_doubt(text, message):
    with pytest.raises(lq.InputError, match=message):
        read(text)


def test_a_json_log_without_errors_names_its_setting():
    line = json.dumps([{"total-error": 3, "generation": 0, "size": 9}] * 2)
    with pytest.raises(lq.InputError, match=":log-fitnesses-for-all-cases"):
        read(line + "\n", "log.json")


def test_questions_use_the_words_of_the_command_line_there():
    Path("run.csv").write_text("a0:a1:b0:b1\n1:2:3:4\n")
    assert "give --columns" in cli("select", "run.csv", "--separator", ":", status=1).stderr
    assert cli("select", "run.csv", "--separator", ":", "--columns", "a*").stdout == "0\n"


def test_what_options_and_evidence_settle():
    failed = read("e0,e1\n,\n1,2\n,\n", empty_rows="failed")[0]
    assert np.array_equal(failed, [[np.nan] * 2, [1, 2], [np.nan] * 2], equal_nan=True)
    assert read("e0,e1\n,\n1,2\n", empty_rows="skip") == {0: [[1, 2]]}
    assert read("e0;e1\n1.000;2,5\n1.200.000,5;3\n") == {0: [[1000, 2.5], [1200000.5, 3]]}
    assert read("e0;e1\n1.000;0.500\n") == {0: [[1, 0.5]]}
    assert read("e0\te1\n1.000\t2\n", decimal=",") == {0: [[1000, 2]]}
    assert read("update,e0\n0,1\n0,2\n10,3\n10,4\n") == {0: [[1], [2]], 10: [[3], [4]]}


def test_a_last_number_that_may_be_cut_is_reported():
    with pytest.warns(lq.ArchiveWarning, match="line 3, the last, has no line break"):
        assert read("gen,e0,e1\n0,1,2\n0,3,4") == {0: [[1, 2], [3, 4]]}
    with warnings.catch_warnings(action="error"):  # the total vouches for it
        assert read("gen,total-error,TC0,TC1\n0,3,1,2\n0,7,3,4") == {0: [[1, 2], [3, 4]]}


def test_edn_with_programs_that_edn_does_not_allow():
    program = r'(exec_if \( \" ":errors [9]" 1a/b/ (in1 [2]))'
    lines = [
        f"#clojush/individual{{:program {program}, :errors ({errors}), :generation {generation}}}\n"
        for generation, errors in [(0, "1N 1/2"), (0, "##Inf 2.5E8"), (1, "Infinity 0"), (1, "1 1")]
    ]
    text = "#clojush/run{:error-function #object[f 0x1f]}\n" + "".join(lines)
    assert read(text, "log.edn") == {0: [[1, 0.5], [np.inf, 2.5e8]], 1: [[np.inf, 0], [1, 1]]}
    with pytest.warns(lq.ArchiveWarning, match="generation 1 is left out"):
        assert list(read(text[:-30], "log.edn")) == [0]


def test_columns_are_brought_along_as_logged_values():
    Path("run.csv").write_text("gen,size,test_error,e0\n0,10,4,1\n0,20,4,2\n0,NA,4,3\n")
    [row] = lq.Database().analyze("run.csv", log="size,test_error")
    assert (row["size"], row["test_error"], row["cases"]) == (15, 4, 1)


def test_an_npz_numbers_its_generations_only_where_it_is_clear():
    def numbers(**members):
        np.savez("run", **members)
        return [generation.number for generation in lq.read_archive("run.npz")]

    one, three = np.ones((2, 2)), np.ones((3, 2, 2))
    assert numbers(errors_f32=one) == numbers(errors_1000x200=one) == [0]
    assert numbers(errors_7=one) == numbers(errors_f32=one, generation=7) == [7]
    assert numbers(errors=three, generations=[0.0, 10.0, 20.0]) == [0, 10, 20]
    for wrong in ([0, 10], [0, 0.5, 1], [0, 0, 1], ["a", "b", "c"]):
        with pytest.raises(lq.InputError, match="generations"):
            numbers(errors=three, generations=wrong)


def test_any_damage_to_an_npz_is_that_files_failure():
    file = io.BytesIO()
    np.savez_compressed(file, errors=THREE)
    whole, refusals = file.getvalue(), 0
    for place in range(len(whole)):
        damaged = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        try:
            assert read(damaged, "run.npz") == {0: THREE}
        except lq.InputError:
            refusals += 1
    assert refusals > len(whole) / 2


@pytest.mark.parametrize("name", ["run.csv.zst", "run.edn.zst", "run.parquet.zst"])
def test_an_endless_line_is_refused(name):
    with zstandard.open(name, "wb") as file:
        for _ in range(4):
            file.write(b"1" * limits.LINE_LENGTH)
    with pytest.raises(lq.InputError, match=r"limit of 100,000,000|not a readable Parquet"):
        list(lq.read_archive(name))


def test_graphs_in_other_formats_are_named_and_optional_lines_allowed():
    for name, message in [("binary.clq.b", "binary DIMACS"), ("triangle.mtx", "Matrix Market")]:
        with pytest.raises(lq.InputError, match=message):
            read_dimacs(FAULTS / name)
    Path("graph.clq").write_text("p edge 2 1\nd 2 L2\nv 0.5 0.5\nx SEED 1\ne 1 2\n")
    assert read_dimacs(Path("graph.clq")).sum() == 2


NUMBERS, TEXTS = st.integers(0, 9), st.text('ab;|, "\t1', max_size=5).map("x{}".format)
STRAY = {
    **dict.fromkeys(["id", "total_error", "size", "age", "loss", "novelty", "score_AVE"], NUMBERS),
    **dict.fromkeys(["parent1", "parent2", "Fitness", "eval_time", "mystery", "b0"], NUMBERS),
    **dict.fromkeys(["program", "note", "uuid"], TEXTS),
    "parents": st.sampled_from(["3;4", "5|6", "[1, 2]", "7"]),
    "genome": st.just("[1, 0, 1]"),
    "behavior": st.just("0.5 0.25"),
}


@settings(max_examples=400)
@given(st.data())
def test_a_table_with_stray_columns_is_read_right_or_refused(data):
    shape = st.tuples(st.integers(1, 3), st.integers(2, 4), st.integers(2, 4))
    run = data.draw(arrays(float, shape, elements=st.sampled_from([0, 1, 2.5, 1000, np.nan])))
    rows = np.concatenate(run)
    form = data.draw(st.sampled_from(["e", "TC", "case_", "V", "errors", "scores", "outcome"]))
    if form in ("errors", "scores", "outcome"):  # one column of lists
        join = data.draw(st.sampled_from([str, lambda row: ",".join(map(str, row))]))
        columns = {form: [join(row) for row in rows.tolist()]}
    else:
        columns = {f"{form}{case}": values for case, values in enumerate(rows.T)}
    clock = data.draw(st.sampled_from(["generation", "Gen", "update", "step", "time"]))
    columns[clock] = np.repeat(range(len(run)), run.shape[1])
    for name in data.draw(st.lists(st.sampled_from(list(STRAY)), unique=True, max_size=4)):
        columns[name] = data.draw(st.lists(STRAY[name], min_size=len(rows), max_size=len(rows)))
    frame = pd.DataFrame(columns)[data.draw(st.permutations(list(columns)))]
    separator = data.draw(st.sampled_from(",;\t|"))
    decimal = data.draw(st.sampled_from(".,")) if separator != "," else "."
    text = frame.to_csv(sep=separator, decimal=decimal, index=data.draw(st.booleans()))
    try:
        found = read(text)
    except lq.InputError:
        is_plain = form in ("TC", "errors") and clock in ("generation", "Gen", "update")
        assert not is_plain or "parents" in columns or np.isnan(run).any(), text
    else:
        assert np.array_equal(list(found.values()), run, equal_nan=True), text


@settings(max_examples=500)
@given(st.text("0123456789.,;eE+-/ []()nNpaif#_\x01", max_size=20))
def test_the_cell_parsers_take_any_text(text):
    kind_of([text])
    assert all(isinstance(item, str) for item in split_list(text))
    try:
        wanted = float(text.replace("_", "?"))
    except ValueError:
        return
    number = parse_number(text)
    if number is None:
        assert re.search(r"\+nan|e[+-]?\d{10}", text.lower()), "Python reads it as a number"
    else:
        assert np.array_equal(float(number), wanted, equal_nan=True)


def test_a_list_with_decimal_commas_is_not_read_as_twice_the_cases():
    with pytest.raises(lq.InputError, match=r"line 2.*decimal commas"):
        read("gen;errors\n" + "0;1,5|2,5\n" * 2)


def test_a_case_that_appears_late_is_not_dropped():
    early, late = '{"gen":0,"TC0":1,"TC1":2}\n', '{"gen":1,"TC0":1,"TC1":2,"TC2":3}\n'
    with pytest.raises(lq.InputError, match=r"line 51.*TC2"):
        read(early * 50 + late * 50, "run.jsonl")


def test_parquet_cases_of_different_types_keep_their_values():
    pl.DataFrame({"e0": [1, 2], "e1": [0.5, 3.0]}).write_parquet("run.parquet")
    [generation] = lq.read_archive("run.parquet")
    assert generation.errors.tolist() == [[1, 0.5], [2, 3]]
