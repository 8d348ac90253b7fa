"""One caller's connection."""

from functools import cached_property
from typing import cast

from aiohttp import web

from nexusgw.engine.presence import Presence
from nexusgw.server.http.errors import error_response


class Connection(web.RequestHandler):
    @cached_property
    def presence(self) -> Presence:
        return Presence()

    def connection_lost(self, exc: BaseException | None) -> None:
        """aiohttp could cancel the request, but it might be between a commit and what follows."""
        super().connection_lost(exc)
        self.presence.leave()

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
