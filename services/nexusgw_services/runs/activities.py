"""The coordinator's three activities. Each may be delivered again, or long after its time."""

import asyncio
from collections.abc import Awaitable

from temporalio import activity
from temporalio.exceptions import ApplicationError

from nexusgw.extension.service import Host, Outage, log_fault
from nexusgw_services.runs import coordinator, rules
from nexusgw_services.runs.attempt import RunAttempt
from nexusgw_services.runs.bodies import Bodies
from nexusgw_services.runs.coordinator import Transition, Verdict
from nexusgw_services.runs.handlers import Handlers
from nexusgw_services.runs.journal import Journal
from nexusgw_services.runs.keys import ConcurrencyKeys
from nexusgw_services.runs.records import RunRecord
from nexusgw_services.runs.store import RunStore

HEARTBEAT_SECONDS = 5
_TRIES_FOR_A_HANDLER = 10  # About three minutes, in which a rollout may bring a worker that has it.
_CANCEL_MS = 10_000
_CANCEL_POLL_SECONDS = 0.1


class _NoHandler(Outage):
    pass


class RunActivities:
    def __init__(
        self, host: Host, store: RunStore, bodies: Bodies, handlers: Handlers, keys: ConcurrencyKeys
    ) -> None:
        self._host = host
        self._store = store
        self._bodies = bodies
        self._handlers = handlers
        self._keys = keys

    @activity.defn(name=coordinator.EXECUTE_ATTEMPT)
    async def execute_attempt(self, transition: Transition) -> Verdict:
        return await _attended(self._execute(transition, activity.info().attempt))

    @activity.defn(name=coordinator.RESOLVE_WAIT)
    async def resolve_wait(self, transition: Transition) -> Verdict:
        return await _attended(self._resolve(transition.operation_id))

    @activity.defn(name=coordinator.RECORD_CANCELLATION)
    async def record_cancellation(self, transition: Transition) -> Verdict:
        return await _attended(self._cancel(transition.operation_id))

    async def _execute(self, transition: Transition, tries: int) -> Verdict:
        store, fence = self._store, (transition.number, tries)
        run = await store.of_operation(transition.operation_id)
        if run is None or not rules.is_claimable(run, store.now(), fence):
            return self._verdict(run)
        handler = self._handlers.own.get(run.handler)
        if handler is None and tries < _TRIES_FOR_A_HANDLER:
            raise _NoHandler("This worker does not have the run's handler")
        if not await self._keys.may_begin(run):
            return Verdict("wait")

        run = await store.change(run, lambda run, now: rules.claim(run, now, fence))
        if run is not None and run.held_by(fence):
            journal = Journal(store, run, await store.remembered(run))
            run = await RunAttempt(self._host, store, self._bodies, journal).run(handler)
        return self._verdict(run)

    async def _resolve(self, operation_id: int) -> Verdict:
        store = self._store
        while run := await store.of_operation(operation_id):
            unread = await store.unread(run)
            if (change := rules.resolve(run, store.now(), unread)) is None:
                break
            if run := await store.commit(change):
                break
        return self._verdict(run)

    async def _cancel(self, operation_id: int) -> Verdict:
        """A live attempt is given time to stop, and may yet succeed."""
        store = self._store
        run = await store.change(await store.of_operation(operation_id), rules.request_cancel)
        give_up = store.now() + _CANCEL_MS
        while run is not None and run.state == "running" and store.now() < give_up:
            await asyncio.sleep(_CANCEL_POLL_SECONDS)
            run = await store.of_operation(operation_id)
        return self._verdict(await store.change(run, rules.cancel))

    def _verdict(self, run: RunRecord | None) -> Verdict:
        if run is None or run.is_closed:
            return Verdict("end")
        attempt, now = run.failures + 1, self._store.now()
        if run.state != "waiting" and run.not_before <= now:
            return Verdict("attempt", attempt)
        until = now if run.stirred else rules.wakes_at(run)
        return Verdict("wait", attempt, None if until is None else max(until - now, 0) / 1000)


async def _attended(work: Awaitable[Verdict]) -> Verdict:
    """Heartbeat while it runs. An exception's text may quote data, so Temporal is not given it."""

    async def heartbeat() -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            activity.heartbeat()

    beating = asyncio.create_task(heartbeat())
    try:
        return await work
    except Outage as outage:
        message = f"{outage}."
    except Exception as error:
        message = f"Internal error ({log_fault('An activity of a run failed', error)})."
    finally:
        beating.cancel()
    raise ApplicationError(message)
