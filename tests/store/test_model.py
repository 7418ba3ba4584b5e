"""Random mixtures of every change to history, against a plain model."""

import random
from functools import cache

import pytest

import lexiclique as lq
from support import random_errors

NAMES, GENERATIONS, SEEDS = "abc", range(5), range(2)


def errors_of(generation, seed):
    return random_errors(10 * generation + seed, rows=9, cases=6)


@cache
def figures(generation, seed):
    analysis = lq.analyze(errors_of(generation, seed))
    return analysis.evaluations, analysis.bound, analysis.best_total_error


class Place:
    """A catalogue, and what it should hold: by name, a tag and each generation's seed."""

    def __init__(self, catalogue):
        self.catalogue, self.arms, self.seeds = catalogue, {}, {}

    def check(self):
        found = [
            (
                r["run"],
                r["generation"],
                r["arm"],
                r["evaluations"],
                r["bound"],
                r["best_total_error"],
            )
            for r in self.catalogue.history()
        ]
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
                assert (
                    self.catalogue.errors(name, generation) == errors_of(generation, seed)
                ).all()


def expecting(refusal, is_refused, action):
    if is_refused:
        with pytest.raises(refusal):
            action()
        return None
    return action()


def evolve(choose, place, other):
    """A script that opens a run and sends generations, whatever it is told."""
    name, arm = choose.choice(NAMES), choose.choices("xy", [5, 1])[0]
    restart_at = choose.choice([None, None, None, 0, 2])
    is_refused = place.arms.get(name, arm) != arm
    run = expecting(
        lq.ConflictError, is_refused, lambda: place.catalogue.run(name, {"arm": arm}, restart_at)
    )
    if run is None:
        return
    place.arms[name] = arm
    seeds = place.seeds.setdefault(name, {})
    for generation in GENERATIONS[restart_at:] if restart_at is not None else ():
        seeds.pop(generation, None)
    is_stranger, replace = False, choose.random() < 0.2
    first = choose.choice(GENERATIONS)
    with run:
        for generation in GENERATIONS[first : first + choose.randint(1, 4)]:
            seed = choose.choice(SEEDS)
            errors = errors_of(generation, seed)
            send = choose.choice(
                [
                    lambda e=errors, g=generation: run.record(e, g, replace=replace),
                    lambda e=errors, g=generation: run.select(
                        e, generation=g, analysis={"replace": replace}
                    ),
                ]
            )
            differs = seeds.get(generation, seed) != seed
            is_refused = not replace and (differs or (is_stranger and generation not in seeds))
            expecting(lq.ConflictError, is_refused, send)
            is_stranger |= is_refused
            if not is_refused:
                seeds[generation] = seed


def delete(choose, place, other):
    name, span = choose.choice(NAMES), choose.choice([None, range(1, 3), range(0, 9, 2)])
    expecting(lq.NotFoundError, name not in place.arms, lambda: place.catalogue.delete(name, span))
    if span is None:
        place.arms.pop(name, None)
        place.seeds.pop(name, None)
    for generation in span or ():
        place.seeds.get(name, {}).pop(generation, None)


def rename(choose, place, other):
    old, new = choose.sample(NAMES, 2)
    is_refused = old not in place.arms or new in place.arms
    expecting(lq.InputError, is_refused, lambda: place.catalogue.rename(old, new))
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
        present = other.catalogue.find(name)
        logged = place.catalogue.find(name).logged
        return present and any(present.logged.get(g, logged[g]) != logged[g] for g in logged)

    is_refused = not names or any(clashes(name) or has_other_statistics(name) for name in names)
    expecting(lq.InputError, is_refused, lambda: place.catalogue.copy(other.catalogue, names))
    for name in [] if is_refused else names:
        other.arms[name] = place.arms[name]
        other.seeds.setdefault(name, {}).update(place.seeds[name])


@pytest.mark.parametrize("seed", range(2))
def test_history_follows_the_model(catalogue, seed):
    choose = random.Random(seed)
    with lq.Database("other.db") as other:
        places = [Place(catalogue), Place(other)]
        for _ in range(70):
            choose.shuffle(places)
            choose.choices([evolve, delete, rename, copy], [6, 2, 1, 2])[0](choose, *places)
            for place in places:
                place.check()
        for place in places:
            place.check_matrices()
