"""The interface that SQLite and PostgreSQL share, and the one way to write to either.

Every write has a guard, and may have dependents. The guard is a statement that changes its row
only if nobody got there first. The dependents are statements that run only if it did. No
transaction stays open while the gateway thinks, so writes from many requests can share one commit.

Large values are read and written apart from the rest, so that no small call waits behind them.
"""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from operator import length_hint
from typing import Any, Protocol

from msgspec import Struct

from nexusgw.base.log import log
from nexusgw.base.tasks import Outage
from nexusgw.store.batching import Batcher, TooSlow
from nexusgw.store.records import UnreadableRows

Row = Sequence[Any]

LARGE_BYTES = 128 * 1024
LARGE_ROW: Row = ()
"""What a batch of lookups gives in place of a row with more than that."""

_LARGE_READS = 2

_PROBE = """
    INSERT INTO write_probe VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET at = $1 RETURNING id
"""


class DatabaseDown(Outage):
    """Nothing was written."""


class CommitUnknown(DatabaseDown):
    """The commit itself failed, so the write may have happened."""


class Statement(Struct, frozen=True, order=True):
    """SQL that both dialects accept, with parameters `$1`, `$2` and so on."""

    sql: str
    args: Row
    bulk: str = ""
    """For a guard, its form for many rows on PostgreSQL, where each parameter is an array."""


class Tally(Statement, frozen=True):
    """A dependent that counts. Equal ones in a commit run once, given their number as well."""


class Write(Struct, frozen=True):
    guard: Statement
    """It begins with INSERT, UPDATE or DELETE: SQLite counts the changed rows of no other."""
    identity: tuple[Any, ...]
    """What the guard's RETURNING clause gives if it changed its row: the key, then any revision."""
    dependents: Sequence[Statement]
    size: int


