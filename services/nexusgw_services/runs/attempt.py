"""Running a claimed run's function until it ends, waits, runs out of time or is told to stop."""

import asyncio
import contextvars
from contextlib import nullcontext, suppress
from typing import Any

import msgspec

from nexusgw.extension.protocol import format_duration
from nexusgw.extension.service import Host, Operation, Outage, current_caller, subject, tracing
from nexusgw_services.runs import limits, rules
from nexusgw_services.runs.bodies import Bodies, from_json, to_json
from nexusgw_services.runs.context import Context
from nexusgw_services.runs.errors import Error
from nexusgw_services.runs.handlers import Handler
from nexusgw_services.runs.journal import Journal, patiently
from nexusgw_services.runs.records import Entry, RunRecord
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
            subject.set((operation.route, operation.request_id))
        # An empty context: the function is no activity, and must not heartbeat its data.
        call = self._traced(handler, operation)
        function = asyncio.create_task(call, context=contextvars.Context())
        try:
            in_time = await self._watch(function)
            ending = function.result() if function.done() else None
            waits = list(context.waits.values())
        finally:
            await self._stop(function)
        await journal.flush()

        if isinstance(ending, bytes):
            result = await patiently(lambda: self._bodies.seal(ending))
            await journal.change(lambda run, now: rules.succeed(run, now, result))
        elif journal.must_stop:
            await journal.change(rules.cancel)
        elif ending is not None:
            failed = context.failed_step
            await self._fail(
                Error.of(ending, failed[1] if failed and failed[0] is ending else None)
            )
        elif in_time:
            await journal.change(lambda run, now: rules.suspend(run, now, waits))
        else:
            limit = format_duration(journal.run.timeout / 1000)
            await self._fail(Error("Timeout", f"The function ran for longer than its {limit}."))

    async def _traced(self, handler: Handler, operation: Operation | None) -> bytes | BaseException:
        with tracing.working_on(operation, "run") if operation else nullcontext():
            return await self._call(handler)

    async def _call(self, handler: Handler) -> bytes | BaseException:
        current_caller.set(self._journal.run.caller)
        try:
            body = self._journal.remembered["payload"].body
            data = await patiently(lambda: self._bodies.open(body))
            payload = from_json("The payload", data, handler.payload_type)
            return to_json("The result", await handler.function(self._context, payload))
        except BaseException as error:  # Even `SystemExit` ends only the attempt.
            return error
        finally:
            self._context.is_closed = True
            self._context.stirred.set()

    async def _watch(self, function: asyncio.Task[Any]) -> bool:
        """False if time ran out. Steps that are under way finish first, or they would run twice."""
        journal, context, loop = self._journal, self._context, asyncio.get_running_loop()
        deadline = loop.time() + journal.run.timeout / 1000
        while not journal.must_stop:
            if self._is_idle(function):
                is_certain = function.done() or context.last_to_wait is function
                if is_certain or (
                    not await self._stirs(_SETTLE_SECONDS) and self._is_idle(function)
                ):
                    break
            elif loop.time() >= deadline:
                return False
            elif not await self._stirs(min(deadline - loop.time(), _WATCH_SECONDS)):
                with suppress(Outage):
                    await journal.refresh()
        return True

    def _is_idle(self, function: asyncio.Task[Any]) -> bool:
        return not self._context.calls and (function.done() or bool(self._context.waits))

    async def _stirs(self, seconds: float) -> bool:
        stirred = self._context.stirred
        stirred.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await stirred.wait()
        return stirred.is_set()

    async def _stop(self, function: asyncio.Task[Any]) -> None:
        context = self._context
        context.is_closed = True
        unfinished = {task for task in (function, *context.calls) if not task.done()}
        for pending in (*unfinished, *context.waits):
            pending.cancel()
        if unfinished:
            await asyncio.wait(unfinished, timeout=_UNWIND_SECONDS)

    async def _fail(self, error: Error) -> None:
        operation_id = self._journal.run.operation_id
        body = await patiently(lambda: self._bodies.seal(msgspec.json.encode(error)))
        operation = await patiently(lambda: self._host.find_operation(operation_id))
        entry = Entry(kind="error", name=error.type, body=body)
        await self._journal.change(
            lambda run, now: rules.fail(run, now, entry, error.final, operation)
        )
