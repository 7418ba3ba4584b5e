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
    """Until Ctrl-C or SIGTERM. Jobs in hand go back to their queue; waiting clients try again."""
    is_v6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise ServiceError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    context = Context(read_environment())
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if is_v6 else host)
    url = f"http://{shown}:{listener.getsockname()[1]}"
    environment = context.environment
    _log.info(
        "serving %s at %s, with %s",
        context.store.name,
        url,
        "Redis" if environment.broker_url else "the embedded broker",
    )
    _log.info("the token is in %s", "LEXICLIQUE_TOKEN" if environment.token else token_file())
    print(
        "Dashboard (signs one browser in, within the hour):",
        f"{url}/#code={context.gate.issue_code()}",
        flush=True,
    )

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


def _is_news(record: logging.LogRecord) -> bool:
    """Declining an upgrade is no trouble."""
    return not str(record.msg).startswith(("Unsupported upgrade", "No supported WebSocket"))
