"""Reading a matrix and its options from a request: JSON, .npy or packed."""

import asyncio
import gzip
import io
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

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
_SPECIAL = {
    "nan": None,
    "na": None,
    "infinity": float("inf"),
    "inf": float("inf"),
    "-infinity": float("-inf"),
    "-inf": float("-inf"),
}
_TEXT_OPTIONS = ("run", "run_key", "method")
_GZIP_RATIO = 1_032  # the most that the format allows
_JSON_GROWTH = 12  # as Python's objects
_ROW_BYTES = 40  # for finding duplicates
_LAYOUT_BYTES = 200
_STALL_SECONDS = 25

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
    is_json = media_type(request) == JSON
    return (
        min(environment.max_body_bytes, environment.max_json_bytes)
        if is_json
        else environment.max_body_bytes
    )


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
    encoding = request.headers.get("content-encoding", "identity").lower()
    size = {"identity": len(body), "gzip": min(most, _GZIP_RATIO * len(body))}.get(encoding, most)
    if media_type(request) == JSON:
        return _JSON_GROWTH * size
    if media_type(request) == protocol.PACKED and encoding == "identity":
        start = body.find(b"\n") + 1
        with suppress(InputError):  # decoding will report it
            layout = read_layout(body[start : start + _LAYOUT_BYTES])
            size += layout.rows * (layout.cases * layout.item_bytes + _ROW_BYTES) // 2
    return 2 * size


def decode(request: Request, body: bytes, environment: Environment, matrix_name: str) -> Upload:
    matrix, options = parse(request, body, environment, matrix_name)
    if matrix is None:
        raise InputError(f"{matrix_name} must be a list with one list of numbers for each row")
    limits.enforce(len(matrix), limits.ROWS, f"{matrix_name} (rows)")
    is_packed = media_type(request) == protocol.PACKED and "content-encoding" not in request.headers
    return Upload(matrix, body.partition(b"\n")[2] if is_packed else pack_matrix(matrix), options)


def parse(
    request: Request, body: bytes, environment: Environment, matrix_name: str = "errors"
) -> tuple[Errors | None, dict[str, Any]]:
    """The matrix, if there is one, and the options, which may stand in the URL, the body or
    both."""
    kind, most = media_type(request), _largest_body(request, environment)
    body = _decompress(body, request.headers.get("content-encoding", "identity").lower(), most)
    options = _url_options(request)
    if kind == protocol.PACKED:
        line, _, packed = body.partition(b"\n")
        matrix = unpack_matrix(packed, environment.max_cells, most) if packed else None
        return matrix, options | _json_object(line)
    if kind == JSON:
        options |= _json_object(body)
        rows = options.pop(matrix_name, None)
        matrix = _json_matrix(rows, matrix_name) if rows else None
        limits.enforce(
            0 if matrix is None else matrix.size,
            environment.max_cells,
            "errors (individuals × cases)",
        )
        return matrix, options
    stream = io.BytesIO(body)
    try:
        return as_errors(read_values(stream, *read_header(stream), environment.max_cells)), options
    except EOFError as error:
        raise InputError(f"body: {error}") from None
    except InputError as error:
        raise type(error)(f"body: {error}") from None


def _decompress(body: bytes, encoding: str, most: int) -> bytes:
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "zstd"):
        raise HTTPException(415, "Content-Encoding must be gzip or zstd")
    plain = io.BytesIO()
    try:
        with (gzip if encoding == "gzip" else zstandard).open(io.BytesIO(body), "rb") as stream:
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
    if (floats := _core.floats_of(rows)) is not None:
        return floats
    for number, row in enumerate(rows):
        if str in map(type, row):
            row[:] = [_SPECIAL.get(v.lower(), v) if isinstance(v, str) else v for v in row]
            if words := [value for value in row if isinstance(value, str)]:
                raise InputError(
                    f"{name}: row {number}, case {row.index(words[0])} is {words[0]!r:.40}, "
                    "not a number"
                )
    return as_errors(rows, name)
