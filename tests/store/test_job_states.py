"""The job state machine, step by step."""

import time
from dataclasses import replace

import pytest
from sqlalchemy import Connection

from lexiclique.exceptions import QueueFullError
from lexiclique.store import job_lists, jobs, pieces, upkeep
from lexiclique.store.connection import Store
from lexiclique.system.environment import Environment
from support import eventually

EXPIRED, LONG = -1, 60  # leases, in seconds
MATRIX = b"12345"


@pytest.fixture
def do(database_url):
    """A function that takes one step, in a transaction of its own."""
    store = Store(database_url)

    def in_a_transaction(step, *arguments, **options):
        with store.writing() as connection:
            return step(connection, *arguments, **options)

    yield in_a_transaction
    store.close()


def order(key, kind="analysis"):
    return jobs.Order(kind, key, "digest", {}, MATRIX)


def submit(do, key, kind="analysis"):
    return do(jobs.submit, order(key, kind))


def lose(do, worker, max_attempts):
    """The worker dies with one job."""
    [lost] = do(upkeep.find_lost, worker)
    do(upkeep.recover, lost, max_attempts)


def test_a_worker_thought_dead_cannot_overwrite_its_successor(do):
    job = submit(do, "a")
    first = do(jobs.claim, "analysis", "one", EXPIRED)
    do(upkeep.recover, *do(upkeep.find_lost), max_attempts=5)
    second = do(jobs.claim, "analysis", "two", LONG)
    assert do(upkeep.find_lost) == []
    do(jobs.finish, first, "stale")
    assert do(jobs.read_matrix, job) == MATRIX
    for claim, result in [(second, "right"), (first, "stale"), (second, "twice")]:
        do(jobs.finish, claim, result)
    do(jobs.cancel, job)
    ended = do(job_lists.describe, job)
    assert (ended["state"], ended["result"]) == ("done", "right")


def test_a_lease_that_is_renewed_in_the_nick_of_time_holds(do):
    submit(do, "a")
    claim = do(jobs.claim, "analysis", "one", EXPIRED)
    [lost] = do(upkeep.find_lost)
    do(jobs.renew, claim, LONG, None)
    do(upkeep.recover, lost, max_attempts=5)
    assert do(jobs.is_held, claim)


def test_a_job_that_keeps_losing_its_worker_fails(do):
    job = submit(do, "a")
    for _ in range(3):
        eventually(lambda: do(jobs.claim, "analysis", "one", LONG))
        lose(do, "one", max_attempts=3)
    assert "each of 3 attempts" in do(job_lists.describe, job)["error"]


def test_a_job_that_makes_headway_between_losses_never_fails(do):
    job = submit(do, "a")
    for _ in range(3):
        claim = eventually(lambda: do(jobs.claim, "analysis", "one", LONG), seconds=10)
        do(jobs.forgive_losses, claim)
        lose(do, "one", max_attempts=2)
    assert do(job_lists.describe, job)["state"] == "queued"


def test_a_job_that_has_often_lost_its_worker_lets_others_pass(do):
    submit(do, "often lost")
    later = submit(do, "later")
    do(jobs.claim, "analysis", "one", LONG)
    do(Connection.exec_driver_sql, "UPDATE jobs SET losses = 10 WHERE state = 'running'")
    lose(do, "one", max_attempts=99)
    assert do(jobs.claim, "analysis", "two", LONG).id == later


def test_a_workers_death_loses_its_own_job_alone(do):
    claims = {}
    for worker in ("one", "two"):
        submit(do, worker)
        claims[worker] = do(jobs.claim, "analysis", worker, LONG)
    assert [lost.id for lost in do(upkeep.find_lost, "two")] == [claims["two"].id]


def test_a_queue_is_full_by_its_bytes_unless_it_is_empty(do):
    limits = Environment(max_queued_bytes=1)
    do(jobs.check_room, order("a"), limits)
    submit(do, "a")
    with pytest.raises(QueueFullError):
        do(jobs.check_room, order("b"), limits)
    do(jobs.check_room, order("b", "selection"), limits)


def test_a_piece_is_taken_once_and_only_while_its_attempt_runs(do):
    job = submit(do, "a")
    claim = do(jobs.claim, "analysis", "lender", LONG)
    first = pieces.Piece(job, claim.attempt, 1, identity="graphs", cutoff=0, seconds=1, work=b"w")
    do(pieces.offer, first, LONG)
    assert do(pieces.take, "idle", LONG) == first
    assert do(pieces.take, "also idle", LONG) is None

    do(pieces.offer, replace(first, number=2), LONG)
    do(jobs.release, claim)
    assert do(pieces.take, "also idle", LONG) is None
    successor = do(jobs.claim, "analysis", "next lender", LONG)
    do(pieces.give_back, first, b"a report for the first attempt")
    assert do(pieces.take, "also idle", LONG) is None
    assert do(pieces.survey, successor) == []


def done_a_while_ago(do, key, kind="analysis"):
    job = submit(do, key, kind)
    do(jobs.finish, do(jobs.claim, kind, "one", LONG), {}, keep_matrix=True)
    ended = do(job_lists.describe, job)["ended"]
    eventually(lambda: time.time() > ended + 0.01)
    return job


def test_past_the_cap_the_oldest_unproved_matrices_go_and_never_a_waiting_jobs(do):
    older, newer = done_a_while_ago(do, "older"), done_a_while_ago(do, "newer")
    waiting = submit(do, "waiting")
    do(upkeep.expire, Environment(keep_unproved_bytes=len(MATRIX) + 1))
    assert [do(jobs.read_matrix, job) for job in (older, newer, waiting)] == [None, MATRIX, MATRIX]


def test_jobs_that_have_ended_are_forgotten_after_the_time_for_their_kind(do):
    done_a_while_ago(do, "analysis")
    selection = done_a_while_ago(do, "selection", "selection")
    waiting = submit(do, "waiting")
    do(upkeep.expire, Environment(keep_analyses_seconds=0.001))
    listed = do(job_lists.overview, state=None, limit=9, offset=0)["jobs"]
    assert {job["id"] for job in listed} == {selection, waiting}
