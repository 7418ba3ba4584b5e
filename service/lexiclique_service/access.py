"""Who is calling.

Credentials travel only in the Authorization header, never in a cookie, so another site's page
cannot make the browser send them. A sign-in link holds a code, good once and for an hour, that the
dashboard trades for a pass. A pass allows looking, and steering its holder's jobs.
"""

import hmac
import logging
import secrets
from contextlib import suppress
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from itsdangerous import BadData, URLSafeTimedSerializer

from lexiclique.exceptions import ForbiddenError
from lexiclique.store import people
from lexiclique.store.connection import Store

_CODE_SECONDS = 3_600
_PASS_SECONDS = 30 * 86_400
_SERVICE = "service"  # stands for its own token, where others have their token's digest
_LOOKUPS = CapacityLimiter(1)  # a thread of their own, so that no slow query holds them up
_log = logging.getLogger("lexiclique")


class Gate:
    """Checks tokens, codes and passes. A holder is a token's digest, or `_SERVICE`."""

    def __init__(self, store: Store, token: str, from_file: bool) -> None:
        self._store, self._token = store, token.encode()
        self._codes = URLSafeTimedSerializer(token, salt="code")
        self._passes = URLSafeTimedSerializer(token, salt="pass")
        self._hint = (
            "`lexiclique serve` keeps it in its user's file ~/.config/lexiclique/token (on Linux)"
            if from_file
            else "it is the service's LEXICLIQUE_TOKEN"
        )

    def issue_code(self, token: str | None = None) -> str:
        """A code that signs in as this token's holder; by default as the service's own token."""
        holder = _SERVICE if token is None else self._holder(token)
        return self._codes.dumps({"holder": holder, "nonce": secrets.token_hex(8)})

    def trade(self, secret: str) -> dict[str, str | None]:
        """A pass and its holder's name, for a code or a token."""
        holder = self._holder(secret)
        if code := _verified(self._codes, secret, _CODE_SECONDS):
            with self._store.writing() as connection:
                if people.use_link(connection, code["nonce"], _CODE_SECONDS):
                    holder = code["holder"]
        name = None if holder == _SERVICE else self._name(holder)
        if holder != _SERVICE and name is None:
            raise HTTPException(401, "This link is used up or too old, or the token is wrong.")
        return {"pass": self._passes.dumps(holder), "name": name}

    async def admit(self, secret: str, with_pass: bool) -> str | None:
        """The caller's name; None for the service's own token."""
        holder = self._holder(secret)
        if holder != _SERVICE and with_pass:
            holder = _verified(self._passes, secret, _PASS_SECONDS) or holder
        if holder == _SERVICE:
            return None
        if not secret:
            raise self._refusal("send the service's token, as 'Authorization: Bearer TOKEN'")
        name = await to_thread.run_sync(self._name, holder, limiter=_LOOKUPS)
        if not name:
            raise self._refusal("that token is wrong, or revoked")
        return name

    def _refusal(self, cause: str) -> HTTPException:
        return HTTPException(401, f"{cause}; {self._hint}", {"WWW-Authenticate": "Bearer"})

    def _holder(self, token: str) -> str:
        is_own = hmac.compare_digest(token.encode(errors="replace"), self._token)
        return _SERVICE if is_own else people.digest_of(token)

    def _name(self, digest: str) -> str | None:
        with self._store.reading() as connection:
            return people.holder_of(connection, digest)


def _verified(signer: URLSafeTimedSerializer, secret: str, seconds: int) -> Any:
    """What was signed; None if the signature is wrong or older than `seconds`."""
    with suppress(BadData, UnicodeError):
        return signer.loads(secret, max_age=seconds)


def note_change(what: str) -> None:
    name = people.acting.get()
    _log.info("%s %s", "the service's token" if name is None else repr(name), what)


_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _secret(bearer: _Bearer) -> str:
    return bearer.credentials if bearer else ""


Secret = Annotated[str, Depends(_secret)]


async def _writer(request: Request, secret: Secret) -> None:
    people.acting.set(await request.app.state.context.gate.admit(secret, with_pass=False))


async def _viewer(request: Request, secret: Secret) -> None:
    people.acting.set(await request.app.state.context.gate.admit(secret, with_pass=True))


async def _keeper(request: Request, secret: Secret) -> None:
    await _writer(request, secret)
    if people.acting.get() is not None:
        raise ForbiddenError("only the service's own token may manage tokens")


VIEWER = [Depends(_viewer)]  # a token or a pass
WRITER = [Depends(_writer)]  # a token
KEEPER = [Depends(_keeper)]  # the service's own token
