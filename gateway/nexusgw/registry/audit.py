"""The `audit` table: who changed what."""

from dataclasses import astuple, dataclass

from nexusgw.store.database import Database, Statement

_INSERT = "INSERT INTO audit (at, actor, action, subject, detail) VALUES ($1, $2, $3, $4, $5)"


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

    async def add(self, record: AuditRecord) -> None:
        """Note an act that changes no endpoint and no key."""
        async with self._database.transaction() as transaction:
            await transaction.run(_INSERT, [astuple(record)])

    async def read(self, before_id: int | None, limit: int) -> list[tuple[int, AuditRecord]]:
        """Newest first."""
        rows = await self._database.fetch(
            "SELECT id, at, actor, action, subject, detail FROM audit"
            " WHERE id < $1 ORDER BY id DESC LIMIT $2",
            *(before_id or 2**63 - 1, limit),
        )
        return [(id, AuditRecord(*fields)) for id, *fields in rows]
