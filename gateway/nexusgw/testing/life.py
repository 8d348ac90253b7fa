"""One life of a gateway, from its start until it stops or crashes."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Self

from nexusgw.app.app import App
from nexusgw.base.settings import Settings
from nexusgw.runtime.serve import serve
from nexusgw.server.gateway import Gateway
from nexusgw.store.sqlite import SQLite


@dataclass(frozen=True, slots=True)
class Life:
    gateway: Gateway
    database: SQLite
    _stop: asyncio.Event
    _serving: asyncio.Task[None]

    @classmethod
    async def begin(
        cls,
        settings: Settings,
        app: App,
        listener: socket.socket,
        prepare: Callable[[Gateway], Awaitable[None]],
        ahead_ms: int = 0,
    ) -> Self:
        """It listens on a copy of `listener`, so that the port stays taken between two lives."""
        stop = asyncio.Event()
        ready: asyncio.Future[Gateway] = asyncio.get_running_loop().create_future()

        async def set_up(gateway: Gateway) -> None:
            _database_of(gateway).ahead_ms = ahead_ms
            await prepare(gateway)

        async def run() -> None:
            with listener.dup() as copy:
                await serve(settings, app, copy, stop, set_up, ready.set_result)

        serving = asyncio.create_task(run())
        either: list[asyncio.Future[Any]] = [ready, serving]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            serving.cancel()
            raise
        if not ready.done():
            serving.result()
        return cls(ready.result(), _database_of(ready.result()), stop, serving)

    async def end(self) -> None:
        self._stop.set()
        await self._serving

    async def crash(self) -> None:
        """The rest only frees what the life held: none of it can reach the ledger."""
        self.database.halted = True
        await self.gateway.engine.attempts.stop(grace=0)
        await self.end()

    async def advance(self, milliseconds: int) -> None:
        self.database.ahead_ms += milliseconds
        self.gateway.ledger.retention_clock.believe()
        for loop in self.gateway.engine.loops():
            await loop.one_pass()
        for service in self.gateway.services:
            for one_pass, *_ in service.passes:
                await one_pass()


def _database_of(gateway: Gateway) -> SQLite:
    assert isinstance(gateway.ledger.database, SQLite)
    return gateway.ledger.database
