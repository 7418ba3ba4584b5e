"""Answers from other programs: for the sample, and for the full data set where it is there."""

import csv
import json

import numpy as np
import pytest

import lexiclique as lq
from lexiclique.graphs.dimacs import read_dimacs
from support import DATA, SHARED, population


def check(errors, answers, tolerance=0):
    found = lq.analyze(errors, tolerance=tolerance, time_limit=60)
    assert found.exact
    for point in found.similarity:
        assert answers["k"][f"{point.epsilon:.2f}"] in (point.k, None)
    for name in answers.keys() & {
        "individuals",
        "cases",
        "distinct",
        "clusters",
        "correlation_diversity",
    }:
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
    for name, answers in expected["populations"].items():
        errors = np.load(SHARED / f"populations/{name}.npz")["errors"]
        check(errors, answers)
        if "mad" in answers:
            check(errors, answers["mad"], "auto")


def test_archives(expected):
    for name, answers in expected["archives"].items():
        for generation, answer in zip(
            lq.read_archive(SHARED / "archives" / name), answers, strict=True
        ):
            assert generation.number == answer["generation"]
            check(generation.errors, answer)


def test_dimacs_optima(expected):
    folder = SHARED / "public/dimacs"
    for graph in csv.DictReader((folder / "optima.csv").read_text().splitlines()):
        found = lq.max_clique(read_dimacs(folder / f"{graph['graph']}.clq"))
        assert (found.size, found.exact) == (int(graph["clique_number"]), True)
