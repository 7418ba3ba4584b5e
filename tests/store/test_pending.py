"""Generations whose analysis has not ended. No thread or worker is there to end it unasked."""

import numpy as np
import pytest

import lexiclique as lq
from lexiclique import limits
from lexiclique.packing import digest_of
from lexiclique.results.entry import Entry
from lexiclique.store import analyses, history
from support import hard_errors, random_errors

ERRORS = random_errors(0)


@pytest.fixture
def database(database_url):
    with lq.Database(database_url) as opened:
        yield opened


def send(database, run="r", generation=0, errors=ERRORS, is_provisional=False, **settings):
    """Store a generation as a service does, and return its job."""
    entry = Entry.of(errors, {"run": run, "generation": generation} | settings)
    with database.store.writing() as connection:
        return history.record(connection, entry, digest="request", is_provisional=is_provisional)


def complete(database, job, should_stop=lambda: False):
    return analyses.complete_here(database.store, job, 1, should_stop)


def cancel(database, job):
    with database.store.writing() as connection:
        history.cancel(connection, job)


def test_a_job_follows_a_change_of_name(database):
    job = send(database)
    database.rename("r", "new")
    complete(database, job)
    assert database.history("new")[0]["bound"] == lq.analyze(ERRORS).bound


def test_a_job_outlasts_the_deletion_of_another_run(database):
    job = send(database)
    send(database, "other")
    database.delete("other")
    assert complete(database, job) == lq.analyze(ERRORS)


def test_a_dropped_matrix_stays_until_its_analysis_ends(database):
    job = send(database)
    database.drop_errors("r")
    assert complete(database, job) == lq.analyze(ERRORS)
    assert database.runs()[0]["kept_bytes"] == 0


def test_thinning_spares_the_matrices_that_jobs_need(database, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_BYTES", 1)
    first, second = send(database, generation=0), send(database, generation=1)
    complete(database, first)
    assert list(database.backend.find("r").matrices) == [1]
    assert complete(database, second) == lq.analyze(ERRORS)


def test_a_search_that_is_stopped_stays_pending(database):
    job = send(database, errors=hard_errors(), measures=["similarity"], time_limit=3600)
    assert complete(database, job, should_stop=lambda: True) is None
    assert database.runs()[0]["pending"] == 1


def test_cancelling_takes_back_the_generation_that_the_job_brought(database):
    cancel(database, send(database, is_provisional=True))
    assert database.history() == []


@pytest.mark.parametrize("cancelled", ["first", "second"])
def test_cancelling_leaves_a_generation_that_was_sent_twice(database, cancelled):
    jobs = {turn: send(database, is_provisional=True) for turn in ("first", "second")}
    cancel(database, jobs[cancelled])
    assert len(database.history()) == 1


def test_cancelling_too_late_takes_nothing_back(database):
    job = send(database, is_provisional=True)
    complete(database, job)
    cancel(database, job)
    assert [row["exact"] for row in database.history()] == [True]


def test_a_selection_from_a_matrix_that_was_replaced_logs_nothing(database):
    send(database)
    send(database, errors=np.eye(3), replace=True)
    key = database.backend.find("r").key
    with database.store.writing() as connection:
        history.log_selection(connection, {"distinct_parents": 9}, key, 0, digest_of(ERRORS))
    assert "distinct_parents" not in database.history()[0]
