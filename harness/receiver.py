"""An HTTP server that writes down what it is sent."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web
from multidict import CIMultiDictProxy, MultiDictProxy

from harness.names import free_port
from harness.waiting import eventually


@dataclass
class Received:
    path: str
    headers: CIMultiDictProxy
    body: bytes
    query: MultiDictProxy

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    def __init__(self, url):
        self.url = url
        self.requests = []
        self.answers = {}
        """By path: a status, or an async function from `Received` to a response. Default: 200."""

    def at(self, path):
        return [request for request in self.requests if request.path == path]

    async def got(self, path, count=1):
        """All the requests to a path, once there are at least `count`."""
        return await eventually(lambda: len(found := self.at(path)) >= count and found)

    async def handle(self, request):
        received = Received(request.path, request.headers, await request.read(), request.query)
        self.requests.append(received)
        answer = self.answers.get(request.path, 200)
        return web.Response(status=answer) if isinstance(answer, int) else await answer(received)


@asynccontextmanager
async def receiving(ssl_context=None):
    port = free_port()
    receiver = Receiver(f"{'https' if ssl_context else 'http'}://127.0.0.1:{port}")
    app = web.Application(client_max_size=16 << 20)
    app.router.add_route("*", "/{path:.*}", receiver.handle)
    runner = web.AppRunner(app, shutdown_timeout=0.01, access_log=None, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, ssl_context=ssl_context, backlog=2048).start()
    try:
        yield receiver
    finally:
        await runner.cleanup()
