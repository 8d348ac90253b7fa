"""The `outbox` table."""

from collections.abc import Collection

import msgspec

from nexusgw.ledger.records import DeadLetter, Delivery
from nexusgw.store import dead_letters
from nexusgw.store.columns import as_json, as_text
from nexusgw.store.database import Database, Row, Statement

_INSERT = """
    INSERT INTO outbox (operation_id, position, revision, due_at, record, destination)
    VALUES ($1, $2, $3, $4, $5, $6)
"""
_UPDATE = """
    UPDATE outbox SET revision = $3, due_at = $4, record = $5
    WHERE operation_id = $1 AND position = $2 AND revision + 1 = $3
    RETURNING operation_id, position, revision
"""

_decode = msgspec.json.Decoder(Delivery).decode


def insertion(delivery: Delivery) -> Statement:
    return Statement(_INSERT, (*_columns(delivery), as_text(delivery.callback.destination)))


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def update(self, delivery: Delivery, letter: DeadLetter | None = None) -> bool:
        """Store a revision, unless the row has moved on from the one before it."""
        return await self._database.write(
            Statement(_UPDATE, _columns(delivery)),
            (delivery.operation_id, delivery.position, delivery.revision),
            [dead_letters.insertion(letter)] if letter else (),
        )

    async def due(self, now: int, skipping: Collection[str], limit: int) -> list[Delivery]:
        """The most overdue deliveries to any destination but those."""
        conditions = "".join(f" AND destination <> ${n + 3}" for n in range(len(skipping)))
        return await self._select(
            f"WHERE due_at <= $1{conditions} ORDER BY due_at LIMIT $2",
            *(now, limit, *map(as_text, skipping)),
        )

    async def of(self, operation_id: int) -> list[Delivery]:
        return await self._select("WHERE operation_id = $1 ORDER BY position", operation_id)

    async def pending(self, limit: int) -> list[Delivery]:
        return await self._select("WHERE due_at IS NOT NULL ORDER BY due_at DESC LIMIT $1", limit)

    async def count_due(self, by: int) -> int:
        rows = await self._database.fetch("SELECT count(*) FROM outbox WHERE due_at <= $1", by)
        return int(rows[0][0])

    async def _select(self, clauses: str, *args: object) -> list[Delivery]:
        rows = await self._database.fetch(f"SELECT record FROM outbox {clauses}", *args)
        return [_decode(record) for (record,) in rows]


def _columns(delivery: Delivery) -> Row:
    identity = (delivery.operation_id, delivery.position)
    return (*identity, delivery.revision, delivery.due_at, as_json(delivery))
