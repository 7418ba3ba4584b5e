"""Rows as JSON, CSV and Parquet, read back by other programs."""

import io
import json

import pandas as pd
import polars as pl
import pytest

from lexiclique.charts.script import javascript
from lexiclique.results.exports import export

READERS = {
    "json": json.load,
    "csv": lambda file: pd.read_csv(file).to_dict("records"),
    "parquet": lambda file: pl.read_parquet(file).to_dicts(),
}


def round_trip(rows, form):
    data = b"".join(export(rows, form, columns=["run"]))
    return READERS[form](io.BytesIO(data))


@pytest.mark.parametrize("form", READERS)
@pytest.mark.parametrize("count", [0, 1, 4_001])
def test_any_number_of_rows_is_read_back(form, count):
    rows = [{"run": "r", "generation": number, "exact": number % 2 == 0} for number in range(count)]
    assert round_trip(rows, form) == rows


@pytest.mark.parametrize("formula", ["=A1", "+A1", "-A1", "@A1", " =A1", "-1+A1"])
def test_csv_disarms_text_that_a_spreadsheet_would_run(formula):
    assert round_trip([{"run": formula}], "csv") == [{"run": f"'{formula}"}]


def test_the_charts_script_is_the_same_from_the_cache_and_without_one(tmp_path, monkeypatch):
    script = javascript.__wrapped__  # past the copy in memory
    assert "vegaEmbed" in script()
    from_cache = script()
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert script() == from_cache
