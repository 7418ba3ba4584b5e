"""Looking after the service: its health, its workers and its people."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from sqlalchemy import select

from lexiclique.exceptions import LexicliqueError, ServiceError
from lexiclique.store import job_lists, workers
from lexiclique_service import replies, schemas
from lexiclique_service.access import KEEPER, VIEWER, note_change
from lexiclique_service.context import Shared

router = APIRouter(tags=["service"], responses=schemas.FAULTS)


@router.get("/health")
def health(context: Shared) -> dict[str, str]:
    """200 once the service can take jobs; 503 while its database or broker is away, or its disk is
    full."""
    try:
        with context.store.reading() as connection:
            connection.execute(select(1))
        context.broker.depth("selection")
    except LexicliqueError:  # the details are not for callers without a token
        raise ServiceError("the database or the broker is away") from None
    if context.store.is_full():
        raise ServiceError("the database's disk is full")
    return {"status": "ok"}


@router.get("/workers", dependencies=VIEWER, response_model=replies.Workers)
def list_workers(context: Shared) -> Any:
    """Each worker with its last sign of life and its job, and each queue's oldest wait."""
    with context.store.reading() as connection:
        return {"workers": workers.describe_all(connection), "queues": job_lists.queues(connection)}


@router.get("/tokens", dependencies=KEEPER, response_model=list[replies.Token])
def list_tokens(context: Shared) -> Any:
    """The names that have a token."""
    return context.database.tokens()


@router.post("/tokens", dependencies=KEEPER)
def add_token(context: Shared, name: Annotated[str, Body(embed=True)]) -> dict[str, str]:
    """Make a `token` for a name. It is shown only this once."""
    token = context.database.add_token(name)
    note_change(f"added a token for {name!r}")
    return {"name": name, "token": token}


@router.delete("/tokens", dependencies=KEEPER)
def revoke_token(context: Shared, name: str) -> dict[str, str]:
    """The name keeps its runs, for its next token."""
    context.database.revoke_token(name)
    note_change(f"revoked the token of {name!r}")
    return {"name": name}
