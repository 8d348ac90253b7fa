"""The `outbox` table: callbacks, and the messages of the built-in services."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from nexusgw.ledger.records import DeadLetter, Delivery, Message
from nexusgw.ledger.tables import dead_letters
from nexusgw.protocol.errors import bad_request
from nexusgw.store.columns import as_json, as_text
from nexusgw.store.database import Database, Row, Statement
from nexusgw.store.records import Records, decoder

Entry = Delivery | Message

# A callback that is sent again may have outlived its operation's row.
_INSERT = """
    INSERT INTO outbox (ref, revision, due_at, record, destination, operation_id, owed_since, about)
    VALUES ($1, $2, $3, $4, $5, (SELECT id FROM operations WHERE id = $6), $7, $8)
    ON CONFLICT DO NOTHING
"""
_UPDATE = """
    UPDATE outbox SET revision = $2, due_at = $3, record = $4
    WHERE ref = $1 AND revision + 1 = $2 RETURNING ref, revision
"""
# A finished callback stays as long as its operation, to show what came of it.
_DROP_IF_ORPHAN = "DELETE FROM outbox WHERE ref = $1 AND operation_id IS NULL"
_SELECT = "SELECT ref, record FROM outbox"
_IS_OWED = "due_at IS NOT NULL AND owed_since IS NOT NULL"
_AFTER = "owed_since >= $1 AND (owed_since, ref) > ($1, $2)"
_BACKLOG = f"SELECT count(*), min(owed_since) FROM outbox WHERE {_IS_OWED}"
_DESTINATIONS = f"""
    SELECT destination, count(*), min(owed_since) FROM outbox WHERE {_IS_OWED}
    GROUP BY destination ORDER BY count(*) DESC, destination LIMIT $1
"""

_decode = decoder(Entry)


class Destination(NamedTuple):
    url: str
    owed: int
    since: int


def insertion(entry: Entry, about: int | None = None) -> Statement:
    if isinstance(entry, Delivery) and entry.operation is not None:
        about = entry.operation_id
    owed = (entry.operation_id, entry.created_at) if isinstance(entry, Delivery) else (None, None)
    return Statement(_INSERT, (*_columns(entry), as_text(entry.destination), *owed, about))


def is_insertion(statement: Statement) -> bool:
    return statement.sql == _INSERT


class OutboxTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records: Records[Entry] = Records(
            "outbox", lambda row: _decode(row[1]), database.unreadable
        )

    async def add_after(self, finished: Delivery, again: Delivery) -> bool:
        """Of several who have read `finished`, one adds its successor."""
        columns = _columns(replace(finished, revision=finished.revision + 1))
        guard = Statement(_UPDATE, columns)
        return await self._database.write(guard, tuple(columns[:2]), [insertion(again)])

    async def update(self, entry: Entry, letter: DeadLetter | None = None) -> bool:
        """Store a revision, unless the row has moved on from the one before it."""
        columns, dependents = _columns(entry), dead_letters.filing(letter) if letter else []
        if entry.due_at is None:
            dependents.append(Statement(_DROP_IF_ORPHAN, columns[:1]))
        return await self._database.write(
            Statement(_UPDATE, columns), tuple(columns[:2]), dependents
        )

    async def due(self, now: int, skipping: Collection[str], limit: int) -> list[Entry]:
        """The most overdue entries for any destination but those."""
        conditions = "".join(f" AND destination <> ${n + 3}" for n in range(len(skipping)))
        sql = f"{_SELECT} WHERE due_at <= $1{conditions} ORDER BY due_at LIMIT $2"
        return await self._records.first(
            limit, lambda rows: self._database.fetch(sql, now, rows, *map(as_text, skipping))
        )

    async def of(self, operation_id: int) -> list[Delivery]:
        """In the order of the callbacks, and for each in the order of sending."""
        found = await self._select("WHERE operation_id = $1", operation_id)
        deliveries = (entry for entry in found if isinstance(entry, Delivery))
        return sorted(deliveries, key=lambda sent: (sent.position, sent.created_at))

    async def pending(self, limit: int) -> list[Entry]:
        return await self._select("WHERE due_at IS NOT NULL ORDER BY due_at DESC LIMIT $1", limit)

    async def owed(self, destination: str | None, after: str, limit: int) -> list[Delivery]:
        """Callbacks still to be sent, oldest first. `after` is the `ref` of one, or empty."""
        since = after.rpartition("/")[2] or "0"
        if not since.isdecimal() or len(since) > 18 or not after.isprintable():
            raise bad_request("The cursor must be that of an earlier page.")
        # A long destination is known to `destinations` only as its column has it.
        names = (as_text(destination), destination.replace("\0", "")) if destination else ()
        only = "AND destination IN ($4, $5)" if names else ""
        sql = f"{_SELECT} WHERE {_IS_OWED} AND {_AFTER} {only} ORDER BY owed_since, ref LIMIT $3"
        found = await self._records.first(
            limit, lambda rows: self._database.fetch(sql, int(since), after, rows, *names)
        )
        return [entry for entry in found if isinstance(entry, Delivery)]

    async def destinations(self, limit: int) -> list[Destination]:
        """Those that are owed the most callbacks."""
        return [Destination(*row) for row in await self._database.fetch(_DESTINATIONS, limit)]

    async def backlog(self) -> tuple[int, int | None]:
        """How many callbacks are owed, and since when the oldest is."""
        [(count, since)] = await self._database.fetch(_BACKLOG)
        return count, since

    async def count_due(self, by: int) -> int:
        rows = await self._database.fetch("SELECT count(*) FROM outbox WHERE due_at <= $1", by)
        return int(rows[0][0])

    async def _select(self, clauses: str, *args: object) -> list[Entry]:
        return self._records.readable(await self._database.fetch(f"{_SELECT} {clauses}", *args))


def _columns(entry: Entry) -> Row:
    return (as_text(entry.ref), entry.revision, entry.due_at, as_json(entry))
