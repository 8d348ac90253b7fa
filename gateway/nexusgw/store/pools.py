"""A process's connections to PostgreSQL. All of them lead to a server that takes writes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self

import asyncpg
from asyncpg.connect_utils import SessionAttribute

from nexusgw.store.postgres_url import connect_options

# A plan that is made while a table is small is kept as it grows, so it must use the index.
# And a bulk statement must lock its rows in the order of their IDs, which a bitmap would not.
_FOR_PREPARED = {"enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}

# SQLSTATE classes: connection, read-only or timed-out transaction, authentication, no such
# database, rollback by the server, resources, operator intervention, I/O.
_OUTAGES = ("08", "25", "28", "3D", "40", "53", "57", "58")

_NEAR_ENOUGH_SECONDS = 0.01  # So that the statements of a quick transaction share one timer.


class ReadOnly(ConnectionError):
    def __init__(self) -> None:
        super().__init__("the server is read-only")


class Borrowed:
    """A connection that is in use, and the time that its user has left."""

    connection: Any
    committing = False

    def __init__(self, deadline: asyncio.Timeout) -> None:
        self._deadline = deadline

    def allow(self, seconds: float | None) -> None:
        if seconds is None or self._deadline.expired():
            return
        until = asyncio.get_running_loop().time() + seconds
        if abs(until - (self._deadline.when() or 0)) > _NEAR_ENOUGH_SECONDS:
            self._deadline.reschedule(until)


class Pool:
    """One of asyncpg's, except that a connection which nobody waits for stays checked out.

    asyncpg takes each connection back in a task of its own, which is a sixth of a lone call's time.
    """

    def __init__(self, pool: "asyncpg.Pool[Any]") -> None:
        self._pool = pool
        self._spare: Any = None
        self._acquiring = 0
        self.generation = 0
        """Raised each time that its connections expire."""
        self.terminate = pool.terminate

    async def acquire(self) -> Any:
        if self._spare is not None:
            spare, self._spare = self._spare, None
            with suppress(asyncpg.InterfaceError):  # It broke, and the pool has taken it back.
                if not spare.is_closed():
                    return spare
            await self._pool.release(spare)
        self._acquiring += 1
        try:
            return await self._pool.acquire()
        finally:
            self._acquiring -= 1

    async def release(self, connection: Any, generation: int) -> None:
        """`generation` is from before the connection was acquired."""
        if self._spare is None and not self._acquiring and generation == self.generation:
            self._spare = connection
        else:
            await self._pool.release(connection)

    async def expire(self) -> None:
        self.generation += 1
        _drop(self._spare)
        await self._pool.expire_connections()


@dataclass
class Pools:
    by_key: Pool
    scans: Pool
    """Scans have connections of their own, so that a slow one holds up no commit."""
    pings: Pool
    prepared: bool
    """Whether `by_key` keeps prepared statements, which it cannot behind a pooler."""
    _timed: set[Borrowed] = field(default_factory=set)

    @classmethod
    async def open(cls, url: str) -> Self:
        options = connect_options(url)
        with ExitStack() as undo:

            async def pool(most: int, *, least: int = 1, prepared: bool = False) -> Pool:
                opened = await _pool(options, least, most, prepared=prepared)
                undo.callback(opened.terminate)
                return opened

            pings = await pool(1)
            prepared = await _is_direct(pings)
            pools = cls(await pool(4, prepared=prepared), await pool(3, least=0), pings, prepared)
            undo.pop_all()
        return pools

    @asynccontextmanager
    async def borrow(self, pool: Pool, seconds: float | None) -> AsyncIterator[Borrowed]:
        async with asyncio.timeout(seconds) as deadline:
            borrowed = Borrowed(deadline)
            if seconds is not None:
                self._timed.add(borrowed)
            try:
                generation = pool.generation
                borrowed.connection = await pool.acquire()
                try:
                    yield borrowed
                except BaseException:
                    _drop(borrowed.connection)
                    raise
                await pool.release(borrowed.connection, generation)
            finally:
                self._timed.discard(borrowed)

    def interrupt(self) -> None:
        """Everyone who has a time limit runs out of time now."""
        for borrowed in self._timed:
            borrowed.allow(0)

    async def reconnect(self) -> None:
        """After a failover, any open connection may lead to a server that was left behind."""
        for pool in (self.by_key, self.scans, self.pings):
            await pool.expire()

    def close(self) -> None:
        for pool in (self.by_key, self.scans, self.pings):
            pool.terminate()


def is_outage(error: Exception) -> bool:
    if isinstance(error, asyncpg.PostgresError):
        return str(error.sqlstate).startswith(_OUTAGES)
    return isinstance(error, OSError | asyncpg.InterfaceError | asyncpg.InternalClientError)


def _drop(connection: Any) -> None:
    """It rolls back, frees its place in the pool, and cannot hang on a silent server."""
    if connection is not None:
        with suppress(asyncpg.InterfaceError):
            connection.terminate()


async def _pool(options: dict[str, Any], least: int, most: int, *, prepared: bool) -> Pool:
    async def keep_as_is(_: object) -> None:
        """Nothing that is left in a session needs to be reset."""

    pool = await asyncpg.create_pool(
        **options,
        min_size=least,
        max_size=most,
        statement_cache_size=100 if prepared else 0,
        reset=keep_as_is,
        target_session_attrs=SessionAttribute.read_write,
        server_settings={"application_name": "nexusgw", **(_FOR_PREPARED if prepared else {})},
    )
    return Pool(pool)


async def _is_direct(pool: Pool) -> bool:
    """A pooler greets its client with a process ID that it has made up."""
    connection = await pool.acquire()
    backend = await connection.fetchval("SELECT pg_backend_pid()", timeout=10)
    is_direct = bool(backend == connection.get_server_pid())
    await pool.release(connection, pool.generation)
    return is_direct
