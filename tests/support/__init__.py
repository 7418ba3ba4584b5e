"""What the tests share: data, brute-force references, and real servers."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import lexiclique as lq

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
SHARED = ROOT.parent / "shared"
COMMAND = str(Path(sys.executable).with_name("lexiclique"))
METHODS = [
    ("lexicase", {}),
    ("lexicase", {"elites": 3, "cases": [0, 5, 7, 11]}),
    ("epsilon", {}),
    ("epsilon-static", {"epsilon": 2}),
    ("epsilon-dynamic", {}),
    ("batch", {"batch_size": 4}),
    ("cohort", {"cohorts": 3}),
    ("plexicase", {"alpha": 2}),
    ("dalex", {}),
    ("dalex", {"pressure": 3, "relaxed": True}),
    ("tournament", {"tournament_size": 3}),
]


def population(name):
    return np.load(DATA / f"populations/{name}.npz")["errors"]


def random_errors(seed, rows=30, cases=12):
    return np.random.default_rng(seed).integers(0, 3, (rows, cases))


def hard_errors(rows=900):
    """At ε = 0.6 its graph is a dense random one, which no search proves in a test's time."""
    return np.random.default_rng(0).integers(0, 2, (rows, 64))


def cli(*arguments, status=0, **options):
    """Run `lexiclique`, which must end with this status and no traceback."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def cli_in_background(*arguments):
    """It is killed when the block ends, so that no failing test waits for a long search."""
    with subprocess.Popen([COMMAND, *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(check, seconds=60):
    """Wait until `check` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (outcome := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return outcome


def analyze(run, errors, generation, **settings):
    """The finished analysis, whether the run is local or on a service."""
    outcome = run.analyze(errors, generation, **settings)
    return outcome.result(60) if run.is_remote else outcome


def read(text, name="run.csv", **options):
    """Save a file, and return the matrices that are read from it, by generation."""
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return {
        generation.number: generation.errors.tolist()
        for generation in lq.read_archive(name, **options)
    }
