import json
import os

import hypothesis
import pytest

import lexiclique as lq
from lexiclique import _core
from support import SHARED
from support.servers import MissingProgramError, Postgres, Redis, Service, find_program

hypothesis.settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


def skip_for_missing(what):
    """CI installs every program, so there a missing one is a failure."""
    if os.environ.get("REQUIRE_PROGRAMS"):
        pytest.fail(str(what))
    pytest.skip(str(what))


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's database, token or service."""
    for name in [name for name in os.environ if name.startswith("LEXICLIQUE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    before = _core.in_use
    _core.use(request.param)
    yield
    _core.use(before)


@pytest.fixture(scope="session")
def expected():
    """Other programs' answers on the full data set."""
    if not SHARED.is_dir():
        pytest.skip("needs the full data set, with other programs' answers, in ../shared")
    return json.loads((SHARED / "expected/answers.json").read_text())


@pytest.fixture(scope="session")
def program():
    """Gives a program's path, or skips the test."""

    def find(name):
        try:
            return find_program(name, {"javac": "default-jdk-headless"}.get(name, name))
        except MissingProgramError as missing:
            skip_for_missing(missing)

    return find


def _running(kind):
    try:
        server = kind()
    except MissingProgramError as missing:
        skip_for_missing(missing)
    with server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    # Without fsync only a crash of the machine loses data, and making a database is far quicker.
    yield from _running(lambda: Postgres(fsync="off"))


@pytest.fixture(scope="session")
def redis():
    yield from _running(Redis)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/history.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session", params=["embedded", "redis"])
def backend(request):
    """A function that gives the environment of a new, empty service."""
    if request.param == "embedded":
        return dict
    database = request.getfixturevalue("postgres")
    broker = request.getfixturevalue("redis")
    return lambda: {"database_url": database.new_database(), "broker_url": broker.new_database()}


@pytest.fixture(scope="session")
def service(backend):
    with Service(**backend()) as running:
        yield running


@pytest.fixture(scope="session")
def embedded():
    with Service() as running:
        yield running


@pytest.fixture
def client(service):
    with service.client() as connected:
        yield connected


@pytest.fixture(params=["sqlite", "postgresql", "service"])
def catalogue(request):
    """An empty `Database` of each kind, and a `Client` of a service that has no runs."""
    if request.param == "service":
        with request.getfixturevalue("embedded").client() as client:
            for run in client.runs():
                client.delete(run["run"])
            yield client
        return
    url = (
        request.getfixturevalue("postgres").new_database()
        if request.param == "postgresql"
        else "history.db"
    )
    with lq.Database(url) as database:
        yield database
