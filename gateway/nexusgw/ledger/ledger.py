"""The ledger: its tables, applying a rule to an operation, and waiting for others to."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

from msgspec.structs import replace

from nexusgw.ledger import erasure, turns
from nexusgw.ledger.identifiers import id_in, same_secret
from nexusgw.ledger.records import Change, Delivery, Operation
from nexusgw.ledger.tables.activity import Activity
from nexusgw.ledger.tables.cursors import CursorTable
from nexusgw.ledger.tables.dead_letters import DeadLetterTable
from nexusgw.ledger.tables.history import HistoryTable
from nexusgw.ledger.tables.lines import LineTable
from nexusgw.ledger.tables.operations import OperationTable
from nexusgw.ledger.tables.outbox import OutboxTable
from nexusgw.ledger.tables.replays import ReplayTable
from nexusgw.ledger.tables.subjects import SubjectTable
from nexusgw.protocol.errors import not_found
from nexusgw.store.connect import open_database
from nexusgw.store.database import Database
from nexusgw.store.retention import RetentionClock
from nexusgw.store.revisions import revise

Rule = Callable[[Operation, int], Change | None]

# A change in this process wakes its waiters at once. One on another replica is found by polling.
_FIRST_POLL_SECONDS = 0.02
_SLOWEST_POLL_SECONDS = 0.5
# A renewal may wait for one commit and then be in the next, so commits this slow can cost a lease.
_STALL_LEASES = 0.2
_SHORTEST_STALL_SECONDS = 0.5  # Any less is only a busy machine.
_POLLS_A_SECOND = 2000  # With thousands of waiters, each polls more slowly still.


class _Waiter(asyncio.Event):
    news: Operation | None = None
    """The latest revision that this process has committed since the waiter last looked."""


class Ledger:
    def __init__(self, database: Database, lease: float) -> None:
        self.database = database
        database.stall_seconds = max(_STALL_LEASES * lease, _SHORTEST_STALL_SECONDS)
        self.operations = OperationTable(database)
        self.outbox = OutboxTable(database)
        self.dead_letters = DeadLetterTable(database)
        self.cursors = CursorTable(database)
        self.activity = Activity(database)
        self.history = HistoryTable(database)
        self.replays = ReplayTable(database)
        self.lines = LineTable(database)
        self.subjects = SubjectTable(database)
        self.now = database.now
        self.retention_clock = RetentionClock(database)
        self.lease_ms = round(lease * 1000)
        self.listeners: list[Callable[[Change], None]] = []
        """Called after this process commits a change, unless that both creates and claims."""
        self._waiters: dict[int, set[_Waiter]] = defaultdict(set)
        self._waiting = 0

    @classmethod
    async def open(cls, url: str, lease: float = 15) -> Self:
        return cls(await open_database(url), lease)

    async def close(self) -> None:
        await self.database.close()

    def may_take_over(self) -> bool:
        """After an outage every lease has run out. Live owners get one more to report in."""
        return self.database.steady_for() * 1000 > self.lease_ms

    async def by_token(self, token: str) -> Operation | None:
        operation = await self._named_in(token)
        return operation if operation and same_secret(operation.token, token) else None

    async def by_inbox(self, secret: str) -> Operation | None:
        operation = await self._named_in(secret)
        return operation if operation and same_secret(operation.inbox, secret) else None

    async def reload(self, operation: Operation) -> Operation:
        latest = await self.operations.get(operation.id)
        if latest is None:
            raise not_found("The operation has passed out of retention.")
        return latest

    async def owed(
        self, destination: str | None, after: str, limit: int
    ) -> list[tuple[Delivery, Operation]]:
        """A page of the callbacks still to be sent, each with its operation."""
        owed = await self.outbox.owed(destination, after, limit)
        rows = await asyncio.gather(*(self.operations.get(each.operation_id) for each in owed))
        about = (row or each.operation for each, row in zip(owed, rows, strict=True))
        return [(each, found) for each, found in zip(owed, about, strict=True) if found]

    async def change(self, operation: Operation, rule: Rule) -> Operation:
        """Apply a rule to the latest revision, and return the operation as it then stands."""
        return await revise(operation, partial(self._apply, rule), self._commit, self.reload)

    async def try_change(self, operation: Operation, rule: Rule) -> Operation | None:
        """Apply a rule to this very revision. Of several who try, only one gets an answer."""
        change = self._apply(rule, operation)
        return await self._commit(change) if change else None

    async def wait(
        self,
        operation: Operation,
        seconds: float,
        until: Callable[[Operation], object],
        *,
        just_written: bool = False,
        ahead: int = 0,
    ) -> Operation:
        """Return the operation as soon as `until` holds for it, or when the time is up.

        The more operations are known to be `ahead` of it, the later it is first polled.
        """
        loop = asyncio.get_running_loop()
        give_up = loop.time() + seconds
        pause = min(_FIRST_POLL_SECONDS * (1 + ahead), _SLOWEST_POLL_SECONDS)
        waiters = self._waiters[operation.id]
        waiters.add(changed := _Waiter())
        changed.news = operation if just_written else None
        self._waiting += 1
        try:
            while True:
                changed.clear()
                news, changed.news = changed.news, None
                is_current = news is not None and news.revision >= operation.revision
                operation = news if news and is_current else await self.reload(operation)
                if until(operation) or (left := give_up - loop.time()) <= 0:
                    return operation
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(pause, left)):
                        await changed.wait()
                pause = max(min(pause * 2, _SLOWEST_POLL_SECONDS), self._waiting / _POLLS_A_SECOND)
        finally:
            self._waiting -= 1
            waiters.discard(changed)
            if not waiters:
                del self._waiters[operation.id]

    async def add(self, change: Change) -> bool:
        """Commit an operation that begins with no attempt. False if its key or ID is taken."""
        if added := await self.operations.insert(change):
            self.announce(change)
        return added

    def announce(self, change: Change) -> None:
        """Tell this process's waiters and listeners of a change that it has committed."""
        for waiter in self._waiters.get(change.operation.id, ()):
            waiter.news = change.operation
            waiter.set()
        for listener in self.listeners:
            listener(change)

    def _apply(self, rule: Rule, operation: Operation) -> Change | None:
        change = rule(operation, self.now())
        if change is not None and operation.erased_at is not None:
            change = erasure.kept_erased(change, operation.erased_at)
        return change and revised(operation, change)

    async def _named_in(self, token: str) -> Operation | None:
        operation_id = id_in(token)
        return None if operation_id is None else await self.operations.get(operation_id)

    async def _commit(self, change: Change) -> Operation | None:
        if not await self.operations.update(change):
            return None
        self.announce(change)
        return change.operation


def revised(before: Operation, change: Change) -> Change:
    """What a rule made of an operation, as it is committed."""
    change = replace(change, operation=replace(change.operation, revision=before.revision + 1))
    return change if change.operation.turn is None else turns.with_notice(before, change)
