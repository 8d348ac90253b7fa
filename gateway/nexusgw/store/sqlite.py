"""SQLite, in WAL mode with a full sync on every commit.

Indexed statements take microseconds and run on the event loop: sending each to a thread costs
more than the statement. What can block, a scan, a large row or a commit, runs in a thread. The
exception is the commit of a lone small write on a quick disk, where waking the thread takes as
long as the sync.
"""

import asyncio
import re
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from nexusgw.base.settings import SetupError
from nexusgw.store.database import (
    LARGE_BYTES,
    LARGE_ROW,
    Database,
    DatabaseDown,
    Row,
    Transaction,
    Write,
)

_OLDEST_VERSION = (3, 35, 0)  # The first with RETURNING.
_BUSY_SECONDS = 3  # Another process, such as `nexusgw worker`, may hold the write lock.
_MIGRATION_SECONDS = 600
_QUICK_COMMIT_SECONDS = 0.002
_BRIEF_SECONDS = 0.01
_LONGEST_YIELD_SECONDS = 0.2
# Above the default, so that a page that is written often is copied once. No higher, since every
# write waits for a checkpoint.
_CHECKPOINT_PAGES = 3_000
_STRING_OR_PARAMETER = re.compile(r"('[^']*')|\$(?=\d)")
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}


