"""Reasonable calls that could silently give a wrong figure, or lose one."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

import lexiclique as lq
from lexiclique.adapters.deap import selector
from support import analyze, cli, random_errors


def record_bests(catalogue, name, bests, **settings):
    run = catalogue.run(name)
    for generation, best in enumerate(bests):
        analyze(run, [[best, 0], [99, 99]], generation, measures=["clusters"], **settings)
    return run


@pytest.mark.parametrize("last", [-1, "-1"])
def test_a_negative_generation_deletes_nothing(catalogue, last):
    record_bests(catalogue, "a", [3, 2, 1])
    with pytest.raises(lq.InputError, match="generations must be like"):
        catalogue.delete("a", generations=last)
    assert len(catalogue.history()) == 3


@pytest.mark.parametrize("span", [range(4, 7), range(0, 7, 2)])
def test_choosing_generations_forgets_no_run_that_was_solved(catalogue, span):
    record_bests(catalogue, "solved", [9, 8, 7, 0])
    record_bests(catalogue, "unsolved", [6] * 7)
    for ended in (None, "carry"):
        last = catalogue.summary("best_total_error", generations=span, ended=ended)[-1]
        assert (last["generation"], last["runs"], last["median"]) == (6, 2, 3)
    [outcome] = catalogue.outcomes(generations=span)
    assert (outcome["runs"], outcome["solved_at"]) == (2, [3])


def test_outcomes_of_an_accuracy(catalogue):
    run = record_bests(catalogue, "a", [1, 2, 3], maximize=True)
    for generation, accuracy in enumerate([0.1, 0.5, 1]):
        run.log(generation, accuracy=accuracy)
    with pytest.raises(lq.InputError, match="whether more accuracy is better"):
        catalogue.outcomes(measure="accuracy", solved=1)
    [outcome] = catalogue.outcomes(measure="accuracy", solved=1, maximize=True)
    assert outcome["solved_at"] == [2]
    [outcome] = catalogue.outcomes(measure="accuracy", solved=0.2, maximize=False)
    assert outcome["solved_at"] == [0]


def test_a_tag_cannot_hide_a_logged_value(catalogue):
    catalogue.run("a").log(0, size=4)
    with pytest.raises(lq.InputError, match="'size' is a logged value"):
        catalogue.tag("a", {"size": 50})
    assert catalogue.history()[0]["size"] == 4


def test_statistics_cover_every_selection_from_a_generation(catalogue):
    errors = [[0, 9], [1, 1], [2, 2], [3, 3], [9, 0]]
    with catalogue.run("a") as run:
        many = run.select(errors, 100, seed=2, generation=0)
        one = run.select(errors, 1, seed=1, generation=0)
        run.select(errors, 1, seed=1, generation=0)  # the same again changes nothing
        run.select(errors, 1, seed=1, generation=1)
    times_selected = np.bincount([*many, *one])
    shares = [row["hyperselection"] for row in catalogue.history()]
    assert shares == [times_selected.max() / 101, 1]


def test_nothing_is_recorded_in_a_missing_database():
    with pytest.raises(lq.NotFoundError, match="no database"):
        lq.Database(create=False).run("a")


def test_places_are_taken_as_people_write_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    database = lq.Database("~/mine.db")
    record_bests(database, "a", [1])
    assert len(lq.history(database=database)) == len(lq.history(database=tmp_path / "mine.db")) == 1
    with pytest.raises(lq.InputError, match=r"Database\('other.db'\)"):
        database.copy("other.db")
    assert (
        "an HTML file" in cli("report", "--database", "~/mine.db", "-o", "r.pdf", status=1).stderr
    )


def individuals(seed):
    return [SimpleNamespace(errors=row) for row in random_errors(seed).tolist()]


def test_a_population_in_another_order_is_the_same_generation():
    random.seed(0)
    population = individuals(0)
    with lq.open_run("a") as run:
        select = selector(run=run, errors="errors")
        parents = select(population, 40)
        random.shuffle(population)
        state = random.getstate()
        later_parents = select(population, 40)
    random.setstate(state)
    assert later_parents == selector(errors="errors")(population, 40)
    [row] = lq.history()
    assert row["distinct_parents"] == len(set(map(id, parents + later_parents)))


def test_survivors_are_not_another_generation():
    """As in DEAP's (μ + λ), which selects them from a population that is recorded."""
    with lq.open_run("a") as run:
        select = selector(run=run, errors="errors")
        survivors = select(individuals(0), 20)
        select.finish(survivors)
        assert select.generation == 1
        survivors[0].errors = [0] * 12
        select.finish(survivors)
    assert [row["individuals"] for row in lq.history()] == [30, 20]


def test_an_informed_function_follows_maximize():
    def samples(table, **options):
        random.seed(0)
        select = selector(
            errors="errors",
            downsample=0.25,
            n_cases=40,
            informed=lambda one: table[one.row],
            **options,
        )
        drawn = []
        for _ in range(3):
            drawn.append(select.cases.tolist())
            on_sample = enumerate(table[:, select.cases].tolist())
            select([SimpleNamespace(row=row, errors=errors) for row, errors in on_sample], 20)
        return drawn

    errors = np.random.default_rng(0).integers(0, 4, (20, 40))
    assert samples(3 - errors, maximize=True, solved=3) == samples(errors, solved=0)
