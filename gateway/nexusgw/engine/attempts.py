"""The attempts that this process is running, and their leases."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from msgspec.structs import replace

from nexusgw.base.shares import Shares
from nexusgw.base.tasks import Outage, Tasks
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.engine.memory import Memory
from nexusgw.engine.results import LargeResults
from nexusgw.ledger import phases, rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Lease, Operation
from nexusgw.protocol.errors import unavailable
from nexusgw.store.database import CommitUnknown
from nexusgw.targets.target import Target

_RETRY_SECONDS = 0.25
_PATIENCE_LEASES = 0.2
_REMEMBERED_SECONDS = 60


class Attempts:
    def __init__(
        self,
        ledger: Ledger,
        memory: Memory,
        inbox_url: Callable[[Operation], str | None],
        in_flight: int,
    ) -> None:
        self._ledger = ledger
        self._memory = memory
        self._results = LargeResults(memory)
        self._inbox_url = inbox_url
        self._ledger.listeners.append(self._changed)
        self._running: dict[int, Attempt] = {}
        self._renewing: set[Attempt] = set()
        self._tasks = Tasks()
        self._owners = itertools.count(secrets.randbits(63))
        self._claiming = 0
        self._lapsed_since: dict[tuple[int, int], float] = {}
        """When this process first saw that a lease had run out, by its operation and its end."""
        self.places = Shares(in_flight)
        """An attempt has one from the beginning of its claim until it has reported."""
        self.stopping = False

    def __len__(self) -> int:
        return len(self._running) + self._claiming

    def running(self, operation: Operation) -> Attempt | None:
        """The attempt of this process that holds the operation."""
        ours = self._running.get(operation.id)
        return ours if ours is not None and operation.held_by(ours.owner) else None

    def new_lease(self) -> Lease:
        if self.stopping:
            raise unavailable("This gateway is shutting down. Try again.")
        return Lease(f"{next(self._owners):016x}", self._ledger.now() + self._ledger.lease_ms)

    def may_claim(self, operation: Operation) -> bool:
        if not phases.is_claimable(operation, self._ledger.now()):
            return False
        if operation.lease is None or operation.lease.handed_back:
            return True
        if self.running(operation):
            return False
        return self._stays_lapsed(operation.id, operation.lease) and self._ledger.may_take_over()

    async def open(self, change: Change, target: Target, prepared: Prepared) -> Attempt | None:
        """Add a new operation, claimed from the start. None if its key is taken."""
        operation = change.operation
        assert operation.lease is not None
        owner, insert = operation.lease.owner, self._ledger.operations.insert

        def insert_unclaimed() -> Awaitable[bool]:
            released = rules.step_back(operation, self._ledger.now(), owner)
            assert released is not None
            return insert(replace(released, input=change.input))

        with self._committing(operation, owner, insert_unclaimed):
            inserted = await insert(change)
        return self.begin(operation, target, prepared) if inserted else None

    async def claim(
        self, operation: Operation, target: Target, prepared: Prepared | None = None
    ) -> Attempt | None:
        """Begin the next attempt. None if the operation has changed since it was read."""
        owner, lease_ms = self.new_lease().owner, self._ledger.lease_ms
        with self.claiming(operation, owner):
            claimed = await self._ledger.try_change(
                operation, lambda op, now: rules.claim(op, now, owner, lease_ms)
            )
        return self.begin(claimed, target, prepared) if claimed else None

    def claiming(self, operation: Operation, owner: str) -> AbstractContextManager[None]:
        """To be held while a claim on this revision is committed. `begin` follows if it was."""
        try_change = self._ledger.try_change
        return self._committing(
            operation, owner, lambda: try_change(operation, lambda op, now: Change(op))
        )

    async def renew_leases(self) -> None:
        """Begin to renew each lease that is a third used. That brings news from other replicas too.

        It waits for no renewal, or one that is held up would let all the other leases run out.
        """
        lately = time.monotonic() - self._ledger.lease_ms / 1000 - _REMEMBERED_SECONDS
        self._lapsed_since = {seen: at for seen, at in self._lapsed_since.items() if at > lately}
        due = self._ledger.now() + self._ledger.lease_ms * 2 // 3
        for attempt in self._running.values():
            lease = attempt.operation.lease
            if lease and lease.until <= due and attempt not in self._renewing:
                self._renewing.add(attempt)
                self._tasks.spawn(self._renew(attempt))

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

    async def _renew(self, attempt: Attempt) -> None:
        try:
            await attempt.renew()
        finally:
            self._renewing.discard(attempt)

    def _stays_lapsed(self, operation_id: int, lease: Lease) -> bool:
        """A commit that was held up lands with its lease run out. Its owner gets time to act."""
        now = time.monotonic()
        since = self._lapsed_since.setdefault((operation_id, lease.until), now)
        return now - since >= _PATIENCE_LEASES * self._ledger.lease_ms / 1000

    @contextmanager
    def _committing(
        self, operation: Operation, owner: str, rival: Callable[[], Awaitable[object]]
    ) -> Iterator[None]:
        """`rival` is a write that cannot succeed together with the claim, and claims nothing."""
        self._claiming += 1
        self.places.take(operation.caller)
        try:
            yield
        except (CommitUnknown, asyncio.CancelledError):
            self._tasks.spawn(self._undo_claim(operation.id, owner, rival))
            raise
        finally:
            self._claiming -= 1
            self.places.give_back(operation.caller)

    def begin(self, operation: Operation, target: Target, prepared: Prepared | None) -> Attempt:
        inbox_url = self._inbox_url(operation)
        attempt = Attempt(
            self._ledger,
            self._tasks,
            self._memory,
            self._results,
            operation,
            target,
            prepared,
            inbox_url,
        )
        self._running[operation.id] = attempt
        self.places.take(operation.caller)
        self._memory.share_with(self._tasks.spawn(self._run(attempt)))
        return attempt

    async def _run(self, attempt: Attempt) -> None:
        try:
            await attempt.run()
        finally:
            self.places.give_back(attempt.operation.caller)
            if self._running.get(attempt.operation.id) is attempt:
                del self._running[attempt.operation.id]

    async def _undo_claim(
        self, operation_id: int, owner: str, rival: Callable[[], Awaitable[object]]
    ) -> None:
        """The claim may have committed, but no handler ran. Unsaid, that looks like a crash.

        A read would miss a commit that is still under way, such as one that waits for a standby.
        The rival write waits for it, and after that the claim has either landed or never will.
        """
        while True:
            try:
                await rival()
                if operation := await self._ledger.operations.get(operation_id):
                    await self._ledger.change(operation, partial(rules.step_back, owner=owner))
                return
            except Outage:
                await asyncio.sleep(_RETRY_SECONDS)

    def _changed(self, change: Change) -> None:
        if attempt := self._running.get(change.operation.id):
            attempt.observe(change.operation)
