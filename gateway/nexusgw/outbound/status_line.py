"""The status of a reply, even when aiohttp cannot parse what follows it and so reports none."""

import asyncio
import re
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

_INTERIM = rb"HTTP/1\.1 1[0-9][0-9][^\n]*\n(?:[^\r\n][^\n]*\n)*\r?\n"  # Such as 100 Continue.
_SUCCESS = re.compile(rb"(?:%b)*HTTP/1\.[01] (2[0-9][0-9])[ \r\n]" % _INTERIM)
_LENGTH = 4096

_awaited: ContextVar[bytearray] = ContextVar("nexusgw.status_line")


class StatusLine:
    """How the reply to this task's next request begins."""

    def __init__(self) -> None:
        self._begins = bytearray()
        _awaited.set(self._begins)

    @property
    def success(self) -> int | None:
        match = _SUCCESS.match(self._begins)
        return int(match[1]) if match else None


class NotingConnector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        handler: type[ResponseHandler] = _NotingHandler
        self._factory = partial(handler, loop=asyncio.get_running_loop())


class _NotingHandler(ResponseHandler):
    _begins: bytearray | None = None

    def set_response_params(self, **params: Any) -> None:
        """aiohttp calls this in the requesting task, once for each request."""
        is_tunnel = "skip_payload" not in params  # A proxy's 200 to CONNECT is not the receiver's.
        self._begins = None if is_tunnel else _awaited.get(None)
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        if self._begins is not None and len(self._begins) < _LENGTH:
            self._begins += data[:_LENGTH]
        super().data_received(data)
