"""Giving operations their turns. Every attempt but a new operation's first is begun from here."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from nexusrpc import HandlerError

from nexusgw.base.loops import note_progress
from nexusgw.engine.allowance import PAGE, Allowance
from nexusgw.engine.attempt import Attempt, Prepared
from nexusgw.engine.attempts import Attempts
from nexusgw.engine.routes import Routes
from nexusgw.ledger import turns
from nexusgw.ledger.ledger import Ledger, revised
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.records import Change, Operation, Route
from nexusgw.ledger.tables.lines import LockedLines, Ready
from nexusgw.targets.target import Target
from nexusgw.targets.targets import Targets

_NOTICES = 500
_BEHIND_SECONDS = 0.01  # How long the notice of a call that cannot begin yet may stay unread.
_POLL_SECONDS = 0.25  # For what no commit of this process announces, such as the end of a pause.


class Lines:
    def __init__(
        self,
        ledger: Ledger,
        routes: Routes,
        targets: Targets,
        attempts: Attempts,
        outbox_wake: asyncio.Event,
    ) -> None:
        self._ledger = ledger
        self._routes = routes
        self._targets = targets
        self._attempts = attempts
        self._outbox_wake = outbox_wake
        self._at_hand: dict[int, tuple[Operation, Prepared]] = {}
        """The new operations whose callers are held here, with their inputs."""
        self._keys_at_hand: Counter[bytes] = Counter()
        self._wake_later: asyncio.TimerHandle | None = None
        self._has_news = False
        self._more_at: int | None = None
        self.wake = asyncio.Event()
        ledger.listeners.append(self._changed)

    async def next_attempt(
        self, operation: Operation, target: Target, prepared: Prepared | None = None
    ) -> Attempt | None:
        """None if the operation has changed: by joining its line, or since it was read."""
        if not turns.must_join(operation, await self._routes.limits_of(operation.route)):
            return await self._attempts.claim(operation, target, prepared)
        input = prepared.input if prepared else None
        await self._ledger.try_change(operation, lambda op, now: turns.join(op, now, input))
        return None

    @contextmanager
    def at_hand(self, operation: Operation, prepared: Prepared) -> Iterator[None]:
        """While its caller is held here, this process need not read it back to begin it."""
        key = operation.turn.key if operation.turn else None
        self._at_hand[operation.id] = operation, prepared
        if key:
            self._keys_at_hand[key] += 1
        try:
            yield
        finally:
            self._at_hand.pop(operation.id, None)
            if key:
                self._keys_at_hand[key] -= 1
                if not self._keys_at_hand[key]:
                    del self._keys_at_hand[key]

    def known_ahead(self, operation: Operation) -> int:
        """How many callers who are held here wait with the ordering key of a new operation."""
        key = operation.turn.key if operation.turn else None
        return self._keys_at_hand[key] if key else 0

    def noticed(self) -> None:
        """This process has committed a notice."""
        self._has_news = True
        self.wake.set()

    def pause(self) -> float:
        """Until the next pass, if nothing wakes it sooner."""
        if self._more_at is None:
            return _POLL_SECONDS
        return min(max(self._more_at - self._ledger.now(), 1) / 1000, _POLL_SECONDS)

    async def give_turns(self) -> None:
        """Read the notices, and begin every operation that may begin."""
        table, is_due = self._ledger.lines, self._has_news or self._more_at is not None
        self._has_news, self._more_at = False, None
        if self._wake_later is not None:
            self._wake_later.cancel()
            self._wake_later = None
        if is_due or await table.has_notices() or await self._served(await table.with_any_ready()):
            while await self._give_page():
                note_progress()

    async def _give_page(self) -> bool:
        """True if more may be possible at once."""
        with ExitStack() as claims:  # It ends last, to undo claims whose commit is in doubt.
            async with self._ledger.lines.locked() as lines:
                read = await lines.read_notices(_NOTICES)
                heads = await lines.heads()
                allowance = Allowance(lines, await self._served(head.row.route for head in heads))
                chosen = {row.operation_id: row for row in await allowance.choose(heads)}
                newcomers = {notice.holder for notice in read}
                changes = await self._claim(lines, chosen, newcomers, claims)
                begun = await self._ledger.operations.begin_within(lines.transaction, changes)
                await allowance.spend(chosen[change.operation.id] for change in begun)
            for change in begun:
                _, prepared = self._at_hand.get(change.operation.id, (None, None))
                target = await self._targets.behind(change.operation)
                self._attempts.begin(change.operation, target, prepared)
                self._ledger.announce(change)
        if lines.sent_messages:
            self._outbox_wake.set()
        self._more_at = allowance.more_at
        # One has changed since it was read, as by a 201. The next page reads them all anew.
        if lost := len(begun) < len(changes):
            for change in changes:
                self._at_hand.pop(change.operation.id, None)
        return lost or len(read) == _NOTICES or len(begun) == PAGE

    async def _claim(
        self, lines: LockedLines, chosen: dict[int, Ready], newcomers: set[int], claims: ExitStack
    ) -> list[Change]:
        at_hand = [self._at_hand[id][0] for id in chosen if id in self._at_hand]
        others = [id for id in chosen if id not in self._at_hand]
        stored = await self._ledger.operations.read_within(lines.transaction, others)
        changes = []
        for operation in sorted((*at_hand, *stored), key=lambda op: chosen[op.id]):
            # If it has moved on, its notice is on the way.
            if not turns.is_waiting_with(operation, chosen[operation.id].ticket):
                continue
            if self._attempts.stopping or not self._attempts.places.has_room(operation.caller):
                continue
            lease, waited = self._attempts.new_lease(), operation.id not in newcomers
            claims.enter_context(self._attempts.claiming(operation, lease.owner))
            change = turns.begin(
                operation, self._ledger.now(), lease.owner, self._ledger.lease_ms, waited=waited
            )
            changes.append(revised(operation, change))
        return changes

    async def _served(self, routes: Iterable[Route]) -> dict[Route, LineLimits]:
        """Those whose operations this process may begin, with their limits."""
        served = {}
        for route in routes:
            with suppress(HandlerError):  # Such as an endpoint that a newer version wrote.
                endpoint = await self._targets.endpoint_of(route)
                limits = self._routes.to(endpoint, route.service, route.operation).limits
                if limits.paused is None and self._targets.of(endpoint).hosts(route):
                    served[route] = limits
        return served

    def _changed(self, change: Change) -> None:
        if change.notice == "joins" and self.known_ahead(change.operation):
            # It cannot begin yet, so its notice may share the pass that ends the next turn.
            call_later = asyncio.get_running_loop().call_later
            self._wake_later = self._wake_later or call_later(_BEHIND_SECONDS, self.noticed)
        elif change.notice is not None:
            self.noticed()
