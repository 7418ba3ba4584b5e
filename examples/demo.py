"""Start a service, evolve two runs on it, print their history, write a report."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

LEXICLIQUE = Path(sys.executable).with_name("lexiclique")

with tempfile.TemporaryDirectory() as folder:
    settings = {
        name: value for name, value in os.environ.items() if not name.startswith("LEXICLIQUE_")
    }
    settings["LEXICLIQUE_DATABASE_URL"] = f"sqlite:///{folder}/demo.db"
    with subprocess.Popen(
        [LEXICLIQUE, "serve", "--port", "0"], env=settings, stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            greeting = service.stdout.readline()
            if not greeting:
                sys.exit("The service did not start.")
            dashboard_link = greeting.split()[-1]
            settings["LEXICLIQUE_URL"] = dashboard_link.partition("/#")[0]
            for command in (
                [sys.executable, Path(__file__).with_name("remote_run.py")],
                [LEXICLIQUE, "history"],
                [LEXICLIQUE, "report", "-o", "report.html"],
            ):
                subprocess.run(command, env=settings, check=True)
        finally:
            service.terminate()
