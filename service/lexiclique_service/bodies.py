"""Reading a matrix and its options from a request: JSON, .npy or packed."""

import asyncio
import gzip
import io
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import xxhash
import zstandard
from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, Request

from lexiclique import _core, limits
from lexiclique.archives.arrays import read_header, read_values
from lexiclique.exceptions import InputError, UnavailableError
from lexiclique.packing import pack_matrix, read_layout, unpack_matrix
from lexiclique.population import Errors, as_errors
from lexiclique.remote import protocol
from lexiclique.system.caching import cached_property
from lexiclique.system.environment import Environment
from lexiclique_service.context import Context

JSON, NPY = "application/json", "application/x-npy"
_NUMBER_WORDS = {  # for what JSON has no number; None becomes NaN
    "nan": None,
    "na": None,
    "infinity": float("inf"),
    "inf": float("inf"),
    "-infinity": float("-inf"),
    "-inf": float("-inf"),
}
_TEXT_OPTIONS = ("run", "run_key", "method")  # in a URL; any other option is read as JSON
_STALL_SECONDS = 25  # between two pieces of a body

# For estimating the memory that a body takes.
_GZIP_RATIO = 1_032  # the most that the format allows
_JSON_GROWTH = 12  # as Python's objects
_ROW_BYTES = 40  # for finding duplicates
_LAYOUT_BYTES = 200  # enough of a packed matrix to tell its shape

Result = TypeVar("Result")


@dataclass(frozen=True)
class Upload:
    matrix: Errors
    packed: bytes
    options: dict[str, Any]

    @cached_property
    def digest(self) -> str:
        """Tells a request that is sent again from another with the same idempotency key."""
        digest = xxhash.xxh3_128(self.packed)
        digest.update(json.dumps(self.options, sort_keys=True).encode())
        return digest.hexdigest()


def media_type(request: Request) -> str:
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given not in (JSON, NPY, "application/octet-stream", protocol.PACKED):
        raise HTTPException(415, f"Content-Type must be {JSON} or {NPY}")
    return given


def _largest_body(request: Request, environment: Environment) -> int:
    """JSON has a limit of its own, as parsing it takes many times its size."""
    if media_type(request) == JSON:
        return min(environment.max_body_bytes, environment.max_json_bytes)
    return environment.max_body_bytes


def _encoding(request: Request) -> str:
    return request.headers.get("content-encoding", "identity").lower()


async def handle(
    request: Request,
    context: Context,
    work: Callable[[bytes], Result],
    threads: CapacityLimiter | None = None,
) -> Result:
    """Receive the body, and `work` on it in a thread, within the memory that uploads share."""
    most = _largest_body(request, context.environment)
    declared = request.headers.get("content-length")
    limits.enforce(int(declared or 0), most, "body (bytes)")
    async with context.receiving.claim(int(declared or most)):
        body = await _receive(request, most)
        async with context.decoding.claim(_working_bytes(request, body, most)):
            return await to_thread.run_sync(work, body, limiter=threads)


async def _receive(request: Request, most: int) -> bytes:
    """A sender that stalls must not hold its share of the memory for ever."""
    received, clock = io.BytesIO(), asyncio.get_running_loop()
    try:
        async with asyncio.timeout(_STALL_SECONDS) as patience:
            async for piece in request.stream():
                patience.reschedule(clock.time() + _STALL_SECONDS)
                received.write(piece)
                limits.enforce(received.tell(), most, "body (bytes)")
    except TimeoutError:
        raise UnavailableError(f"the body stalled for {_STALL_SECONDS} s; send it again") from None
    return received.getvalue()


