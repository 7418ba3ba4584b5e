"""Several people on one service, and the signs of trouble."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import zstandard

import lexiclique as lq
from lexiclique_service import memory
from support import cli, eventually, hard_errors, random_errors
from support.servers import Service


def test_a_run_belongs_to_the_name_that_made_it(backend):
    with Service(**backend()) as service, service.client() as keeper:
        token = cli("token", "add", "first", env=service.environment).stdout.strip()
        first = lq.Client(service.url, token)
        second = lq.Client(service.url, keeper.add_token("second"))
        job = first.run("r").analyze(hard_errors(), 0, time_limit=3600)
        loose = first.analyze([[1]])
        assert second.history("r")[0]["individuals"] == 900
        for attempt in (
            lambda: second.run("r"),
            lambda: second.tag("r", {"a": 1}),
            lambda: second.rename("r", "s"),
            lambda: second.delete("r"),
            lambda: second.drop_errors("r"),
            lambda: second.reanalyze("r"),
            lambda: second.cancel_jobs("r"),
            second.job(job.id).cancel,
            second.job(job.id).stop,
            lambda: second.job(job.id).extend(7200),
            second.job(loose.id).cancel,
        ):
            with pytest.raises(lq.ForbiddenError, match="belongs to 'first'"):
                attempt()
        with pytest.raises(lq.ForbiddenError):
            second.add_token("third")
        assert job.status() in ("queued", "running")

        code = {"secret": first.dashboard_link().partition("#code=")[2]}
        browser = lq.Client(service.url, service.http().post("/sign-in", json=code).json()["pass"])
        assert browser.jobs(run="r")["jobs"][0]["owner"] == "first"
        cli("token", "revoke", "first", env=service.environment)
        for revoked in (first, browser):
            with pytest.raises(lq.ServiceError, match="revoked"):
                revoked.runs()
        renewed = lq.Client(service.url, keeper.add_token("first"))
        assert renewed.cancel_jobs("r") == 1
        renewed.tag("r", {"a": 1})
        keeper.delete("r")
        assert [each["name"] for each in keeper.tokens()] == ["first", "second"]
        assert "'first' changed run 'r'" in service.log
        assert "the service's token deleted run 'r'" in service.log
        stored = b"".join(file.read_bytes() for file in service.folder.iterdir())
        assert token.encode() not in stored


def test_a_link_works_once_across_restarts_and_processes(tmp_path):
    shared = {"workers": 0, "database_url": f"sqlite:///{tmp_path}/both.db"}
    with Service(**shared) as first, Service(**shared) as second:
        code = {"secret": first.client().dashboard_link().partition("#code=")[2]}
        assert second.http().post("/sign-in", json=code).status_code == 200
        second.stop()
        second.start()
        for service in (first, second):
            assert service.http().post("/sign-in", json=code).status_code == 401


def test_runs_take_turns_and_a_lack_of_workers_shows(backend):
    with Service(workers=0, **backend()) as service, service.client(patience=1) as client:
        with pytest.raises(lq.ServiceError, match="no worker is running"):
            client.select([[1]])
        batch, live = client.run("batch"), client.run("live")
        jobs = [batch.analyze(random_errors(number), number) for number in range(8)]
        jobs += [live.analyze(random_errors(number), number) for number in range(2)]
        with pytest.warns(RuntimeWarning, match="no worker"), pytest.raises(TimeoutError):
            jobs[0].result(1.5)
        assert client.workers()["queues"]["analysis"]["oldest_wait"] > 1

        with service.worker("--queue", "analysis"):
            eventually(lambda: client.jobs("done")["total"] == 10)
            done = sorted(client.jobs("done")["jobs"], key=lambda job: job["started"])
            assert [job["run"] for job in done[:5]] == ["batch", "batch", "live", "batch", "live"]
            listed = cli("workers", "--server", service.url, env=service.environment)
            assert done[0]["worker"] in listed.stdout
            assert "selection: 0 live workers" in listed.stderr
        assert client.workers()["workers"] == []


def test_uploads_share_one_budget():
    bomb = zstandard.compress(bytes(400_000_000))
    headers = {"Content-Type": "application/x-npy", "Content-Encoding": "zstd"}
    with Service(max_body_bytes=300_000_000, max_upload_bytes=400_000_000) as service:

        def send(_):
            return service.http().post("/selections", content=bomb, headers=headers).status_code

        with ThreadPoolExecutor() as pool:
            assert list(pool.map(send, range(4))) == [413] * 4
        status = Path(f"/proc/{service.process.pid}/status")
        if status.exists():  # as on Linux
            peak = int(status.read_text().partition("VmHWM:")[2].split()[0])
            assert peak < 800_000  # kB; all four at once would take 1,200,000

        tall = io.BytesIO()
        np.save(tall, np.zeros((10_000_001, 1), bool))
        reply = service.http().post(
            "/analyses", content=zstandard.compress(tall.getvalue()), headers=headers
        )
        assert "rows" in reply.json()["detail"]


def test_an_upload_that_waits_too_long_is_told_to_try_again(monkeypatch):
    monkeypatch.setattr(memory, "_WAIT_SECONDS", 0.01)

    async def crowd():
        budget = memory.Budget(100, free_bytes=5)
        async with budget.claim(1000), budget.claim(5):
            with pytest.raises(lq.ServiceError, match="try again"):
                await budget.claim(6).__aenter__()

    with ThreadPoolExecutor() as pool:  # the browser's tests leave a loop in this thread
        pool.submit(asyncio.run, crowd()).result()
