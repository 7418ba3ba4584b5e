"""The API as another language would use it: bodies, limits, errors and the token."""

import gzip
import io

import numpy as np
import polars as pl
import pytest

import lexiclique as lq
from lexiclique.packing import pack_matrix
from lexiclique.remote import protocol
from support import random_errors
from support.servers import Service

NPY = {"Content-Type": "application/x-npy"}
GZIPPED_NPY = NPY | {"Content-Encoding": "gzip"}
JSON = {"Content-Type": "application/json"}
PACKED = {"Content-Type": protocol.PACKED}


@pytest.fixture(scope="module")
def small():
    with Service(max_body_bytes=20_000, max_cells=1_000) as running:
        yield running


@pytest.fixture
def http(small):
    with small.http() as connected:
        yield connected


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def packed(matrix):
    """A body as the Python client sends it, with no options."""
    return b"{}\n" + pack_matrix(matrix)


def test_json_and_npy_give_the_local_parents(http):
    errors = random_errors(0)
    wanted = lq.select(errors, 9, seed=3, cases=[1, 2]).tolist()
    options = {"n": 9, "seed": 3, "cases": "[1,2]", "wait": 30}
    by_columns = np.asfortranarray(errors)
    for request in [
        {"json": {"errors": errors.tolist()}},
        {"content": npy(errors), "headers": NPY},
        {"content": gzip.compress(npy(by_columns)), "headers": GZIPPED_NPY},
    ]:
        job = http.post("/selections", params=options, **request).json()
        assert job["result"]["parents"] == wanted


@pytest.mark.parametrize("values", [[None, "NaN", "Infinity"], ["Infinity", 0, "-Infinity"]])
def test_json_spells_nan_and_infinity_as_text(http, values):
    body = {"errors": [[value] for value in values], "n": 20}
    assert http.post("/selections?wait=30", json=body).json()["result"]["parents"] == [2] * 20


def test_an_idempotency_key_makes_one_job(http):
    def send(body):
        return http.post("/selections?wait=30", json=body, headers={"Idempotency-Key": "once"})

    body = {"errors": [[0], [0]], "n": 50}
    first = send(body).json()
    assert first["state"] == "done"
    assert send(body).json() == first
    assert send(body | {"n": 51}).status_code == 409
    assert send(body | {"errors": [[0], [1]]}).status_code == 409


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        ("selections", '{"errors": [[1], [1, 2]]}', JSON, 422, "row 1 has 2"),
        ("selections", '{"errors": [[1, "x"]]}', JSON, 422, "row 0, case 1"),
        ("selections", '{"errors": [[1]], "method": []}', JSON, 422, "method"),
        ("selections", '{"errors": [[1]], "analysis": 3}', JSON, 422, "analysis"),
        ("selections", '{"n": 1}', JSON, 422, "errors"),
        ("selections", "[" * 9000, JSON, 422, "not valid JSON"),
        ("selections?wait=soon", "{}", JSON, 422, "wait"),
        ("selections", "errors=1", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        ("analyses", '{"errors": [[1]], "run": "r"}', JSON, 422, "generation"),
        ("analyses", '{"errors": [[1]], "tolerance": [1, 2]}', JSON, 422, "tolerance"),
        (
            "analyses",
            '{"errors": [[1]], "tolerance": {"a": 1}, "measures": 3}',
            JSON,
            422,
            "tolerance",
        ),
        ("analyses", npy(np.array([[{}]])), NPY, 422, "unpickled"),
        ("analyses", npy(np.ones((9, 9)))[:-1], NPY, 422, "declares"),
        ("analyses", npy(np.ones((99, 99)))[:200], NPY, 413, "individuals × cases"),
        ("analyses", b"0" * 30_000, NPY, 413, "body"),
        ("analyses", gzip.compress(bytes(10**7)), GZIPPED_NPY, 413, "after decompression"),
        ("analyses", packed(np.zeros((999, 999))), PACKED, 413, "individuals × cases"),
        (
            "analyses",
            packed(np.eye(9) / 3).replace(b"[9, 9]", b"[9, 1]"),
            PACKED,
            422,
            "shape says",
        ),
        ("analyses", packed(random_errors(0))[:-5], PACKED, 422, "cannot be read"),
    ],
    ids=lambda value: "body" if isinstance(value, (bytes, str)) and len(value) > 30 else None,
)
def test_bad_requests_are_named(http, path, body, headers, status, message):
    reply = http.post(path, content=body, headers=headers)
    assert reply.status_code == status, reply.text
    assert message in reply.json()["detail"]


def test_a_body_of_undeclared_length_has_the_same_limit(http):
    pieces = (b" " * 10_000 for _ in range(3))
    assert http.post("/analyses", content=pieces, headers=JSON).status_code == 413


def test_signing_in_takes_no_large_body(http):
    assert http.post("/sign-in", content=b" " * 2_000_000, headers=JSON).status_code == 413


def test_a_generation_that_comes_with_a_selection_shares_its_maximize(http):
    place = {"run": "scores", "generation": 0}
    body = {"errors": [[1], [5]], "maximize": True, "analysis": place}
    assert http.post("/selections?wait=30", json=body).json()["result"]["parents"] == [1, 1]
    assert http.get("/history?run=scores").json()[0]["best_total_error"] == 5


def test_history_comes_in_each_format_and_csv_holds_no_formula(http):
    body = {"errors": [[0, 1], [1, 0]], "run": "=SUM(A1)", "generation": 4, "tags": {"@t": "-1"}}
    assert http.post("/analyses?wait=30", json=body).json()["result"]["k"] == 2

    def get(form):
        return http.get("/history", params={"run": body["run"], "format": form})

    assert get("json").json()[0]["run"] == "=SUM(A1)"
    assert pl.read_parquet(get("parquet").content)["run"][0] == "=SUM(A1)"
    assert pl.read_csv(get("csv").content).select("run", "'@t").row(0) == ("'=SUM(A1)", -1)
