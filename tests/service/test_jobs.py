"""Jobs through the Python client: embedded, and on Redis with PostgreSQL."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexiclique as lq
from lexiclique_worker.supervisor import plan_slots
from support import METHODS, eventually, hard_errors, population, random_errors
from support.reference import matrices
from support.servers import Service


@pytest.mark.parametrize("name", ["mux11-g20", "vector-average-g2"])
def test_every_method_gives_the_local_parents(client, name):
    run, errors = client.run("methods"), population(name)
    for method, options in METHODS:
        parents = run.select(errors, 300, method, 7, **options)
        assert (parents == lq.select(errors, 300, method, 7, **options)).all(), method


@given(
    matrices(),
    st.sampled_from([method for method, options in METHODS if not options]),
    st.booleans(),
)
def test_any_matrix_travels_unchanged(client, errors, method, maximize):
    arguments = (errors, 40, method, 2**70, maximize)
    assert client.select(*arguments).tolist() == lq.select(*arguments).tolist()
    assert client.analyze(errors, maximize=maximize).result(60) == lq.analyze(errors, maximize)


def test_options_of_any_type_travel(client):
    errors = random_errors(0)
    options = {
        "epsilon": np.r_[np.inf, np.ones(11)],
        "cases": range(6),
        "weights": [Fraction(1, 3)] * 12,
        "elites": np.int8(2),
    }
    parents = client.select(errors, 9, "epsilon", 1, **options)
    assert (parents == lq.select(errors, 9, "epsilon", 1, **options)).all()
    settings = {
        "tolerance": np.arange(12),
        "epsilons": [0.07, 1],
        "threshold": 0.3,
        "inclusive": False,
    }
    assert client.analyze(errors, **settings).result(60) == lq.analyze(errors, **settings)


def test_mistakes_are_value_errors(client):
    run = client.run("mistakes")
    for mistake, message in [
        (lambda: run.select([1, 2]), "2 dimensions"),
        (lambda: run.select([[1]], colour=1), "unknown option"),
        (lambda: run.select([[1]], n=20_000_000), "n: 20,000,000 is more than the limit"),
        (lambda: run.analyze([[]], 0), "empty"),
        (lambda: run.analyze([[1]], -1), "generation"),
        (lambda: run.analyze([[1]], 0, time_limit=1e9), "time_limit"),
        (lambda: client.job("../health"), "no job"),
    ]:
        with pytest.raises(ValueError, match=message):
            mistake()


def test_a_long_search_reports_delays_no_parents_and_can_be_cancelled(service, client):
    run = client.run("long")
    job, behind = (run.analyze(hard_errors(), generation, time_limit=3600) for generation in (0, 1))
    last = eventually(job.progress)[-1]
    assert last["k"] < last["k_upper"]
    assert len(run.select(random_errors(0))) == 30
    with pytest.raises(TimeoutError):
        job.result(timeout=0.05)
    assert (service.client().job(job.id).status(), behind.status()) == ("running", "queued")
    assert client.jobs()["queues"]["analysis"] == {"queued": 1, "running": 1}

    assert behind.cancel()
    assert job.cancel()
    with pytest.raises(lq.JobError, match="cancelled"):
        job.result()
    run.analyze(random_errors(0), 2).result(60)  # the slot is free again
    assert [row["generation"] for row in client.history("long")] == [2]


def unproved_span(analysis):
    return sum(point.k_upper - point.k for point in analysis.similarity)


def test_an_unproved_result_can_be_given_more_time(client):
    job = client.run("more").analyze(hard_errors(), 0, time_limit=0)
    quick = job.result(60)
    slow = job.extend(0.5).result(60)
    assert unproved_span(slow) < unproved_span(quick)
    assert client.curves("more", epsilon=0.6)[0]["k"] == slow.similarity[-1].k
    assert not job.cancel()


def test_a_sample_stays_a_sample_when_it_is_given_more_time(client):
    with client.run("sampled") as run:
        run.record(hard_errors(), 0, sample_of=100, time_limit=0)
    [job] = client.jobs(run="sampled")["jobs"]
    client.job(job["id"]).extend(0.01).result(60)
    assert client.history("sampled")[0]["sample_of"] == 100


def test_a_matrix_that_is_sent_in_pieces_arrives_whole(client):
    errors = np.random.default_rng(0).random((1000, 300))
    assert (client.select(errors, seed=1) == lq.select(errors, seed=1)).all()


def test_what_is_cancelled_or_superseded_leaves_no_trace(client):
    run, whole = client.run("second thoughts"), random_errors(0)
    run.analyze(hard_errors() / 2, 0, tolerance="auto", epsilons=[0.6], time_limit=3600).cancel()
    assert run.analyze(whole, 0).result(60).tolerance == 0
    superseded = run.analyze(hard_errors(), 0, replace=True, time_limit=3600)
    run.analyze(whole, 0, replace=True).result(60)
    assert superseded.status() == "cancelled"
    with pytest.raises(lq.ConflictError):
        run.select(whole[:5], generation=0)


def test_cancelling_leaves_a_recorded_generation_stored(client):
    run = client.run("cancelled by another")
    run.record(hard_errors(), 0, time_limit=3600)
    [job] = client.jobs(run=run.name)["jobs"]
    assert client.job(job["id"]).cancel()
    run.wait()
    assert (client.errors(run.name, 0) == hard_errors()).all()


def test_deleting_a_run_is_complete(service, client):
    body = {"errors": hard_errors().tolist(), "run": "gone", "generation": 0, "time_limit": 0}
    request = {"json": body | {"tags": {"arm": "a"}}, "headers": {"Idempotency-Key": "gone 0"}}
    with service.http() as http:
        job = client.job(http.post("/analyses?wait=60", **request).json()["id"])
        run = client.run("gone")
        client.delete("gone")
        for bring_back in (lambda: job.extend(1), lambda: run.record([[1]], 1)):
            with pytest.raises(lq.NotFoundError):
                bring_back()
        assert client.runs("gone*") == []
        assert http.post("/analyses?wait=60", **request).json()["state"] == "done"
    assert [(row["generation"], row["arm"]) for row in client.history("gone")] == [(0, "a")]


def test_a_full_analysis_queue_delays_no_parents_and_drops_nothing(backend):
    with (
        Service(max_queued_jobs=1, max_selection_seconds=0.5, **backend()) as service,
        service.client() as client,
    ):
        blocker = client.analyze(hard_errors(), time_limit=3600)
        eventually(lambda: blocker.status() == "running")
        with client.run("backlog") as run:
            for generation in range(3):
                assert len(run.select(random_errors(generation), generation=generation)) == 30
            refused = service.http().post("/analyses", json={"errors": [[1]]})
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            run.analyze(random_errors(3), 3)
            assert client.runs("backlog")[0]["pending"] == 4
            blocker.cancel()
        assert [row["generation"] for row in client.history("backlog")] == [0, 1, 2, 3]
        with pytest.raises(lq.TimeLimitError, match=r"limit of 0\.5 s"):
            client.select(population("vector-average-g2"), 10_000_000, "dalex")


@pytest.mark.parametrize("cores", [2, 3, 8, 17, 64])
def test_slots_share_the_cores_exactly(cores):
    for kinds in (["selection"], ["analysis"], ["selection", "analysis"]):
        slots = plan_slots(kinds, None, cores)
        assert {kind for kind, _ in slots} == set(kinds)
        assert sum(threads for _, threads in slots) == cores
