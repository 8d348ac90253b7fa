"""PostgreSQL. It keeps nothing in a session, so it works behind a pooler in transaction mode."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import asyncpg

from nexusgw.store.batching import Batcher
from nexusgw.store.database import Database, Row, Transaction

_CONNECTIONS = 8
_TIMEOUT_SECONDS = 3  # A silent server is down. A caller may wait out one batch, then its own.
_MIGRATION_LOCK = 0x6E657875736777  # "nexusgw"

# A replica that is frozen in a transaction must not hold its row locks for long.
_BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '2s'"
_BEGIN_MIGRATION = f"BEGIN; SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"

# SQLSTATE classes: connection, read-only or timed-out transaction, authentication, no such
# database, rollback by the server, resources, operator intervention, I/O.
_OUTAGES = ("08", "25", "28", "3D", "40", "53", "57", "58")


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, pool: "asyncpg.Pool[Any]") -> None:
        super().__init__()
        self._pool = pool
        self._lookups: dict[str, Batcher[object, Row | None]] = {}
        self._clock_offset = time.time() - time.monotonic()

    @classmethod
    async def connect(cls, url: str) -> Self:
        async def keep_as_is(_: object) -> None:
            """No session state is ever set, so there is none to reset."""

        pool = await asyncpg.create_pool(
            url,
            min_size=1,
            max_size=_CONNECTIONS,
            statement_cache_size=0,
            reset=keep_as_is,
            timeout=10,
            server_settings={"application_name": "nexusgw"},
        )
        database = cls(pool)
        try:
            await database.ping()
        except BaseException:
            pool.terminate()
            raise
        return database

    def now(self) -> int:
        return int((time.monotonic() + self._clock_offset) * 1000)

    async def ping(self) -> None:
        """Also sets `now` by the server's clock, unless the reply was too slow to trust."""
        async with self._connection() as connection:
            asked = time.monotonic()
            clock = await connection.fetchval(
                "SELECT extract(epoch FROM clock_timestamp())::float8"
            )
            answered = time.monotonic()
        if answered - asked < 0.25:
            self._clock_offset = clock - (asked + answered) / 2

    async def lookup(self, sql: str, key: object) -> Row | None:
        if sql not in self._lookups:
            self._lookups[sql] = Batcher(lambda keys: self._lookup_all(sql, keys))
        return await self._lookups[sql].submit(key)

    async def fetch(self, sql: str, *args: object) -> list[Row]:
        async with self._connection() as connection:
            rows: list[Row] = await connection.fetch(sql, *args)
            return rows

    @asynccontextmanager
    async def transaction(self, *, migrating: bool = False) -> AsyncIterator[Transaction]:
        transaction = _Transaction()
        async with self._connection(None if migrating else _TIMEOUT_SECONDS, transaction) as held:
            transaction.connection = held
            await held.execute(_BEGIN_MIGRATION if migrating else _BEGIN)
            yield transaction
            transaction.committing = True
            await held.execute("COMMIT")

    async def close(self) -> None:
        await super().close()
        self._pool.terminate()

    async def _lookup_all(self, sql: str, keys: list[object]) -> list[Row | None]:
        rows = await self.fetch(sql.replace("= $1", "= ANY($1)"), keys)
        found = {row[0]: row for row in rows}
        return [found.get(key) for key in keys]

    @asynccontextmanager
    async def _connection(
        self, timeout: float | None = _TIMEOUT_SECONDS, transaction: "_Transaction | None" = None
    ) -> AsyncIterator[Any]:
        try:
            async with asyncio.timeout(timeout), self._pool.acquire() as connection:
                try:
                    yield connection
                except BaseException:
                    # Dropping the connection rolls back, and cannot hang on a silent server.
                    with suppress(asyncpg.InterfaceError):
                        connection.terminate()
                    raise
        except Exception as error:
            if not _is_outage(error):
                raise
            committing = transaction is not None and transaction.committing
            raise self._failed(error, committing=committing) from error


class _Transaction:
    connection: Any
    committing = False

    async def run(self, sql: str, rows: Sequence[Row] = ((),)) -> list[Row]:
        returned: list[Row] = await self.connection.fetchmany(sql, rows)
        return returned


def _is_outage(error: Exception) -> bool:
    if isinstance(error, asyncpg.PostgresError):
        return str(error.sqlstate).startswith(_OUTAGES)
    return isinstance(error, OSError | asyncpg.InterfaceError | asyncpg.InternalClientError)
