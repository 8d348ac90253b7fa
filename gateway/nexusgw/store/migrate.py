"""Numbered, forward-only migrations. The gateway and each service count their own.

A script runs as it is written. Scripts that follow one another share a transaction, so an upgrade
happens whole or not at all. The exception is a script whose name ends in `.concurrently.sql`. On
PostgreSQL it holds one `CREATE INDEX CONCURRENTLY IF NOT EXISTS`, which lets writes go on while
the index is built, and cannot run in a transaction. Behind a pooler, processes cannot take turns at
it, so a release that has such a script must tell its users to run `nexusgw migrate` first.
"""

from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import takewhile
from typing import NamedTuple

from nexusgw.base import services
from nexusgw.base.settings import SetupError
from nexusgw.store.database import Database, Transaction

_VERSIONS = """
    CREATE TABLE IF NOT EXISTS schema_versions (component TEXT PRIMARY KEY, version BIGINT NOT NULL)
"""
_READ = "SELECT version FROM schema_versions WHERE component = $1"
_WRITE = """
    INSERT INTO schema_versions VALUES ($1, $2) ON CONFLICT (component)
    DO UPDATE SET version = excluded.version WHERE schema_versions.version < excluded.version
"""


class Schema(NamedTuple):
    component: str
    folder: Traversable
    """It holds `sqlite/0001_name.sql`, `postgres/0001_name.sql` and their successors."""

    def scripts(self, dialect: str) -> list[Traversable]:
        found = (file for file in (self.folder / dialect).iterdir() if file.name.endswith(".sql"))
        return sorted(found, key=lambda file: file.name)


GATEWAY = Schema("gateway", files("nexusgw.store") / "migrations")
# Counted apart, so that release 0.1.0, which does not know it, still starts on the same database.
DEPLOYMENT = Schema("deployment", GATEWAY.folder / "deployment")


def service_schemas() -> list[Schema]:
    """A folder within `migrations` is counted apart, as `DEPLOYMENT` is, and for that reason."""
    schemas = []
    for service, folder in services.folders("migrations").items():
        parts = sorted(part.name for part in folder.iterdir() if (part / "sqlite").is_dir())
        schemas.append(Schema(service, folder))
        schemas += (Schema(f"{service}.{part}", folder / part) for part in parts)
    return schemas


def all_schemas() -> list[Schema]:
    return [GATEWAY, DEPLOYMENT, *service_schemas()]


async def migrate(database: Database, schema: Schema) -> None:
    """Bring a component's tables up to date. Any number of processes may do so at once."""
    built = 0
    while True:
        async with database.transaction(migrating=True) as transaction:
            version, index = await _run_scripts(transaction, schema, database.dialect, built)
        if index is None:
            return
        await database.build_index(index.read_text("utf-8"))
        built = version + 1


async def stored_version(database: Database, component: str) -> int:
    has_versions = await database.has_table("schema_versions")
    rows = await database.fetch(_READ, component) if has_versions else []
    return int(rows[0][0]) if rows else 0


def pending(schema: Schema, dialect: str, version: int) -> list[Traversable]:
    """The scripts that a database at that version has yet to run."""
    known = schema.scripts(dialect)
    if version > len(known):
        raise SetupError(
            f"The database has version {version} of the {schema.component} schema, and this "
            f"nexusgw knows versions up to {len(known)}. Upgrade nexusgw."
        )
    return known[version:]


async def _run_scripts(
    transaction: Transaction, schema: Schema, dialect: str, built: int
) -> tuple[int, Traversable | None]:
    """Run them up to the next concurrent one. Gives the version reached, and that script."""
    await transaction.run(_VERSIONS)
    rows = await transaction.run(_READ, [(schema.component,)])
    stored = rows[0][0] if rows else 0
    waiting = pending(schema, dialect, version := max(stored, built))
    plain = list(takewhile(lambda script: ".concurrently." not in script.name, waiting))
    for script in plain:
        await transaction.run_script(script.read_text("utf-8"))
    if (version := version + len(plain)) > stored:
        await transaction.run(_WRITE, [(schema.component, version)])
    return version, next(iter(waiting[len(plain) :]), None)
