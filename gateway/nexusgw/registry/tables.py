"""The `endpoints` and `api_keys` tables. A change commits with its audit record."""

from asyncpg import UniqueViolationError

from nexusgw.registry.audit import AuditRecord
from nexusgw.store.database import Database, Row, Statement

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


class RegistryTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def endpoints(self) -> list[Row]:
        return await self._database.fetch("SELECT id, record, name FROM endpoints")

    async def keys(self) -> list[Row]:
        return await self._database.fetch("SELECT name, record FROM api_keys")

    async def save_endpoint(
        self, id: str, name: str | None, version: int, record: str, audit: AuditRecord
    ) -> bool:
        """False if the name is taken or the version is stale."""
        guard = Statement(_SAVE_ENDPOINT, (id, version, record, name))
        try:
            return await self._database.write(guard, (id, version), [audit.insertion()])
        except UniqueViolationError:  # Another replica took the name while the statement ran.
            return False

    async def save_key(self, name: str, version: int, record: str, audit: AuditRecord) -> bool:
        guard = Statement(_SAVE_KEY, (name, version, record))
        return await self._database.write(guard, (name, version), [audit.insertion()])
