"""The time that purging goes by. What is deleted stays deleted, so it trusts no single reading.

A clock that has jumped ahead looks like a process that was stopped for as long. In both cases this
clock catches up at twice the real speed, so a row is kept for at least half of its retention.
"""

import time

from nexusgw.base.log import log
from nexusgw.store.database import Database

_BELIEVED_AT_ONCE_MS = 5 * 60_000
_BELIEVED_AFTER_MS = 7 * 86_400_000  # Or a clock that began in 1970 would never purge again.
_SAVED_EVERY_MS = 60_000

# The table's second row, so that a restart on a wrong clock is doubted too.
_LOAD = "SELECT at FROM write_probe WHERE id = 2"
_SAVE = "INSERT INTO write_probe VALUES (2, $1) ON CONFLICT (id) DO UPDATE SET at = $1"


class RetentionClock:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._time: int | None = None
        self._saved = 0
        self._read_at = 0
        self._behind_since: int | None = None

    async def now(self) -> int:
        """Never later than the database's clock."""
        if self._time is None:
            rows = await self._database.fetch(_LOAD)
            self._time, self._read_at = rows[0][0] if rows else self._database.now(), _uptime()
        self._time = reading = self._advance(self._time)
        if abs(reading - self._saved) >= _SAVED_EVERY_MS:
            async with self._database.transaction() as transaction:
                await transaction.run(_SAVE, [(reading,)])
            self._saved = reading
        return reading

    def believe(self) -> None:
        """The clock has been put forward on purpose, as a test does."""
        self._time, self._read_at = self._database.now(), _uptime()

    def _advance(self, last: int) -> int:
        now, uptime = self._database.now(), _uptime()
        farthest, self._read_at = last + 2 * (uptime - self._read_at), uptime
        if now > farthest + _BELIEVED_AT_ONCE_MS:
            if self._behind_since is None:
                self._behind_since = uptime
                log.info(
                    "The clock is %d minutes ahead of its last reading. In case it is wrong, what "
                    "has passed out of retention is deleted late for a while.",
                    (now - last) // 60_000,
                )
            if uptime - self._behind_since < _BELIEVED_AFTER_MS:
                return farthest
        self._behind_since = None
        return now


def _uptime() -> int:
    return int(time.monotonic() * 1000)
