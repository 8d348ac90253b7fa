"""Which operations the replicas host. During a rolling deploy they do not all host the same."""

import secrets
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import msgspec

from nexusgw.base.tasks import Outage
from nexusgw.registry.mirror import Mirror
from nexusgw.store.columns import as_json
from nexusgw.store.database import Database, Statement

ANNOUNCE_SECONDS = 5

Offer = Mapping[str, list[str] | None]
"""The names of each service's operations, or None for a service that takes any name."""

_SILENCE_MS = 15_000
_FORGOTTEN_MS = 24 * 3600 * 1000
_PUT = """
    INSERT INTO replicas VALUES ($1, $2, $3)
    ON CONFLICT (id) DO UPDATE SET seen_at = $2 RETURNING id
"""
_DELETE = "DELETE FROM replicas WHERE id = $1 RETURNING id"
_FORGET = "DELETE FROM replicas WHERE seen_at < $1"
_LIVE = "SELECT id, record FROM replicas WHERE seen_at >= $1"

_decode = msgspec.json.Decoder(dict[str, list[str] | None]).decode


class Replicas:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.offer: Offer = {}
        """What this process hosts."""
        self._id = secrets.token_hex(8)
        self._live = Mirror(self._load)
        self._announced_at = deque([database.now()], maxlen=3)
        """This process's latest announcements. Others are judged by the oldest of them, and not by
        the time, so that after an outage of the database they can announce themselves again."""

    async def announce(self) -> None:
        now = self._database.now()
        put, forget = (self._id, now, as_json(self.offer)), (now - _FORGOTTEN_MS,)
        await self._database.write(Statement(_PUT, put), (self._id,), [Statement(_FORGET, forget)])
        self._announced_at.append(now)

    @asynccontextmanager
    async def announced(self) -> AsyncIterator[None]:
        """The others know of this process before it takes a call, and at once when it has gone."""
        await self.announce()
        try:
            yield
        finally:
            with suppress(Outage):  # Its silence will say the same.
                await self._database.write(Statement(_DELETE, (self._id,)), (self._id,))

    async def any_hosts(self, service: str, operation: str) -> bool:
        """Temporal takes a 404 as final, so this is never answered from memory."""
        await self._live.refresh()
        offered = (offer[service] for offer in self._live.entries.values() if service in offer)
        return any(names is None or operation in names for names in offered)

    async def _load(self) -> Mapping[str, Offer]:
        rows = await self._database.fetch(_LIVE, self._announced_at[0] - _SILENCE_MS)
        return {id: _decode(record) for id, record in rows}
