"""Random populations, written in each format and read back exactly."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import lexiclique as lq
from support import DATA

SHAPES = st.tuples(st.integers(1, 3), st.integers(2, 5), st.integers(2, 6))
RUNS = (
    arrays(np.int64, SHAPES)
    | arrays(np.float64, SHAPES)
    | arrays(np.int64, SHAPES, elements=st.integers(0, 3))
)


def table(run, prefix="e"):
    frame = pd.DataFrame(np.concatenate(run)).add_prefix(prefix)
    frame.insert(0, "generation", np.repeat(range(len(run)), run.shape[1]))
    return frame


def individuals(run):
    return [
        [{"generation": g, "errors": row} for row in rows] for g, rows in enumerate(run.tolist())
    ]


def clojush_csv(run, path):
    frame = table(run, "TC")
    frame.insert(0, "uuid", "5f-1")
    frame.insert(2, "push-program", '("a, b"\n"c" ' + "exec_dup " * 2000 + ")")
    frame.assign(B0=7).to_csv(path, index=False, na_rep="NaN")


def interleaved_csv(run, path):
    """Every generation's first individual, then every second one, and so on."""
    generations, size, _ = run.shape
    order = np.arange(generations * size).reshape(generations, size).T.ravel()
    table(run).iloc[order].to_csv(path, index=False)


WRITERS = {
    "clojush.csv": clojush_csv,
    "pandas.csv": lambda run, path: table(run).to_csv(path),
    "european.csv": lambda run, path: table(run).to_csv(path, sep=";", decimal=",", index=False),
    "table.tsv": lambda run, path: table(run).to_csv(path, sep="\t", index=False, na_rep="NA"),
    "interleaved.csv": interleaved_csv,
    "wide.parquet": lambda run, path: pl.DataFrame(table(run).to_dict("list")).write_parquet(path),
    "lists.parquet": lambda run, path: pl.DataFrame(
        [row for rows in individuals(run) for row in rows]
    ).write_parquet(path),
    "lines.jsonl": lambda run, path: path.write_text(
        "".join(json.dumps(row) + "\n" for rows in individuals(run) for row in rows)
    ),
    "clojush.json": lambda run, path: path.write_text(
        "\n,".join(map(json.dumps, individuals(run))) + "\n"
    ),
    "cube.npy": lambda run, path: np.save(path, run),
    "fortran.npy": lambda run, path: np.save(path, np.asfortranarray(run)),
    "keys.npz": lambda run, path: np.savez(
        path, **{f"gen_{g}": run[g] for g in reversed(range(len(run)))}
    ),
}


def assert_reads_as(path, run):
    read = list(lq.read_archive(path))
    assert [generation.number for generation in read] == list(range(len(run)))
    for generation, errors in zip(read, run, strict=True):
        assert np.array_equal(generation.errors, errors, equal_nan=True)
        assert errors.dtype.kind == "f" or generation.errors.dtype == np.int64


@pytest.mark.parametrize("name", WRITERS)
@given(run=RUNS)
def test_what_is_written_is_read_back(name, run):
    WRITERS[name](run, Path(name))
    assert_reads_as(name, run)


@pytest.mark.parametrize("name", ["clojush.csv", "clojush.json", "cube.npy", "wide.parquet"])
@pytest.mark.parametrize(
    ("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstandard)]
)
def test_a_compressed_file_reads_as_the_plain_one(name, suffix, library):
    run = np.random.default_rng(0).integers(0, 9, (3, 4, 5))
    WRITERS[name](run, Path(name))
    Path(f"{name}.{suffix}").write_bytes(library.compress(Path(name).read_bytes()))
    assert_reads_as(f"{name}.{suffix}", run)


def test_real_files_of_one_run_agree():
    run = [
        generation.errors for generation in lq.read_archive(DATA / "archives/formats/clojush.csv")
    ]
    assert [errors.shape for errors in run] == [(20, 250)] * 3
    assert_reads_as(DATA / "archives/formats/clojush.json", run)
    assert_reads_as(DATA / "archives/formats/r-resaved.csv", run)
