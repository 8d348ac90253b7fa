"""The ledger: its tables, applying a rule to an operation, and waiting for others to."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from msgspec.structs import replace

from nexusgw.ledger.identifiers import id_in, same_secret
from nexusgw.ledger.records import Change, Operation
from nexusgw.ledger.tables.cursors import CursorTable
from nexusgw.ledger.tables.dead_letters import DeadLetterTable
from nexusgw.ledger.tables.operations import OperationTable
from nexusgw.ledger.tables.outbox import OutboxTable
from nexusgw.ledger.tables.replays import ReplayTable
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


class Ledger:
    def __init__(self, database: Database, lease: float) -> None:
        self.database = database
        database.stall_seconds = max(_STALL_LEASES * lease, _SHORTEST_STALL_SECONDS)
        self.operations = OperationTable(database)
        self.outbox = OutboxTable(database)
        self.dead_letters = DeadLetterTable(database)
        self.cursors = CursorTable(database)
        self.replays = ReplayTable(database)
        self.now = database.now
        self.retention_clock = RetentionClock(database)
        self.lease_ms = round(lease * 1000)
        self.listeners: list[Callable[[Change], None]] = []
        """Called after each change that this process commits to an existing operation."""
        self._waiters: dict[int, set[asyncio.Event]] = defaultdict(set)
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

    async def change(self, operation: Operation, rule: Rule) -> Operation:
        """Apply a rule to the latest revision, and return the operation as it then stands."""
        return await revise(operation, lambda op: rule(op, self.now()), self._commit, self.reload)

    async def try_change(self, operation: Operation, rule: Rule) -> Operation | None:
        """Apply a rule to this very revision. Of several who try, only one gets an answer."""
        change = rule(operation, self.now())
        return await self._commit(change) if change else None

    async def wait(
        self, operation: Operation, seconds: float, until: Callable[[Operation], object]
    ) -> Operation:
        """Return the operation as soon as `until` holds for it, or when the time is up."""
        loop = asyncio.get_running_loop()
        give_up, pause = loop.time() + seconds, _FIRST_POLL_SECONDS
        waiters = self._waiters[operation.id]
        waiters.add(changed := asyncio.Event())
        self._waiting += 1
        try:
            while True:
                changed.clear()
                operation = await self.reload(operation)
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

    async def _named_in(self, token: str) -> Operation | None:
        operation_id = id_in(token)
        return None if operation_id is None else await self.operations.get(operation_id)

    async def _commit(self, change: Change) -> Operation | None:
        revised = replace(change.operation, revision=change.operation.revision + 1)
        change = replace(change, operation=revised)
        if not await self.operations.update(change):
            return None
        for waiter in self._waiters.get(revised.id, ()):
            waiter.set()
        for listener in self.listeners:
            listener(change)
        return revised
