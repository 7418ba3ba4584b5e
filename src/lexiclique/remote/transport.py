"""The client's HTTP: the token, retries that ride out a restart, and errors as exceptions."""

import ipaddress
import logging
import math
import time
import urllib.request
from typing import Any

import httpx
import tenacity

from lexiclique.arguments import ShouldStop
from lexiclique.exceptions import (
    InputError,
    LexicliqueError,
    QueueFullError,
    ServiceError,
    TooLargeError,
    UnavailableError,
)
from lexiclique.remote.protocol import PACKED, rebuild_error
from lexiclique.remote.tokens import read_token, token_file
from lexiclique.system.environment import read_environment
from lexiclique.system.forks import renew_after_fork

_log = logging.getLogger("lexiclique")
_FIRST_CONTACT_SECONDS = 8  # a service that never answered is more likely mistyped than restarting
_WARNING_ATTEMPT = 8  # a few seconds in, so that a quick restart passes in silence
_PIECE_BYTES = 1_000_000  # of a long body


class Transport:
    def __init__(self, url: str, token: str | None, patience: float) -> None:
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host or address.userinfo:
            raise InputError("url must be like http://127.0.0.1:8765, with no user or password")
        if token is not None and not _fits_a_header(token):
            raise InputError("token must be printable ASCII, with no space around it")
        self.url, self.patience = str(address), patience
        self._token, self._has_answered = token, False
        self._is_local = _is_loopback(address.host)
        self._proxy = None if self._is_local else _proxy_for(address)
        self._connect()
        renew_after_fork(self, Transport._connect)

    def _connect(self) -> None:
        try:
            link = httpx.HTTPTransport(
                verify=self.url.startswith("https"),  # loading certificates is slow
                limits=httpx.Limits(max_connections=None),
                proxy=self._proxy,
            )
        except (ImportError, ValueError, httpx.InvalidURL):  # its message can quote a password
            raise ServiceError(
                "the proxy cannot be used: it must be an http:// or https:// one, or socks5:// "
                "with the socksio package installed. To go without it, add the host to no_proxy"
            ) from None
        timeout = httpx.Timeout(120, connect=10)
        self._http = httpx.Client(base_url=self.url, timeout=timeout, transport=link)

    def call(
        self,
        method: str,
        path: str,
        deadline: float = math.inf,
        should_stop: ShouldStop = None,
        **request: Any,
    ) -> Any:
        """Send a request, and return the reply's JSON or its packed bytes.

        No request does harm when repeated. So one that meets a full queue is sent again for as long
        as it takes, and one that finds the service away is sent again while patience lasts.
        """
        last_heard = time.monotonic()

        def give_up(attempt: tenacity.RetryCallState) -> bool:
            nonlocal last_heard
            failure = attempt.outcome and attempt.outcome.exception()
            if attempt.attempt_number == _WARNING_ATTEMPT:
                _log.warning("Lexiclique is waiting for the service: %s", failure)
            if isinstance(failure, QueueFullError):
                last_heard = time.monotonic()
            patience = self.patience
            if not self._has_answered:
                patience = min(patience, _FIRST_CONTACT_SECONDS)
            return time.monotonic() >= min(deadline, last_heard + patience)

        def check_stop(_: tenacity.RetryCallState) -> None:
            if should_stop and should_stop():
                raise InterruptedError

        retrying = tenacity.Retrying(
            before=check_stop,
            retry=tenacity.retry_if_exception_type((UnavailableError, QueueFullError)),
            wait=tenacity.wait_random_exponential(0.05, 1),
            stop=give_up,
            reraise=True,
        )
        return retrying(self._call_once, method, path, **request)

    def _call_once(
        self, method: str, path: str, headers: dict[str, str] | None = None, **request: Any
    ) -> Any:
        if not self._token and self._is_local:
            self._token = read_token()
        credential = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        body = request.get("content", b"")
        if len(body) > _PIECE_BYTES:
            # Given one long body, httpx copies all that is left of it after every write.
            starts = range(0, len(body), _PIECE_BYTES)
            request["content"] = (body[start : start + _PIECE_BYTES] for start in starts)
            headers = {"Content-Length": str(len(body))} | (headers or {})
        try:
            reply = self._http.request(
                method, path, headers=credential | (headers or {}), **request
            )
        except httpx.InvalidURL:
            raise TooLargeError("too many names for one request; use a pattern or a tag") from None
        except httpx.TransportError as error:
            raise UnavailableError(
                f"{self.url} cannot be reached ({error}); is `lexiclique serve` running there?"
            ) from None
        is_ours = reply.headers.get("content-type") == "application/json"
        self._has_answered |= is_ours or reply.is_success
        if reply.is_success and reply.headers.get("content-type") == PACKED:
            return reply.content
        if reply.is_success and is_ours:
            return reply.json()
        raise self._error_from(reply, reply.json() if is_ours else {})

    def _error_from(self, reply: httpx.Response, fault: dict[str, Any]) -> LexicliqueError:
        message = str(
            fault.get("detail")
            or f"{self.url} answered {reply.status_code}, and not as Lexiclique would; "
            "is a proxy in between?"
        )
        if reply.status_code == 401:
            message += (
                f" (on this machine the file is {token_file()}, sent to loopback addresses only)"
            )
        if reply.status_code == 429:
            return QueueFullError(message)
        if reply.status_code in (502, 503, 504):
            return UnavailableError(message)
        return rebuild_error(fault.get("type"), message, ServiceError)

    def close(self) -> None:
        self._http.close()


def _fits_a_header(token: str) -> bool:
    return token.isascii() and token.isprintable() and token == token.strip()


def _proxy_for(address: httpx.URL) -> str | None:
    """A proxy can read the token in plain HTTP. So the system's proxy is used for HTTPS alone, and
    plain HTTP goes through one only if LEXICLIQUE_PROXY names it."""
    if proxy := read_environment().proxy:
        return proxy
    if address.scheme == "http" or urllib.request.proxy_bypass(address.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
