"""What the client, the service and the workers say to each other. Nothing is ever pickled.

A packed request is one line of JSON with the options, then a packed matrix.
"""

import json
from typing import Any

import numpy as np

from lexiclique import exceptions
from lexiclique.exceptions import LexicliqueError
from lexiclique.population import Errors
from lexiclique.selection.parents import Selection

PACKED = "application/vnd.lexiclique"
DEFAULT_PORT = 8765

# The first class that an error belongs to gives its HTTP status.
STATUS = {
    exceptions.NotFoundError: 404,
    exceptions.OtherRunError: 409,
    exceptions.MixedSamplesError: 409,
    exceptions.ConflictError: 409,
    exceptions.TooLargeError: 413,
    exceptions.InputError: 422,
    exceptions.ForbiddenError: 403,
    exceptions.QueueFullError: 429,
    exceptions.ServiceError: 503,
}
_ERRORS = {kind.__name__: kind for kind in (*STATUS, exceptions.TimeLimitError)}


def rebuild_error(name: Any, message: str, otherwise: type[LexicliqueError]) -> LexicliqueError:
    return _ERRORS.get(name, otherwise)(message)


def pack_request(options: dict[str, Any], matrix: bytes) -> bytes:
    return b"\n".join([json.dumps(options, default=_plain).encode(), matrix])


def _plain(value: Any) -> Any:
    """Options have been checked, so what JSON cannot take is a number or a list of them."""
    is_array = hasattr(value, "__len__") or hasattr(value, "dtype")
    return np.asarray(value).tolist() if is_array else float(value)


def write_selection(selection: Selection, options: dict[str, Any]) -> dict[str, Any]:
    return {
        "n": selection.n,
        "method": selection.plan.method,
        "seed": selection.seed,
        "maximize": selection.maximize,
        **options,
    }


def read_selection(matrix: Errors, options: dict[str, Any]) -> Selection:
    rest = dict(options)
    n = rest.pop("n", None)
    method = rest.pop("method", "lexicase")
    seed = rest.pop("seed", None)
    maximize = rest.pop("maximize", False)
    return Selection(matrix, n, method, seed, maximize, rest)
