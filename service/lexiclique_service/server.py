"""Running the API in this process."""

import logging
import socket
from contextlib import AbstractContextManager, suppress

import uvicorn

from lexiclique.exceptions import ServiceError
from lexiclique.remote.tokens import token_file
from lexiclique.system.environment import read_environment
from lexiclique_service.app import make_app
from lexiclique_service.context import Context

_log = logging.getLogger("lexiclique")


def serve(host: str, port: int, workers: AbstractContextManager[None]) -> None:
    """Serve until Ctrl-C or SIGTERM. Then jobs in hand go back to their queue, and waiting clients
    try again."""
    listener = _listen(host, port)
    context = Context(read_environment())
    _greet(context, _url(host, listener.getsockname()[1]))

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            context.endings.close()  # or the long polls would hold the shutdown up
            await super().shutdown(sockets)

    logging.getLogger("uvicorn.error").addFilter(_is_news)
    config = uvicorn.Config(
        make_app(context),
        http="h11",  # httptools drops the body of a request that offers HTTP/2, as Java's do
        ws="none",
        log_config=None,
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    with suppress(KeyboardInterrupt), workers:
        Server(config).run([listener])
    _log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ServiceError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _url(host: str, port: int) -> str:
    """Where a browser on this machine finds the service."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _greet(context: Context, url: str) -> None:
    environment = context.environment
    broker = "Redis" if environment.broker_url else "the embedded broker"
    _log.info("serving %s at %s, with %s", context.store.name, url, broker)
    _log.info("the token is in %s", "LEXICLIQUE_TOKEN" if environment.token else token_file())
    link = f"{url}/#code={context.gate.issue_code()}"
    print("Dashboard (signs one browser in, within the hour):", link, flush=True)


def _is_news(record: logging.LogRecord) -> bool:
    """Uvicorn warns whenever it declines a client's offer of HTTP/2, which does no harm."""
    return not str(record.msg).startswith(("Unsupported upgrade", "No supported WebSocket"))
