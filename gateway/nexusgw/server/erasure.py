"""Erasing what the gateway and its services hold for some operations.

Everything is found by the ID of its operation. An erasure keeps no state of its own: it goes a
page at a time, and one that broke off is finished by asking for it again.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from nexusgw.base.loops import note_progress
from nexusgw.ledger import erasure, identifiers
from nexusgw.ledger.erasure import Holding
from nexusgw.ledger.records import Operation, Workflow
from nexusgw.ledger.tables import holdings
from nexusgw.protocol.errors import not_found, unavailable
from nexusgw.registry.endpoints import MAIN
from nexusgw.server.gateway import Gateway

REVIEW_SECONDS = 10

_PAGE = 50  # Operations, each of which may hold megabytes.
_REVIEWED_AT_ONCE = 200
_PURGED_AT_ONCE = 500
_SHORTEST_PAUSE_MS = 600_000


@dataclass(slots=True)
class Inventory:
    """What is stored for some operations."""

    operations: dict[int, Operation]
    """Those that have not passed out of retention."""
    holdings: list[Holding]
    in_use: dict[int, str] = field(init=False)

    def __post_init__(self) -> None:
        self.in_use = {h.operation_id: h.in_use for h in reversed(self.holdings) if h.in_use}

    @property
    def erasable(self) -> list[int]:
        return sorted({holding.operation_id for holding in self.holdings} - set(self.in_use))

    @property
    def counts(self) -> dict[str, int]:
        """Of what can be erased, by kind."""
        counts: Counter[str] = Counter()
        for holding in self.holdings:
            counts[holding.kind] += 0 if holding.operation_id in self.in_use else holding.number
        return dict(+counts)

    @property
    def kept(self) -> dict[int, str]:
        """What stays of the erasable operations."""
        stays = (h for h in self.holdings if h.operation_id not in self.in_use)
        return {holding.operation_id: holding.kept for holding in stays if holding.kept}

    @property
    def workflows(self) -> list[Workflow]:
        """Those that backed the erasable operations. Their histories are Temporal's to delete."""
        operations = map(self.operations.get, self.erasable)
        return [operation.workflow for operation in operations if operation and operation.workflow]


class Erasure:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._ledger = gateway.ledger
        self._erasers = [service.eraser for service in gateway.services if service.eraser]

    async def page(self, digest: bytes, after_id: int) -> tuple[list[int], bool]:
        """The next of a subject's operations, and whether more follow."""
        ids = await self._ledger.subjects.operations(digest, after_id, _PAGE + 1)
        return ids[:_PAGE], len(ids) > _PAGE

    async def id_of(self, token: str) -> int:
        """A dead letter still knows the token of an operation that has passed out of retention."""
        if operation := await self._ledger.by_token(token):
            return operation.id
        if (id := identifiers.id_in(token)) is not None:
            for letter in await self._ledger.dead_letters.about(id):
                if letter.record.operation and letter.record.operation.token == token:
                    return id
        raise not_found("No operation or dead letter has this token. It may have expired.")

    async def inventory(self, ids: Sequence[int]) -> Inventory:
        if not ids:
            return Inventory({}, [])
        rows = await asyncio.gather(*map(self._ledger.operations.get, ids))
        operations = {operation.id: operation for operation in rows if operation}
        found = [
            Holding(id, "operations", 1, erasure.why_in_use(operation))
            for id, operation in operations.items()
            if operation.erased_at is None
        ]
        found += await holdings.find(self._ledger.database, ids)
        for eraser in self._erasers:
            found += await eraser.find(ids)
        return Inventory(operations, found)

    async def erase(self, inventory: Inventory, actor: str, name: str) -> None:
        """`name` is what the audit calls the thing that was asked for."""
        # The record comes first, so that no crash leaves an erasure without one.
        counts, left = inventory.counts, len(inventory.in_use)
        await self._gateway.audit.note(actor, "erase", name, erased=counts, open=left)
        # One that is marked as erased is gone through again, in case that erasure broke off.
        if not (ids := sorted({*inventory.erasable, *inventory.operations} - {*inventory.in_use})):
            return
        stored = filter(None, map(inventory.operations.get, ids))
        changes = (self._ledger.try_change(o, erasure.erase) for o in stored if not o.erased_at)
        if not all(await asyncio.gather(*changes)):
            raise unavailable("An operation changed while it was being erased. Try again.")
        await holdings.delete(self._ledger.database, ids)
        for eraser in self._erasers:
            await eraser.erase(ids)
        # Not at once: a merge that has read its letter by now must still inherit the subject.
        soon = self._ledger.now() + _SHORTEST_PAUSE_MS
        await self._ledger.subjects.review_at(dict.fromkeys(ids, soon))

    async def drop_copies(self) -> None:
        """A read such as `dlq/read` is an operation too, whose result may hold anybody's data."""
        main = await self._gateway.registry.resolve(MAIN)
        for name in (name for service in self._gateway.services for name in service.copying):
            route, terms, *_ = self._gateway.engine.routes.to(main, *name.split("/"))
            await holdings.expire_at_once(self._ledger.database, route, terms.retention)
        while await self._ledger.operations.purge(0, _PURGED_AT_ONCE):
            pass

    async def review(self) -> None:
        """Forget the subjects of operations for which nothing is stored any more."""
        now = self._ledger.now()
        while ids := await self._ledger.subjects.due(now, _REVIEWED_AT_ONCE):
            held = {holding.operation_id for holding in (await self.inventory(ids)).holdings}
            # What has been kept for long is likely to stay, so it is looked at less often.
            times = {
                id: now + max((now - identifiers.time_of(id)) // 8, _SHORTEST_PAUSE_MS)
                for id in held
            }
            await self._ledger.subjects.review_at(times, [id for id in ids if id not in held])
            note_progress()