class SQLite(Database):
    dialect = "sqlite"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_VERSION:
            raise SetupError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and the gateway needs 3.35 or "
                "later. Use a newer Python or system, or set database to postgresql://..."
            )
        super().__init__()
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # It holds results and the secrets in callback URLs.
        self._writer, self._reader, self._scanner = (_connect(path) for _ in range(3))
        self._first_data_version = 0
        self._writer.execute("PRAGMA busy_timeout = 0")  # `_when_free` waits without blocking.
        self._reader.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGE_BYTES)
        self._write_lock = asyncio.Lock()
        self._disk_is_quick = False
        self._small_only_until = 0.0
        self.ahead_ms = 0
        """How far a test has put the clock forward. Every timer in the ledger goes by it."""
        self.halted = False
        """A test has staged a crash: the file must stay as a killed process would leave it."""
        self._commit_thread = ThreadPoolExecutor(1, "nexusgw-commit")
        self._scan_thread = ThreadPoolExecutor(1, "nexusgw-scan")

    def now(self) -> int:
        return time.time_ns() // 1_000_000 + self.ahead_ms

    async def fetch(self, sql: str, *args: object) -> list[Row]:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._scan_thread, self._scan, sql, args)

    async def ping(self) -> None:
        await self.fetch("SELECT count(*) FROM schema_versions")

    async def has_table(self, name: str) -> bool:
        return bool(await self.fetch("SELECT 1 FROM sqlite_master WHERE name = $1", name))

    async def build_index(self, sql: str) -> None:
        """SQLite has one writer, so here writes do wait."""
        async with self.transaction(migrating=True) as transaction:
            await transaction.run_script(sql)

    def transaction(
        self, *, exclusive: bool = False, migrating: bool = False
    ) -> AbstractAsyncContextManager[Transaction]:
        """SQLite has one writer, so every transaction is exclusive."""
        return self._transaction(migrating=migrating)

    def _shared_transaction(
        self, writes: int, size: int
    ) -> AbstractAsyncContextManager[Transaction]:
        return self._transaction(tiny=writes == 1 and size <= LARGE_BYTES)

    async def _commit_large(self, writes: list[Write]) -> list[bool]:
        """If it holds small writes up, they then have the one writer for as long.

        Otherwise each of a call's commits would wait for a large one.
        """
        await asyncio.sleep(self._small_only_until - time.monotonic())
        began = time.monotonic()
        won = await self._commit(writes)
        if self._writes.busy:
            ended = time.monotonic()
            self._small_only_until = ended + min(ended - began, _LONGEST_YIELD_SECONDS)
        return won

    @asynccontextmanager
    async def _transaction(
        self, *, migrating: bool = False, tiny: bool = False
    ) -> AsyncIterator[Transaction]:
        if self.halted:
            raise DatabaseDown("The gateway has crashed")
        patience = _MIGRATION_SECONDS if migrating else _BUSY_SECONDS
        async with self._write_lock:
            commit, committing = None, False
            try:
                if migrating:  # The mode is kept in the file, and changing it takes the lock.
                    await self._when_free("PRAGMA journal_mode = WAL", patience)
                await self._when_free("BEGIN IMMEDIATE", patience)
                if migrating:
                    self._first_data_version = self._data_version()
                yield self
                committing = True
                if tiny and self._disk_is_quick:
                    self._sync()
                else:
                    commit = self._commit_thread.submit(self._sync)
                    await asyncio.wrap_future(commit)
            except BaseException as error:
                if commit is not None and not commit.cancelled():
                    commit.exception()  # Cancelled in mid-commit: the thread must finish first.
                with suppress(sqlite3.Error):
                    self._writer.rollback()
                if _code(error) in _OUTAGES:
                    raise self._failed(error, committing=committing) from error
                raise

    async def run(self, sql: str, rows: Sequence[Row] = ((),)) -> list[Row]:
        sql, execute = _numbered(sql), self._writer.execute
        return [returned for row in rows for returned in execute(sql, row)]

    async def run_briefly(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        returned: list[Row] = []
        stop_at = time.monotonic() + _BRIEF_SECONDS
        for row in rows:
            returned += self._writer.execute(_numbered(sql), row)
            if returned and time.monotonic() > stop_at:
                break
        return returned

    async def run_script(self, sql: str) -> None:
        # `executescript` would commit first. SQLite itself says where each statement ends.
        statement = ""
        for piece in sql.split(";"):
            if sqlite3.complete_statement(statement := f"{statement}{piece};"):
                self._writer.execute(statement)
                statement = ""
        self._writer.execute(statement)

    async def guard(self, sql: str, writes: list[Write]) -> list[Write]:
        # The count says as much as RETURNING would, which costs a temporary table for each row.
        sql, execute = _numbered(sql).partition("RETURNING")[0], self._writer.cursor().execute
        won, pause_at = [], time.monotonic() + _BRIEF_SECONDS
        for write in writes:
            if execute(sql, write.guard.args).rowcount > 0:
                won.append(write)
            if time.monotonic() > pause_at:  # A deletion may take many rows with it.
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _BRIEF_SECONDS
        return won

    async def has_other_writers(self) -> bool:
        """Whether another process has committed since this one started."""
        async with self._write_lock:
            return self._data_version() != self._first_data_version

    async def close(self) -> None:
        await super().close()
        self._scan_thread.shutdown()
        self._commit_thread.shutdown()
        for connection in (self._reader, self._scanner, self._writer):
            connection.close()

    async def _lookup_all(self, sql: str, keys: list[object]) -> list[Row | None]:
        sql = _numbered(sql)
        with self._reading(), self._reader as reader:
            cursor = reader.execute("BEGIN")  # Taking the read lock costs more than a lookup does.
            return [_small_row(cursor, sql, key) for key in keys]

    def _scan(self, sql: str, args: Row) -> list[Row]:
        with self._reading():
            return self._scanner.execute(_numbered(sql), args).fetchall()

    def _data_version(self) -> int:
        return int(self._writer.execute("PRAGMA data_version").fetchone()[0])

    def _sync(self) -> None:
        began = time.monotonic()
        self._writer.commit()
        self._disk_is_quick = time.monotonic() - began < _QUICK_COMMIT_SECONDS

    async def _when_free(self, sql: str, patience: float) -> None:
        give_up = time.monotonic() + patience
        while True:
            try:
                self._writer.execute(sql).fetchall()
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
            await asyncio.sleep(0.001)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if _code(error) in _OUTAGES:
                raise self._failed(error) from error
            raise


def may_corrupt_shared_files(version: tuple[int, int, int]) -> bool:
    """Whether a version has the "WAL-reset bug" of https://sqlite.org/wal.html#walresetbug.

    It needs two connections that write or checkpoint at once. A process has only one that does.
    """
    backport = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}
    return version < backport.get(version[:2], (3, 51, 3))


def _small_row(cursor: sqlite3.Cursor, sql: str, key: object) -> Row | None:
    try:
        row: Row | None = cursor.execute(sql, (key,)).fetchone()
    except sqlite3.DataError:  # Past this connection's limit, so SQLite has not loaded it.
        return LARGE_ROW
    return row


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.executescript(
        f"""
        PRAGMA synchronous = FULL;
        PRAGMA fullfsync = ON;
        PRAGMA foreign_keys = ON;
        PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES};
        """
    )
    return connection


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    return _STRING_OR_PARAMETER.sub(lambda found: found[1] or "?", sql)


def _code(error: BaseException) -> int:
    """The primary result code, without its extended part."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
