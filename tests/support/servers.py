"""Real Redis, PostgreSQL and Lexiclique processes, on free loopback ports, in temporary folders."""

import itertools
import os
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis

import lexiclique as lq

from . import COMMAND, eventually


class MissingProgramError(Exception):
    pass


def find_program(name, package):
    debians_postgresql = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    folders = [os.environ["PATH"], str(Path(COMMAND).parent), "/usr/sbin", *debians_postgresql]
    path = shutil.which(name, path=os.pathsep.join(folders))
    if not path:
        raise MissingProgramError(f"needs {name}; install the package {package}")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Process:
    """Runs during its `with` block, and can be stopped and started again on the same port."""

    stop_signal = signal.SIGTERM

    def __init__(self, command=(), environment=None, folder=None):
        self.command = list(command)
        self.environment = environment or {}
        self.user = None
        self._own_folder = tempfile.TemporaryDirectory(prefix="lexiclique-test-")
        self.folder = folder or Path(self._own_folder.name)
        self.port = free_port()
        self._log = Path(self._own_folder.name, "log")

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.stop()
        self._own_folder.cleanup()

    def start(self):
        clean = {
            name: value for name, value in os.environ.items() if not name.startswith("LEXICLIQUE_")
        }
        with self._log.open("a") as log:
            self.process = psutil.Popen(
                self.command,
                cwd=self.folder,
                env=clean | self.environment,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        eventually(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, self.log
        return self

    def stop(self, how=None):
        with suppress(psutil.NoSuchProcess):
            self.process.send_signal(how or self.stop_signal)
        self.process.wait(30)

    def is_ready(self):
        return "ready for" in self.log

    def workers(self, kind):
        found = []
        for child in self.process.children():
            with suppress(psutil.NoSuchProcess):
                if kind in child.cmdline():
                    found.append(child)
        return found

    @property
    def log(self):
        return self._log.read_text()


class Redis(Process):
    def __init__(self):
        super().__init__()
        self._numbers = itertools.count()
        options = shlex.split(f"--bind 127.0.0.1 --port {self.port} --databases 1000 --save ''")
        self.command = [find_program("redis-server", "redis-server"), *options]

    def is_ready(self):
        with suppress(redis.ConnectionError):
            return self.execute("PING")

    def execute(self, command):
        with redis.Redis("127.0.0.1", self.port, retry=None) as connection:
            return connection.execute_command(command)

    def new_database(self):
        return f"redis://127.0.0.1:{self.port}/{next(self._numbers)}"


class Postgres(Process):
    stop_signal = signal.SIGINT

    def __init__(self, fsync="on"):
        super().__init__()
        self._numbers = itertools.count()
        initdb = Path(find_program("initdb", "postgresql"))
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        options = shlex.split("-D data -U postgres -A trust -E UTF8 --no-locale --no-sync")
        subprocess.run(
            [initdb, *options], cwd=self.folder, user=self.user, check=True, capture_output=True
        )
        options = shlex.split(f"-D data -h 127.0.0.1 -p {self.port} -k '' -c fsync={fsync}")
        self.command = [initdb.with_name("postgres"), *options]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}"

    def is_ready(self):
        with suppress(psycopg.OperationalError):
            return self.execute("SELECT 1")

    def execute(self, statement):
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"


class Pooler(Process):
    """PgBouncer, which gives each transaction any of its sessions."""

    def __init__(self, program, postgres):
        super().__init__([program, "pooler.ini"])
        (self.folder / "users").write_text('"postgres" ""')
        (self.folder / "pooler.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
        )
        if postgres.user:
            self.user = postgres.user
            shutil.chown(self.folder, self.user)

    def is_ready(self):
        return "process up" in self.log


class Service(Process):
    """`lexiclique serve`, with its LEXICLIQUE_* settings given in lower case."""

    def __init__(self, workers=1, token="a-token-for-tests", **settings):
        super().__init__()
        self.settings = {
            "database_url": f"sqlite:///{self.folder}/lexiclique.db",
            "token": token,
        } | settings
        self.environment = {
            f"LEXICLIQUE_{name.upper()}": str(value) for name, value in self.settings.items()
        }
        self.command = [COMMAND, "serve", "--port", str(self.port), "--workers", str(workers)]
        self.url, self.token = f"http://127.0.0.1:{self.port}", token

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/health", trust_env=False, verify=False).is_success

    def client(self, **options):
        return lq.Client(self.url, self.token, **{"patience": 60} | options)

    def http(self):
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=60,
            trust_env=False,
            verify=False,  # there is no TLS, and loading certificates is slow
        )

    def worker(self, *arguments):
        """A `lexiclique worker` for this service, as on another machine."""
        return Process([COMMAND, "worker", "--workers", "1", *arguments], self.environment)
