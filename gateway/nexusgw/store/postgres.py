"""PostgreSQL. Behind a pooler it keeps nothing in a session, so transaction mode works."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from typing import Any, Self, TypeAlias

import asyncpg

from nexusgw.store.database import Database, Row, Transaction, Write

Pool: TypeAlias = "asyncpg.Pool[Any]"

_CONNECTIONS = 4  # In each of the two pools.
_OWN_TRANSACTIONS = 2  # They may wait for locks, so they leave room for the commit and for lookups.
_TIMEOUT_SECONDS = 3  # A silent server is down. A caller may wait out one batch, then its own.
_MIGRATION_LOCK = 0x6E657875736777  # "nexusgw"
_INDEX_LOCK = _MIGRATION_LOCK + 1
_INDEX_PAUSE_SECONDS = 0.2
_INVALID_INDEXES = "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid"

# A replica that is frozen in a transaction must not hold its row locks for long.
_BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '2s'"
_BEGIN_MIGRATION = f"BEGIN; SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
# A plan that is made while a table is small is kept as it grows, so it must use the index.
# And a bulk statement must lock its rows in the order of their IDs, which a bitmap would not.
_FOR_PREPARED = {"enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}

# SQLSTATE classes: connection, read-only or timed-out transaction, authentication, no such
# database, rollback by the server, resources, operator intervention, I/O.
_OUTAGES = ("08", "25", "28", "3D", "40", "53", "57", "58")


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, by_key: Pool, scans: Pool, *, prepared: bool) -> None:
        """Scans have connections of their own, so that a slow one holds up no commit."""
        super().__init__()
        self._by_key = by_key
        self._scans = scans
        self._prepared = prepared
        self._turns = asyncio.Semaphore(_OWN_TRANSACTIONS)
        self._clock_offset = time.time() - time.monotonic()

    @classmethod
    async def connect(cls, url: str) -> Self:
        with ExitStack() as undo:
            scans = await _pool(url, prepared=False)
            undo.callback(scans.terminate)
            prepared = await _is_direct(scans)
            by_key = await _pool(url, prepared=prepared)
            undo.callback(by_key.terminate)
            database = cls(by_key, scans, prepared=prepared)
            await database.ping()
            undo.pop_all()
        return database

    def now(self) -> int:
        return int((time.monotonic() + self._clock_offset) * 1000)

    async def ping(self) -> None:
        """Also sets `now` by the server's clock, unless the reply was too slow to trust."""
        async with self._connection(self._by_key) as connection:
            asked = time.monotonic()
            clock = await connection.fetchval(
                "SELECT extract(epoch FROM clock_timestamp())::float8"
            )
            answered = time.monotonic()
        if answered - asked < 0.25:
            self._clock_offset = clock - (asked + answered) / 2

    async def fetch(self, sql: str, *args: object) -> list[Row]:
        async with self._connection(self._scans) as connection:
            rows: list[Row] = await connection.fetch(sql, *args)
            return rows

    @asynccontextmanager
    async def transaction(self, *, migrating: bool = False) -> AsyncIterator[Transaction]:
        # The wait for a turn has no time limit: a queue in this process is no outage.
        async with self._turns, self._transaction(migrating=migrating) as transaction:
            yield transaction

    async def build_index(self, sql: str) -> None:
        """One process builds at a time. The lock is a session's, which a pooler would not keep."""
        async with self._connection(self._scans, None) as connection:
            # To wait in a statement would hold a snapshot, which the build in turn waits for.
            while not await connection.fetchval(f"SELECT pg_try_advisory_lock({_INDEX_LOCK})"):
                await asyncio.sleep(_INDEX_PAUSE_SECONDS)
            # A build that was interrupted leaves an invalid index, which IF NOT EXISTS would keep.
            for (name,) in await connection.fetch(_INVALID_INDEXES):
                if name in sql.split():
                    await connection.execute(f"DROP INDEX CONCURRENTLY {name}")
            await connection.execute(sql)
            await connection.execute(f"SELECT pg_advisory_unlock({_INDEX_LOCK})")

    async def has_table(self, name: str) -> bool:
        return bool((await self.fetch("SELECT to_regclass($1) IS NOT NULL", name))[0][0])

    async def close(self) -> None:
        await super().close()
        self._by_key.terminate()
        self._scans.terminate()

    def _shared_transaction(self) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction()

    @asynccontextmanager
    async def _transaction(self, *, migrating: bool = False) -> AsyncIterator[Transaction]:
        transaction = _Transaction(self._prepared)
        timeout = None if migrating else _TIMEOUT_SECONDS
        async with self._connection(self._by_key, timeout, transaction) as held:
            transaction.connection = held
            await held.execute(_BEGIN_MIGRATION if migrating else _BEGIN)
            yield transaction
            transaction.committing = True
            await held.execute("COMMIT")

    async def _lookup_all(self, sql: str, keys: list[object]) -> list[Row | None]:
        async with self._connection(self._by_key) as connection:
            rows = await connection.fetch(sql.replace("= $1", "= ANY($1)"), keys)
        found = {row[0]: row for row in rows}
        return [found.get(key) for key in keys]

    @asynccontextmanager
    async def _connection(
        self,
        pool: Pool,
        timeout: float | None = _TIMEOUT_SECONDS,
        transaction: "_Transaction | None" = None,
    ) -> AsyncIterator[Any]:
        try:
            async with asyncio.timeout(timeout), pool.acquire() as connection:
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

    def __init__(self, prepared: bool) -> None:
        self._prepared = prepared

    async def run(self, sql: str, rows: Sequence[Row] = ((),)) -> list[Row]:
        returned: list[Row] = await self.connection.fetchmany(sql, rows)
        return returned

    async def run_script(self, sql: str) -> None:
        await self.connection.execute(sql)

    async def guard(self, sql: str, writes: list[Write]) -> list[Write]:
        rows = [write.guard.args for write in writes]
        if self._prepared and (bulk := writes[0].guard.bulk):
            returned = await self.connection.fetch(bulk, *zip(*rows, strict=True))
        else:
            returned = await self.run(sql, rows)
        won = set(map(tuple, returned))
        return [write for write in writes if write.identity in won]


async def _pool(url: str, *, prepared: bool) -> Pool:
    async def keep_as_is(_: object) -> None:
        """Nothing that is left in a session needs to be reset."""

    return await asyncpg.create_pool(
        url,
        min_size=1,
        max_size=_CONNECTIONS,
        statement_cache_size=100 if prepared else 0,
        reset=keep_as_is,
        timeout=10,
        server_settings={"application_name": "nexusgw", **(_FOR_PREPARED if prepared else {})},
    )


async def _is_direct(pool: Pool) -> bool:
    """A pooler greets its client with a process ID that it has made up."""
    async with pool.acquire() as connection:
        backend = await connection.fetchval("SELECT pg_backend_pid()", timeout=10)
        return bool(backend == connection.get_server_pid())


def _is_outage(error: Exception) -> bool:
    if isinstance(error, asyncpg.PostgresError):
        return str(error.sqlstate).startswith(_OUTAGES)
    return isinstance(error, OSError | asyncpg.InterfaceError | asyncpg.InternalClientError)
