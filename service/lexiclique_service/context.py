"""What the routes share."""

from typing import Annotated

from fastapi import Depends, Request

from lexiclique.broker import Broker
from lexiclique.environment import Environment
from lexiclique.local import Database
from lexiclique.tokens import make_token
from lexiclique_service.access import Gate
from lexiclique_service.endings import Endings


class Context:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.database = Database(environment.database_url)
        self.store = self.database.store
        self.broker = Broker(environment.broker_url, self.store.name)
        self.gate = Gate(environment.token or make_token(), from_file=not environment.token)
        self.endings = Endings()


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context)]
