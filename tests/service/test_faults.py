"""Real faults during a stream of jobs. Each acknowledged job must end once, as it would locally."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

import lexiclique as lq
from lexiclique.store.connection import Store
from lexiclique.system.broker import Broker
from support import eventually, hard_errors, random_errors
from support.servers import Service


class Stream:
    """Three runs that send generations until the `with` block ends, and check all they get."""

    def __init__(self, service):
        self.service = service
        self.sent = [0, 0, 0]  # generations, by run
        self._over = threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor()
        self._runs = [self._pool.submit(self._evolve, number) for number in range(3)]
        self.flows()
        return self

    def __exit__(self, *_):
        self._over.set()
        for run in self._runs:
            run.result(120)
        jobs = self.service.client().jobs(limit=10_000)["jobs"]
        ours = [job for job in jobs if job["kind"] == "selection" or job["run"]]
        assert [job["state"] for job in ours] == ["done"] * 2 * sum(self.sent)

    def flows(self):
        """Wait until each run has sent two more generations, or one has failed."""
        goals = [count + 2 for count in self.sent]

        def has_flowed():
            return all(count >= goal for count, goal in zip(self.sent, goals, strict=True))

        eventually(lambda: has_flowed() or any(run.done() for run in self._runs))

    def _evolve(self, number):
        with self.service.client() as client:
            with client.run(f"run {number}") as run:
                while not self._over.wait(0.1):
                    generation = self.sent[number]
                    errors = random_errors(generation)
                    parents = run.select(errors, seed=number, generation=generation)
                    assert (parents == lq.select(errors, seed=number)).all()
                    self.sent[number] += 1
            wanted = [
                lq.analyze(random_errors(generation)) for generation in range(self.sent[number])
            ]
            found = client.history(run.name)
        assert [(row["bound"], row["evaluations"]) for row in found] == [
            (a.bound, a.evaluations) for a in wanted
        ]


def start_search(client, seconds):
    job = client.analyze(hard_errors(), time_limit=seconds)
    eventually(job.progress)
    return job


def test_killed_and_frozen_workers(backend):
    with (
        Service(lease_seconds=1.5, **backend()) as service,
        service.client() as client,
        Stream(service) as stream,
    ):
        job = start_search(client, 2)
        for worker in service.workers("analysis") + service.workers("selection"):
            worker.kill()
        assert job.result(60).exact is False
        assert job.details["attempt"] == 2
        stream.flows()

        job = start_search(client, 2)
        [frozen] = service.workers("analysis")
        store = Store(service.settings["database_url"])
        with store.writing():  # so that it does not freeze with SQLite's one write lock
            frozen.suspend()
        store.close()
        try:
            with service.worker("--queue", "analysis"):
                result = job.result(60)
        finally:
            with suppress(psutil.NoSuchProcess):  # its supervisor may have replaced it by now
                frozen.resume()
        client.analyze([[1]]).result(60)  # the first worker has gone on to other jobs
        assert client.job(job.id).result() == result
        assert job.details["attempt"] == 2


def test_restarts_of_the_service_and_repeated_messages(backend):
    with Service(**backend()) as service, service.client() as client, Stream(service) as stream:
        for how in (signal.SIGKILL, signal.SIGTERM):
            job, workers = start_search(client, 1.5), service.process.children()
            service.stop(how)
            eventually(lambda workers=workers: not any(map(_is_alive, workers)), 15)
            service.start()
            job.result(60)
            stream.flows()
        assert "Traceback" not in service.log

        broker = Broker(service.settings.get("broker_url"), f"{service.folder}/lexiclique.db")
        for kind in ["selection", "analysis"] * 30:
            broker.ring(kind)
        stream.flows()
        eventually(lambda: broker.depth("selection") == 0)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_faults_of_redis_and_postgresql(redis, postgres):
    backend = {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
    with (
        Service(workers=0, **backend) as service,
        service.worker(),
        service.client() as client,
        Stream(service) as stream,
    ):
        job = start_search(client, 1.5)
        stream.flows()
        redis.execute("FLUSHALL")  # with the messages of the analyses that wait behind the search
        job.result(60)
        for server, how in ((redis, signal.SIGKILL), (postgres, signal.SIGQUIT)):
            job = start_search(client, 1.5)
            server.stop(how)
            assert service.http().get("/health").status_code == 503
            if server is redis:  # the search ends, and its acknowledgement fails, in the outage
                job.result(60)
            server.start()
            job.result(60)
            stream.flows()


def test_a_busy_worker_leaves_messages_for_the_others(backend):
    with Service(**backend()) as service, service.client() as client:
        start_search(client, 3600)
        waiting = client.analyze(random_errors(0))
        broker = Broker(
            service.settings.get("broker_url"), Store(service.settings["database_url"]).name
        )
        assert broker.depth("analysis") >= 1
        with service.worker("--queue", "analysis"):
            assert waiting.result(60).exact


def test_a_job_that_kills_its_worker_each_time_harms_no_other(backend):
    with Service(max_attempts=2, **backend()) as service, service.client() as client:
        poison = start_search(client, 3600)
        bystander = client.analyze(random_errors(0))
        for attempt in (1, 2):
            eventually(
                lambda attempt=attempt: (
                    poison.status() == "running" and poison.details["attempt"] == attempt
                )
            )
            service.workers("analysis")[0].kill()
        with pytest.raises(lq.JobError, match="each of 2 attempts"):
            poison.result(60)
        assert bystander.result(60) == lq.analyze(random_errors(0))


def test_two_servers_start_at_once_on_an_empty_database(backend, tmp_path):
    settings = {"database_url": f"sqlite:///{tmp_path}/both.db"} | backend()
    with ExitStack() as running, ThreadPoolExecutor() as pool:
        first, second = pool.map(
            running.enter_context, [Service(**settings), Service(0, **settings)]
        )
        job = second.client().run("shared").analyze(random_errors(0), 0)
        assert first.client().job(job.id).result(60) == lq.analyze(random_errors(0))
