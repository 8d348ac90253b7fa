"""The `subjects` table: which operations hold whose data.

Dead letters, runs and objects can outlive their operation, so a row here does not go with it. It
is reviewed from time to time, and goes once nothing is stored for its operation any more.
"""

from collections.abc import Sequence
from hashlib import blake2b

from nexusgw.ledger.records import Operation
from nexusgw.store.database import Database, Statement

_INSERT = "INSERT INTO subjects VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
_PAGE = """
    SELECT operation_id FROM subjects WHERE digest = $1 AND operation_id > $2
    ORDER BY operation_id LIMIT $3
"""
_DUE = "SELECT operation_id FROM subjects WHERE review_at <= $1 ORDER BY review_at LIMIT $2"
_REVIEW_AT = "UPDATE subjects SET review_at = $2 WHERE operation_id = $1"
_FORGET = "DELETE FROM subjects WHERE operation_id = $1"

_TIME_TO_CLOSE_MS = 3_600_000  # Most operations are then gone by their first review.


def insertion(digest: bytes, operation: Operation) -> Statement:
    review_at = operation.created_at + _TIME_TO_CLOSE_MS + operation.terms.retention
    return Statement(_INSERT, (digest, operation.id, review_at))


class SubjectTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._secret = b""

    async def digest(self, subject: str) -> bytes:
        if not self._secret:
            [(secret,)] = await self._database.fetch("SELECT secret FROM subject_secret")
            self._secret = bytes.fromhex(secret)
        return blake2b(subject.encode(), key=self._secret, digest_size=16).digest()

    async def of(self, operation_id: int) -> list[bytes]:
        sql = "SELECT digest FROM subjects WHERE operation_id = $1"
        return [digest for (digest,) in await self._database.fetch(sql, operation_id)]

    async def has_any(self, operation_id: int) -> bool:
        sql = "SELECT DISTINCT operation_id FROM subjects WHERE operation_id = $1"
        return await self._database.lookup(sql, operation_id) is not None

    async def count(self, digest: bytes) -> int:
        rows = await self._database.fetch("SELECT count(*) FROM subjects WHERE digest = $1", digest)
        return int(rows[0][0])

    async def operations(self, digest: bytes, after_id: int, limit: int) -> list[int]:
        """Their IDs, oldest first."""
        return [id for (id,) in await self._database.fetch(_PAGE, digest, after_id, limit)]

    async def due(self, now: int, limit: int) -> list[int]:
        """The operations whose rows are to be reviewed."""
        return sorted({id for (id,) in await self._database.fetch(_DUE, now, limit)})

    async def review_at(self, times: dict[int, int], forgetting: Sequence[int] = ()) -> None:
        async with self._database.transaction() as transaction:
            for id in sorted({*times, *forgetting}):  # In one order, so that none can deadlock.
                sql, row = (_REVIEW_AT, (id, times[id])) if id in times else (_FORGET, (id,))
                await transaction.run(sql, [row])
