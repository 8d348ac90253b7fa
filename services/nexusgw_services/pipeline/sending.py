"""Sending parcels in their turn, and writing down what came of each."""

import asyncio
from collections import deque

from msgspec.structs import replace

from nexusgw.extension.service import Host
from nexusgw.extension.storage import Statement
from nexusgw_services.pipeline.destinations import Destinations
from nexusgw_services.pipeline.failures import Failures, original_of
from nexusgw_services.pipeline.records import Event, Parcel, Problem, after_try
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.targets import PipelineTarget

_ROUND_MS = 2000  # No try begins later in a round, so a round is short and a cancel prompt.
_PER_ROUND = 1000
_AT_ONCE = 16
_SHORT_WAIT_MS = 1000
_STALE_TURN_MS = 10_000  # Turns that were missed in an outage are not all taken at once after it.


class Sender:
    def __init__(
        self, host: Host, tables: Tables, failures: Failures, destinations: Destinations
    ) -> None:
        self._now = host.database.now
        self._tables = tables
        self._failures = failures
        self._destinations = destinations

    async def advance(self, parcel: Parcel, target: PipelineTarget) -> Parcel:
        """Try once or, if the target's rate has no room just now, book a later turn."""
        has_turn = parcel.booked and self._now() - parcel.due_at < _STALE_TURN_MS
        if target.rate and not has_turn:
            turn = await self._tables.book(
                target.rate_key(parcel.address, parcel.target), target.rate
            )
            parcel = replace(parcel, due_at=max(turn, parcel.due_at), booked=True)
        wait = parcel.due_at - self._now()
        if wait > _SHORT_WAIT_MS:
            return parcel
        await asyncio.sleep(max(wait, 0) / 1000)
        setback = await self._destinations.send(target, parcel)
        return after_try(parcel, setback, target.retries, self._now())

    async def round(
        self, batch: str, name: str, target: PipelineTarget, *, interrupted: bool
    ) -> float | None:
        """Send what is due for a target. Gives the seconds until more is, if any is left."""
        found = await self._tables.pending(batch, name, _PER_ROUND)
        waiting, later, end = deque(found), list[int](), self._now() + _ROUND_MS
        events: list[Event] = []

        async def keep_sending() -> None:
            while waiting and self._now() < end:
                if waiting[0][1].due_at > self._now() + _SHORT_WAIT_MS:
                    return
                number, parcel = waiting.popleft()
                # What an interrupted round had sent was never written down.
                parcel = replace(parcel, in_doubt=parcel.in_doubt or interrupted)
                parcel = await self.advance(parcel, target)
                if parcel.state == "dead_lettered" and not events:
                    events[:] = (await self._tables.batch(batch)).events
                letters = await self._letters(parcel, events)
                await self._tables.revise(batch, number, parcel, letters)
                if parcel.state == "pending":
                    later.append(parcel.due_at)

        senders = [keep_sending() for _ in found[:_AT_ONCE]]
        # All have ended before an error is raised, so that the next round overlaps none.
        for error in await asyncio.gather(*senders, return_exceptions=True):
            if error is not None:
                raise error
        if waiting or len(found) == _PER_ROUND:
            later.append(waiting[0][1].due_at if waiting else 0)
        return max(min(later) - self._now(), 0) / 1000 if later else None

    async def give_up(self, batch: str, problem: Problem) -> None:
        """Make a dead letter of whatever is unsent."""
        while found := await self._tables.pending(batch, None, _PER_ROUND):
            events = (await self._tables.batch(batch)).events
            await asyncio.gather(*(self._bury(batch, *each, problem, events) for each in found))

    async def _bury(
        self, batch: str, number: int, parcel: Parcel, problem: Problem, events: list[Event]
    ) -> None:
        # Its workflow may have been stopped in the middle of a try.
        dead = replace(parcel, state="dead_lettered", problem=problem, in_doubt=True)
        await self._tables.revise(batch, number, dead, await self._letters(dead, events))

    async def _letters(self, parcel: Parcel, events: list[Event]) -> list[Statement]:
        # A batch has no events once it is closed, and then its parcels are settled already.
        if parcel.state != "dead_lettered" or not events:
            return []
        return [
            statement
            for d in parcel.deliveries
            for statement in await self._failures.of_delivery(
                replace(parcel, operation_id=events[d.position].operation_id),
                d,
                original_of(events[d.position], d.ordinal),
            )
        ]
