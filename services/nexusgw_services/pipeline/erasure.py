"""Erasing events, and deleting failure records when their retention is over.

An operation's first batch is named by its ID. The tables `pipeline_origins` and `pipeline_objects`
say which later batches, and which objects, came of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nexusgw.extension.service import Eraser, Holding, Host
from nexusgw.extension.storage import Row, Statement, marks_for
from nexusgw_services.pipeline.names import batch_id

_RESULTS, _RECORD, _ARCHIVE = "pipeline_results", "failure_records", "archived_objects"
_SHARED = (
    "its event shared a pipeline's batch, which keeps the event's message ID and result until "
    "pipeline.retention ends, and an archived object that holds other events too is not deleted"
)
_AT_ONCE = 500

_NOTE = """
    INSERT INTO pipeline_objects VALUES ($1, $2, $3, $4)
    ON CONFLICT (key) DO UPDATE SET since = $4 RETURNING key
"""
_OLD = "SELECT key FROM pipeline_objects WHERE kind = $1 AND since < $2 LIMIT $3"
_FORGET = "DELETE FROM pipeline_objects WHERE key = $1"
# The batch's claims stay, so that a repeat of one of its events is still not delivered.
_EMPTY = "UPDATE pipeline_batches SET workflow = '', plan = NULL WHERE id = $1 AND state = 'closed'"
_DROP_PARCELS = "DELETE FROM pipeline_parcels WHERE batch = $1 AND due_at IS NULL"
_ORIGINS = """
    SELECT batch, operation_id, EXISTS (
        SELECT 1 FROM pipeline_origins AS other
        WHERE other.batch = own.batch AND other.operation_id <> own.operation_id
    ) FROM pipeline_origins AS own WHERE operation_id IN
"""


class _HeldBatch(NamedTuple):
    id: str
    operation_id: int
    is_closed: bool
    has_others: bool
    """It holds the events of other operations too."""

    @property
    def holding(self) -> Holding:
        in_use = None if self.is_closed else "its events are being delivered"
        if self.has_others:
            return Holding(self.operation_id, _RESULTS, 0, in_use, kept=_SHARED)
        return Holding(self.operation_id, _RESULTS, 1, in_use)


def noting_record(key: str, operation_id: int | None) -> Statement:
    """Its retention does not begin until it has been written."""
    return Statement(_NOTE, (key, _RECORD, operation_id, None))


class StoredObjects:
    """The table `pipeline_objects`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._database = host.database

    async def put_record(self, key: str, data: bytes) -> None:
        await self._host.objects.put(key, data)
        await self._note(key, _RECORD, None, self._database.now())

    async def put_archive(self, key: str, data: bytes, operation_id: int | None) -> None:
        """An archive is kept for ever. So is its row, if a subject may still lead to it."""
        if operation_id is not None:
            since = None if await self._host.has_subject(operation_id) else self._database.now()
            await self._note(key, _ARCHIVE, operation_id, since)
        await self._host.objects.put(key, data)

    async def of(self, operation_ids: Sequence[int]) -> list[Row]:
        sql = "SELECT operation_id, kind, key FROM pipeline_objects WHERE operation_id IN "
        return await self._database.fetch(f"{sql}({marks_for(operation_ids)})", *operation_ids)

    async def delete(self, keys: Sequence[str]) -> None:
        await self._host.objects.delete(keys)
        await self._forget(keys)

    async def delete_records(self, before: int) -> None:
        while old := await self._database.fetch(_OLD, _RECORD, before, _AT_ONCE):
            await self.delete([key for (key,) in old])

    async def forget_archives(self, before: int) -> None:
        while old := await self._database.fetch(_OLD, _ARCHIVE, before, _AT_ONCE):
            await self._forget([key for (key,) in old])

    async def _note(self, key: str, kind: str, operation_id: int | None, since: int | None) -> None:
        await self._host.write(Statement(_NOTE, (key, kind, operation_id, since)), (key,))

    async def _forget(self, keys: Sequence[str]) -> None:
        async with self._database.transaction() as transaction:
            await transaction.run(_FORGET, [(key,) for key in sorted(keys)])


class EventEraser(Eraser):
    def __init__(self, host: Host, objects: StoredObjects) -> None:
        self._database = host.database
        self._objects = objects

    async def find(self, operation_ids: Sequence[int]) -> list[Holding]:
        found = [batch.holding for batch in await self._batches(operation_ids)]
        return found + [
            Holding(id, kind, 1) for id, kind, _ in await self._objects.of(operation_ids)
        ]

    async def erase(self, operation_ids: Sequence[int]) -> None:
        if keys := [key for _, _, key in await self._objects.of(operation_ids)]:
            await self._objects.delete(keys)
        if rows := sorted((b.id,) for b in await self._batches(operation_ids) if not b.has_others):
            async with self._database.transaction() as transaction:
                await transaction.run(_EMPTY, rows)
                await transaction.run(_DROP_PARCELS, rows)

    async def _batches(self, operation_ids: Sequence[int]) -> list[_HeldBatch]:
        """Those not yet erased."""
        sql = f"{_ORIGINS} ({marks_for(operation_ids)})"
        origins: list[Row] = [(batch_id(id), id, False) for id in operation_ids]
        origins += await self._database.fetch(sql, *operation_ids)
        ids, states = [batch for batch, _, _ in origins], dict[str, str]()
        for first in range(0, len(ids), _AT_ONCE):
            some = ids[first : first + _AT_ONCE]
            sql = f"SELECT id, state FROM pipeline_batches WHERE id IN ({marks_for(some)})"
            rows = await self._database.fetch(f"{sql} AND workflow <> ''", *some)
            states |= dict(map(tuple, rows))
        return [
            _HeldBatch(batch, operation_id, states[batch] == "closed", bool(has_others))
            for batch, operation_id, has_others in origins
            if batch in states
        ]
