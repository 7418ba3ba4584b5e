"""Answers from other programs: for the sample, and for the full data set where it is there."""

import csv
import json

import numpy as np
import pytest

import lexiclique as lq
from lexiclique.graphs.dimacs import read_dimacs
from support import DATA, SHARED, population

FIGURES = {"individuals", "cases", "distinct", "clusters", "correlation_diversity"}


def check(errors, answers, tolerance=0):
    found = lq.analyze(errors, tolerance=tolerance, time_limit=60)
    assert found.exact
    ours = {f"{point.epsilon:.2f}": point.k for point in found.similarity}
    theirs = {epsilon: k for epsilon, k in answers["k"].items() if k is not None}
    assert theirs
    assert theirs.items() <= ours.items()
    for name in FIGURES & answers.keys():
        assert getattr(found, name) == pytest.approx(answers[name], abs=1e-9)
    if "clusters_exclusive" in answers:
        assert lq.count_clusters(errors, inclusive=False) == answers["clusters_exclusive"]
    if "evaluations" in answers:
        margin = 4 * answers["evaluations_standard_error"] + 0.03 * answers["evaluations"]
        assert found.evaluations == pytest.approx(answers["evaluations"], abs=margin)
    assert found.evaluations <= found.bound


def test_the_sample(instruction_set):
    answered = json.loads((DATA / "answers.json").read_text())
    assert answered.keys() == {file.stem for file in DATA.glob("populations/*.npz")}
    for name, answers in answered.items():
        check(population(name), answers)


def test_populations(expected, instruction_set):
    assert expected["populations"]
    for name, answers in expected["populations"].items():
        errors = np.load(SHARED / f"populations/{name}.npz")["errors"]
        check(errors, answers)
        if "mad" in answers:
            check(errors, answers["mad"], "auto")


def test_archives(expected):
    assert expected["archives"]
    for name, answers in expected["archives"].items():
        generations = lq.read_archive(SHARED / "archives" / name)
        for generation, answer in zip(generations, answers, strict=True):
            assert generation.number == answer["generation"]
            check(generation.errors, answer)


def test_dimacs_optima(expected):
    folder = SHARED / "public/dimacs"
    graphs = list(csv.DictReader((folder / "optima.csv").read_text().splitlines()))
    assert graphs
    for graph in graphs:
        found = lq.max_clique(read_dimacs(folder / f"{graph['graph']}.clq"))
        assert (found.size, found.exact) == (int(graph["clique_number"]), True)
