"""Selection through client, HTTP, queue, worker and SQL. Everything runs on loopback."""

import io
import json
import random
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import httpx
import numpy as np
import psutil

import lexiclique as lq
from benchmarks import peers
from benchmarks.harness import (
    Inputs,
    Timing,
    against,
    compare,
    duration,
    heading,
    once,
    row,
    seconds,
)
from lexiclique.population import Errors
from tests.support import eventually, hard_errors, population, random_errors
from tests.support.servers import Postgres, Redis, Service

NPY, JSON = "application/x-npy", "application/json"


class Setup(NamedTuple):
    name: str
    service: Service
    postgres: Postgres | None = None

    @property
    def processes(self) -> list[psutil.Process]:
        return [self.service.process, *self.service.process.children()]


def _setups(**options: Any) -> Iterator[Setup]:
    with Service(**options) as service:
        yield Setup("embedded", service)
    with Redis() as redis, Postgres() as postgres:
        urls = {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
        with Service(**urls, **options) as service:
            yield Setup("Redis and PostgreSQL", service, postgres)


def _cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    times = [process.cpu_times() for process in processes]
    return sum(each.user + each.system for each in times)


def _time_offload(client: lq.Client, method: str, errors: Errors) -> Timing:
    own = seconds(partial(client.select, errors, peers.PARENTS, method), 0.6)
    theirs = seconds(peers.package(errors, epsilon=method == "epsilon"))
    return Timing(own, {"`lexicase` 0.3.0, locally": theirs})


def offload(inputs: Inputs) -> None:
    for setup in _setups():
        client = setup.service.client()
        for method in ("lexicase", "epsilon"):
            populations = inputs.populations(continuous=method == "epsilon")
            title = f"Offloaded `{method}`, {setup.name}"
            compare(title, populations, partial(_time_offload, client, method))


def _post_selection(http: httpx.Client, content_type: str, body: bytes) -> None:
    reply = http.post("/selections?wait=60", content=body, headers={"Content-Type": content_type})
    assert reply.json()["state"] == "done"


def bodies(inputs: Inputs) -> None:
    heading("A selection by HTTP, embedded; the body is ready made", "input", ".npy", "JSON")
    every_fourth = list(inputs.populations())[::4]
    with Service() as service, service.http() as http:
        for name, errors in every_fourth:
            file = io.BytesIO()
            np.save(file, errors)
            text = json.dumps({"errors": errors.tolist()}).encode()
            as_npy = seconds(partial(_post_selection, http, NPY, file.getvalue()), 1)
            as_json = seconds(partial(_post_selection, http, JSON, text), 1)
            row(name, duration(as_npy), duration(as_json))


def large_matrix(_: Inputs) -> None:
    errors = np.random.default_rng(0).random((10_000, 10_000))
    heading("An 800 MB matrix", "service", "`client.select`", "sending it to be refused")
    for setup in _setups():
        selecting = once(partial(setup.service.client().select, errors))
        pieces = map(bytes, errors.reshape(800, -1))  # with no .npy header
        post = setup.service.http().post
        sending = once(partial(post, "/selections", content=pieces, headers={"Content-Type": NPY}))
        row(setup.name, duration(selecting), duration(sending))


def _slow_selection(client: lq.Client) -> float:
    """The 95th percentile of a selection's time."""
    select = partial(client.select, population("rswn-lexicase-g10"))
    select()
    return float(np.percentile([once(select) for _ in range(300)], 95))


def _load_at_rest(setup: Setup, span: float = 20) -> float:
    time.sleep(5)  # for the cancelled searches to end
    before = _cpu_seconds(setup.processes)
    time.sleep(span)
    return (_cpu_seconds(setup.processes) - before) / span


def contention(_: Inputs) -> None:
    columns = "95th percentile, idle", "with every analysis slot searching", "CPU at rest"
    heading("Beside clique searches, and at rest", "service", *columns)
    for setup in _setups():
        client = setup.service.client()
        idle = _slow_selection(client)
        searches = [client.analyze(hard_errors(), time_limit=3600) for _ in range(3)]
        eventually(searches[0].progress)
        busy = _slow_selection(client)
        for search in searches:
            search.cancel()
        row(
            setup.name, duration(idle), against(busy, idle), f"{_load_at_rest(setup):.1%} of a core"
        )


def _time_throughput(service: Service, jobs: int = 600) -> tuple[float, list[float]]:
    """Jobs a second, and the CPU time for one job of the API, the workers and the client."""
    eventually(lambda: service.log.count("ready for") == len(service.process.children()))
    client = service.client()
    matrices = [population("rswn-lexicase-g10")] * jobs
    parts = [service.process], service.workers("selection"), [psutil.Process()]
    before = [_cpu_seconds(part) for part in parts]
    with ThreadPoolExecutor(8) as pool:
        spent = once(lambda: list(pool.map(client.select, matrices)))
    after = [_cpu_seconds(part) for part in parts]
    return jobs / spent, (np.subtract(after, before) / jobs).tolist()


def throughput(_: Inputs) -> None:
    columns = "selection workers", "jobs a second", "CPU for one job: API, worker, client"
    heading("Selections of 1,000 × 200 from 8 clients", "service", *columns)
    for workers in (1, 2):
        for setup in _setups(workers=workers):
            rate, cpu_times = _time_throughput(setup.service)
            row(setup.name, workers, f"{rate:.0f}", ", ".join(map(duration, cpu_times)))


def _checked_job(clients: list[lq.Client], number: int) -> None:
    """One in five is an analysis."""
    errors = random_errors(number, 200, 50)
    client = clients[number % len(clients)]
    if number % 5:
        assert (client.select(errors, seed=number) == lq.select(errors, seed=number)).all()
    else:
        assert client.run("soak").analyze(errors, number).result() == lq.analyze(errors)


def _resources(setup: Setup) -> tuple[str, int, int | str]:
    processes = setup.processes
    megabytes = sum(process.memory_info().rss for process in processes) // 10**6
    files = sum(process.num_fds() for process in processes)
    connections = ""
    if setup.postgres:
        query = "SELECT count(*) FROM pg_stat_activity WHERE datname LIKE 'test%'"
        [(connections,)] = setup.postgres.execute(query)
    return f"{megabytes} MB", files, connections


def soak(_: Inputs) -> None:
    """5,000 jobs from 32 clients, with a worker killed in every round. Each result is checked."""
    jobs, in_round = 5000, 1000
    heading("Soak", "service", "jobs", "memory", "open files and sockets", "database connections")
    for setup in _setups():
        clients = [setup.service.client() for _ in range(32)]
        with ThreadPoolExecutor(len(clients)) as pool:
            for first in range(0, jobs, in_round):
                outcomes = pool.map(partial(_checked_job, clients), range(first, first + in_round))
                time.sleep(1)
                random.choice(setup.service.process.children()).kill()
                list(outcomes)
                row(setup.name, first + in_round, *_resources(setup))
        assert clients[0].jobs("done")["total"] == jobs
        assert len(clients[0].history("soak")) == jobs // 5
