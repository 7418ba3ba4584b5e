import shutil
import subprocess
from pathlib import Path

import lexiclique as lq
from lexiclique import _core
from support import ROOT, random_errors

METHODS = [
    "lexicase",
    "epsilon",
    "epsilon-static",
    "epsilon-dynamic",
    "batch",
    "plexicase",
    "dalex",
    "tournament",
]


def test_a_program_outside_the_tree_gets_pythons_answers(program, tmp_path):
    def cmake(*arguments):
        done = subprocess.run([program("cmake"), *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    shutil.copytree(Path(__file__).with_name("program"), "program")
    fetching = (f"-DLEXICLIQUE_SOURCE={ROOT}", f"-DLEXICLIQUE_INSTRUCTIONS={_core.in_use}")
    cmake("-S", "program", "-B", "fetched", "-DCMAKE_BUILD_TYPE=Debug", *fetching)
    cmake("--build", "fetched", "--parallel", "2")
    cmake("--install", "fetched", "--prefix", "installed")
    cmake("-S", "program", "-B", "found", f"-DCMAKE_PREFIX_PATH={tmp_path}/installed")
    cmake("--build", "found")

    errors = random_errors(1, 60, 15)
    expected = [
        lq.select(errors, 50, name, 7, batch_size=4 if name == "batch" else None).tolist()
        for name in METHODS
    ]
    lazy = lq.LazySelector(60, 15, 50, seed=7)
    while not lazy.done:
        lazy.tell(errors[lazy.ask()])
    k = lq.cluster_similarity(errors, 0.6).k
    expected += [lazy.parents.tolist(), [k, k, lq.count_clusters(errors, 0.4)]]
    for build in ("fetched", "found"):
        text = " ".join(map(str, [*errors.shape, *errors.flat]))
        done = subprocess.run([f"{build}/program"], input=text, capture_output=True, text=True)
        assert [list(map(int, line.split())) for line in done.stdout.splitlines()] == expected
        assert "at least one individual" in done.stderr
