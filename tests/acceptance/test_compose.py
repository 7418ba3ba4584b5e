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
TEXT = (ROOT / "docker-compose.yml").read_text()


def test_only_the_api_is_published_and_no_secret_has_a_default():
    services = yaml.safe_load(TEXT)["services"]
    assert {name: service["ports"] for name, service in services.items() if "ports" in service} == {
        "api": ["127.0.0.1:8765:8765"]
    }
    assert all("healthcheck" in service for service in services.values())
    assert set(re.findall(r"\$\{\w*(?:TOKEN|PASSWORD)(..)", TEXT)) == {":?"}


def test_compose_accepts_the_file_only_with_its_secrets():
    if not shutil.which("docker-compose"):
        pytest.skip("needs docker-compose")
    command = [
        "docker-compose",
        "--env-file",
        os.devnull,
        "--file",
        ROOT / "docker-compose.yml",
        "config",
    ]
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
    services = yaml.safe_load(
        re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)
    )["services"]

    def here(command):
        return [{"lexiclique": COMMAND, "python": sys.executable}[command[0]], *command[1:]]

    with ExitStack() as running:
        for name, process in {
            "api": api,
            "selection-worker": Process(),
            "analysis-worker": Process(),
        }.items():
            process.command, process.environment = (
                here(services[name]["command"]),
                services[name]["environment"],
            )
            running.enter_context(process)
            subprocess.run(
                here(services[name]["healthcheck"]["test"][1:]), env=process.environment, check=True
            )
        with api.client() as client, client.run("r") as run:
            assert (
                run.select(random_errors(0), seed=1, generation=0)
                == lq.select(random_errors(0), seed=1)
            ).all()
        assert len(api.client().history("r")) == 1
