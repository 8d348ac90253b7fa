"""Delivering a run's messages. The outbox keeps no order, and may deliver one twice."""

from contextlib import suppress

import msgspec
from temporalio.client import WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError

from nexusgw.extension.protocol import JSON, canceled_failure, make_payload
from nexusgw.extension.service import Host, Outage, Outcome, to_failure
from nexusgw_services.runs.bodies import Bodies
from nexusgw_services.runs.coordinator import (
    EVENT_SIGNAL,
    CoordinatorState,
    RunCoordinator,
    Verdict,
    workflow_id,
)
from nexusgw_services.runs.errors import Error
from nexusgw_services.runs.keys import ConcurrencyKeys
from nexusgw_services.runs.records import RunMessage, RunRecord, digest
from nexusgw_services.runs.store import RunStore


def task_queue(host: Host) -> str:
    return f"{host.deployment.task_queue}-runs"


class RunMessages:
    def __init__(self, host: Host, store: RunStore, bodies: Bodies, keys: ConcurrencyKeys) -> None:
        self._host = host
        self._store = store
        self._bodies = bodies
        self._keys = keys

    async def deliver(self, body: bytes) -> None:
        message = msgspec.json.decode(body, type=RunMessage)
        if message.kind == "end":
            await self._end(message)
        elif (run := await self._store.of_operation(message.operation_id)) and not run.is_closed:
            coordinator = await self._coordinator(run, message.event)
            if message.kind == "cancel":
                await coordinator.cancel()

    async def give_turn(self, body: bytes) -> None:
        """`body` is the ID of the operation whose run may now have its concurrency key."""
        if run := await self._keys.hand_to(int(body)):
            await self._coordinator(run, digest("turn", run.operation_id))

    async def _coordinator(
        self, run: RunRecord, event: str | None
    ) -> WorkflowHandle[RunCoordinator, None]:
        """Any message starts one if none is running, since one can take a run up from any state."""
        client, id = await self._host.temporal.connected(), workflow_id(run.operation_id)
        verdict = Verdict("attempt", run.failures + 1)
        await client.start_workflow(
            RunCoordinator.run,
            CoordinatorState(
                run.operation_id, run.timeout / 1000, verdict, transitions=run.fence[0]
            ),
            id=id,
            task_queue=task_queue(self._host),
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            start_signal=EVENT_SIGNAL if event else None,
            start_signal_args=[event] if event else [],
        )
        return client.get_workflow_handle_for(RunCoordinator.run, id)

    async def _end(self, message: RunMessage) -> None:
        await self._host.complete(message.operation_id, await self._outcome(message))
        if (key := message.concurrency_key) is None:
            return
        # One that 0.1.0 began was in no line, so the first there has been waiting for its lease.
        first = await self._keys.turns.holder(key)
        await self._keys.turns.leave(message.operation_id)
        await self._keys.line_up(key)
        if first not in (None, message.operation_id):
            with suppress(Outage):
                await self.give_turn(str(first).encode())

    async def _outcome(self, message: RunMessage) -> Outcome:
        if message.state == "canceled":
            return Outcome.of_failure(canceled_failure("The run was canceled."), "canceled")
        data = await self._bodies.open(message.body)
        if message.state == "succeeded":
            return Outcome.success(make_payload(JSON, data))
        error = msgspec.json.decode(data, type=Error)
        raised = ApplicationError(error.message, type=error.type, non_retryable=True)
        return Outcome.of_failure(to_failure(raised, self._bodies.converter))