class Transaction(Protocol):
    async def run(self, sql: str, rows: Sequence[Row] = ((),)) -> list[Row]:
        """Run a statement once for each row of arguments, and gather what it returns."""

    async def run_briefly(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        """As `run`, but it stops early rather than keep other writers waiting."""

    async def run_script(self, sql: str) -> None:
        """Run any number of statements with no parameters, exactly as they are written."""

    async def guard(self, sql: str, writes: list[Write]) -> list[Write]:
        """Run the guard of each write, and give those that changed their row."""


async def add_up(transaction: Transaction, tallies: Iterable[Tally], each: int = 1) -> None:
    """Last in its transaction, and in order, for the sake of the locks."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for tally, number in sorted(Counter(tallies).items()):
        rows[tally.sql].append((*tally.args, number * each))
    for sql, all_args in rows.items():
        await transaction.run(sql, all_args)


class Database(ABC):
    dialect: str

    def __init__(self) -> None:
        self.unreadable = UnreadableRows()
        self.on_commit: Callable[[int, float], None] = lambda writes, seconds: None
        """Told how many writes each shared commit held, and how long it took."""
        self.stall_seconds = math.inf
        """A commit of small writes that takes this long is a stall."""
        self._writes = Batcher(self._commit_small)
        self._large_writes = Batcher(self._commit_large)
        self._large_reads = asyncio.Semaphore(_LARGE_READS)
        self._lookups: dict[str, Batcher[object, Row | None]] = {}
        self._trouble = False
        self._stalls_at = math.inf
        # A process cannot know what went on before it, so its start counts as an outage's end.
        self._steady_since = time.monotonic()

    @abstractmethod
    def now(self) -> int:
        """Milliseconds on the clock that all replicas share."""

    @abstractmethod
    async def fetch(self, sql: str, *args: object) -> list[Row]: ...

    @abstractmethod
    def transaction(
        self, *, exclusive: bool = False, migrating: bool = False
    ) -> AbstractAsyncContextManager[Transaction]:
        """A write transaction.

        Those that are `exclusive` run one at a time across all replicas, and each sees what the
        last one wrote. So do those that are `migrating`, which also have no time limit.
        """

    @abstractmethod
    async def build_index(self, sql: str) -> None:
        """Run one `CREATE INDEX ... IF NOT EXISTS`, holding up writes as little as can be."""

    @abstractmethod
    async def has_table(self, name: str) -> bool: ...

    @abstractmethod
    async def ping(self) -> None: ...

    @abstractmethod
    def _shared_transaction(
        self, writes: int, size: int
    ) -> AbstractAsyncContextManager[Transaction]:
        """That of a shared commit, with so many writes and bytes."""

    @abstractmethod
    async def _lookup_all(self, sql: str, keys: list[object]) -> list[Row | None]: ...

    async def close(self) -> None:
        await self._writes.flush()
        await self._large_writes.flush()

    async def lookup(self, sql: str, key: object) -> Row | None:
        """Read one row through a unique index.

        The first column must be the key. If the last is called `record`, it may be of any size.
        """
        if sql not in self._lookups:
            self._lookups[sql] = Batcher(partial(self._lookup_all, sql))
        if (row := await self._lookups[sql].submit(key)) is not LARGE_ROW:
            return row
        async with self._large_reads:
            return next(iter(await self.fetch(sql, key)), None)

    def write(
        self, guard: Statement, identity: tuple[Any, ...], dependents: Sequence[Statement] = ()
    ) -> Awaitable[bool]:
        """Gives, once the commit is on disk, whether the guard changed its row."""
        size = sum(map(length_hint, guard.args))
        for dependent in dependents:
            size += sum(map(length_hint, dependent.args))
        batcher = self._large_writes if size > LARGE_BYTES else self._writes
        return batcher.submit(Write(guard, identity, dependents, size), size)

    async def check(self) -> None:
        """Raise if it is down. After a failure it must take a write: a full disk still reads."""
        await self.ping()
        if self._trouble:
            await self.write(Statement(_PROBE, (self.now(),)), (1,))

    def steady_for(self) -> float:
        """Seconds since the database last failed this process, or stalled its small writes."""
        now = time.monotonic()
        return 0 if self._trouble or now >= self._stalls_at else now - self._steady_since

    def _failed(self, error: BaseException, *, committing: bool = False) -> DatabaseDown:
        if not self._trouble:
            log.error("The database is unavailable: %r", error)
        self._trouble = True
        kind = CommitUnknown if committing else DatabaseDown
        return kind("The database is unavailable")

    async def _commit_small(self, writes: list[Write]) -> list[bool]:
        self._stalls_at = time.monotonic() + self.stall_seconds
        try:
            return await self._commit(writes)
        except TooSlow as error:
            if len(writes) == 1:  # It answers, but takes no writes.
                self._failed(error)
            raise
        finally:
            # Leases are renewed this way, so those of other replicas may be just as late.
            if (ended := time.monotonic()) >= self._stalls_at:
                self._steady_since = ended
            self._stalls_at = math.inf

    async def _commit_large(self, writes: list[Write]) -> list[bool]:
        return await self._commit(writes)

    async def _commit(self, writes: list[Write]) -> list[bool]:
        # Of two writes of one revision, the second has lost whatever becomes of the first.
        groups: dict[str, dict[tuple[Any, ...], Write]] = defaultdict(dict)
        size = 0
        for write in writes:
            groups[write.guard.sql].setdefault(write.identity, write)
            size += write.size

        won: set[int] = set()
        dependents: dict[tuple[int, str], list[Row]] = defaultdict(list)
        tallies: list[Tally] = []
        began = time.perf_counter()
        async with self._shared_transaction(len(writes), size) as transaction:
            # Every replica takes its locks in the same order, so none can deadlock.
            for sql, group in sorted(groups.items()):
                ordered = [group[identity] for identity in sorted(group)]
                for write in await transaction.guard(sql, ordered):
                    won.add(id(write))
                    for place, dependent in enumerate(write.dependents):
                        if isinstance(dependent, Tally):
                            tallies.append(dependent)
                        else:
                            dependents[place, dependent.sql].append(dependent.args)
            # By place, since a dependent may read what the one before it wrote.
            for (_, sql), rows in sorted(dependents.items()):
                await transaction.run(sql, rows)
            await add_up(transaction, tallies)
        self.on_commit(len(writes), time.perf_counter() - began)

        if self._trouble:
            self._trouble, self._steady_since = False, time.monotonic()
            log.warning("The database is back")
        return [id(write) in won for write in writes]
