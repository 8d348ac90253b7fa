"""Opening a database, and the tables in it."""

import sqlite3
from importlib.resources import files
from pathlib import Path
from typing import Self

import asyncpg

from nexusgw.settings import SetupError
from nexusgw.store.admin import Admin
from nexusgw.store.database import Database, DatabaseDown
from nexusgw.store.dead_letters import DeadLetters
from nexusgw.store.migrate import migrate
from nexusgw.store.operations import Operations
from nexusgw.store.outbox import Outbox
from nexusgw.store.postgres import Postgres
from nexusgw.store.replays import Replays
from nexusgw.store.sqlite import SQLite

MIGRATIONS = files("nexusgw.store") / "migrations"


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.operations = Operations(database)
        self.outbox = Outbox(database)
        self.dead_letters = DeadLetters(database)
        self.replays = Replays(database)
        self.admin = Admin(database)

    @classmethod
    async def open(cls, url: str) -> Self:
        """Connect, and bring the schema up to date."""
        database = None
        try:
            database = await _connect(url)
            await migrate(database, "gateway", MIGRATIONS)
        except BaseException as error:
            if database is not None:
                await database.close()
            if isinstance(error, OSError | sqlite3.Error | asyncpg.PostgresError | DatabaseDown):
                cause = error.__cause__ or error
                raise SetupError(
                    f"Cannot open the database: {str(cause) or 'no answer'}."
                ) from None
            raise
        return cls(database)

    def now(self) -> int:
        return self.database.now()

    async def close(self) -> None:
        await self.database.close()


def sqlite_path(url: str) -> Path | None:
    path = url.removeprefix("sqlite:///")
    return Path(path).expanduser() if path and path not in (url, ":memory:") else None


async def _connect(url: str) -> Database:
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
