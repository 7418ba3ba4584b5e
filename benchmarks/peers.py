"""What selection is timed against. Each function prepares input, and returns the work to time."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import lexicase
import numpy as np
from deap import base

from lexiclique.population import Errors

Work = Callable[[], object]
PARENTS = 1000


def finite(errors: Errors) -> Errors:
    return np.nan_to_num(errors.astype(float), nan=1e300, posinf=1e300)


def package(errors: Errors, epsilon: bool = False) -> Work:
    scores = -finite(errors)
    select = lexicase.epsilon_lexicase_selection if epsilon else lexicase.lexicase_selection
    return lambda: select(scores, PARENTS, seed=1)


@cache
def _plain_select() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("plain_loop.cpp"), f"{folder}/plain.so"
        subprocess.run(
            ["c++", "-O3", "-std=c++20", "-shared", "-fPIC", source, "-o", library], check=True
        )
        return ctypes.CDLL(library).plain_select


def plain_loop(errors: Errors, epsilon: bool = False) -> Work:
    select, by_case, parents = _plain_select(), finite(errors).T.copy(), np.empty(PARENTS, np.int64)
    return lambda: select(by_case.ctypes, *errors.shape, epsilon, PARENTS, parents.ctypes)


def deap_individuals(errors: Errors) -> list[Any]:
    fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,) * errors.shape[1]})
    return [SimpleNamespace(fitness=fitness(tuple(row))) for row in finite(errors).tolist()]


def numpy_plexicase(errors: Errors) -> Work:
    values, random = finite(errors), np.random.default_rng(1)

    def work() -> object:
        rows = np.ascontiguousarray(values).view(f"V{values.shape[1] * 8}").ravel()
        _, distinct = np.unique(rows, return_index=True)
        vectors = values[distinct]
        elite = vectors == vectors.min(axis=0)
        is_ever_elite = elite.any(axis=1)
        vectors, elite = vectors[is_ever_elite], elite[is_ever_elite].astype(np.float32)
        counts = elite.sum(axis=1)
        # Only a vector that is elite wherever another is can dominate it.
        covers = (elite @ elite.T == counts) & ~np.eye(len(elite), dtype=bool)
        rival, victim = np.nonzero(covers)
        kept = np.ones(len(vectors), bool)
        for start in range(0, len(rival), 2048):
            a, b = rival[start : start + 2048], victim[start : start + 2048]
            a, b = a[kept[b]], b[kept[b]]
            kept[b[(vectors[a] <= vectors[b]).all(axis=1)]] = False
        weights = elite[kept] * counts[kept, None]
        shares = (weights / weights.sum(axis=0)).mean(axis=1, dtype=float)
        return random.choice(len(shares), PARENTS, p=shares / shares.sum())

    return work


def numpy_batch(errors: Errors, batch_size: int) -> Work:
    by_case, random = finite(errors).T.copy(), np.random.default_rng(1)

    def select_one() -> Any:
        order = random.permutation(len(by_case))
        sums = by_case[order[:batch_size]].sum(axis=0)
        pool = np.flatnonzero(sums == sums.min())
        for start in range(batch_size, len(order), batch_size):
            if len(pool) == 1:
                break
            sums = by_case[order[start : start + batch_size, None], pool].sum(axis=0)
            pool = pool[sums == sums.min()]
        return pool[random.integers(len(pool))]

    return lambda: [select_one() for _ in range(PARENTS)]


def numpy_tournament(errors: Errors, tournament_size: int) -> Work:
    values, random = finite(errors), np.random.default_rng(1)

    def work() -> object:
        entrants = random.integers(len(values), size=(PARENTS, tournament_size))
        winners = values.sum(axis=1)[entrants].argmin(axis=1)
        return entrants[np.arange(PARENTS), winners]

    return work


def numpy_dalex(errors: Errors, pressure: float) -> Work:
    values, random = finite(errors), np.random.default_rng(1)

    def work() -> object:
        logits = random.normal(0, pressure, (PARENTS, values.shape[1]))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return (weights @ values.T).argmin(axis=1)

    return work
