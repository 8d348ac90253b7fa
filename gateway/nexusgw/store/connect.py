"""Opening the database that a URL names."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg

from nexusgw.base.settings import SetupError
from nexusgw.base.tasks import Outage
from nexusgw.store.database import Database
from nexusgw.store.migrate import DEPLOYMENT, GATEWAY, Schema, migrate
from nexusgw.store.postgres import Postgres
from nexusgw.store.sqlite import SQLite


async def open_database(url: str, *schemas: Schema) -> Database:
    """Connect, and bring the gateway's own schema and the given ones up to date."""
    async with explaining_errors():
        database = await connect(url)
        try:
            for schema in (GATEWAY, DEPLOYMENT, *schemas):
                await migrate(database, schema)
        except BaseException:
            await database.close()
            raise
    return database


async def connect(url: str) -> Database:
    if path := sqlite_path(url):
        return SQLite(path)
    if url.startswith(("postgresql://", "postgres://")):
        try:
            return await Postgres.connect(url)
        except ValueError:  # Its text may quote a piece of the password.
            raise SetupError(
                "The database URL is malformed. Percent-encode its password."
            ) from None
    raise SetupError("The database must be sqlite:///PATH or postgresql://USER@HOST/NAME.")


@asynccontextmanager
async def explaining_errors() -> AsyncIterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, asyncpg.PostgresError, Outage) as error:
        cause = error.__cause__ or error
        raise SetupError(f"Cannot open the database: {str(cause) or 'no answer'}.") from None
    except asyncpg.TargetServerAttributeNotMatched:
        raise SetupError("The database is read-only. Give the address of its primary.") from None


def sqlite_path(url: str) -> Path | None:
    path = url.removeprefix("sqlite:///")
    return Path(path).expanduser() if path and path not in (url, ":memory:") else None
