"""What the routes share."""

from typing import Annotated

from fastapi import Depends, Request

from lexiclique.remote.tokens import make_token
from lexiclique.runs.database import Database
from lexiclique.system.broker import Broker
from lexiclique.system.environment import Environment
from lexiclique_service.access import Gate
from lexiclique_service.endings import Endings
from lexiclique_service.memory import Budget


class Context:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.database = Database(environment.database_url)
        self.store = self.database.store
        self.broker = Broker(environment.broker_url, self.store.name)
        self.gate = Gate(
            self.store, environment.token or make_token(), from_file=not environment.token
        )
        self.endings = Endings()
        # Every upload claims these in this order, so no two can wait for each other.
        self.receiving = Budget(environment.max_upload_bytes // 2, free_bytes=4_000_000)
        self.decoding = Budget(environment.max_upload_bytes // 2, free_bytes=40_000_000)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context)]
