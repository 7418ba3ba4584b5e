"""Who may call what: strangers, browsers with a pass, named tokens and the service's own."""

import importlib
import pkgutil
from pathlib import Path

import httpx
import psutil
import pytest
from fastapi import HTTPException

import lexiclique as lq
import lexiclique_service
from lexiclique_service import access
from support import cli
from support.servers import Service

OPEN = {("GET", "/"), ("GET", "/vega.js"), ("GET", "/health"), ("POST", "/sign-in")}


@pytest.fixture(scope="module")
def routes(embedded):
    """Each method and path but the open ones, whether or not the OpenAPI docs show it."""
    found = set()
    for module in pkgutil.iter_modules(lexiclique_service.__path__, "lexiclique_service."):
        if module.name.endswith("_routes"):
            router = importlib.import_module(module.name).router
            found |= {(method, route.path) for route in router.routes for method in route.methods}
    with embedded.http() as http:
        paths = http.get("/openapi.json").json()["paths"]
    documented = {(method.upper(), path) for path in paths for method in paths[path]}
    assert found > documented | OPEN
    return found - OPEN


def refused(service, routes, secret, status):
    """Those of the routes that answer the secret's holder with this status."""
    with service.http() as http:
        http.headers["Authorization"] = f"Bearer {secret}".strip()
        return {route for route in routes if http.request(*route).status_code == status}


def new_code(service, token):
    with lq.Client(service.url, token) as client:
        return client.dashboard_link().partition("#code=")[2]


def sign_in(service, secret):
    with service.http() as http:
        return http.post("/sign-in", json={"secret": secret})


@pytest.mark.parametrize("secret", ["", "wrong"])
def test_a_stranger_is_refused_everywhere(embedded, routes, secret):
    assert refused(embedded, routes, secret, 401) == routes


def test_a_refusal_names_the_token_and_is_not_for_other_sites_pages(embedded):
    headers = {"Authorization": "Bearer wrong", "Origin": "http://elsewhere.test"}
    with embedded.http() as http:
        reply = http.get("/runs", headers=headers)
    assert "LEXICLIQUE_TOKEN" in reply.text
    assert "access-control-allow-origin" not in reply.headers
    assert embedded.token not in reply.text + embedded.log


def test_a_pass_is_only_for_looking_and_for_steering_jobs(embedded, routes):
    browsers_pass = sign_in(embedded, embedded.token).json()["pass"]
    looking = {(method, path) for method, path in routes if method == "GET" and path != "/tokens"}
    steering = {(method, path) for method, path in routes if path.startswith("/jobs/")}
    assert refused(embedded, routes, browsers_pass, 401) == routes - looking - steering


def test_only_the_services_own_token_manages_tokens(embedded):
    with embedded.client() as client:
        token = client.add_token("no keeper")
    managing = {("GET", "/tokens"), ("POST", "/tokens"), ("DELETE", "/tokens")}
    assert refused(embedded, managing, token, 403) == managing


def test_a_name_cannot_change_a_run_of_the_services_own_token(embedded):
    with embedded.client() as keeper, lq.Client(embedded.url, keeper.add_token("guest")) as guest:
        keeper.run("the lab's")
        with pytest.raises(lq.ForbiddenError, match="belongs to the service's own token"):
            guest.delete("the lab's")


def test_a_code_works_once_and_signs_in_whoever_asked_for_it(embedded):
    with embedded.client() as client:
        code = new_code(embedded, client.add_token("asker"))
    assert sign_in(embedded, code).json()["name"] == "asker"
    assert sign_in(embedded, code).status_code == 401


def test_a_code_is_no_pass_and_a_pass_is_no_code(embedded, routes):
    code = new_code(embedded, embedded.token)
    assert refused(embedded, routes, code, 401) == routes
    browsers_pass = sign_in(embedded, code).json()["pass"]
    assert sign_in(embedded, browsers_pass).status_code == 401


def test_a_code_expires(monkeypatch):
    monkeypatch.setattr(access, "_CODE_SECONDS", -1)
    with lq.Database() as database:
        gate = access.Gate(database.store, "a-token", from_file=False)
        with pytest.raises(HTTPException, match="too old"):
            gate.trade(gate.issue_code())


@pytest.fixture(scope="module")
def _given_no_token():
    service = Service(workers=0, token="")
    service.environment["XDG_CONFIG_HOME"] = str(service.folder)
    with service:
        yield service


@pytest.fixture
def default(_given_no_token, monkeypatch):
    """A service that has made its own token, in a file that this test's clients can find."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(_given_no_token.folder))
    return _given_no_token


def test_by_default_it_listens_on_loopback_alone(default):
    connections = default.process.net_connections()
    listening = [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]


def test_by_default_its_token_is_private_and_local_clients_find_it(default):
    file = default.folder / "lexiclique/token"
    assert file.stat().st_mode & 0o077 == 0
    assert lq.Client(default.url).runs() == []
    assert file.read_text().strip() not in default.log
    assert "lexiclique/token" in httpx.get(f"{default.url}/runs", trust_env=False).text


def test_an_empty_token_file_opens_nothing():
    Path("config/lexiclique").mkdir(parents=True)
    Path("config/lexiclique/token").touch()
    assert "token file" in cli("serve", "--port", 0, status=1).stderr


def test_the_file_token_goes_to_loopback_only(default):
    url = f"http://0.0.0.0:{default.port}"  # it reaches the service, but is not loopback
    with pytest.raises(lq.ServiceError, match="loopback addresses only"):
        lq.Client(url).runs()
    token = (default.folder / "lexiclique/token").read_text().strip()
    assert lq.Client(url, token).runs() == []
