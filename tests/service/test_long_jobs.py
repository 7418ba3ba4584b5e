"""Long searches keep their work, show figures as they come, and use every worker."""

import json
import signal
import threading
from functools import partial

import numpy as np
import pytest
import zstandard
from sqlalchemy import select

import lexiclique as lq
from lexiclique.store import schema
from lexiclique.store.connection import Store
from support import cli, cli_in_background, eventually, hard_errors, random_errors
from support.graphs import joined_parts, random_graph
from support.reference import is_clique
from support.servers import Service

CHECKSUM_BYTES = 16


def saved_searches(url):
    """For each checkpoint, what its header says of its last graph, such as the seconds `spent`."""
    store = Store(url)
    with store.reading() as connection:
        states = connection.scalars(select(schema.checkpoints.c.state)).all()
    store.close()
    bodies = (zstandard.decompress(state[CHECKSUM_BYTES:]) for state in states)
    headers = (body.partition(b"\n")[0] for body in bodies)
    return [json.loads(header)[-1] for header in headers]


def helpers(client):
    return [worker for worker in client.workers()["workers"] if worker["helping"]]


def test_figures_come_during_a_search_that_can_be_extended_and_stopped(backend):
    with Service(**backend()) as service, service.client() as client:
        url = service.settings["database_url"]
        job = client.run("long").analyze(hard_errors(), 0, time_limit=30)
        [row] = eventually(lambda: [row for row in client.history() if row["clusters"]])
        assert row["exact"] is False
        assert client.curves(epsilon=0.05)[0]["exact"]
        assert job.extend(3600).id == job.id
        with pytest.raises(lq.InputError, match="total"):
            job.extend(5)
        assert job.status() == "running"

        cli("jobs", job.id, "--stop", "--server", service.url, env=service.environment)
        stopped = job.result(60).similarity[-1]
        assert stopped.k < stopped.k_upper == client.curves(epsilon=0.6)[0]["k_upper"]
        [saved] = saved_searches(url)

        total = saved["spent"] + 0.3
        later = job.extend(total).result(60).similarity[-1]
        assert stopped.k <= later.k <= later.k_upper <= stopped.k_upper
        assert total <= saved_searches(url)[0]["spent"] < 2 * total
        client.delete("long")
        assert saved_searches(url) == []


def test_sigterm_moves_a_search_with_its_clock(backend):
    with Service(**backend()) as service, service.client() as client:
        job = client.max_clique(random_graph(800, 0.9), time_limit=3600)
        [before] = eventually(job.progress)
        [first] = eventually(lambda: saved_searches(service.settings["database_url"]))
        service.stop(signal.SIGTERM)
        [moved] = saved_searches(service.settings["database_url"])
        assert moved["spent"] > first["spent"]
        service.start()
        job.stop()
        found = job.result(60)
        assert before["size"] <= found.size < found.upper_bound <= before["upper_bound"]
        assert job.details["attempt"] == 2
        assert saved_searches(service.settings["database_url"])[0]["spent"] >= moved["spent"]


def test_workers_share_a_search_while_they_are_killed_and_frozen(backend):
    graph, optimum = joined_parts(10, 54)
    with Service(lease_seconds=1.5, **backend()) as service, service.client() as client:
        job = client.max_clique(graph)
        eventually(job.progress)
        store = Store(service.settings["database_url"])
        with service.worker("--queue", "analysis", "--threads", "1") as other:
            for harm in ("kill", "suspend"):
                eventually(lambda: helpers(client))
                [helper] = eventually(lambda: other.workers("analysis"))
                with store.writing():  # so that it does not freeze with SQLite's one write lock
                    getattr(helper, harm)()
                eventually(lambda helper=helper: not helper.is_running())  # it is replaced
                [point] = eventually(job.progress)
                assert point["size"] <= optimum <= point["upper_bound"]
            eventually(lambda: helpers(client))
            assert client.analyze(random_errors(0)).result(60).exact  # the helper gives way
            job.stop()
            found = job.result(60)
            assert found.size <= optimum <= found.upper_bound
            assert is_clique(graph, found.members)

            graph, optimum = joined_parts(5, 54)
            job = client.max_clique(graph)
            eventually(lambda: helpers(client))
            assert (job.result(120).size, job.result().exact) == (optimum, True)
        store.close()


def test_any_graph_from_the_command_line_and_over_http(embedded, tmp_path):
    (tmp_path / "graph.clq").write_text("p edge 4 4\ne 1 2\ne 2 3\ne 1 3\ne 3 4\n")
    done = cli("clique", "graph.clq", "--server", embedded.url, env=embedded.environment)
    assert done.stdout == "size: 3 (proved maximum)\nmembers: 1 2 3\n"
    reply = embedded.http().post("/cliques?wait=30", json={"adjacency": [[0, 1], [0, 0]]})
    assert "symmetric" in reply.json()["detail"]


def test_an_archives_search_goes_on_after_sigterm():
    np.save("run.npy", hard_errors())
    with cli_in_background("analyze", "run.npy", "--time-limit", 3600) as command:
        [first] = eventually(lambda: saved_searches("lexiclique.db"))
        command.terminate()
        command.wait(30)
    [moved] = saved_searches("lexiclique.db")
    assert moved["spent"] > first["spent"]
    assert lq.history()[0]["exact"] is False
    total = moved["spent"] + 0.3
    cli("analyze", "run.npy", "--time-limit", total)
    assert total <= saved_searches("lexiclique.db")[0]["spent"] < total + moved["spent"]


@pytest.mark.parametrize("again", [False, True], ids=["analyze", "reanalyze"])
def test_ctrl_c_ends_a_search_whichever_thread_it_reaches(again):
    def interrupt_this_thread():
        eventually(lambda: any(saved["spent"] > 0.5 for saved in saved_searches("lexiclique.db")))
        signal.raise_signal(signal.SIGINT)

    np.save("run.npy", hard_errors())
    database = lq.Database()
    database.analyze("run.npy", time_limit=0, keep_errors=True)
    search = database.reanalyze if again else partial(database.analyze, "run.npy")
    threading.Thread(target=interrupt_this_thread).start()
    with pytest.raises(KeyboardInterrupt):
        search(time_limit=40)
    [saved] = saved_searches("lexiclique.db")
    assert saved["spent"] < 40


def test_a_search_that_replaced_other_figures_can_be_extended(embedded):
    with embedded.client() as client:
        client.run("replaced").analyze(hard_errors(), 0, time_limit=0).result(60)
        client.reanalyze("replaced", replace=True, threshold=0.2)
        latest = client.job(client.jobs(run="replaced")["jobs"][0]["id"])
        assert latest.extend(0.3).result(60).settings.threshold == 0.2
