"""docker-compose.yml's own commands and environment, run as local processes on loopback."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
import yaml

import lexiclique as lq
from support import COMMAND, ROOT, random_errors
from support.servers import Process, Service

SECRETS = {"LEXICLIQUE_TOKEN": "one-secret", "POSTGRES_PASSWORD": "an@other/secret"}
FILE = ROOT / "docker-compose.yml"
TEXT = FILE.read_text()


def test_only_the_api_is_published_and_no_secret_has_a_default():
    services = yaml.safe_load(TEXT)["services"]
    published = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert published == {"api": ["127.0.0.1:8765:8765"]}
    assert all("healthcheck" in service for service in services.values())
    assert set(re.findall(r"\$\{\w*(?:TOKEN|PASSWORD)(..)", TEXT)) == {":?"}


def test_compose_accepts_the_file_only_with_its_secrets():
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose")
    command = ["docker-compose", "--env-file", os.devnull, "--file", FILE, "config"]
    assert subprocess.run(command, env=os.environ | SECRETS, capture_output=True).returncode == 0
    assert subprocess.run(command, capture_output=True).returncode != 0


def test_its_commands_make_a_working_service(redis, postgres):
    postgres.execute("CREATE ROLE lexiclique LOGIN")
    postgres.execute("CREATE DATABASE lexiclique OWNER lexiclique")
    api = Service(token=SECRETS["LEXICLIQUE_TOKEN"])
    text = re.sub(r"\$\{(\w+):.(.*?)\}", lambda match: SECRETS.get(match[1], match[2]), TEXT)
    places = {
        "postgres:5432": f"127.0.0.1:{postgres.port}",
        "redis://redis:6379/0": redis.new_database(),
        "0.0.0.0": "127.0.0.1",
        "8765": str(api.port),
    }
    text = re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)
    services = yaml.safe_load(text)["services"]

    def here(program, *arguments):
        return [{"lexiclique": COMMAND, "python": sys.executable}[program], *arguments]

    processes = {"api": api, "selection-worker": Process(), "analysis-worker": Process()}
    with ExitStack() as running:
        for name, process in processes.items():
            process.command = here(*services[name]["command"])
            process.environment = services[name]["environment"]
            running.enter_context(process)
            _form, *healthcheck = services[name]["healthcheck"]["test"]
            subprocess.run(here(*healthcheck), env=process.environment, check=True)
        with api.client() as client, client.run("r") as run:
            parents = run.select(random_errors(0), seed=1, generation=0)
        assert (parents == lq.select(random_errors(0), seed=1)).all()
        assert len(api.client().history("r")) == 1
