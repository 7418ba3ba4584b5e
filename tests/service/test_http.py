"""The API as another language would use it: bodies, limits, errors and the token."""

import gzip
import io
import json
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil
import pytest

import lexiclique as lq
from lexiclique.packing import pack_matrix
from lexiclique.remote import protocol
from support import cli, random_errors
from support.servers import Service

NPY = {"Content-Type": "application/x-npy"}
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
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def test_json_and_npy_give_the_local_parents(http):
    errors = random_errors(0)
    wanted = lq.select(errors, 9, seed=3, cases=[1, 2]).tolist()
    options = {"n": 9, "seed": 3, "cases": "[1,2]", "wait": 30}
    for request in [
        {"json": {"errors": errors.tolist()}},
        {"content": npy(errors), "headers": NPY},
        {
            "content": gzip.compress(npy(errors.T.copy().T)),
            "headers": NPY | {"Content-Encoding": "gzip"},
        },
    ]:
        assert (
            http.post("/selections", params=options, **request).json()["result"]["parents"]
            == wanted
        )


def test_nan_and_infinity(http):
    body = {"errors": [[None], ["NaN"], ["Infinity"]], "n": 20}
    assert http.post("/selections?wait=30", json=body).json()["result"]["parents"] == [2] * 20


def test_an_idempotency_key_makes_one_job(http):
    def send(n):
        return http.post(
            "/selections?wait=30",
            json={"errors": [[0], [0]], "n": n},
            headers={"Idempotency-Key": "once"},
        )

    assert send(50).json() == send(50).json()
    assert send(51).status_code == 409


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
        (
            "analyses",
            gzip.compress(bytes(10**7)),
            NPY | {"Content-Encoding": "gzip"},
            413,
            "after decompression",
        ),
        (
            "analyses",
            b"{}\n" + pack_matrix(np.zeros((999, 999))),
            PACKED,
            413,
            "individuals × cases",
        ),
        (
            "analyses",
            b"{}\n" + pack_matrix(random_errors(0))[:-5],
            PACKED,
            422,
            "cannot be read",
        ),
    ],
    ids=lambda value: "body" if isinstance(value, (bytes, str)) and len(value) > 30 else None,
)
def test_bad_requests_are_named(http, path, body, headers, status, message):
    reply = http.post(path, content=body, headers=headers)
    assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text


def test_history_in_each_format(http):
    body = {"errors": [[0, 1], [1, 0]], "run": "=SUM(A1)", "generation": 4, "tags": {"@t": "-1"}}
    assert http.post("/analyses?wait=30", json=body).json()["result"]["k"] == 2

    def get(form):
        return http.get("/history", params={"run": body["run"], "format": form})

    assert (
        get("json").json()[0]["run"]
        == pl.read_parquet(get("parquet").content)["run"][0]
        == "=SUM(A1)"
    )
    assert pl.read_csv(get("csv").content).select("run", "'@t").row(0) == ("'=SUM(A1)", -1)
    assert "rnu" in http.get("/history?rnu=x").json()["detail"]


def test_everything_in_the_api_but_health_needs_the_token(small, http):
    paths = http.get("/openapi.json").json()["paths"]
    assert "errors" in json.dumps(paths["/selections"]["post"]["requestBody"])
    calls = [(method, path) for path in paths.keys() - {"/health"} for method in paths[path]]
    for method, path in [*calls, ("get", "/views/measure"), ("post", "/sign-in-codes")]:
        reply = http.request(
            method,
            path,
            headers={"Authorization": "Bearer wrong", "Origin": "http://elsewhere.test"},
        )
        assert (reply.status_code, "LEXICLIQUE_TOKEN" in reply.text) == (401, True)
        assert "access-control-allow-origin" not in reply.headers
    assert small.token not in small.log


def test_a_sign_in_code_works_once_and_only_for_looking(small, http):
    code = small.client().dashboard_link().partition("#code=")[2]
    viewer = {
        "Authorization": f"Bearer {http.post('/sign-in', json={'secret': code}).json()['pass']}"
    }
    assert http.post("/sign-in", json={"secret": code}).status_code == 401
    assert http.get("/runs", headers=viewer).status_code == 200
    assert http.delete("/runs?run=r", headers=viewer).status_code == 401
    assert http.post("/sign-in", content=b" " * 2_000_000, headers=JSON).status_code == 413


def test_by_default_it_is_private_and_local_clients_find_the_token():
    with Service(workers=0, token="") as service:
        file = Path("config/lexiclique/token")
        assert file.stat().st_mode & 0o077 == 0
        assert lq.Client(service.url).runs() == []
        assert file.read_text().strip() not in service.log
        assert "lexiclique/token" in httpx.get(f"{service.url}/runs", trust_env=False).text
        listening = [
            c.laddr.ip for c in service.process.net_connections() if c.status == psutil.CONN_LISTEN
        ]
        assert listening == ["127.0.0.1"]


def test_an_empty_token_file_opens_nothing():
    Path("config/lexiclique").mkdir(parents=True)
    Path("config/lexiclique/token").touch()
    assert "token file" in cli("serve", "--port", 0, status=1).stderr


def test_the_file_token_goes_to_loopback_only():
    with Service(workers=0, token="") as service:
        url = f"http://0.0.0.0:{service.port}"  # it reaches this machine, but is not loopback
        with pytest.raises(lq.ServiceError, match="loopback addresses only"):
            lq.Client(url).runs()
        assert lq.Client(url, Path("config/lexiclique/token").read_text().strip()).runs() == []
