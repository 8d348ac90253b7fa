"""How many operations began in each stretch of time. It reads indexes, and no record."""

from typing import NamedTuple

from nexusgw.ledger.identifiers import first_id_at
from nexusgw.store.database import Database

_WITHIN = "SELECT count(*) FROM operations WHERE id >= $1 AND id < $2"
_CLOSED = f"{_WITHIN} AND strand IS NOT NULL AND strand IN (SELECT strand FROM tallies"
_CALLS = f"SELECT ({_WITHIN} AND state = 'running') + ({_CLOSED}))"
_FAILED = f"{_CLOSED} WHERE state = 'failed')"
_COMMIT_MS = 60_000  # An operation is in the table by this long after its ID was made.


class Stretch(NamedTuple):
    since: int
    calls: int
    failed: int


class Activity:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._calls: dict[int, dict[int, int]] = {}
        """By length and start. A stretch that is over gains no calls, though they may yet fail."""

    async def stretches(self, length: int, count: int) -> list[Stretch]:
        """Oldest first. The last is the present one."""
        now, known, found = self._database.now(), self._calls.get(length, {}), []
        latest = now // length * length
        for since in range(latest - (count - 1) * length, latest + 1, length):
            ids = first_id_at(since), first_id_at(since + length)
            calls = known[since] if since in known else await self._count(_CALLS, ids)
            found.append(Stretch(since, calls, await self._count(_FAILED, ids) if calls else 0))
        self._calls[length] = {
            s.since: s.calls for s in found if s.since + length + _COMMIT_MS < now
        }
        return found

    async def _count(self, sql: str, ids: tuple[int, int]) -> int:
        return int((await self._database.fetch(sql, *ids))[0][0])
