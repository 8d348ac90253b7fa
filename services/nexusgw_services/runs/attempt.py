"""Running a claimed run's function until it ends, waits, runs out of time or is told to stop."""

import asyncio
import contextvars
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from nexusgw.extension.protocol import format_duration
from nexusgw.extension.service import Host, Operation, Outage, current_caller, log_context, tracing
from nexusgw_services.runs import limits, rules
from nexusgw_services.runs.bodies import Bodies, from_json, to_json
from nexusgw_services.runs.context import Context
from nexusgw_services.runs.errors import Error, foremost
from nexusgw_services.runs.handlers import Handler
from nexusgw_services.runs.journal import Journal, patiently
from nexusgw_services.runs.ordering import come_to_rest
from nexusgw_services.runs.records import Entry, RunChange, RunRecord
from nexusgw_services.runs.store import RunStore

_UNWIND_SECONDS = 3  # For a function to act on its cancellation.
_WATCH_SECONDS = 1
_SETTLE_SECONDS = 0.05  # While one task waits, another may be on its way from step to step.


class RunAttempt:
    def __init__(self, host: Host, store: RunStore, bodies: Bodies, journal: Journal) -> None:
        self._host = host
        self._bodies = bodies
        self._journal = journal
        self._context = Context(journal, store, bodies)

    async def run(self, handler: Handler | None) -> RunRecord:
        """Return the run as the attempt left it."""
        run = self._journal.run
        if run.cancel_requested:
            await self._journal.change(rules.cancel)
        elif handler is None:
            await self._fail(Error("UnknownHandler", f"The worker has no handler {run.handler!r}."))
        elif run.interruptions >= limits.INTERRUPTIONS:
            message = f"{run.interruptions} workers in a row were lost while they ran it."
            await self._fail(Error("Interrupted", message))
        else:
            await self._supervise(handler)
        return self._journal.run

    async def _supervise(self, handler: Handler) -> None:
        journal, context = self._journal, self._context
        if operation := await patiently(
            lambda: self._host.find_operation(journal.run.operation_id)
        ):
            log_context.set((operation.route, operation.request_id))
        # An empty context: the function is no activity, and must not heartbeat its data.
        call = self._traced(handler, operation)
        function = asyncio.create_task(call, context=contextvars.Context())
        try:
            in_time = await self._watch(function)
            ending = function.result() if function.done() else None
            waits, slowest = list(context.waits), next(iter(context.steps), None)
        finally:
            await self._stop(function)
        await journal.flush()

        if isinstance(ending, bytes):
            result = await patiently(lambda: self._bodies.seal(ending))
            await journal.change(lambda run, now: rules.succeed(run, now, result))
        elif journal.must_stop:
            await journal.change(rules.cancel)
        elif ending is not None:
            cause = foremost(ending)
            error = Error.of(cause, context.step_behind(cause))
            await self._fail(error, context.to_try_again(ending))
        elif in_time:
            await journal.change(lambda run, now: rules.suspend(run, now, waits))
        else:
            limit = format_duration(journal.run.timeout / 1000)
            message = f"The function ran for longer than its {limit}."
            await self._fail(Error("Timeout", message, step=slowest))

    async def _traced(self, handler: Handler, operation: Operation | None) -> bytes | BaseException:
        with tracing.working_on(operation, "run") if operation else nullcontext():
            return await self._call(handler)

    async def _call(self, handler: Handler) -> bytes | BaseException:
        current_caller.set(self._journal.run.caller)
        self._context.begin()
        try:
            body = self._journal.remembered["payload"].body
            data = await patiently(lambda: self._bodies.open(body))
            payload = from_json("The payload", data, handler.payload_type)
            return to_json("The result", await handler.function(self._context, payload))
        except BaseException as error:  # Even `SystemExit` ends only the attempt.
            return error
        finally:
            self._journal.is_closed = True
            self._context.changed.set()

    async def _watch(self, function: asyncio.Task[Any]) -> bool:
        """False if time ran out. Steps that are under way finish first, or they would run twice."""
        journal, loop = self._journal, asyncio.get_running_loop()
        deadline = loop.time() + journal.run.timeout / 1000
        while not journal.must_stop:
            if self._is_idle(function):
                if function.done() or await self._stays_idle(function):
                    break
            elif loop.time() >= deadline:
                return False
            elif not await self._changes_within(min(deadline - loop.time(), _WATCH_SECONDS)):
                with suppress(Outage):
                    await journal.refresh()
        return True

    def _is_idle(self, function: asyncio.Task[Any]) -> bool:
        calls, waits = self._context.calls, self._context.waits
        return len(calls) == len(waits) and (function.done() or bool(waits))

    async def _stays_idle(self, function: asyncio.Task[Any]) -> bool:
        await come_to_rest()
        is_certain = function in self._context.calls
        return (is_certain or not await self._changes_within(_SETTLE_SECONDS)) and self._is_idle(
            function
        )

    async def _changes_within(self, seconds: float) -> bool:
        changed = self._context.changed
        changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await changed.wait()
        return changed.is_set()

    async def _stop(self, function: asyncio.Task[Any]) -> None:
        context = self._context
        self._journal.is_closed = True
        unfinished = {task for task in (function, *context.calls) if not task.done()}
        for task in unfinished:
            task.cancel()
        if unfinished:
            await asyncio.wait(unfinished, timeout=_UNWIND_SECONDS)

    async def _fail(self, error: Error, to_try_again: Sequence[Entry] = ()) -> None:
        operation_id = self._journal.run.operation_id
        body = await patiently(lambda: self._bodies.seal(msgspec.json.encode(error)))
        operation = await patiently(lambda: self._host.find_operation(operation_id))
        entry = Entry(kind="error", name=error.type, body=body)

        def fail(run: RunRecord, now: int) -> RunChange:
            failed = rules.fail(run, now, entry, error.final, operation)
            return replace(failed, forgotten=tuple(to_try_again))

        await self._journal.change(fail)
