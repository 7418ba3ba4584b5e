"""Random mixtures of every change to history, against a plain model."""

import random
from contextlib import nullcontext
from functools import cache
from operator import itemgetter

import pytest

import lexiclique as lq
from support import random_errors

NAMES, GENERATIONS, SEEDS = "abc", range(5), range(2)
FIGURES = ("evaluations", "bound", "best_total_error")


def errors_of(generation, seed):
    return random_errors(10 * generation + seed, rows=9, cases=6)


@cache
def figures(generation, seed):
    analysis = lq.analyze(errors_of(generation, seed))
    return [getattr(analysis, name) for name in FIGURES]


class Place:
    """A catalogue, and what it should hold: by name, a tag and each generation's seed."""

    def __init__(self, catalogue):
        self.catalogue, self.arms, self.seeds = catalogue, {}, {}

    def check(self):
        fields = itemgetter("run", "generation", "arm", *FIGURES)
        found = [fields(row) for row in self.catalogue.history()]
        assert found == [
            (name, generation, self.arms[name], *figures(generation, seed))
            for name in sorted(self.seeds)
            for generation, seed in sorted(self.seeds[name].items())
        ]
        runs = [(run["run"], run["arm"], run["pending"]) for run in self.catalogue.runs()]
        assert runs == [(name, arm, 0) for name, arm in sorted(self.arms.items())]

    def check_matrices(self):
        for name, seeds in self.seeds.items():
            for generation, seed in seeds.items():
                kept = self.catalogue.errors(name, generation)
                assert (kept == errors_of(generation, seed)).all()


def refused_if(is_refused, refusal=lq.ConflictError):
    return pytest.raises(refusal) if is_refused else nullcontext()


def evolve(choose, place, other):
    """A script that opens a run and sends generations, whatever it is told."""
    name = choose.choice(NAMES)
    [arm] = choose.choices("xy", weights=[5, 1])
    restart_at = choose.choice([None, None, None, 0, 2])
    has_other_tag = place.arms.get(name, arm) != arm
    with refused_if(has_other_tag):
        run = place.catalogue.run(name, {"arm": arm}, restart_at)
    if has_other_tag:
        return
    place.arms[name] = arm
    seeds = place.seeds.setdefault(name, {})
    if restart_at is not None:
        for generation in GENERATIONS[restart_at:]:
            seeds.pop(generation, None)

    has_conflicted = False
    replace = choose.random() < 0.2
    first = choose.choice(GENERATIONS)
    with run:
        for generation in GENERATIONS[first : first + choose.randint(1, 4)]:
            seed = choose.choice(SEEDS)
            errors = errors_of(generation, seed)
            conflicts = seeds[generation] != seed if generation in seeds else has_conflicted
            is_refused = conflicts and not replace
            with refused_if(is_refused):
                if choose.choice(["record", "select"]) == "record":
                    run.record(errors, generation, replace=replace)
                else:
                    run.select(errors, generation=generation, analysis={"replace": replace})
            if is_refused:
                has_conflicted = True
            else:
                seeds[generation] = seed


def delete(choose, place, other):
    name, span = choose.choice(NAMES), choose.choice([None, range(1, 3), range(0, 9, 2)])
    with refused_if(name not in place.arms, lq.NotFoundError):
        place.catalogue.delete(name, span)
    if span is None:
        place.arms.pop(name, None)
        place.seeds.pop(name, None)
    for generation in span or ():
        place.seeds.get(name, {}).pop(generation, None)


def rename(choose, place, other):
    old, new = choose.sample(NAMES, 2)
    is_refused = old not in place.arms or new in place.arms
    with refused_if(is_refused, lq.ConflictError if old in place.arms else lq.NotFoundError):
        place.catalogue.rename(old, new)
    if not is_refused:
        place.arms[new], place.seeds[new] = place.arms.pop(old), place.seeds.pop(old)


def copy(choose, place, other):
    names = [name for name in place.arms if choose.random() < 0.7]

    def clashes(name):
        ours, theirs = place.seeds[name], other.seeds.get(name, {})
        shared = ours.keys() & theirs.keys()
        return (
            other.arms.get(name, place.arms[name]) != place.arms[name]
            or any(ours[generation] != theirs[generation] for generation in shared)
            or bool(ours and theirs and not shared)
        )

    def has_other_statistics(name):
        present = other.catalogue.backend.find(name)
        logged = place.catalogue.backend.find(name).logged
        return present and any(present.logged.get(g, logged[g]) != logged[g] for g in logged)

    is_refused = not names or any(clashes(name) or has_other_statistics(name) for name in names)
    with refused_if(is_refused, lq.ConflictError if names else lq.NotFoundError):
        place.catalogue.copy(other.catalogue, names)
    if is_refused:
        return
    for name in names:
        other.arms[name] = place.arms[name]
        other.seeds.setdefault(name, {}).update(place.seeds[name])


@pytest.mark.parametrize("seed", range(2))
def test_history_follows_the_model(catalogue, seed):
    choose = random.Random(seed)
    with lq.Database("other.db") as other:
        places = [Place(catalogue), Place(other)]
        for _ in range(70):
            choose.shuffle(places)
            [change] = choose.choices([evolve, delete, rename, copy], weights=[6, 2, 1, 2])
            change(choose, *places)
            for place in places:
                place.check()
        for place in places:
            place.check_matrices()
