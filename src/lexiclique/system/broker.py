"""How the service wakes workers, and how they tell it that a job has ended.

A message is only a doorbell: whoever gets it claims the next job of that kind from SQL. So one
that comes twice does no harm, and one that is lost is simply sent again by the sweeper.
"""

import os
import re
import socket
import ssl
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
import xxhash
from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

from lexiclique.exceptions import InputError, ServiceError

TASK = "lexiclique.work"
_ENDINGS = "lexiclique-endings"
_FAULTS = (ServiceError, KombuError, redis.RedisError, OSError)
_TIMEOUTS = {"socket_timeout": 2, "socket_connect_timeout": 2}

# The folder is polled at a share of the time that it has been idle, which trades delay for load.
_POLL_SHARE = 1 / 200
_SHORTEST_POLL_SECONDS = 0.001
_LONGEST_POLL_SECONDS = 0.05
_POLLS_AT_ONE_PACE = 20


def queue_name(kind: str) -> str:
    return f"lexiclique-{kind}"


class Broker:
    """Redis if there is a `url`; else a private folder that all users of one database share."""

    def __init__(self, url: str | None, database: str) -> None:
        self.celery = Celery("lexiclique", set_as_current=False)
        try:
            url = url and _with_database_in_path(url)
            self._redis = redis.Redis.from_url(url, retry=None, **_TIMEOUTS) if url else None
        except InputError:
            raise
        except ValueError:  # its message can quote the password
            raise InputError(
                "the broker URL cannot be parsed; percent-encode its password"
            ) from None
        if url and url.startswith("rediss:"):  # kombu's default is to trust any certificate
            self.celery.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
        options: dict[str, Any]
        if url:
            # SQL has the job, so no caller need wait for Redis.
            options = {"max_retries": 0, **_TIMEOUTS}
        else:
            self._folder = _private_folder(database)
            options = dict.fromkeys(
                ("data_folder_in", "data_folder_out", "control_folder"), str(self._folder)
            )
            self.celery.conf.broker_transport = f"{__name__}:FolderTransport"
        self.celery.conf.update(
            # These two outrank CELERY_BROKER_URL, which may be set for something else.
            broker_read_url=url or "filesystem://localhost",
            broker_write_url=url or "filesystem://localhost",
            broker_transport_options=options,
            broker_connection_max_retries=None,
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            # No cap: an acknowledgement that fails while Redis is away would count against one for
            # ever. A worker does its job in the thread that fetches, so it never fetches ahead.
            worker_prefetch_multiplier=0,
        )

    def ring(self, kind: str) -> None:
        """Wake a worker of this kind. If that fails, the sweeper rings again."""
        with suppress(*_FAULTS):
            self.celery.send_task(TASK, (kind,), queue=queue_name(kind), ignore_result=True)

    def depth(self, kind: str) -> int:
        try:
            with self.celery.connection_for_write() as connection:
                return int(connection.default_channel.queue_declare(queue_name(kind)).message_count)
        except _FAULTS as error:
            raise ServiceError(f"the broker cannot be reached: {error}") from None

    def announce(self, job_id: str) -> None:
        """Tell every API process that a job has ended. Those that miss it find out from SQL."""
        with suppress(*_FAULTS):
            if self._redis:
                self._redis.publish(_ENDINGS, job_id)
                return
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.setblocking(False)
                for listener in (self._folder / "listeners").iterdir():
                    try:
                        sender.sendto(job_id.encode(), str(listener))
                    except ConnectionRefusedError:  # left by a process that is gone
                        listener.unlink()

    def endings(self) -> Iterator[str]:
        """The ids of the jobs whose ends are announced while this is read. It never ends."""
        while True:
            with suppress(*_FAULTS):
                heard = _listen_to_redis(self._redis) if self._redis else _listen_in(self._folder)
                for ending in heard:
                    yield ending.decode(errors="replace")
            time.sleep(0.5)


def _listen_to_redis(client: redis.Redis) -> Iterator[bytes]:
    with client.pubsub(ignore_subscribe_messages=True) as channel:
        channel.subscribe(_ENDINGS)
        while True:
            message = channel.get_message(timeout=1)
            if message:
                yield message["data"]


def _listen_in(folder: Path) -> Iterator[bytes]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        address = _prepare(folder) / "listeners" / uuid.uuid4().hex[:8]
        listener.bind(str(address))
        listener.settimeout(1)
        while address.exists():  # temporary folders get cleaned away
            with suppress(TimeoutError):
                yield listener.recv(64)


def _with_database_in_path(url: str) -> str:
    """Redis's own client also reads `?db=2`, and kombu only `/2`."""
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    path = f"/{options.pop('db')}" if "db" in options else parts.path
    if not re.fullmatch(r"/?\d*", path):
        raise InputError("the broker URL's database must be a number, as in redis://host:6379/2")
    for name in options:
        if not name.startswith("ssl_"):
            raise InputError(f"the broker URL cannot have the option {name!r}")
    return parts._replace(path=path, query=urlencode(options)).geturl()


def _private_folder(database: str) -> Path:
    """On this machine's own disk, and with a path short enough for a socket."""
    digest = xxhash.xxh32_hexdigest(database.encode(errors="replace"))
    parent = min(tempfile.gettempdir(), "/tmp", key=len)
    return _prepare(Path(parent, f"lexiclique-{os.getuid()}-{digest}"))


def _prepare(folder: Path) -> Path:
    folder.mkdir(0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise ServiceError(f"the embedded broker's folder {folder} belongs to another user")
    (folder / "listeners").mkdir(exist_ok=True)
    return folder


class _FolderChannel(filesystem.Channel):  # type: ignore[misc]
    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        """kombu writes a message in place, where a worker can take it while it is still empty."""
        draft = _prepare(Path(self.data_folder_out)) / f"{time.time_ns()}-{uuid.uuid4().hex}"
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str) -> Any:
        """kombu claims a message by moving it to TMPDIR, which is not atomic across file systems.
        Here it belongs to whoever deletes it."""
        for message in sorted(self._messages(queue)):
            with suppress(FileNotFoundError):
                payload = message.read_text()
                message.unlink()
                return loads(payload)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _messages(self, queue: str) -> list[Path]:
        with suppress(FileNotFoundError):
            return list(Path(self.data_folder_in).glob(f"*.{queue}.msg"))
        return []


class FolderTransport(filesystem.Transport):  # type: ignore[misc]
    """kombu's filesystem transport, polling quickly while there is work and slowly when idle."""

    Channel = _FolderChannel
    _last_message = 0.0

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        idle = time.monotonic() - self._last_message
        self.polling_interval = min(
            _SHORTEST_POLL_SECONDS + _POLL_SHARE * idle, _LONGEST_POLL_SECONDS
        )
        super().drain_events(connection, _POLLS_AT_ONE_PACE * self.polling_interval)
        self._last_message = time.monotonic()
