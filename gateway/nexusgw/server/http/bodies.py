"""Reading requests and writing JSON."""

import asyncio
import io
import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel

from nexusgw.app.caller import Caller
from nexusgw.base.offload import INLINE_BYTES, offload
from nexusgw.engine.memory import FREE_BYTES, Memory
from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request, quoted, request_timeout
from nexusgw.protocol.json_text import parse_json, to_utf8

Model = TypeVar("Model", bound=BaseModel)

MEMORY = web.AppKey("memory", Memory)

_NOBODY = Caller()
_MEMBERS = 10_000
_READ_BYTES = 256 * 1024
_PIECE_BYTES = 16 * 1024


async def read_body(request: web.Request, timeout: float, caller: Caller = _NOBODY) -> bytes:
    """It counts against the caller's share of memory, from before it is read until the reply."""
    if request.content.is_eof() and request.content.total_bytes <= FREE_BYTES:
        body = request.content.read_nowait()
    else:
        try:
            async with asyncio.timeout(timeout):
                body = await _receive(request, caller)
        except TimeoutError:
            raise request_timeout(f"The body did not arrive within {timeout:g} s.") from None
    coding = request.headers.get("Content-Encoding", "").lower()
    if coding in ("", "identity") or not body:
        return body
    if len(body) <= INLINE_BYTES:
        with suppress(web.HTTPRequestEntityTooLarge):
            return _decompress(body, coding, INLINE_BYTES)
    memory, most = request.app[MEMORY], limits.BODY_BYTES
    memory.require_room(caller, most)
    memory.hold_waiter(caller)
    data = await offload(caller, most, lambda: _decompress(body, coding, most))
    memory.hold_bytes(caller, len(data))
    return data


async def _receive(request: web.Request, caller: Caller) -> bytes:
    def expect(size: int) -> None:
        if size > limits.BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(limits.BODY_BYTES)
        request.app[MEMORY].hold_bytes(caller, size)

    expect(request.content_length or 0)
    request.content.set_read_chunk_size(_READ_BYTES)
    body = io.BytesIO()
    while chunk := await request.content.readany():
        expect(body.tell() + len(chunk))
        body.write(chunk)
    return body.getvalue()


def _decompress(body: bytes, coding: str, most: int) -> bytes:
    """aiohttp would hand over the first half of a stream that was cut short, and say nothing."""
    if coding not in ("gzip", "x-gzip", "deflate"):
        raise bad_request(f"Content-Encoding {quoted(coding)} is not supported. Use gzip, or none.")
    data, rest = bytearray(), io.BytesIO(body)
    with suppress(zlib.error, EOFError):
        for _ in range(_MEMBERS):  # Files that are compressed and then joined are one gzip body.
            _add_member(rest, data, most)
            if rest.tell() == len(body):
                return bytes(data)
        raise bad_request(f"The body has over {_MEMBERS:,} {coding} members. Compress it as one.")
    raise bad_request(f"The body is not one whole {coding} stream, as Content-Encoding says it is.")


def _add_member(rest: io.BytesIO, data: bytearray, most: int) -> None:
    """A piece at a time, since zlib copies all that follows the member."""
    stream = zlib.decompressobj(wbits=32 + zlib.MAX_WBITS)  # Either kind of header.
    while not stream.eof:
        if not (piece := rest.read(_PIECE_BYTES)):
            raise EOFError
        data += stream.decompress(piece, most + 1 - len(data))
        if len(data) > most:
            raise web.HTTPRequestEntityTooLarge(most)
    rest.seek(-len(stream.unused_data), io.SEEK_CUR)


async def read_model(request: web.Request, model: type[Model], timeout: float) -> Model:
    text = to_utf8(await read_body(request, timeout), request.charset)
    return model.model_validate(parse_json(text) if text.strip() else {})


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> web.Response:
    headers = {"Content-Type": "application/json", **(headers or {})}
    return web.Response(status=status, headers=headers, body=json.dumps(value).encode())
