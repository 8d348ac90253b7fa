"""Numbered, forward-only migrations. The gateway and each service count their own."""

from importlib.resources.abc import Traversable

from nexusgw.settings import SetupError
from nexusgw.store.database import Database

_VERSIONS = """
    CREATE TABLE IF NOT EXISTS schema_versions (component TEXT PRIMARY KEY, version BIGINT NOT NULL)
"""
_READ = "SELECT version FROM schema_versions WHERE component = $1"
_WRITE = """
    INSERT INTO schema_versions VALUES ($1, $2)
    ON CONFLICT (component) DO UPDATE SET version = excluded.version
"""


def scripts(folder: Traversable, dialect: str) -> list[Traversable]:
    """`0001_name.sql` and its successors, in order."""
    files = (file for file in (folder / dialect).iterdir() if file.name.endswith(".sql"))
    return sorted(files, key=lambda file: file.name)


async def migrate(database: Database, component: str, folder: Traversable) -> None:
    """Bring a component's tables up to date, in one transaction and under a lock."""
    known = scripts(folder, database.dialect)
    async with database.transaction(migrating=True) as transaction:
        await transaction.run(_VERSIONS)
        rows = await transaction.run(_READ, [(component,)])
        version = rows[0][0] if rows else 0
        if version > len(known):
            raise SetupError(
                f"The database has version {version} of the {component} schema, and this nexusgw "
                f"knows versions up to {len(known)}. Upgrade nexusgw."
            )
        for script in known[version:]:
            for statement in script.read_text("utf-8").split(";\n"):
                if statement.strip():
                    await transaction.run(statement)
        if version < len(known):
            await transaction.run(_WRITE, [(component, len(known))])


async def stored_version(database: Database, component: str) -> int:
    rows = await database.fetch(_READ, component)
    return int(rows[0][0]) if rows else 0
