"""The programs in examples/, and the code in the docs."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import lexiclique as lq
from support import COMMAND, DATA, ROOT, eventually
from support.servers import Service


def run(*command, **environment):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, env=os.environ | environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("command", "output", "file"),
    [
        ("deap_run.py", "15 best:", "lexiclique.db"),
        ("pyshgp_run.py", "2 best:", "lexiclique.db"),
        ("lazy_evaluation.py", "200 parents took", None),
        ("demo.py", r"multiplexer/tournament +15 ", "report.html"),
        ("study.py --seeds 2 --size 60 --generations 6", "multiplexer: .* p = ", "error.pdf"),
        ("claim_running_time.py", "Proved: 60 of 60", "running-time.png"),
        (
            "claim_diversity.py --runs 1 --generations 3",
            r"rswn \| error_diversity .* 3 of 3",
            "diversity.png",
        ),
    ],
)
def test_an_example_gives_its_output_and_leaves_no_process(command, output, file):
    name, *arguments = command.split()
    assert re.search(output, run(sys.executable, ROOT / "examples" / name, *arguments))
    assert file is None or Path(file).exists()
    here = str(Path.cwd())
    working_here = {each.pid for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == here}
    assert working_here == {os.getpid()}


def test_a_study_that_is_killed_and_started_again_has_the_same_history(monkeypatch):
    options = ["--seeds=1", "--size=60", "--generations=12"]
    study = [sys.executable, ROOT / "examples/study.py", *options]
    run(*study)
    straight = lq.history()
    Path("again").mkdir()
    monkeypatch.chdir("again")
    with subprocess.Popen(study, start_new_session=True) as first:
        try:
            eventually(lambda: lq.history(generations=7))
        finally:
            os.killpg(first.pid, signal.SIGKILL)
    assert len(lq.history()) < len(straight)
    run(*study)
    assert lq.history() == straight


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_code_in_the_docs(page):
    """A page's `bash` blocks run as one script, then its `python` blocks. `sh` blocks install
    things or run until stopped, so they are left out."""
    shutil.copytree(DATA, "tests/data")
    blocks = BLOCK.findall(page.read_text())
    bash = "".join(code for language, code in blocks if language == "bash")
    python = "".join(code for language, code in blocks if language == "python")
    with ExitStack() as running:
        if ":8765" in bash + python:
            url = running.enter_context(Service(token="")).url
            bash, python = (code.replace("http://127.0.0.1:8765", url) for code in (bash, python))
        path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
        bash = bash.replace("~/.config", "$XDG_CONFIG_HOME")
        bash = bash.replace("curl ", "curl --fail-with-body ")
        run("bash", "-euo", "pipefail", "-c", bash, PATH=path)
        run(sys.executable, "-c", python, PYTHONPATH=str(ROOT / "examples"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
