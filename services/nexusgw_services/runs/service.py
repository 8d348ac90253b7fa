"""The Nexus service `runs`: durable runs of plain async functions."""

from datetime import timedelta
from typing import Any

from nexusrpc.handler import (
    OperationHandler,
    StartOperationContext,
    operation_handler,
    service_handler,
    sync_operation,
)

from nexusgw.extension.protocol import bad_request, conflict, not_found, quoted
from nexusgw.extension.service import Host, Policy, Service, WorkerSpec
from nexusgw_services.runs import contract, rules
from nexusgw_services.runs.activities import HEARTBEAT_SECONDS, RunActivities
from nexusgw_services.runs.bodies import Bodies
from nexusgw_services.runs.coordinator import RunCoordinator
from nexusgw_services.runs.erasure import RunEraser
from nexusgw_services.runs.execute import Execute, accept
from nexusgw_services.runs.handlers import Handlers
from nexusgw_services.runs.keys import ConcurrencyKeys
from nexusgw_services.runs.letters import ExhaustedRuns
from nexusgw_services.runs.messages import RunMessages, task_queue
from nexusgw_services.runs.records import Entry, RunRecord, digest
from nexusgw_services.runs.settings import RunSettings
from nexusgw_services.runs.store import MESSAGE_KIND, RunStore
from nexusgw_services.runs.upkeep import RunUpkeep
from nexusgw_services.runs.views import Views, Visibility

_EXPIRY_SECONDS = 5
_WORKER_OPTIONS = {
    "max_cached_workflows": 200,  # A waiting run needs no memory, and its history is short.
    "max_heartbeat_throttle_interval": timedelta(seconds=HEARTBEAT_SECONDS),
}

# Reads need no deduplication, and a repeated event is known by its `eventId`.
_REPEATABLE = Policy.model_validate({"idempotency": "off", "retention": "10m"})
_POLICIES = {
    "runs/execute": Policy.model_validate({"max_open_time": "36500d"}),
    **{
        f"runs/{name}": _REPEATABLE
        for name in ("raise_event", "get", "list", "history", "artifact")
    },
}


async def open_service(host: Host) -> Service:
    functions, limits = host.app.runs, host.settings_of(RunSettings).limits
    handlers = Handlers(host.database, functions)
    store, bodies = RunStore(host), Bodies(host)
    keys = ConcurrencyKeys(store, await host.work_turns("runs", "execute"))
    messages = RunMessages(host, store, bodies, keys)
    own, upkeep = RunActivities(host, store, bodies, handlers, keys), RunUpkeep(host, store)
    activities = [own.execute_attempt, own.resolve_wait, own.record_cancellation]
    options = {**_WORKER_OPTIONS, "max_concurrent_activities": limits.runs}
    worker = WorkerSpec(task_queue(host), [RunCoordinator], activities, options)
    execute = Execute(host, store, bodies, handlers, keys)
    checks = {"runs": upkeep.check_coordinators}
    return Service(
        handlers=[Runs(host, store, bodies, execute)],
        input_checks={"runs/execute": execute.check},
        workers=[worker] if functions else [],
        on_workers_start=handlers.record if functions else None,
        policies=_POLICIES,
        examples=lambda: {"runs/execute": handlers.example()},
        obstacles=[*handlers.obstacles()],
        letters={rules.LETTER_CATEGORY: ExhaustedRuns(host, store, bodies)},
        messages={MESSAGE_KIND: messages.deliver, keys.turns.message_kind: messages.give_turn},
        eraser=RunEraser(host, store),
        copying=[name for name, policy in _POLICIES.items() if policy is _REPEATABLE],
        passes=[(upkeep.expire, _EXPIRY_SECONDS), (keys.free_abandoned, _EXPIRY_SECONDS)],
        checks=checks if functions else {**checks, "run workers": upkeep.check_workers},
    )


@service_handler(name="runs")
class Runs:
    def __init__(self, host: Host, store: RunStore, bodies: Bodies, execute: Execute) -> None:
        self._host = host
        self._store = store
        self._bodies = bodies
        self._views = Views(store, bodies)
        self._execute = execute

    @operation_handler
    def execute(self) -> OperationHandler[contract.ExecuteRequest, Any]:
        """Start a run. The operation is asynchronous, and its result is the function's."""
        return self._execute

    @sync_operation
    async def raise_event(
        self, ctx: StartOperationContext, request: contract.EventRequest
    ) -> contract.EventReceipt:
        """Give a run an event. It is kept until the run waits for it, and an ID counts once."""
        run = await self._run(request)
        event = Entry(
            kind="event",
            key=digest("event", request.event_id),
            name=request.name,
            event_id=request.event_id,
            body=await self._bodies.seal(accept("The event's body", request.body)),
        )
        while (earlier := await self._store.entry(run, event.key)) is None:
            if await self._store.commit(rules.raise_event(run, self._store.now(), event)):
                if self._host.principal().has("operator"):
                    await self._host.audit(
                        "run.event", run.id, name=event.name, event_id=event.event_id
                    )
                return {"duplicate": False}
            run = await self._run(request)
        if earlier.name != event.name:
            raise conflict(f"This eventId was used for an event {earlier.name!r}. Choose another.")
        return {"duplicate": True}

    @sync_operation
    async def get(
        self, ctx: StartOperationContext, request: contract.RunRequest
    ) -> contract.RunDetail:
        """A run's state, attempts and progress, and its result or latest error."""
        run = await self._run(request)
        return await self._views.detail(run, await self._visibility_of(run))

    @sync_operation
    async def list(
        self, ctx: StartOperationContext, request: contract.RunsRequest
    ) -> contract.RunsPage:
        """List runs, newest first."""
        owner = None if self._host.is_trusted() else self._host.operation().caller
        return await self._views.runs(request or contract.RunsRequest(), owner)

    @sync_operation
    async def history(
        self, ctx: StartOperationContext, request: contract.HistoryRequest
    ) -> contract.HistoryPage:
        """A run's payload, steps, waits, events, log, artifacts and errors, a page at a time."""
        run = await self._run(request)
        return await self._views.history(run, request, await self._visibility_of(run))

    @sync_operation
    async def artifact(
        self, ctx: StartOperationContext, request: contract.ArtifactRequest
    ) -> contract.ArtifactPart:
        """Read an artifact, a mebibyte at a time."""
        run = await self._run(request)
        await self._visibility_of(run)  # Only to audit the read: a viewer cannot call this.
        return await self._views.artifact(run, request.name, request.offset)

    async def _visibility_of(self, run: RunRecord) -> Visibility:
        host = self._host
        if run.caller == host.operation().caller:
            return Visibility.ALL if host.may_read_payloads() else Visibility.PAYLOADS
        if not host.may_read_payloads():
            return Visibility.OUTLINE
        await host.audit_read(run.id)
        return Visibility.ALL

    async def _run(self, request: contract.RunRequest | None) -> RunRecord:
        if request is None:
            raise bad_request("This operation needs an input. runId: required, but missing.")
        if (run := await self._store.named(request.run_id)) is None:
            raise not_found(f"There is no run {quoted(request.run_id)}, or it has expired.")
        if run.caller != self._host.operation().caller:
            self._host.require_trusted()
        return run
