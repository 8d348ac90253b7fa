"""Where the gateway delivers callbacks, inside locust's process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from gevent.event import AsyncResult
from gevent.pywsgi import WSGIServer
from yarl import URL


class Callback(NamedTuple):
    token: str | None
    state: str | None
    body: bytes


class Receiver:
    def __init__(self, host: str, port: int) -> None:
        self._awaited: dict[str, AsyncResult] = {}
        server = WSGIServer((host, port), self._receive, log=None)
        server.start()
        self._url = URL.build(scheme="http", host=host, port=server.server_port)

    @contextmanager
    def expecting(self, name: str) -> Iterator[tuple[str, AsyncResult]]:
        """A callback URL, and the first callback that arrives there."""
        try:
            yield str(self._url / name), self._awaited.setdefault(name, AsyncResult())
        finally:
            del self._awaited[name]

    def _receive(self, request: dict[str, Any], respond: Callable) -> list[bytes]:
        """A repeat is accepted too: delivery is at least once, and a refusal is a dead letter."""
        token, state = (request.get(f"HTTP_NEXUS_OPERATION_{name}") for name in ("TOKEN", "STATE"))
        callback = Callback(token, state, request["wsgi.input"].read())
        if (arrival := self._awaited.get(request["PATH_INFO"][1:])) is not None:
            arrival.set(callback)
        respond("200 OK", [])
        return []
