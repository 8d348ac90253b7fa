"""PostgreSQL. Behind a pooler it keeps nothing in a session, so transaction mode works.

A server that is slow is told from one that is down by a ping, on a connection that does nothing
else. While pings are answered, work is given time. When one is not, all work fails at once.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, Self

from nexusgw.base.tasks import Outage
from nexusgw.store.batching import Batcher, TooSlow
from nexusgw.store.database import (
    LARGE_BYTES,
    LARGE_ROW,
    Database,
    Row,
    Transaction,
    Write,
)
from nexusgw.store.lone_write import as_one_statement
from nexusgw.store.pools import Borrowed, Pool, Pools, ReadOnly, is_outage

_OWN_TRANSACTIONS = 2  # They may wait for locks, so they leave room for the commit and for lookups.

# How long the server may take over one statement.
_PING_SECONDS = 3
_BATCH_SECONDS = 3  # Past this, a shared commit is tried again with fewer writes.
_STATEMENT_SECONDS = 10
_SCAN_SECONDS = 20
_SLOWEST_BYTES_A_SECOND = 256 * 1024

_MIGRATION_LOCK = 0x6E657875736777  # "nexusgw"
_INDEX_LOCK = _MIGRATION_LOCK + 1
_EXCLUSIVE_LOCK = _MIGRATION_LOCK + 2
_INDEX_PAUSE_SECONDS = 0.2
_INVALID_INDEXES = "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid"
_PING = """
    SELECT extract(epoch FROM clock_timestamp())::float8,
        current_setting('transaction_read_only')::boolean
