"""Expiring runs, and the doctor's checks on those that are open."""

import asyncio
from collections.abc import AsyncIterator

from temporalio.client import WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.extension.service import Code, Host, Report, ok
from nexusgw_services.runs import rules
from nexusgw_services.runs.bodies import objects_of
from nexusgw_services.runs.coordinator import workflow_id
from nexusgw_services.runs.messages import task_queue
from nexusgw_services.runs.records import RunRecord
from nexusgw_services.runs.store import RunStore

COORDINATORS_MISSING = Code(
    "COORDINATORS_MISSING",
    "warning",
    "Find out who ended them. The event that a run waits for, or a cancel, starts a new one.",
)

_SAMPLE = 25
_START_MS = 30_000  # A start may still be in the outbox.
_EXPIRED_AT_ONCE = 100


class RunUpkeep:
    def __init__(self, host: Host, store: RunStore) -> None:
        self._host = host
        self._store = store

    async def expire(self) -> None:
        now = await self._host.retention_time()
        await self._store.leases.purge(now)
        while expired := await self._store.expired(now, _EXPIRED_AT_ONCE):
            await asyncio.gather(*map(self._expire, expired))
            if len(expired) < _EXPIRED_AT_ONCE:
                break

    async def _expire(self, run: RunRecord) -> None:
        letters = await self._host.dead_letters.about(run.operation_id)
        if any(letter.record.category == rules.LETTER_CATEGORY for letter in letters):
            await self._store.change(run, lambda run, now: rules.keep(run, now, run.retention))
        # A merge puts the expiry off before it deletes the letter, so now we would see that.
        elif await self._store.of_operation(run.operation_id) == run:
            if run.has_objects:
                await self._host.objects.delete_under(objects_of(run))
            await self._store.delete(run)

    async def check_workers(self) -> AsyncIterator[Report]:
        """For a host with no functions, whose own task queues do not include that of the runs."""
        if await self._store.oldest_open(1):
            yield await self._host.check_pollers(task_queue(self._host), "activity")

    async def check_coordinators(self) -> AsyncIterator[Report]:
        if sample := await self._store.oldest_open(_SAMPLE):
            missing = sum(await asyncio.gather(*map(self._lacks_coordinator, sample)))
            sampled = f"Of {len(sample)} open runs sampled"
            if missing:
                yield Report(COORDINATORS_MISSING, f"{sampled}, {missing} have no coordinator.")
            else:
                yield ok(f"{sampled}, none has lost its coordinator.")

    async def _lacks_coordinator(self, run: RunRecord) -> bool:
        client = await self._host.temporal.connected()
        try:
            status = (
                await client.get_workflow_handle(workflow_id(run.operation_id)).describe()
            ).status
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return self._store.now() - run.updated_at > _START_MS
        if status in (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW):
            return False
        latest = await self._store.of_operation(run.operation_id)  # It may just have ended.
        return latest is not None and not latest.is_closed
