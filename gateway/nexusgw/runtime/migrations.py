"""`nexusgw migrate`: the gateway's schema and those of its services, with no server."""

from nexusgw.store.connect import connect, explaining_errors, open_database, sqlite_path
from nexusgw.store.migrate import Schema, all_schemas, pending, service_schemas, stored_version


async def pending_migrations(url: str) -> list[str]:
    """The scripts that the database has yet to run, each as `COMPONENT/FILE`. It only reads."""
    schemas = all_schemas()
    async with explaining_errors():
        if (path := sqlite_path(url)) and not path.exists():  # To connect would create it.
            return [name for schema in schemas for name in _after(schema, "sqlite", 0)]
        database, names = await connect(url), []
        try:
            for schema in schemas:
                version = await stored_version(database, schema.component)
                names += _after(schema, database.dialect, version)
        finally:
            await database.close()
    return names


async def run_migrations(url: str) -> None:
    database = await open_database(url, *service_schemas())
    await database.close()


def _after(schema: Schema, dialect: str, version: int) -> list[str]:
    return [f"{schema.component}/{script.name}" for script in pending(schema, dialect, version)]