def _working_bytes(request: Request, body: bytes, most: int) -> int:
    """About the most memory that decoding and storing the body takes."""
    encoding = _encoding(request)
    if encoding == "identity":
        size = len(body)
    elif encoding == "gzip":
        size = min(most, _GZIP_RATIO * len(body))
    else:
        size = most
    if media_type(request) == JSON:
        return _JSON_GROWTH * size
    if media_type(request) == protocol.PACKED and encoding == "identity":
        start = body.find(b"\n") + 1
        with suppress(InputError):  # decoding will report it
            layout = read_layout(body[start : start + _LAYOUT_BYTES])
            unpacked = layout.rows * (layout.cases * layout.item_bytes + _ROW_BYTES)
            return 2 * size + unpacked
    return 2 * size


class Parsed(NamedTuple):
    matrix: Errors | None
    options: dict[str, Any]
    packed: bytes | None = None  # the matrix, if it came packed


def decode(request: Request, body: bytes, environment: Environment, matrix_name: str) -> Upload:
    parsed = parse(request, body, environment, matrix_name)
    if parsed.matrix is None:
        raise InputError(f"{matrix_name} must be a list with one list of numbers for each row")
    limits.enforce(len(parsed.matrix), limits.ROWS, f"{matrix_name} (rows)")
    return Upload(parsed.matrix, parsed.packed or pack_matrix(parsed.matrix), parsed.options)


def parse(request: Request, body: bytes, environment: Environment, matrix_name: str) -> Parsed:
    """The options may stand in the URL, the body or both."""
    kind, most = media_type(request), _largest_body(request, environment)
    body = _decompress(body, _encoding(request), most)
    options = _url_options(request)
    if kind == protocol.PACKED:
        line, _, packed = body.partition(b"\n")
        matrix = unpack_matrix(packed, environment.max_cells, most) if packed else None
        return Parsed(matrix, options | _json_object(line), packed)
    if kind == JSON:
        options |= _json_object(body)
        rows = options.pop(matrix_name, None)
        if not rows:
            return Parsed(None, options)
        matrix = _json_matrix(rows, matrix_name)
        limits.enforce(matrix.size, environment.max_cells, "errors (individuals × cases)")
        return Parsed(matrix, options)
    return Parsed(_npy_matrix(body, environment.max_cells), options)


def _npy_matrix(body: bytes, max_cells: int) -> Errors:
    stream = io.BytesIO(body)
    try:
        return as_errors(read_values(stream, *read_header(stream), max_cells))
    except EOFError as error:
        raise InputError(f"body: {error}") from None
    except InputError as error:
        raise type(error)(f"body: {error}") from None


def _decompress(body: bytes, encoding: str, most: int) -> bytes:
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "zstd"):
        raise HTTPException(415, "Content-Encoding must be gzip or zstd")
    codec = gzip if encoding == "gzip" else zstandard
    plain = io.BytesIO()
    try:
        with codec.open(io.BytesIO(body), "rb") as stream:
            while piece := stream.read(2**22):
                plain.write(piece)
                limits.enforce(plain.tell(), most, "body (bytes after decompression)")
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"body: it is not valid {encoding}: {error}") from None
    return plain.getvalue()


def _url_options(request: Request) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, text in request.query_params.multi_items():
        if name in options:
            raise InputError(f"{name} is given twice; write a list as JSON, such as [1,2]")
        try:
            options[name] = text if name in _TEXT_OPTIONS else json.loads(text)
        except (ValueError, RecursionError):
            options[name] = text
    options.pop("wait", None)
    return options


def _json_object(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"body: it is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise InputError('body must be a JSON object, such as {"errors": [[0, 1], [1, 0]]}')
    return value


def _json_matrix(rows: Any, name: str) -> Errors:
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise InputError(f"{name} must be a list of lists of numbers")
    floats = _core.floats_of(rows)
    if floats is not None:
        return floats
    for number, row in enumerate(rows):
        if str not in map(type, row):
            continue
        for case, value in enumerate(row):
            if not isinstance(value, str):
                continue
            if value.lower() not in _NUMBER_WORDS:
                raise InputError(
                    f"{name}: row {number}, case {case} is {value!r:.40}, not a number"
                )
            row[case] = _NUMBER_WORDS[value.lower()]
    return as_errors(rows, name)
