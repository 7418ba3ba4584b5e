"""The job state machine, step by step."""

import time

import pytest

from lexiclique.store import job_lists, jobs, upkeep
from lexiclique.store.connection import Store
from lexiclique.system.environment import Environment
from support import eventually


@pytest.fixture
def do(database_url):
    store = Store(database_url)

    def in_a_transaction(step, *arguments):
        with store.writing() as connection:
            return step(connection, *arguments)

    yield in_a_transaction
    store.close()


def submit(do, key):
    return do(jobs.submit, jobs.Order("analysis", key, "digest", {}, b"12345"))


def test_a_worker_thought_dead_cannot_overwrite_its_successor(do):
    job = submit(do, "a")
    first = do(jobs.claim, "analysis", "one", -1)
    do(upkeep.recover, *do(upkeep.find_lost), 5)
    second = do(jobs.claim, "analysis", "two", 60)
    assert do(upkeep.find_lost) == []
    for claim, result in [(first, "stale"), (second, "right"), (first, "stale"), (second, "twice")]:
        do(jobs.finish, claim, result)
    do(jobs.cancel, job)
    assert do(job_lists.describe, job)["result"] == "right"


def test_a_lease_that_is_renewed_in_the_nick_of_time_holds(do):
    submit(do, "a")
    claim = do(jobs.claim, "analysis", "one", -1)
    [lost] = do(upkeep.find_lost)
    do(jobs.renew, claim, 60, None)
    do(upkeep.recover, lost, 5)
    assert do(jobs.is_held, claim)


def test_a_job_that_keeps_losing_its_worker_fails(do):
    job = submit(do, "a")
    for _ in range(3):
        eventually(lambda: do(jobs.claim, "analysis", "one", 60))
        do(upkeep.recover, *do(upkeep.find_lost, "one"), 3)
    assert "each of 3 attempts" in do(job_lists.describe, job)["error"]


def test_unproved_matrices_are_kept_under_a_cap_and_old_jobs_are_forgotten(do):
    done = []
    for key in "ab":
        done.append(submit(do, key))
        claim = do(jobs.claim, "analysis", "one", 60)
        do(jobs.finish, claim, {}, True)
        eventually(lambda: time.time() > do(job_lists.describe, done[-1])["ended"] + 0.01)
    do(upkeep.expire, Environment(keep_unproved_bytes=7))
    assert [do(jobs.read_matrix, job) for job in done] == [None, b"12345"]
    waiting = submit(do, "c")
    do(upkeep.expire, Environment(keep_analyses_seconds=0.001))
    assert [job["id"] for job in do(job_lists.overview, None, 9, 0)["jobs"]] == [waiting]
