"""A copy of a run is whole, and never mixes with another run."""

from dataclasses import replace

import numpy as np
import pytest

import lexiclique as lq
from lexiclique.runs import copying
from support import analyze, cli, random_errors


@pytest.fixture
def source():
    with lq.Database("source.db") as database:
        with database.run("r") as run:
            for generation in range(5):
                run.record(random_errors(generation), generation)
            run.log(7, size=3)
        yield database


def test_a_run_that_takes_several_parcels_arrives_whole(source, catalogue, monkeypatch):
    monkeypatch.setattr(copying, "_PARCEL_GENERATIONS", 2)
    source.copy(catalogue)
    assert catalogue.history() == source.history()
    for generation in range(5):
        assert (catalogue.errors("r", generation) == random_errors(generation)).all()


def test_other_settings_in_a_later_generation_stop_the_whole_copy(source, catalogue):
    analyze(catalogue.run("r"), random_errors(4), 4, threshold=0.5)
    with pytest.raises(lq.ConflictError, match=r"(?s)nothing is copied.*threshold"):
        source.copy(catalogue)
    assert [row["generation"] for row in catalogue.history()] == [4]


def test_a_service_refuses_a_matrix_that_is_not_its_generations(source, embedded):
    parcel = source.backend.export("r", range(2), with_matrices=True)
    swapped = {0: parcel.matrices[1], 1: parcel.matrices[0]}
    with embedded.client() as client:
        with pytest.raises(lq.InputError, match=r"generation 0 .* is damaged"):
            client.backend.receive(replace(parcel, run="swapped", matrices=swapped))
        assert client.runs("swapped*") == []


def test_copy_between_sqlite_a_service_and_postgresql(embedded, postgres, monkeypatch):
    monkeypatch.setenv("LEXICLIQUE_TOKEN", embedded.token)
    np.save("run.npy", [random_errors(seed) for seed in range(3)])
    cli("analyze", "run.npy", "--keep-errors", "--prefix", "handed/", "--tag", "arm=a")
    source, last = lq.Database(), postgres.new_database()
    source.run("handed/run").log(7, size=3)
    for _ in range(2):
        cli("copy", "--from", "lexiclique.db", "--to", embedded.url)
        cli("copy", "handed/*", "--from", embedded.url, "--to", last)
    with lq.Database(last) as target:
        for query in ("history", "curves", "runs"):
            assert getattr(target, query)() == getattr(source, query)()
        assert (target.errors("handed/run", 2) == source.errors("handed/run", 2)).all()

    source.run("handed/run").record(random_errors(9), 1, replace=True)
    assert "prefix" in cli("copy", "--from", "lexiclique.db", "--to", last, status=1).stderr
    cli("rename", "handed/run", "other")
    cli("delete", "other", "--generations", "2-", "--yes")
    cli("copy", "--from", "lexiclique.db", "--to", last, "--tag", "arm=a", "--prefix", "new/")
    assert [row["generation"] for row in lq.history("new/other", database=last)] == [0, 1]
