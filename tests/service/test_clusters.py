"""The settings that real clusters have."""

import shutil
import socketserver
import tempfile
import threading
from pathlib import Path

import psycopg
import pytest

import lexiclique as lq
from lexiclique.store.connection import Store
from lexiclique.system.broker import Broker
from lexiclique.system.cores import cgroup_quotas
from support import eventually, random_errors
from support.servers import Pooler, Service


def test_workers_with_tmpdir_on_another_file_system_and_a_folder_that_is_cleaned_away():
    if not Path("/dev/shm").is_dir():
        pytest.skip("needs /dev/shm, as a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        service = Service(workers=2)
        service.environment["TMPDIR"] = elsewhere
        with service, service.client() as client:
            for seed in range(100):
                client.select(random_errors(0), seed=seed)
            folder = Broker(None, f"{service.folder}/lexiclique.db")._folder
            shutil.rmtree(folder, ignore_errors=True)
            eventually(lambda: list(folder.glob("listeners/*")))
            assert client.select([[1], [0]]).tolist() == [1, 1]
            assert "Traceback" not in service.log


@pytest.fixture
def proxy():
    """One that refuses everything, and keeps what it has `heard`."""

    class Refuser(socketserver.BaseRequestHandler):
        def handle(self):
            server.heard.append(self.request.recv(9999))
            self.request.sendall(b"HTTP/1.1 503 No\r\nContent-Length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refuser) as server:
        host, port = server.server_address
        server.url, server.heard = f"http://{host}:{port}", []
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


def test_a_proxy_never_gets_the_token_unasked(proxy, monkeypatch):
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "[::1]")
    assert lq.Client("http://lab.invalid", "secret").transport._proxy is None
    with pytest.raises(lq.ServiceError, match="cannot be reached"):
        lq.Client("https://lab.invalid", "secret", patience=0).runs()
    [request] = proxy.heard
    assert request.startswith(b"CONNECT")
    assert b"secret" not in request


def test_a_proxy_that_is_named_for_us_is_used_for_plain_http(proxy, monkeypatch):
    monkeypatch.setenv("LEXICLIQUE_PROXY", proxy.url)
    with pytest.raises(lq.ServiceError, match="proxy in between"):
        lq.Client("http://lab.invalid", "secret", patience=0).runs()


def test_a_proxy_that_cannot_be_used_is_reported_without_its_password(monkeypatch):
    monkeypatch.setenv("LEXICLIQUE_PROXY", "socks4://user:hunter2@127.0.0.1:1")
    with pytest.raises(lq.ServiceError, match="the proxy cannot be used") as caught:
        lq.Client("https://lab.invalid", "secret")
    assert "hunter2" not in str(caught.value)


def stores_a_run(url):
    with lq.Database(url) as database:
        with database.run("ε") as run:
            for generation in range(8):
                run.record(random_errors(generation), generation)
        return [row["exact"] for row in database.history("ε")] == [True] * 8


def test_postgresql_with_no_encoding(postgres):
    postgres.execute("CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0")
    assert stores_a_run(f"{postgres.url}/ascii")


def test_postgresql_by_a_url_that_names_another_driver(postgres):
    assert stores_a_run(postgres.new_database().replace("postgresql:", "postgresql+psycopg2:"))


def test_postgresql_behind_a_pooler(postgres, program):
    with Pooler(program("pgbouncer"), postgres) as pooler:
        url = postgres.new_database().replace(f":{postgres.port}/", f":{pooler.port}/")
        assert stores_a_run(url)


def test_postgresql_with_a_schema_of_the_labs_own(postgres, monkeypatch):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA lab")
        monkeypatch.setenv("PGOPTIONS", "-c search_path=lab")
        assert stores_a_run(url)
        assert connection.execute("SELECT name FROM lab.runs").fetchall() == [("ε",)]


@pytest.mark.parametrize(
    "url",
    [
        "host=db user=me password=hunter2",
        "postgresql:/me:hunter2@db/runs",
        "postgresql//me:hunter2@db/runs",
        "me:hunter2@db/runs",
        "postgre://me:hunter2@db/runs",
    ],
)
def test_a_mistyped_database_is_no_file(url):
    with pytest.raises(lq.InputError, match="URL") as caught:
        lq.Database(url)
    assert "hunter2" not in str(caught.value)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("files", "quotas"),
    [
        (
            {
                "self": "0::/pod/box",
                "pod/cpu.max": "250000 100000",
                "pod/box/cpu.max": "max 100000",
            },
            [3],
        ),
        (
            {
                "self": "3:cpu,cpuacct:/docker/1",
                "cpu,cpuacct/cpu.cfs_quota_us": "200000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            [2],
        ),
        ({"self": "3:cpu:/", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_cgroup_limits(tmp_path, files, quotas):
    for name, text in files.items():
        file = tmp_path / ("proc/self/cgroup" if name == "self" else f"sys/fs/cgroup/{name}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
    assert cgroup_quotas(tmp_path) == quotas


def test_a_redis_database_in_the_query(redis):
    server, number = redis.new_database().rsplit("/", 1)
    Broker(f"{server}?db={number}", "").ring("analysis")
    assert Broker(f"{server}/{number}", "").depth("analysis") == 1


def test_a_full_disk_is_noticed():
    store = Store("full.db")
    assert not store.is_full()
    with pytest.raises(lq.ServiceError, match="disk is full"), store.writing() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        connection.exec_driver_sql("CREATE TABLE ballast AS SELECT zeroblob(1000000)")
    assert store.is_full()
