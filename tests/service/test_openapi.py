"""Every documented route is called, and each reply must be what the OpenAPI docs say."""

import jsonschema
import pytest

from support import hard_errors, random_errors
from support.servers import Service

ERRORS = random_errors(0).tolist()


@pytest.fixture(scope="module")
def http():
    with Service() as service, service.http() as connection:
        yield connection


def operations(docs):
    return {(method.upper(), path) for path in docs["paths"] for method in docs["paths"][path]}


def test_replies_are_as_described(http):
    docs, called = http.get("/openapi.json").json(), set()

    def call(method, path, status=200, job="", body=None, headers=None, **parameters):
        url = path.replace("{job_id}", job)
        reply = http.request(method, url, params=parameters, json=body, headers=headers)
        assert reply.status_code == status, reply.text
        called.add((method, path))
        described = docs["paths"][path][method.lower()]["responses"]
        content = (described.get(str(status)) or described["4XX"])["content"]
        schema = content[reply.headers["content-type"].partition(";")[0]]["schema"]
        if schema.get("format") == "binary":
            return None
        assert schema, "it describes nothing"
        assert reply.json() != []
        jsonschema.validate(reply.json(), schema | {"components": docs["components"]})
        return reply.json()

    assert "errors" in str(docs["paths"]["/selections"]["post"]["requestBody"])
    call("GET", "/health")
    call("POST", "/runs", body={"run": "r", "tags": {"a": 1}})
    place = {"run": "r", "generation": 0}
    both = call("POST", "/selections", body={"errors": ERRORS, "analysis": place}, wait=30)
    call("GET", "/jobs/{job_id}", job=both["analysis"]["id"], wait=30)
    call("POST", "/selections", body={"errors": [[1]], "analysis": place}, wait=30)
    call(
        "POST", "/generations", body={"errors": [[0.5], [0]], "run": "s", "generation": 2}, wait=30
    )
    call("POST", "/cliques", body={"adjacency": [[0, 1], [1, 0]]}, wait=30)
    call("POST", "/lazy-rounds", body={"n_individuals": 3, "n_cases": 2})
    call("POST", "/log", body={"run": "r", "generation": 5, "values": {"size": 3}})
    job = call("POST", "/analyses", 202, body={"errors": hard_errors().tolist()})["id"]
    call("GET", "/jobs/{job_id}", job=job, wait=1)
    call("GET", "/workers")
    call("POST", "/jobs/{job_id}/stop", job=job, wait=30)
    call("GET", "/jobs")
    job = call("POST", "/jobs/{job_id}/extend", 202, job, time_limit=100)["id"]
    call("POST", "/jobs/{job_id}/cancel", job=job)
    call("POST", "/jobs/cancel", run="r")
    for kind in ("history", "curves", "runs", "summary", "outcomes", "measures"):
        for form in ("json", "csv", "parquet"):
            call("GET", f"/{kind}", run="r", format=form)
    call("GET", "/history")
    call("GET", "/outcomes", run="s")
    call("GET", "/errors", **place)
    call("POST", "/reanalyses", body={"epsilons": [0.7]})
    call("DELETE", "/errors", run="r")
    call("PATCH", "/runs", body={"run": "r", "name": "t"})
    call("DELETE", "/runs", run="t")
    call("POST", "/tokens", body={"name": "student"})
    call("GET", "/tokens")
    call("DELETE", "/tokens", name="student")

    call("GET", "/history", 401, headers={"Authorization": ""})
    call("GET", "/history", 404, run="none")
    call("POST", "/runs", 422, body={})
    call("POST", "/selections", 415, headers={"Content-Type": "text/plain"})
    assert called == operations(docs)


def test_every_route_refuses_an_unknown_parameter(http):
    http.post("/runs", json={"run": "kept"})
    bodies = {
        "/cliques": {"adjacency": [[0]]},
        "/lazy-rounds": {"n_individuals": 1, "n_cases": 1},
        "/generations": {"errors": [[0]], "run": "kept", "generation": 0},
    }
    for method, path in operations(http.get("/openapi.json").json()):
        url = path.replace("{job_id}", "1") + "?misspelt=1"
        reply = http.request(method, url, json=bodies.get(path, {"errors": [[0]]}))
        assert (reply.status_code, "misspelt" in reply.text) == (422, True), path
    for query in ("run=kept&generation=3", "run=other&run=kept", "run=kept&generations="):
        assert http.delete(f"/runs?{query}").status_code == 422
    assert http.get("/runs?run=kept").status_code == 200
