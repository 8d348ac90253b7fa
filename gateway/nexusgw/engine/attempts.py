"""The attempts that this process is running, and their leases."""

import asyncio
import itertools
import secrets

from nexusgw.base.tasks import Outage, Tasks
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.ledger import phases, rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Lease, Operation
from nexusgw.protocol.errors import unavailable
from nexusgw.store.database import CommitUnknown
from nexusgw.targets.target import Target

_RETRY_SECONDS = 0.25


class Attempts:
    def __init__(self, ledger: Ledger, inbox: str | None) -> None:
        """`inbox` is the URL that an operation's secret is appended to, if the inbox is on."""
        self._ledger = ledger
        self._inbox = inbox
        self._ledger.listeners.append(self._changed)
        self._running: dict[int, Attempt] = {}
        self._tasks = Tasks()
        self._owners = itertools.count(secrets.randbits(63))
        self._claiming = 0
        self.stopping = False

    def __len__(self) -> int:
        return len(self._running) + self._claiming

    def new_lease(self) -> Lease:
        if self.stopping:
            raise unavailable("This gateway is shutting down. Try again.")
        return Lease(f"{next(self._owners):016x}", self._ledger.now() + self._ledger.lease_ms)

    def may_claim(self, operation: Operation) -> bool:
        if not phases.is_claimable(operation, self._ledger.now()):
            return False
        if operation.lease is None or operation.lease.handed_back:
            return True
        ours = self._running.get(operation.id)
        alive = ours is not None and operation.held_by(ours.owner)
        return not alive and self._ledger.may_take_over()

    async def open(self, change: Change, target: Target, prepared: Prepared) -> Attempt | None:
        """Add a new operation, claimed from the start. None if its key is taken."""
        operation = change.operation
        assert operation.lease is not None
        self._claiming += 1
        try:
            inserted = await self._ledger.operations.insert(change)
        except CommitUnknown:
            self._tasks.spawn(self._undo_claim(operation.id, operation.lease.owner))
            raise
        finally:
            self._claiming -= 1
        return self._begin(operation, target, prepared) if inserted else None

    async def claim(
        self, operation: Operation, target: Target, prepared: Prepared | None = None
    ) -> Attempt | None:
        """Begin the next attempt. None if the operation has changed since it was read."""
        owner, lease_ms = self.new_lease().owner, self._ledger.lease_ms
        self._claiming += 1
        try:
            claimed = await self._ledger.try_change(
                operation, lambda op, now: rules.claim(op, now, owner, lease_ms)
            )
        except CommitUnknown:
            self._tasks.spawn(self._undo_claim(operation.id, owner))
            raise
        finally:
            self._claiming -= 1
        return self._begin(claimed, target, prepared) if claimed else None

    async def renew_leases(self) -> None:
        """Renew each lease that is a third used. It also brings news from other replicas."""
        due = self._ledger.now() + self._ledger.lease_ms * 2 // 3
        leases = ((attempt, attempt.operation.lease) for attempt in self._running.values())
        aged = [attempt for attempt, lease in leases if lease and lease.until <= due]
        await asyncio.gather(*map(self._renew, aged), return_exceptions=True)

    async def stop(self, grace: float) -> None:
        """Let running handlers commit for that long, and hand back the claims of the rest."""
        self.stopping = True
        loop = asyncio.get_running_loop()
        give_up = loop.time() + grace
        while (len(self) or len(self._tasks)) and (left := give_up - loop.time()) > 0:
            await (self._tasks.wait(left) if len(self._tasks) else asyncio.sleep(0.01))
        unfinished = list(self._running.values())
        await self._tasks.cancel()
        await asyncio.gather(*(a.hand_back() for a in unfinished), return_exceptions=True)

    def _begin(self, operation: Operation, target: Target, prepared: Prepared | None) -> Attempt:
        inbox_url = self._inbox and self._inbox + operation.inbox
        attempt = Attempt(self._ledger, self._tasks, operation, target, prepared, inbox_url)
        self._running[operation.id] = attempt
        self._tasks.spawn(self._run(attempt))
        return attempt

    async def _run(self, attempt: Attempt) -> None:
        try:
            await attempt.run()
        finally:
            if self._running.get(attempt.operation.id) is attempt:
                del self._running[attempt.operation.id]

    async def _renew(self, attempt: Attempt) -> None:
        owner, lease_ms = attempt.owner, self._ledger.lease_ms
        attempt.observe(
            await self._ledger.change(
                attempt.operation, lambda op, now: rules.renew(op, now, owner, lease_ms)
            )
        )

    async def _undo_claim(self, operation_id: int, owner: str) -> None:
        """The claim may have committed, but no handler ran. Unsaid, that looks like a crash."""
        while True:
            try:
                if operation := await self._ledger.operations.get(operation_id):
                    await self._ledger.change(
                        operation,
                        lambda op, now: rules.release(op, now, owner, None, dispatched=False),
                    )
                return
            except Outage:
                await asyncio.sleep(_RETRY_SECONDS)

    def _changed(self, change: Change) -> None:
        if attempt := self._running.get(change.operation.id):
            attempt.observe(change.operation)
