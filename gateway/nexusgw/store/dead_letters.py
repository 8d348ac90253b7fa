"""The `dead_letters` table."""

import msgspec

from nexusgw.ledger.records import DeadLetter
from nexusgw.store.columns import as_json, as_text
from nexusgw.store.database import Database, Statement

_INSERT = """
    INSERT INTO dead_letters (ref, category, source, target, reason, created_at, record, input)
    VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT record FROM inputs WHERE operation_id = $8))
    ON CONFLICT DO NOTHING
"""


def insertion(letter: DeadLetter) -> Statement:
    searchable = map(as_text, (letter.category, letter.source, letter.target, letter.reason))
    args = (letter.ref, *searchable, letter.created_at, as_json(letter), letter.operation.id)
    return Statement(_INSERT, args)


class DeadLetters:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, after_id: int = 0, limit: int = 100) -> list[tuple[int, DeadLetter]]:
        sql = "SELECT id, record FROM dead_letters WHERE id > $1 ORDER BY id LIMIT $2"
        rows = await self._database.fetch(sql, after_id, limit)
        return [(id, msgspec.json.decode(record, type=DeadLetter)) for id, record in rows]

    async def count(self) -> int:
        return int((await self._database.fetch("SELECT count(*) FROM dead_letters"))[0][0])
