"""Lazy selection whose rounds a service works out."""

from typing import Any

import numpy as np

from lexiclique.packing import pack_matrix
from lexiclique.population import as_errors
from lexiclique.remote import protocol
from lexiclique.remote.transport import Transport
from lexiclique.selection.lazy import Cells, LazySelector, Step


class RemoteLazySelector(LazySelector):
    """The service keeps nothing between rounds, so each one sends all that is known."""

    def __init__(self, transport: Transport, *arguments: Any, **options: Any) -> None:
        self._transport = transport
        super().__init__(*arguments, **options)

    def _advance(self, told: Cells, number: int = 0) -> Step:
        request = self._request
        options = request.options | {
            "n_individuals": request.individuals,
            "n_cases": request.all_cases,
            "n": request.n,
            "method": request.plan.method,
            "seed": request.seed,
            "maximize": request.maximize,
            "round": number,
        }
        triples = np.concatenate(
            [np.c_[each.rows, each.cases, each.errors] for each in [*self._told, told]]
        )
        known = pack_matrix(as_errors(triples)) if len(triples) else b""
        reply = self._transport.call(
            "POST",
            "lazy-rounds",
            headers={"Content-Type": protocol.PACKED},
            content=protocol.pack_request(options, known),
        )
        self._told.append(told)
        parents = np.array(reply["parents"], np.int64) if reply["done"] else None
        return Step(np.array(reply["rows"], np.int64), np.array(reply["cases"], np.int64), parents)
