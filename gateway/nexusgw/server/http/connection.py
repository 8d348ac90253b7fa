"""One caller's connection."""

import asyncio
from contextlib import suppress
from typing import Any, cast

from aiohttp import StreamReader, web
from aiohttp.http import HttpProcessingError

from nexusgw.base.offload import is_abandoned
from nexusgw.engine.presence import Presence
from nexusgw.server.http.errors import error_response

_BUFFER_BYTES = 32 * 1024  # Little of a body is taken in before it has been admitted.
_DISCARD_SECONDS = 10
_CHUNK_PAUSE_SECONDS = 0.001


class Connection(web.RequestHandler):
    def __init__(self, manager: web.Server, discarding: asyncio.Lock, **options: Any) -> None:
        """All of a listener's connections share `discarding`."""
        super().__init__(manager, read_bufsize=_BUFFER_BYTES, lingering_time=0, **options)
        self._discarding = discarding
        self.presence = Presence()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        presence = self.presence
        is_abandoned.set(lambda: presence.gone)  # The task that is made next inherits it.
        super().connection_made(transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        """aiohttp could cancel the request, but it might be between a commit and what follows."""
        super().connection_lost(exc)
        self.presence.leave()

    async def finish_response(
        self, request: web.BaseRequest, resp: web.StreamResponse, start_time: float | None
    ) -> tuple[web.StreamResponse, bool]:
        response, is_broken = await super().finish_response(request, resp, start_time)
        if isinstance(response, web.Response):
            response.body = None  # aiohttp keeps the last response for as long as the connection.
        if not (is_broken or request.content.is_eof()):
            await self.presence.unless_gone(self._discard(request.content))
        return response, is_broken

    async def _discard(self, body: StreamReader) -> None:
        """Many clients send all of a refused body before they read the refusal.

        aiohttp would take it in as fast as it comes, which leaves the loop no time for others.
        """
        with suppress(OSError, HttpProcessingError, web.RequestPayloadError):
            async with asyncio.timeout(_DISCARD_SECONDS):
                while await body.readany():
                    async with self._discarding:
                        await asyncio.sleep(_CHUNK_PAUSE_SECONDS)

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp answers what it cannot parse before any middleware runs, and quotes it."""
        response = error_response(exc or TimeoutError())
        response.force_close()
        return response


def presence_of(request: web.Request) -> Presence:
    return cast(Connection, request.protocol).presence
