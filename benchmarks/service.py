"""Selection through client, HTTP, queue, worker and SQL. Everything runs on loopback."""

import io
import json
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import psutil

import lexiclique as lq
from benchmarks import peers
from benchmarks.harness import Inputs, compare, duration, heading, once, ratio, row, seconds
from tests.support import eventually, hard_errors, population, random_errors
from tests.support.servers import Postgres, Redis, Service


def _services(**options: Any) -> Iterator[tuple[str, Service, Postgres | None]]:
    with Service(**options) as service:
        yield "embedded", service, None
    with (
        Redis() as redis,
        Postgres() as postgres,
        Service(
            database_url=postgres.new_database(), broker_url=redis.new_database(), **options
        ) as service,
    ):
        yield "Redis and PostgreSQL", service, postgres


def _processes(service: Service) -> list[psutil.Process]:
    return [service.process, *service.process.children()]


def offload(inputs: Inputs) -> None:
    for name, service, _ in _services():
        run = service.client().run("benchmark")
        run.select([[0]])
        for continuous, method in ((False, "lexicase"), (True, "epsilon")):
            timings = (
                (
                    label,
                    seconds(partial(run.select, errors, peers.PARENTS, method), 0.6),
                    {"`lexicase` 0.3.0, locally": seconds(peers.package(errors, continuous))},
                )
                for label, errors in inputs.populations(continuous)
            )
            compare(f"Offloaded `{method}`, {name}", timings)


def bodies(inputs: Inputs) -> None:
    heading("A selection by HTTP, embedded; the body is ready made", "input", ".npy", "JSON")
    with Service() as service, service.http() as http:
        for name, errors in list(inputs.populations())[::4]:
            np.save(file := io.BytesIO(), errors)
            forms = {
                "application/x-npy": file.getvalue(),
                "application/json": json.dumps({"errors": errors.tolist()}).encode(),
            }

            def send(kind: str, body: bytes) -> None:
                assert (
                    http.post(
                        "/selections?wait=60", content=body, headers={"Content-Type": kind}
                    ).json()["state"]
                    == "done"
                )

            send(*next(iter(forms.items())))
            row(name, *(duration(seconds(partial(send, *form), 1)) for form in forms.items()))


def large_matrix(_: Inputs) -> None:
    errors = np.random.default_rng(0).random((10_000, 10_000))
    heading("An 800 MB matrix", "service", "`client.select`", "sending it to be refused")
    for name, service, _ in _services():
        start = time.perf_counter()
        service.client().select(errors)
        whole = time.perf_counter() - start
        start = time.perf_counter()
        headers = {"Content-Type": "application/x-npy"}
        service.http().post(
            "/selections", content=map(bytes, errors.reshape(800, -1)), headers=headers
        )
        row(name, duration(whole), duration(time.perf_counter() - start))


def contention(_: Inputs) -> None:
    heading(
        "Beside clique searches, and at rest",
        "service",
        "95th percentile, idle",
        "with every analysis slot searching",
        "CPU at rest",
    )
    errors = population("rswn-lexicase-g10")
    for name, service, _ in _services():
        client = service.client()

        def percentile(client: lq.Client = client) -> float:
            return float(
                np.percentile([once(partial(client.select, errors)) for _ in range(300)], 95)
            )

        client.select(errors)
        idle = percentile()
        searches = [client.analyze(hard_errors(), time_limit=3600) for _ in range(3)]
        eventually(searches[0].progress)
        busy = percentile()
        for search in searches:
            search.cancel()
        time.sleep(5)
        before = sum(sum(process.cpu_times()[:2]) for process in _processes(service))
        time.sleep(20)
        used = sum(sum(process.cpu_times()[:2]) for process in _processes(service)) - before
        row(
            name,
            duration(idle),
            f"{duration(busy)} ({ratio(busy / idle)})",
            f"{used / 20:.1%} of a core",
        )


def throughput(_: Inputs) -> None:
    heading(
        "Selections of 1,000 × 200 from 8 clients",
        "service",
        "selection workers",
        "jobs a second",
        "CPU for one job: API, worker, client",
    )
    errors, jobs = population("rswn-lexicase-g10"), 600
    for workers in (1, 2):
        for name, service, _ in _services(workers=workers):
            eventually(
                lambda service=service: (
                    service.log.count("ready for") == len(service.process.children())
                )
            )
            client, parts = (
                service.client(),
                ([service.process], service.workers("selection"), [psutil.Process()]),
            )
            before, start = (
                [sum(sum(p.cpu_times()[:2]) for p in part) for part in parts],
                time.perf_counter(),
            )
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(client.select, [errors] * jobs))
            rate = jobs / (time.perf_counter() - start)
            used = np.subtract(
                [sum(sum(p.cpu_times()[:2]) for p in part) for part in parts], before
            )
            row(name, workers, f"{rate:.0f}", ", ".join(duration(part / jobs) for part in used))


def soak(_: Inputs) -> None:
    """5,000 jobs from 32 clients, with a worker killed in every round. Each result is checked."""
    heading("Soak", "service", "jobs", "memory", "open files and sockets", "database connections")
    for name, service, postgres in _services():
        clients = [service.client() for _ in range(32)]

        def job(number: int, clients: list[lq.Client] = clients) -> None:
            errors, client = random_errors(number, 200, 50), clients[number % 32]
            if number % 5:
                assert (client.select(errors, seed=number) == lq.select(errors, seed=number)).all()
            else:
                assert client.run("soak").analyze(errors, number).result() == lq.analyze(errors)

        with ThreadPoolExecutor(32) as pool:
            for done in range(1000, 5001, 1000):
                outcomes = pool.map(job, range(done - 1000, done))
                time.sleep(1)
                random.choice(service.process.children()).kill()
                list(outcomes)
                processes = _processes(service)
                connections = (
                    postgres.execute(
                        "SELECT count(*) FROM pg_stat_activity WHERE datname LIKE 'test%'"
                    )[0][0]
                    if postgres
                    else ""
                )
                memory = sum(process.memory_info().rss for process in processes) // 10**6
                row(
                    name,
                    done,
                    f"{memory} MB",
                    sum(process.num_fds() for process in processes),
                    connections,
                )
        assert (clients[0].jobs("done")["total"], len(clients[0].history("soak"))) == (5000, 1000)
