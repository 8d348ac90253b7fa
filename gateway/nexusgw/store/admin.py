"""The `endpoints`, `api_keys` and `audit` tables. A change commits with its audit record."""

from dataclasses import astuple, dataclass

from asyncpg import UniqueViolationError

from nexusgw.store.database import Database, Statement

# One statement creates and updates: version 1 finds no row, and version n finds n - 1.
_SAVE_ENDPOINT = """
    INSERT INTO endpoints (id, version, record, name)
    SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT 1 FROM endpoints WHERE name = $4 AND id <> $1)
    ON CONFLICT (id) DO UPDATE SET version = $2, record = $3, name = $4
    WHERE endpoints.version + 1 = $2 RETURNING id, version
"""
_SAVE_KEY = """
    INSERT INTO api_keys (name, version, record) VALUES ($1, $2, $3)
    ON CONFLICT (name) DO UPDATE SET version = $2, record = $3
    WHERE api_keys.version + 1 = $2 RETURNING name, version
"""
_AUDIT = "INSERT INTO audit (at, actor, action, subject, detail) VALUES ($1, $2, $3, $4, $5)"


@dataclass(frozen=True, slots=True)
class AuditRecord:
    at: int
    actor: str
    action: str
    subject: str
    detail: str = "{}"
    """JSON, with no secret in it."""


class Admin:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def endpoints(self) -> list[str]:
        return [record for (record,) in await self._database.fetch("SELECT record FROM endpoints")]

    async def keys(self) -> list[str]:
        return [record for (record,) in await self._database.fetch("SELECT record FROM api_keys")]

    async def save_endpoint(
        self, id: str, name: str | None, version: int, record: str, audit: AuditRecord
    ) -> bool:
        """False if the name is taken or the version is stale."""
        guard = Statement(_SAVE_ENDPOINT, (id, version, record, name))
        try:
            return await self._database.write(guard, (id, version), [_insertion(audit)])
        except UniqueViolationError:  # Another replica took the name while the statement ran.
            return False

    async def save_key(self, name: str, version: int, record: str, audit: AuditRecord) -> bool:
        guard = Statement(_SAVE_KEY, (name, version, record))
        return await self._database.write(guard, (name, version), [_insertion(audit)])

    async def record(self, audit: AuditRecord) -> None:
        """Note an act that changes none of these tables."""
        async with self._database.transaction() as transaction:
            await transaction.run(_AUDIT, [astuple(audit)])

    async def audit(self, before_id: int | None, limit: int) -> list[tuple[int, AuditRecord]]:
        """Newest first."""
        rows = await self._database.fetch(
            "SELECT id, at, actor, action, subject, detail FROM audit"
            " WHERE id < $1 ORDER BY id DESC LIMIT $2",
            *(before_id or 2**63 - 1, limit),
        )
        return [(id, AuditRecord(*fields)) for id, *fields in rows]


def _insertion(audit: AuditRecord) -> Statement:
    return Statement(_AUDIT, astuple(audit))
