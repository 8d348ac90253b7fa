"""The `audit` table: who changed what, and who read a payload."""

import json
from dataclasses import astuple, dataclass

from nexusgw.store.columns import as_text
from nexusgw.store.database import Database, Statement

_INSERT = "INSERT INTO audit (at, actor, action, subject, detail) VALUES ($1, $2, $3, $4, $5)"
_READS_PERIOD_MS = 60_000


@dataclass(frozen=True, slots=True)
class AuditRecord:
    at: int
    actor: str
    action: str
    subject: str
    detail: str = "{}"
    """JSON, with no secret in it."""

    def insertion(self) -> Statement:
        """To commit together with the change that it records."""
        return Statement(_INSERT, astuple(self))


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._reads: set[tuple[str, str, str]] = set()
        self._reads_period = 0

    async def add(self, record: AuditRecord) -> None:
        """Note an act that changes no endpoint and no key."""
        async with self._database.transaction() as transaction:
            await transaction.run(_INSERT, [astuple(record)])

    async def note(self, actor: str, action: str, subject: str, /, **detail: object) -> None:
        now = self._database.now()
        await self.add(AuditRecord(now, actor, action, as_text(subject), json.dumps(detail)))

    async def note_read(self, actor: str, subject: str, part: str) -> None:
        """Call it before the payload is shown. Repeats within a minute share a record, since a
        live page reads every few seconds."""
        if (period := self._database.now() // _READS_PERIOD_MS) != self._reads_period:
            self._reads, self._reads_period = set(), period
        if (read := (actor, subject, part)) not in self._reads:
            await self.note(actor, "payload.read", subject, part=part)
            self._reads.add(read)

    async def read(self, before_id: int | None, limit: int) -> list[tuple[int, AuditRecord]]:
        """Newest first."""
        rows = await self._database.fetch(
            "SELECT id, at, actor, action, subject, detail FROM audit"
            " WHERE id < $1 ORDER BY id DESC LIMIT $2",
            *(before_id or 2**63 - 1, limit),
        )
        return [(id, AuditRecord(*fields)) for id, *fields in rows]
