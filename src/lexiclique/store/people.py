"""Named tokens, and who is acting. Without a name, as for the service's own token, a worker or a
program that opens the database itself, everything is allowed."""

import hashlib
import secrets
from contextvars import ContextVar

from sqlalchemy import Connection, delete, select

from lexiclique.exceptions import ConflictError, ForbiddenError, NotFoundError
from lexiclique.results.fields import Row
from lexiclique.store.dialects import Now, upsert
from lexiclique.store.schema import tokens, used_links

acting: ContextVar[str | None] = ContextVar("acting", default=None)


def require_owner(owner: str | None, what: str) -> None:
    name = acting.get()
    if name not in (None, owner):
        holder = "the service's own token" if owner is None else repr(owner)
        raise ForbiddenError(f"{what} belongs to {holder}, so {name!r} may only read it")


def digest_of(token: str) -> str:
    """Tokens are random and long, so a fast hash is enough."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add_token(connection: Connection, name: str) -> str:
    if connection.scalar(select(tokens.c.name).where(tokens.c.name == name)):
        raise ConflictError(f"{name!r} has a token already; to replace it, revoke it first")
    token = secrets.token_hex(24)
    connection.execute(tokens.insert().values(digest=digest_of(token), name=name, added=Now()))
    return token


def revoke_token(connection: Connection, name: str) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
        raise NotFoundError(f"there is no token named {name!r}")


def list_tokens(connection: Connection) -> list[Row]:
    listed = select(tokens.c.name, tokens.c.added).order_by(tokens.c.name)
    return [row._asdict() for row in connection.execute(listed)]


def holder_of(connection: Connection, digest: str) -> str | None:
    name: str | None = connection.scalar(select(tokens.c.name).where(tokens.c.digest == digest))
    return name


def use_link(connection: Connection, nonce: str, lifetime: float) -> bool:
    """Note that a sign-in link was used, and return whether this is its first use."""
    connection.execute(delete(used_links).where(used_links.c.used < Now() - 2 * lifetime))
    use = upsert(connection, used_links).values(nonce=nonce, used=Now()).on_conflict_do_nothing()
    return connection.execute(use.execution_options(preserve_rowcount=True)).rowcount == 1
