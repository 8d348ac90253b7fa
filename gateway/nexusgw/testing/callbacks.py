"""A receiver of callbacks, which accepts each one and keeps it."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiohttp import web


@dataclass(frozen=True, slots=True)
class ReceivedCallback:
    token: str
    state: str
    """`succeeded`, `failed` or `canceled`."""
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        """The result, or the failure."""
        return json.loads(self.body) if self.body else None


class CallbackReceiver:
    def __init__(self, url: str) -> None:
        self.url = url
        self.received: list[ReceivedCallback] = []
        self._arrived = asyncio.Condition()

    async def first_for(self, token: str) -> ReceivedCallback:
        async with self._arrived:
            while not (found := [each for each in self.received if each.token == token]):
                await self._arrived.wait()
        return found[0]

    async def accept(self, request: web.BaseRequest) -> web.Response:
        headers, body = request.headers, await request.content.read()
        token, state = (headers.get(f"Nexus-Operation-{name}", "") for name in ("Token", "State"))
        async with self._arrived:
            self.received.append(ReceivedCallback(token, state, headers, body))
            self._arrived.notify_all()
        return web.Response()


@asynccontextmanager
async def receiving() -> AsyncIterator[CallbackReceiver]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        receiver = CallbackReceiver(f"http://127.0.0.1:{listener.getsockname()[1]}/callback")
        runner = web.ServerRunner(web.Server(receiver.accept, access_log=None))
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield receiver
        finally:
            await runner.cleanup()
