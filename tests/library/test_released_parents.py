"""People repeat experiments from seeds, so each method keeps drawing the parents of 0.1.0."""

import json

import numpy as np
import pytest
import xxhash

import lexiclique as lq
from support import DATA, METHODS, population

RELEASED = DATA / "parents-0.1.0.json"
POPULATIONS = ["rswn-lexicase-g10", "rswn-tournament-g10", "mux11-g20", "vector-average-g2"]
WIDE = ["scattered", "converged"]
SEEDS = (0, 7, 2**70 + 1)


def fingerprint(rows):
    """The first few, to read; and a hash of them all."""
    return f"{rows[:4].tolist()} {xxhash.xxh64_hexdigest(rows.astype('<i8').tobytes())}"


def wide_population(name):
    """Pass-or-fail errors in more rows than a few vector registers hold."""
    chance = np.random.RandomState(0).random_sample((5000, 90))  # a stream that NumPy never changes
    return chance < {"scattered": 0.3, "converged": 0.03}[name]


def draw_wide(errors):
    drawn = {method: lq.select(errors, 300, method, 1) for method in ("lexicase", "epsilon-static")}
    for pressure in (9, 200):
        drawn[f"dalex {pressure}"] = lq.select(errors, 100, "dalex", 1, pressure=pressure)
    return {name: fingerprint(rows) for name, rows in drawn.items()}


def draw_all(errors):
    rows, cases = errors.shape
    weights = {"weights": np.arange(cases) % 5}
    drawn = {}
    for seed in SEEDS:
        maximize = seed == 7
        for method, options in [*METHODS, ("lexicase", weights), ("epsilon", weights)]:
            parents = lq.select(errors, 300, method, seed, maximize, **options)
            drawn[f"{method} {sorted(options)} {seed}"] = parents
        for method, options in [
            ("lexicase", {}),
            ("epsilon", {"epsilon": 1}),
            ("epsilon-dynamic", {}),
        ]:
            lazy = lq.select_lazy(
                lambda some, case: errors[some, case], rows, cases, 20, method, seed, **options
            )
            drawn[f"lazy {method} {seed}"] = lazy.parents
        drawn[f"events {seed}"] = lq.selection_events(errors, 100, seed=seed).parents
        drawn[f"downsample {seed}"] = lq.downsample(cases, 0.1, seed)
        drawn[f"informed {seed}"] = lq.informed_downsample(errors[:20], 0.1, seed, solved=0)
    return {name: fingerprint(rows) for name, rows in drawn.items()}


@pytest.mark.parametrize("name", POPULATIONS)
def test_a_seed_keeps_its_parents(instruction_set, name):
    released, errors = json.loads(RELEASED.read_text())[name], population(name)
    assert draw_all(errors) == released
    assert draw_all(errors.astype(float)) == released


@pytest.mark.parametrize("name", WIDE)
def test_a_seed_keeps_its_parents_in_a_wide_population(instruction_set, name):
    assert draw_wide(wide_population(name)) == json.loads(RELEASED.read_text())[name]
