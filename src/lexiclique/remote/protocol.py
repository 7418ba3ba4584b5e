"""What the client, the service and the workers say to each other. Nothing is ever pickled.

A packed request is one line of JSON with the options, then a packed matrix. That is one line of
JSON with its shape and dtype, then its values, by rows, in one Zstandard frame.
"""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import zstandard

from lexiclique import exceptions, limits
from lexiclique.arguments import as_count, as_flag
from lexiclique.diversity.analysis import Analysis, Task
from lexiclique.diversity.settings import Settings
from lexiclique.diversity.similarity import Similarity
from lexiclique.exceptions import InputError, LexicliqueError
from lexiclique.population import Errors, narrowest
from lexiclique.results.fields import Row, as_tags, as_text
from lexiclique.selection.parents import Selection

PACKED = "application/vnd.lexiclique"
DEFAULT_PORT = 8765

# The first class that an error belongs to gives its HTTP status.
STATUS = {
    exceptions.NotFoundError: 404,
    exceptions.ConflictError: 409,
    exceptions.TooLargeError: 413,
    exceptions.InputError: 422,
    exceptions.QueueFullError: 429,
    exceptions.ServiceError: 503,
}
_ERRORS = {kind.__name__: kind for kind in (*STATUS, exceptions.TimeLimitError)}
_DTYPES = {"bits", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8"}


def rebuild_error(name: Any, message: str, otherwise: type[LexicliqueError]) -> LexicliqueError:
    return _ERRORS.get(name, otherwise)(message)


def pack_matrix(matrix: Errors) -> bytes:
    values = np.ascontiguousarray(narrowest(matrix))
    dtype = values.dtype.str
    if dtype == "|u1" and values.max() <= 1:
        values, dtype = np.packbits(values), "bits"
    header = json.dumps({"shape": matrix.shape, "dtype": dtype}).encode()
    level = -1 if values.dtype.kind == "f" else 1  # floats have repeats to find, but little else
    return b"%b\n%b" % (header, zstandard.compress(values.data.cast("B"), level))


def unpack_matrix(
    data: bytes, cells: int = limits.CELLS, most_bytes: int = 8 * limits.CELLS
) -> Errors:
    line, _, frame = data.partition(b"\n")
    try:
        header = json.loads(line)
        rows, cases = (as_count(length, "shape", 1) for length in header["shape"])
        if (dtype := header["dtype"]) not in _DTYPES:
            raise InputError(f"dtype must be one of {', '.join(sorted(_DTYPES))}")
        size = math.ceil(rows * cases / 8) if dtype == "bits" else rows * cases * int(dtype[2])
        limits.enforce(rows * cases, cells, "errors (individuals × cases)")
        limits.enforce(size, most_bytes, "errors (bytes after decompression)")
        if zstandard.frame_content_size(frame) != size:
            raise InputError(f"errors: the packed values must be {size:,} bytes, as the shape says")
        values = np.frombuffer(zstandard.decompress(frame), np.uint8 if dtype == "bits" else dtype)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, OverflowError, zstandard.ZstdError) as error:
        raise InputError(f"errors: the packed matrix cannot be read: {error}") from None
    return (np.unpackbits(values, count=rows * cases) if dtype == "bits" else values).reshape(
        rows, cases
    )


def pack_request(options: dict[str, Any], matrix: bytes) -> bytes:
    return b"%b\n%b" % (json.dumps(options, default=_plain).encode(), matrix)


def _plain(value: Any) -> Any:
    """Options have been checked, so what JSON cannot take is a number or a list of them."""
    return (
        np.asarray(value).tolist()
        if hasattr(value, "__len__") or hasattr(value, "dtype")
        else float(value)
    )


def selection_of(matrix: Errors, options: dict[str, Any]) -> Selection:
    rest = dict(options)
    usual = {"n": None, "method": "lexicase", "seed": None, "maximize": False}
    n, method, seed, maximize = (rest.pop(name, default) for name, default in usual.items())
    return Selection(matrix, n, method, seed, maximize, rest)


def analysis_of(matrix: Errors, options: dict[str, Any]) -> tuple[Task, dict[str, Any]]:
    """The task; and, if it goes into a run's history, its run, generation, tags and replace."""
    rest = dict(options)
    run, generation, tags, replace = (
        rest.pop(name, None) for name in ("run", "generation", "tags", "replace")
    )
    task = Task.of(matrix, **rest)
    if run is None and generation is None and not tags and not replace:
        return task, {}
    return task, {
        "run": as_text(run, "run"),
        "generation": as_count(generation, "generation", 0, limits.GENERATION),
        "tags": as_tags(tags),
        "replace": replace is not None and as_flag(replace, "replace"),
    }


def write_analysis(analysis: Analysis) -> Row:
    return vars(analysis) | {
        "similarity": [vars(point) for point in analysis.similarity],
        "settings": asdict(analysis.settings),
        "measures": sorted(analysis.measures),
    }


def read_analysis(data: Row) -> Analysis:
    curve = [
        Similarity(**point | {"members": tuple(point["members"])}) for point in data["similarity"]
    ]
    return Analysis.restore(data, curve, Settings(**data["settings"]), data["measures"])
