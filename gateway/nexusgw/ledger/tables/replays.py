"""The `replays` table. A replay waits for no commit, so a crash may lose the last few counts."""

from typing import NamedTuple

from nexusgw.store.database import Database

_ADD = """
    INSERT INTO replays (operation_id, count, first_at, last_at)
    SELECT id, $2, $3, $4 FROM operations WHERE id = $1
    ON CONFLICT (operation_id) DO UPDATE SET count = replays.count + $2, last_at = $4
"""
_HELD = 10_000


class Replayed(NamedTuple):
    times: int
    first_at: int
    last_at: int


class ReplayTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unwritten: dict[int, Replayed] = {}

    def note(self, operation_id: int) -> None:
        now = self._database.now()
        if earlier := self._unwritten.get(operation_id):
            self._unwritten[operation_id] = Replayed(earlier.times + 1, earlier.first_at, now)
        elif len(self._unwritten) < _HELD:
            self._unwritten[operation_id] = Replayed(1, now, now)

    async def flush(self) -> None:
        rows = sorted((id, *replayed) for id, replayed in self._unwritten.items())
        self._unwritten = {}
        if rows:
            async with self._database.transaction() as transaction:
                await transaction.run(_ADD, rows)

    async def of(self, operation_id: int) -> Replayed | None:
        sql = "SELECT operation_id, count, first_at, last_at FROM replays WHERE operation_id = $1"
        row = await self._database.lookup(sql, operation_id)
        return Replayed(row[1], row[2], row[3]) if row else None
