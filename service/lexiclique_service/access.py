"""Who may do what.

Credentials travel only in the Authorization header, never in a cookie, so another site's page
cannot make the browser send them. The token allows everything. A sign-in link holds a code, good
once and for an hour, that the dashboard trades for a pass, which allows looking and cancelling.
"""

import hmac
import secrets
import time
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

_CODE_SECONDS = 3_600
_PASS_SECONDS = 30 * 86_400


class Gate:
    def __init__(self, token: str, from_file: bool) -> None:
        self._token = token.encode()
        self._spent: set[str] = set()
        self._hint = (
            "`lexiclique serve` keeps it in its user's file ~/.config/lexiclique/token (on Linux)"
            if from_file
            else "it is the service's LEXICLIQUE_TOKEN"
        )

    def issue_code(self) -> str:
        return self._issue("code", _CODE_SECONDS)

    def trade(self, secret: str) -> str:
        """A pass, for a code or for the token itself."""
        if not self._is_token(secret):
            if secret in self._spent or not self._is_valid("code", secret):
                raise HTTPException(401, "This link is used up or too old, or the token is wrong.")
            self._spent.add(secret)
        return self._issue("pass", _PASS_SECONDS)

    def admit(self, secret: str, with_pass: bool) -> None:
        if not (self._is_token(secret) or (with_pass and self._is_valid("pass", secret))):
            message = f"send the service's token, as 'Authorization: Bearer TOKEN'; {self._hint}"
            message = f"that token is wrong; {self._hint}" if secret else message
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _is_token(self, secret: str) -> bool:
        return hmac.compare_digest(secret.encode(errors="replace"), self._token)

    def _issue(self, purpose: str, seconds: int) -> str:
        return self._signed(purpose, f"{int(time.time()) + seconds}.{secrets.token_hex(4)}")

    def _is_valid(self, purpose: str, secret: str) -> bool:
        claim = secret.rpartition(".")[0]
        is_ours = secret.isascii() and hmac.compare_digest(secret, self._signed(purpose, claim))
        return is_ours and time.time() < int(claim.partition(".")[0])

    def _signed(self, purpose: str, claim: str) -> str:
        signature = hmac.digest(self._token, f"{purpose} {claim}".encode(), "sha256")
        return f"{claim}.{signature.hex()[:32]}"


_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _owner(request: Request, bearer: _Bearer) -> None:
    request.app.state.context.gate.admit(bearer.credentials if bearer else "", with_pass=False)


async def _viewer(request: Request, bearer: _Bearer) -> None:
    request.app.state.context.gate.admit(bearer.credentials if bearer else "", with_pass=True)


OWNER, VIEWER = [Depends(_owner)], [Depends(_viewer)]
