"""What an operation is waiting for, for a person to read."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from nexusgw.engine.routes import Routes
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.records import Operation, Phase, Route
from nexusgw.ledger.tables.lines import Headcount
from nexusgw.store.records import UnreadableRecord

Reason = Literal[
    "delay", "pause", "serialize_by", "max_concurrency", "rate", "concurrency_key", "replica"
]


class Wait(Struct, frozen=True):
    reason: Reason
    """`replica` means that nothing holds it back, and no replica has begun it yet."""
    since: int
    pattern: str | None = None
    """That of the policy or the pause."""
    until: int | None = None
    behind: Operation | None = None
    """The one that has its key, or has had one of the slots for the longest."""


class Crowd(Struct, frozen=True):
    """The operations of one route that wait for the same reason."""

    route: Route
    reason: Reason
    operations: int
    since: int
    """When the oldest joined or, if they are delayed, when the first is due."""


class Waits:
    def __init__(self, ledger: Ledger, routes: Routes) -> None:
        self._lines = ledger.lines
        self._operations = ledger.operations
        self._routes = routes

    async def crowds(self) -> list[Crowd]:
        """The largest first."""
        found: dict[tuple[Route, Reason], list[Headcount]] = defaultdict(list)
        for count in await self._lines.census():
            limits = await self._limits_of(count.route)
            found[count.route, _reason(count, limits)].append(count)
        crowds = (
            Crowd(*which, sum(c.operations for c in counts), min(c.since for c in counts))
            for which, counts in found.items()
        )
        return sorted(crowds, key=lambda crowd: -crowd.operations)

    async def of(self, operation: Operation) -> Wait | None:
        if operation.phase is Phase.WAITING:
            return await self._for_turn(operation)
        if operation.phase is not Phase.STARTED or operation.workflow is not None:
            return None
        row = await self._lines.row_of(-operation.id)
        if row is None or row.stage == "begun" or row.key is None:
            return None
        return Wait("concurrency_key", row.since, behind=await self._first_with(row.key))

    async def _for_turn(self, operation: Operation) -> Wait:
        turn = operation.turn
        assert turn is not None
        if turn.stage == "delayed":
            return Wait("delay", operation.created_at, until=turn.since)
        limits = await self._limits_of(operation.route)
        if limits.paused is not None:
            return Wait("pause", turn.since, limits.paused)
        first = await self._first_with(turn.key) if turn.key else None
        if first is not None and first.id != operation.id:
            pattern = limits.serialize_by.pattern if limits.serialize_by else None
            return Wait("serialize_by", turn.since, pattern, behind=first)
        if (cap := limits.max_concurrency) and not turn.kept:
            taken, oldest = await self._lines.slots(cap.scope)
            if oldest is not None and taken >= cap.value:
                behind = await self._operations.get(oldest)
                return Wait("max_concurrency", turn.since, cap.pattern, behind=behind)
        if limits.rate:
            return Wait("rate", turn.since, limits.rate.pattern)
        return Wait("replica", turn.since)

    async def _limits_of(self, route: Route) -> LineLimits:
        try:
            return await self._routes.limits_of(route)
        except UnreadableRecord:  # Its calls wait for a replica that can read their endpoint.
            return LineLimits()

    async def _first_with(self, key: bytes) -> Operation | None:
        id = await self._lines.first_with(key)
        return None if id is None else await self._operations.get(id)


def _reason(count: Headcount, limits: LineLimits) -> Reason:
    if count.is_work:
        return "concurrency_key"
    if count.stage == "delayed":
        return "delay"
    if limits.paused is not None:
        return "pause"
    if count.stage == "behind":
        return "serialize_by"
    return "max_concurrency" if limits.max_concurrency else "rate" if limits.rate else "replica"
