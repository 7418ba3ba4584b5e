import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import lexiclique as lq
from support import ROOT
from support.servers import Service


@pytest.fixture(scope="module")
def classes(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    sources = [ROOT / "clients/java/Lexiclique.java", ROOT / "examples/Parity.java"]
    sources.append(Path(__file__).with_name("Calls.java"))
    options = ["--release", "11", "-Xlint:all", "-Werror", "-d", folder]
    subprocess.run([program("javac"), *options, *sources], check=True)
    return folder


def start(service, *command):
    environment = os.environ | {"LEXICLIQUE_URL": service.url, "LEXICLIQUE_TOKEN": service.token}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_java_gets_pythons_parents_and_its_plain_client_can_post(classes, embedded):
    with start(embedded, "java", "-cp", classes, "Calls") as java:
        eager, lazy, refusal, plain = java.stdout.read().splitlines()
    errors = np.array([[0, 1, 2], [1, 0, np.nan], [2, 2, 0], [0, 1, np.inf]])
    assert json.loads(eager) == lq.select(errors, 20, seed=2**64 - 5).tolist()
    selector = lq.LazySelector(4, 3, 20, seed=-5)
    while not selector.done:
        selector.tell(errors[selector.ask()])
    assert json.loads(lazy) == selector.parents.tolist()
    assert refusal.endswith("""not 'no "such"'""")
    assert json.loads(plain)["result"]["parents"] == [1, 1]
    assert embedded.client().history('a "run" & 1+1 ε')[0]["x"] == "\\y"
    assert "upgrade" not in embedded.log


def test_clojure_passes_keywords(classes, program, embedded):
    code = """(let [errors (into-array (map double-array [[0 3] [3 0] [1 1]]))]
      (println (vec (.select (lexiclique.Lexiclique.) errors {:seed 3 :n 9 :method :epsilon}))))"""
    with start(embedded, program("clojure"), "-cp", classes, "-e", code) as clojure:
        printed = clojure.stdout.read()
    expected = lq.select([[0, 3], [3, 0], [1, 1]], 9, "epsilon", 3)
    assert printed.strip("[]\n").split() == list(map(str, expected))


def test_the_example_outlasts_a_restart_of_the_service(classes):
    with Service() as service:
        with start(service, "java", "-cp", classes, "Parity", "12") as java:
            undisturbed = java.stdout.readlines()
        with start(service, "java", "-cp", classes, "Parity", "12") as java:
            lines = [java.stdout.readline() for _ in range(3)]
            service.stop(signal.SIGKILL)
            service.start()
            lines += java.stdout.readlines()
        assert (java.returncode, lines) == (0, undisturbed)
        rows = service.client().history("java/parity")
    assert [row["mean_error"] for row in rows] == [float(line.split()[-1]) for line in lines]
    assert len(rows) == 12
