"""`max_queued`: whether a line has room for one more new operation."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from nexusgw.engine.routes import Routes
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.line_limits import Scoped
from nexusgw.protocol.errors import Overloaded
from nexusgw.store.batching import Batcher

_PAUSE_SECONDS = 0.005
_TRIES = 400


class MaxQueued:
    def __init__(self, ledger: Ledger, routes: Routes) -> None:
        self._lines = ledger.lines
        self._routes = routes
        self._reads: Batcher[str, tuple[int, int]] = Batcher(self._read)
        self._let_in: Counter[str] = Counter()
        self._committed: Counter[str] = Counter()
        """Both only rise. Their difference is what this process has let in and is still writing."""

    @asynccontextmanager
    async def room(self, limit: Scoped[int]) -> AsyncIterator[None]:
        """To be held while the operation is committed. Raises `Overloaded` if the line is full."""
        for _ in range(_TRIES):
            committed = self._committed[limit.scope]
            length, unread = await self._reads.submit(limit.scope)
            if length + self._let_in[limit.scope] - committed < limit.value:
                break
            if length - unread >= limit.value:
                raise _full(limit)
            await asyncio.sleep(_PAUSE_SECONDS)  # Those ahead may not have to wait at all.
        else:
            raise _full(limit)
        self._let_in[limit.scope] += 1
        try:
            yield
        finally:
            self._committed[limit.scope] += 1

    async def _read(self, scopes: list[str]) -> list[tuple[int, int]]:
        length, unread = Counter[str](), Counter[str]()
        for line in await self._lines.lengths():
            if line.operations and (limit := (await self._routes.limits_of(line.route)).max_queued):
                length[limit.scope] += line.operations
                unread[limit.scope] += line.unread
        return [(length[scope], unread[scope]) for scope in scopes]


def _full(limit: Scoped[int]) -> Overloaded:
    return Overloaded(
        f"The line for {limit.pattern} is full: max_queued is {limit.value}. Try again later.", 1
    )
