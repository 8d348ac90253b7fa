"""One attempt's hold on its run. Whatever the attempt writes presents its fence."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec.structs import replace
from nexusrpc import HandlerError

from nexusgw.extension.service import Outage, backoff_ms
from nexusgw.extension.storage import Batcher, Statement
from nexusgw_services.runs import rules
from nexusgw_services.runs.records import Entry, RunChange, RunRecord
from nexusgw_services.runs.store import Rule, RunStore

T = TypeVar("T")


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """Wait out an outage of a store or the codec: it is no reason to do a step's work again."""
    failures = 0
    while True:
        try:
            return await call()
        except (Outage, HandlerError) as error:
            if isinstance(error, HandlerError) and not error.retryable:
                raise
        failures = min(failures + 1, 3)
        await asyncio.sleep(backoff_ms(failures) / 1000)


class Journal:
    def __init__(self, store: RunStore, run: RunRecord, remembered: dict[str, Entry]) -> None:
        self.run = run
        self.remembered = remembered
        self.is_superseded = False
        self.is_closed = False
        """The function has ended, or the attempt is stopping it."""
        self._store = store
        self._fence = run.fence
        # Steps that end together share a revision, and one that is canceled is still written.
        self._notes = Batcher(self._note)

    @property
    def must_stop(self) -> bool:
        return self.is_superseded or self.run.cancel_requested

    async def note(self, entry: Entry) -> Entry:
        """Write an entry, and return it with its position."""
        return await self._notes.submit(entry)

    async def flush(self) -> None:
        await self._notes.flush()

    async def change(self, rule: Rule, *also: Statement) -> None:
        def fenced(run: RunRecord, now: int) -> RunChange | None:
            return rule(run, now) if run.held_by(self._fence) else None

        self._saw(await patiently(lambda: self._store.change(self.run, fenced, *also)))

    async def refresh(self) -> None:
        self._saw(await self._store.of_operation(self.run.operation_id))

    async def _note(self, entries: list[Entry]) -> list[Entry]:
        first = self.run.entries + 1

        def note(run: RunRecord, now: int) -> RunChange:
            nonlocal first
            first = run.entries + 1
            return rules.note(run, now, entries)

        await self.change(note)
        return [replace(entry, position=n) for n, entry in enumerate(entries, first)]

    def _saw(self, run: RunRecord | None) -> None:
        if run is not None and run.revision > self.run.revision:
            self.run = run
        self.is_superseded |= run is None or not self.run.held_by(self._fence)
