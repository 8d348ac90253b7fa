"""Reading requests and writing JSON."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel

from nexusgw.protocol import limits
from nexusgw.protocol.errors import request_timeout
from nexusgw.protocol.json_text import parse_json, to_utf8

Model = TypeVar("Model", bound=BaseModel)


async def read_body(request: web.Request, timeout: float) -> bytes:
    if (request.content_length or 0) > limits.BODY_BYTES:
        raise web.HTTPRequestEntityTooLarge(limits.BODY_BYTES)
    try:
        async with asyncio.timeout(None if request.content.is_eof() else timeout):
            return await request.read()
    except TimeoutError:
        raise request_timeout(f"The body did not arrive within {timeout:g} s.") from None


async def read_model(request: web.Request, model: type[Model], timeout: float) -> Model:
    text = to_utf8(await read_body(request, timeout), request.charset)
    return model.model_validate(parse_json(text) if text.strip() else {})


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> web.Response:
    headers = {"Content-Type": "application/json", **(headers or {})}
    return web.Response(status=status, headers=headers, body=json.dumps(value).encode())
