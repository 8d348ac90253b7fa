"""Concurrency keys. The gateway's lines say whose turn it is.

The run whose turn has come is given a lease on the key, and only a run with that lease begins.
Release 0.1.0 knows nothing but the lease, so its runs and replicas are kept apart from these too.
"""

from msgspec.structs import replace

from nexusgw.extension.service import Outage, WorkTurns
from nexusgw_services.runs.records import RunChange, RunRecord
from nexusgw_services.runs.store import RunStore


class ConcurrencyKeys:
    def __init__(self, store: RunStore, turns: WorkTurns) -> None:
        self._store = store
        self.turns = turns

    async def line_up(self, key: str) -> None:
        """Put each run that is due, and not yet in the key's line, there. The oldest goes first."""
        while run := await self._store.oldest_to_line_up(key):
            joined = RunChange(replace(run, lined_up=run.operation_id))
            await self._store.commit(joined, self.turns.joining(run.operation_id, key))

    async def may_begin(self, run: RunRecord) -> bool:
        if run.concurrency_key is None or run.attempts or await self._store.leases.has_key(run):
            return True
        await self.line_up(run.concurrency_key)
        return False

    async def hand_to(self, operation_id: int) -> RunRecord | None:
        """Its turn has come. Gives the run, unless that has ended."""
        store = self._store
        run = await store.of_operation(operation_id)
        if run is None or run.is_closed:
            await self.turns.leave(operation_id)
            return None
        taking = store.leases.taking_key(run)
        await store.change(run, lambda run, _: None if run.is_closed else RunChange(run), taking)
        if not await store.leases.has_key(run):
            raise Outage("A run that is in no line still has the key")
        return run

    async def free_abandoned(self) -> None:
        """A replica of 0.1.0 ends a run without telling its line."""
        for operation_id in await self.turns.awaited():
            run = await self._store.of_operation(operation_id)
            if run is None or run.is_closed:
                await self.turns.leave(operation_id)
