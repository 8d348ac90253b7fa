"""Which operations may begin, in one pass over the lines."""

from collections import Counter
from collections.abc import Iterable, Mapping

from nexusgw.ledger.line_limits import LineLimits, Scoped
from nexusgw.ledger.records import Route
from nexusgw.ledger.tables import rates
from nexusgw.ledger.tables.lines import Head, LockedLines, Ready
from nexusgw.protocol.rates import Rate

PAGE = 200


class Allowance:
    """The free slots and the room under each rate. It is true for as long as the lock is held."""

    def __init__(self, lines: LockedLines, limits: Mapping[Route, LineLimits]) -> None:
        self._lines = lines
        self._limits = limits
        self._slots: dict[str, int] = {}
        self._starts: dict[str, int] = {}
        self._next_start: dict[str, int] = {}
        self.more_at: int | None = None
        """When time alone may let one more begin."""

    async def choose(self, heads: Iterable[Head]) -> list[Ready]:
        """Those who have been ready the longest, whichever of a scope's lines they are in."""
        ready: list[Ready] = []
        for first, is_alone in heads:
            # What holds up the first of a line holds up the rest.
            if first.route in self._limits and await self._has_room(first):
                cap = self._limits[first.route].max_concurrency
                most = min(cap.value, PAGE) if cap else PAGE
                ready += [first] if is_alone else await self._lines.front(first.route, most)
        chosen: list[Ready] = []
        for row in sorted(ready):
            if len(chosen) < PAGE and await self._has_room(row):
                self._take(row)
                chosen.append(row)
        return chosen

    async def spend(self, begun: Iterable[Ready]) -> None:
        """Record those of the chosen that did begin."""
        slots, starts = [], Counter[Scoped[Rate]]()
        for row in begun:
            cap, rate = self._needs(row)
            slots.append((row, cap.scope if cap else row.slot))
            if rate:
                starts[rate] += 1
        await self._lines.mark_begun(slots)
        for rate, count in starts.items():
            await rates.book(
                self._lines.transaction, rate.scope, rate.value, self._lines.now, count
            )

    def _needs(self, row: Ready) -> tuple[Scoped[int] | None, Scoped[Rate] | None]:
        """One that has returned for another attempt keeps the slot that it had, or does without.

        It stands at the very front, so by waiting for a slot it could hide the one that has it.
        """
        limits = self._limits[row.route]
        return None if row.has_returned else limits.max_concurrency, limits.rate

    async def _has_room(self, row: Ready) -> bool:
        cap, rate = self._needs(row)
        if cap and await self._free_slots(cap) <= 0:
            return False
        return not rate or await self._has_start(rate)

    def _take(self, row: Ready) -> None:
        cap, rate = self._needs(row)
        if cap:
            self._slots[cap.scope] -= 1
        if rate:
            self._starts[rate.scope] -= 1

    async def _free_slots(self, cap: Scoped[int]) -> int:
        if cap.scope not in self._slots:
            self._slots[cap.scope] = cap.value - await self._lines.slots_taken(cap.scope)
        return self._slots[cap.scope]

    async def _has_start(self, rate: Scoped[Rate]) -> bool:
        lines, scope = self._lines, rate.scope
        if scope not in self._starts:
            room = await rates.room(lines.transaction, scope, rate.value, lines.now)
            self._starts[scope], self._next_start[scope] = room
        if not self._starts[scope]:
            self.more_at = min(self.more_at or self._next_start[scope], self._next_start[scope])
        return self._starts[scope] > 0