"""
_RECORD = ", record FROM"
_SMALL_RECORD = f", CASE WHEN octet_length(record) <= {LARGE_BYTES} THEN record END FROM"

# At a stricter level, which may be the server's default, a statement that has waited for a lock
# would not see what the lock's last holder wrote.
_READ_COMMITTED = "BEGIN ISOLATION LEVEL READ COMMITTED"
# A replica that is frozen in a transaction must not hold its row locks for long.
_BEGIN = f"{_READ_COMMITTED}; SET LOCAL idle_in_transaction_session_timeout = '{{}}s'"
_IDLE_SECONDS = 2
_BEGIN_EXCLUSIVE = f"{_BEGIN}; SELECT pg_advisory_xact_lock({_EXCLUSIVE_LOCK})"
_BEGIN_MIGRATION = f"{_READ_COMMITTED}; SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, pools: Pools) -> None:
        super().__init__()
        self._pools = pools
        self._own_transactions = asyncio.Semaphore(_OWN_TRANSACTIONS)
        self._pings: Batcher[None, None] = Batcher(self._ping)
        self._unreachable = False
        self._clock_offset = time.time() - time.monotonic()

    @classmethod
    async def connect(cls, url: str) -> Self:
        database = cls(await Pools.open(url))
        try:
            await database.ping()
        except BaseException:
            await database.close()
            raise
        return database

    def now(self) -> int:
        return int((time.monotonic() + self._clock_offset) * 1000)

    async def ping(self) -> None:
        await self._pings.submit(None)

    async def fetch(self, sql: str, *args: object) -> list[Row]:
        async with self._borrow(self._pools.scans, _SCAN_SECONDS) as borrowed:
            rows: list[Row] = await borrowed.connection.fetch(sql, *args)
            return rows

    def transaction(
        self, *, exclusive: bool = False, migrating: bool = False
    ) -> AbstractAsyncContextManager[Transaction]:
        if migrating:
            return self._own_transaction(_BEGIN_MIGRATION, None)
        begin = _BEGIN_EXCLUSIVE if exclusive else _BEGIN
        return self._own_transaction(begin.format(_IDLE_SECONDS), _STATEMENT_SECONDS)

    async def build_index(self, sql: str) -> None:
        """One process builds at a time. The lock is a session's, which a pooler would not keep."""
        async with self._borrow(self._pools.scans, None) as borrowed:
            connection = borrowed.connection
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
        self._pools.close()

    async def _commit(self, writes: list[Write]) -> list[bool]:
        # In an outage, a transaction that fails early at least shows that nothing was written.
        is_lone = len(writes) == 1 and writes[0].size <= LARGE_BYTES and not self._trouble
        if not is_lone or (statement := as_one_statement(writes[0])) is None:
            return await super()._commit(writes)
        began = time.perf_counter()
        async with self._borrow(self._pools.by_key, _STATEMENT_SECONDS) as borrowed:
            borrowed.committing = True
            changed = await borrowed.connection.fetch(statement.sql, *statement.args)
        self.on_commit(1, time.perf_counter() - began)
        return [bool(changed)]

    def _shared_transaction(
        self, writes: int, size: int
    ) -> AbstractAsyncContextManager[Transaction]:
        # The server counts the time that a statement takes to arrive as idle.
        sending = size // _SLOWEST_BYTES_A_SECOND
        begin = _BEGIN.format(_IDLE_SECONDS + sending)
        seconds = _BATCH_SECONDS if writes > 1 else _STATEMENT_SECONDS + sending
        is_large = size > LARGE_BYTES * writes
        return (self._own_transaction if is_large else self._transaction)(begin, seconds)

    @asynccontextmanager
    async def _own_transaction(
        self, begin: str, seconds: float | None
    ) -> AsyncIterator[Transaction]:
        # The wait to begin has no time limit: a queue in this process is no outage.
        async with self._own_transactions, self._transaction(begin, seconds) as transaction:
            yield transaction

    @asynccontextmanager
    async def _transaction(self, begin: str, seconds: float | None) -> AsyncIterator[Transaction]:
        async with self._borrow(self._pools.by_key, seconds and _STATEMENT_SECONDS) as borrowed:
            await borrowed.connection.execute(begin)
            yield _Transaction(borrowed, seconds, prepared=self._pools.prepared)
            borrowed.allow(seconds and max(seconds, _STATEMENT_SECONDS))
            borrowed.committing = True
            await borrowed.connection.execute("COMMIT")

    async def _lookup_all(self, sql: str, keys: list[object]) -> list[Row | None]:
        small, wanted = sql.replace(_RECORD, _SMALL_RECORD), keys[0]
        if len(keys) > 1:  # For a single key, the server would plan this form anew each time.
            small, wanted = small.replace("= $1", "= ANY($1)"), keys
        async with self._borrow(self._pools.by_key, _STATEMENT_SECONDS) as borrowed:
            rows = await borrowed.connection.fetch(small, wanted)
        found = {row[0]: LARGE_ROW if row[-1] is None and _RECORD in sql else row for row in rows}
        return [found.get(key) for key in keys]

    async def _ping(self, askers: list[None]) -> list[None]:
        """Also sets `now` by the server's clock, unless the reply was too slow to trust."""
        try:
            async with self._pools.borrow(self._pools.pings, _STATEMENT_SECONDS) as borrowed:
                borrowed.allow(_PING_SECONDS)
                asked = time.monotonic()
                clock, read_only = await borrowed.connection.fetchrow(_PING)
                answered = time.monotonic()
            if read_only:
                raise ReadOnly
        except Exception as error:
            if not is_outage(error):
                raise
            self._unreachable = True
            self._pools.interrupt()
            await self._pools.reconnect()
            raise self._failed(error) from error
        self._unreachable = False
        if answered - asked < 0.25:
            self._clock_offset = clock - (asked + answered) / 2
        return askers

    @asynccontextmanager
    async def _borrow(self, pool: Pool, seconds: float | None) -> AsyncIterator[Borrowed]:
        borrowed = None
        try:
            async with self._pools.borrow(
                pool, seconds and (_PING_SECONDS if self._unreachable else seconds)
            ) as borrowed:
                yield borrowed
        except Exception as error:
            if not is_outage(error):
                raise
            committing = borrowed is not None and borrowed.committing
            if isinstance(error, TimeoutError) and not committing and await self._answers():
                raise TooSlow("The database is too slow") from error
            await self._pools.reconnect()
            raise self._failed(error, committing=committing) from error

    async def _answers(self) -> bool:
        with suppress(Outage):
            if not self._unreachable:
                await self.ping()
        return not self._unreachable


class _Transaction:
    """Each statement has its own time limit, so that a distant server is no reason to give up."""

    def __init__(self, borrowed: Borrowed, seconds: float | None, *, prepared: bool) -> None:
        self._borrowed = borrowed
        self._seconds = seconds
        self._prepared = prepared

    async def run(self, sql: str, rows: Sequence[Row] = ((),)) -> list[Row]:
        connection = self._in_time()
        returned: list[Row] = await (
            connection.fetch(sql, *rows[0]) if len(rows) == 1 else connection.fetchmany(sql, rows)
        )
        return returned

    async def run_briefly(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        """Only those rows are locked, so nobody else waits."""
        return await self.run(sql, rows)

    async def run_script(self, sql: str) -> None:
        await self._in_time().execute(sql)

    async def guard(self, sql: str, writes: list[Write]) -> list[Write]:
        rows = [write.guard.args for write in writes]
        # For a single row, the server would plan the form for many anew each time.
        if self._prepared and len(rows) > 1 and (bulk := writes[0].guard.bulk):
            returned = await self._in_time().fetch(bulk, *zip(*rows, strict=True))
        else:
            returned = await self.run(sql, rows)
        won = set(map(tuple, returned))
        return [write for write in writes if write.identity in won]

    def _in_time(self) -> Any:
        self._borrowed.allow(self._seconds)
        return self._borrowed.connection
