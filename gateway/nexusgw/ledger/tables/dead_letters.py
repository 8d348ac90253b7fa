"""The `dead_letters` table."""

import hashlib
import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from nexusgw.ledger.records import DeadLetter, Input, Operation
from nexusgw.ledger.tables import history
from nexusgw.store.columns import as_json, as_text
from nexusgw.store.database import Database, Row, Statement
from nexusgw.store.records import Records, decoder

_INSERT = """
    INSERT INTO dead_letters (
        ref, queue, category, source, target, created_at, record, operation_id, about, input
    ) VALUES (
        $1, $2, $3, $4, $5, $6, $7, $8, $9, (SELECT record FROM inputs WHERE operation_id = $8)
    )
    ON CONFLICT DO NOTHING
"""
_SELECT = "SELECT id, record, input FROM dead_letters"
_DELETE = "DELETE FROM dead_letters WHERE id = $1 RETURNING id"
_QUEUES = """
    SELECT category, source, target, size, max_id, oldest, newest FROM dead_letters JOIN (
        SELECT count(*) AS size, max(id) AS max_id,
            min(created_at) AS oldest, max(created_at) AS newest
        FROM dead_letters GROUP BY queue
    ) AS queues ON id = max_id
"""
# The reason as JSON. PostgreSQL's JSON functions refuse a whole record for a NUL in any text.
_REASON = {
    "sqlite": "json_quote(json_extract(record, '$.reason'))",
    "postgres": r"""substring(record FROM '"reason":("(?:[^"\\]|\\.)*")')""",
}

_decode, _decode_input = decoder(DeadLetter), decoder(Input)


class QueueKey(NamedTuple):
    category: str
    source: str
    target: str

    @property
    def digest(self) -> str:
        """Short enough for an index and a workflow ID, however long the three are."""
        return hashlib.sha256(as_json(self).encode()).hexdigest()[:32]


class Queue(NamedTuple):
    key: QueueKey
    size: int
    max_id: int
    oldest: int
    newest: int


class Letter(NamedTuple):
    id: int
    record: DeadLetter
    input: Input | None
    """Its operation's, if that was stored."""


def insertion(letter: DeadLetter, about: int | None = None) -> Statement:
    key = QueueKey(*map(as_text, (letter.category, letter.source, letter.target)))
    operation_id = letter.operation.id if letter.operation else None
    args = (as_text(letter.ref), key.digest, *key, letter.created_at, as_json(letter), operation_id)
    return Statement(_INSERT, (*args, about))


def filing(letter: DeadLetter) -> list[Statement]:
    """A letter about an operation, and its entry in that operation's history."""
    return [insertion(letter), history.insertion(history.filing(letter))]


def deletion(letter: Letter) -> list[Statement]:
    """What the letter says of its operation outlasts it, whoever filed it."""
    statements = [Statement(_DELETE, (letter.id,))]
    if operation := letter.record.operation:
        statements.append(history.insertion(history.filing(letter.record)))
        statements.append(Statement(history.DROP_IF_ORPHAN, (operation.id,)))
    return statements


class DeadLetterTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = Records("dead_letters", _letter, database.unreadable)

    async def queues(self) -> list[Queue]:
        rows = await self._database.fetch(_QUEUES)
        return sorted(Queue(QueueKey(*row[:3]), *row[3:]) for row in map(tuple, rows))

    async def extent(self, key: QueueKey, max_id: int) -> tuple[int, int]:
        """How many letters a queue has up to an ID, and the highest of their IDs."""
        sql = (
            "SELECT count(*), coalesce(max(id), 0) FROM dead_letters WHERE queue = $1 AND id <= $2"
        )
        [(count, highest)] = await self._database.fetch(sql, key.digest, max_id)
        return count, highest

    async def reasons(self, key: QueueKey, limit: int) -> dict[str, int]:
        """How many of a queue's oldest letters have each reason."""
        reason = _REASON[self._database.dialect]
        oldest = "SELECT record FROM dead_letters WHERE queue = $1 ORDER BY id LIMIT $2"
        sql = f"SELECT {reason}, count(*) FROM ({oldest}) AS oldest GROUP BY 1"
        rows = await self._database.fetch(sql, key.digest, limit)
        return {json.loads(reason): count for reason, count in rows}

    async def page(self, key: QueueKey, after_id: int, max_id: int, limit: int) -> list[Letter]:
        sql = f"{_SELECT} WHERE queue = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT $4"
        return await self._records.first(
            limit, lambda rows: self._database.fetch(sql, key.digest, after_id, max_id, rows)
        )

    async def read(self, after_id: int = 0, limit: int = 100) -> list[tuple[int, DeadLetter]]:
        """Of all queues."""
        sql = f"{_SELECT} WHERE id > $1 ORDER BY id LIMIT $2"
        found = await self._records.first(limit, lambda n: self._database.fetch(sql, after_id, n))
        return [(letter.id, letter.record) for letter in found]

    async def about(self, operation_id: int) -> list[Letter]:
        """All of them or an error, since one may say that the work was done."""
        sql = f"{_SELECT} WHERE operation_id = $1 ORDER BY id"
        return list(map(self._records.one, await self._database.fetch(sql, operation_id)))

    async def delete(self, letter: Letter, dependents: Sequence[Statement] = ()) -> bool:
        guard, *remembered = deletion(letter)
        return await self._database.write(guard, (letter.id,), [*dependents, *remembered])

    def removal(
        self, letter: Letter, how: Literal["merged", "deleted"], job: Operation | None
    ) -> list[Statement]:
        """Dependents for `delete`, which tell the letter's operation what became of it."""
        return history.removal(letter.record, how, job, self._database.now())

    async def count(self) -> int:
        return int((await self._database.fetch("SELECT count(*) FROM dead_letters"))[0][0])


def _letter(row: Row) -> Letter:
    id, record, input = row
    return Letter(id, _decode(record), input and _decode_input(input))
