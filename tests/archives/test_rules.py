"""Files as people really save them; which columns are cases; partial generations; names."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import lexiclique as lq
from lexiclique.graphs.dimacs import read_dimacs
from support import DATA, read

CLEAN = "generation,e0,e1\n0,1,2\n0,3,4\n1,5,6\n1,7,8\n"
NAN, INF = np.nan, np.inf


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.upper(),
        "e1,e0,generation\n2,1,0\n4,3,0\n6,5,1\n8,7,1\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "My experiment\n\n" + CLEAN,
        "Results,,\n" + CLEAN,
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
        CLEAN.replace("1,5", "generation,e0,e1\n1,5"),
    ],
)
def test_a_saved_file_reads_as_the_clean_one(text):
    assert read(text) == {0: [[1, 2], [3, 4]], 1: [[5, 6], [7, 8]]}


def test_numbers_are_read_however_they_are_written():
    cells = {
        "2.5E8": 2.5e8,
        "1/3": 1 / 3,
        "1e+06": 1e6,
        "Infinity": INF,
        "-Inf": -INF,
        "NaN": NAN,
        "NA": NAN,
        "": NAN,
        "9" * 400: INF,
        "12N": 12,
        "##-Inf": -INF,
        "TRUE": 1,
        "false": 0,
    }
    header = ",".join(f"TC{case}" for case in range(len(cells)))
    [row] = read(f"{header}\n{','.join(cells)}\n")[0]
    assert np.array_equal(row, list(cells.values()), equal_nan=True)
    assert read(f"e0,e1\n{2**53 + 1},1e2\n") == {0: [[2**53 + 1, 100]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        (CLEAN.replace("3,4", "3"), "line 3, column 3"),
        (CLEAN.replace("3,4", "3,4,5"), "line 3, column 4"),
        (CLEAN.replace("3,4", "3,four"), r"line 3, column 3 \(e1\): 'four'"),
        (CLEAN.replace("1,5", "x,5"), "line 4: the generation is 'x'"),
        (CLEAN.replace("1,5", "0.5,5"), "line 4: the generation is '0.5'"),
        ("gen,errors\n0,[1 2]\n0,[1 2 3 4]\n", "line 3: an individual has 4 errors"),
        ("uuid,generation,total-error\na,0,3\n", ":test-case-errors among its :csv-columns"),
        ("train0,train1,test0,test1\n1,2,3,4\n", "ambiguous .* columns="),
        ("0,1,2\n3,4,5\n", "header=True or header=False"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("1,2,3,4\n.5,.1,.2,.3\n", "header=True or header=False"),
        ("1,oops,,,,\n1,2,3,4,5,6\n1,2,3,4,5,6\n", "line 1, column 2"),
        ("".join(f"{row},7,7\n" for row in range(9)), "counts the rows; give columns='2:3'"),
        ("id,e0\na,1\nMean,1\n", "line 3: the row .Mean. is no individual"),
        (CLEAN + CLEAN, "line 7: generation 0 starts again"),
        ("gen,seed,e0\n0,1,5\n0,1,6\n0,2,5\n", "more than one seed.* run_columns='seed'"),
        ("iteration,e0,e1\n0,1,2\n", "generation_column="),
        ("add,sort,time,nodes\n1,2,3,4\n", "is it a population.* columns="),
        ("individual,case,error\n0,0,1\n0,1,1\n", "a row for each case"),
        ("gen,nevals,avg,min\n0,9,2,1\n", "no column holds errors"),
        ("gen,best,worst\n0,1,2\n1,1,2\n", "one row for each generation"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(text, message):
    with pytest.raises(ValueError, match=f"run.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.csv", 'errors,nodes,time\n"[1, 2]",9,9\n"[3, 4]",9,9\n'),
        ("run.csv", "x,y\n1,2\n3,4\n"),
        ("run.csv", 'name,e0,e1,size\n5" a,1,2,9\n6" b,3,4,9\n'),
        ("run.jsonl", '{"e0": 1, "e1": 2, "genome": [7]}\n{"e0": 3, "e1": 4, "genome": [8]}\n'),
        ("run.jsonl", '{"generation": 0, "errors": [[1, 2], [3, 4]]}\n'),
    ],
)
def test_the_cases_are_told_from_other_columns(name, text):
    assert read(text, name) == {0: [[1, 2], [3, 4]]}


@pytest.mark.parametrize(
    "name", ["run.csv.gz", "run.csv.zst", "run.csv.xz", "run.npz", "run.parquet"]
)
def test_a_corrupt_file_is_named(name):
    starts = {"gz": b"\x1f\x8b\x08\0", "zst": b"\x28\xb5\x2f\xfd", "xz": b"\xfd7zXZ\0"}
    with pytest.raises(ValueError, match=name):
        read(starts.get(name.split(".")[-1], b"") + bytes(range(255, 0, -1)), name)


def test_a_folder_passes_over_other_files_and_a_last_one_that_is_short():
    for generation, rows in enumerate([3, 3, 2]):
        Path(f"gen_{generation}.csv").write_text("e0,e1\n" + "1,2\n" * rows)
    Path("config.json").write_text('{"population": 1000, "mutation": 0.1}')
    with pytest.warns(lq.ArchiveWarning) as caught:
        assert [generation.number for generation in lq.read_archive(".")] == [0, 1]
    assert len(caught) == 2


def test_the_keys_of_an_npz_name_runs_and_generations():
    np.savez("seeds", seed_1=[[1]], seed_2=[[2]])
    np.savez("stack", errors=[[[1]], [[2]]], generations=[0, 10])
    assert [(g.run, g.number) for g in lq.read_archive(".")] == [
        ("seeds/seed_1", 0),
        ("seeds/seed_2", 0),
        ("stack", 0),
        ("stack", 10),
    ]


def test_options_settle_what_is_ambiguous():
    text = "step,train0,train1,test0\n4,1,2,3\n5,4,5,6\n"
    for columns in ("train*", "train0:train1", ["train0", "train1"]):
        found = read(text, columns=columns, generation_column="step", generations=[5])
        assert found == {5: [[4, 5]]}
    Path("runs.csv").write_text("seed,e0\n1,5\n2,5\n")
    assert [g.run for g in lq.read_archive("runs.csv", run_columns="seed")] == ["runs/1", "runs/2"]
    assert read("0,1,2\n3,4,5\n", header=False) == {0: [[0, 1, 2], [3, 4, 5]]}


@pytest.mark.parametrize("ending", ["2,1,1\n", "2,1,1\n2,1", "2,1,1\n2,1,"])
def test_a_partial_generation_is_reported_and_left_out(ending):
    with pytest.warns(lq.ArchiveWarning, match="generation 2 is left out"):
        assert list(read(CLEAN + ending)) == [0, 1]
    assert read(CLEAN + ending, keep_partial=True)[2] == [[1, 1]]


def test_a_generation_that_may_have_been_written_twice_is_reported():
    with pytest.warns(lq.ArchiveWarning, match="generation 1 is twice the size"):
        read(CLEAN + "1,5,6\n1,7,8\n")


@pytest.mark.filterwarnings("ignore::lexiclique.ArchiveWarning")
@pytest.mark.parametrize("name", ["clojush.csv", "clojush.json", "clojush.csv.gz"])
def test_a_log_cut_anywhere_gives_only_whole_generations(name):
    data = (DATA / "archives/formats" / name.removesuffix(".gz")).read_bytes()
    data = gzip.compress(data) if name.endswith(".gz") else data
    whole = read(data, name)
    ends = [*np.random.default_rng(0).integers(len(data) // 2, len(data), 30), len(data) - 2]
    cuts = [read(data[:end], name) for end in ends]
    assert all(cut.items() <= whole.items() for cut in cuts)
    assert sum(0 in cut for cut in cuts) > 20


def test_numpy_files_are_never_unpickled_or_trusted():
    np.save("objects.npy", np.array([[{}]]))
    with pytest.raises(ValueError, match="unpickled"):
        list(lq.read_archive("objects.npy"))
    with Path("huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        )
    with pytest.raises(lq.TooLargeError):
        list(lq.read_archive("huge.npy"))


def test_a_folder_is_sorted_into_runs():
    names = ["a/gen_10", "a/gen_7", "b/seed_1", "b/seed_2", "mut0.05", "mut0.10", "__MACOSX/gen_1"]
    for name in names:
        path = Path(f"results/{name}.npy")
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, [[1]])
    for litter in (".DS_Store", "notes.txt"):
        Path("results", litter).write_text("not data")
    Path("results/table.csv").write_text("run,gen,e0\nx,3,1\ny,3,1\n")
    assert [(g.run, g.number) for g in lq.read_archive("results")] == [
        ("results/a", 7),
        ("results/a", 10),
        ("results/b/seed_1", 0),
        ("results/b/seed_2", 0),
        ("results/mut0.05", 0),
        ("results/mut0.10", 0),
        ("results/table/x", 3),
        ("results/table/y", 3),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("e 1 2", "line 1: expected 'p edge"),
        ("p edge 2 1\ne 1 3", "line 2: the vertices run"),
        ("p edge 2 1\ne 0 1", "line 2: the vertices run"),
        ("p edge 3 3\ne 1 2", "declares 3 edges"),
        ("p edge 999999999 0", "limit"),
    ],
)
def test_a_bad_graph_is_named_with_its_cause(text, message):
    Path("graph.clq").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_dimacs(Path("graph.clq"))


def test_a_graph_may_count_each_edge_in_both_directions():
    Path("graph.clq").write_text("p edge 2 2\ne 1 2\n")
    assert read_dimacs(Path("graph.clq")).tolist() == [[False, True], [True, False]]
