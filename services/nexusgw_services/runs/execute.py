"""The operation `runs/execute`. Its token, which only the gateway sees, is the operation's ID."""

from typing import Any

from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandler,
    StartOperationContext,
    StartOperationResultAsync,
)

from nexusgw import FinalError
from nexusgw.extension.protocol import JSON, bad_request, conflict, fill_in, make_payload, quoted
from nexusgw.extension.service import Host, Operation
from nexusgw_services.runs import limits, rules
from nexusgw_services.runs.bodies import PLAIN, Bodies
from nexusgw_services.runs.contract import ExecuteRequest, RetryPolicy
from nexusgw_services.runs.handlers import Handlers
from nexusgw_services.runs.keys import ConcurrencyKeys
from nexusgw_services.runs.records import Entry, RetrySchedule, RunChange, RunMessage, RunRecord
from nexusgw_services.runs.store import RunStore


def accept(what: str, value: Any) -> bytes:
    """A caller's value as JSON, or a 400."""
    try:
        limits.check_size(what, data := PLAIN.write_as_read(value), limits.BODY_BYTES)
    except FinalError as error:
        raise bad_request(str(error)) from None
    return data


class Execute(OperationHandler[ExecuteRequest, Any]):
    def __init__(
        self, host: Host, store: RunStore, bodies: Bodies, handlers: Handlers, keys: ConcurrencyKeys
    ) -> None:
        self._host = host
        self._store = store
        self._bodies = bodies
        self._handlers = handlers
        self._keys = keys

    async def check(self, request: ExecuteRequest | None) -> None:
        if request is None:
            raise bad_request("This operation needs an input. handler: required, but missing.")
        if request.run_id is not None and await self._store.named(request.run_id):
            return  # This request makes no run, and a merge brings no payload.
        accept("The payload", request.payload)
        await self._handlers.check(request.handler, request.payload)
        await self._key(request)
        if _start_at(request) > self._store.now() + limits.LONGEST_DAYS * 86_400_000:
            raise bad_request(f"startAt must be at most {limits.LONGEST_DAYS:,} days from now.")

    async def start(
        self, ctx: StartOperationContext, input: ExecuteRequest
    ) -> StartOperationResultAsync:
        operation = self._host.operation()
        run_id = input.run_id or operation.token
        while (run := await self._store.named(run_id)) is None:
            if await self._store.insert(new := await self._new(run_id, operation, input)):
                if new.run.concurrency_key is not None:
                    await self._keys.line_up(new.run.concurrency_key)
                return StartOperationResultAsync(str(operation.id))
        # An earlier attempt of this operation made it, or it is a dead letter's, or a stranger's.
        await self._store.change(run, lambda run, now: rules.merge(run, now, operation))
        if await self._store.of_operation(operation.id) is None:
            raise conflict(
                f"There is already a run {quoted(run_id)}. Choose another runId or, to wait for "
                "that run, send the request ID that started it."
            )
        return StartOperationResultAsync(str(operation.id))

    async def cancel(self, ctx: CancelOperationContext, token: str) -> None:
        await self._store.change(await self._store.of_operation(int(token)), rules.request_cancel)

    async def _key(self, request: ExecuteRequest) -> str | None:
        """A key that the handler's author has set is a promise, which no caller can lift."""
        if (template := await self._handlers.key_template(request.handler)) is None:
            return request.concurrency_key
        payload = make_payload(JSON, accept("The payload", request.payload))
        key = fill_in(template, payload, "the run's concurrency key")
        if request.concurrency_key not in (None, key):
            raise bad_request(
                f"Handler {quoted(request.handler)} sets its own concurrency key, {template}. "
                "Leave out concurrencyKey."
            )
        return key

    async def _new(self, run_id: str, operation: Operation, request: ExecuteRequest) -> RunChange:
        payload = await self._bodies.seal(accept("The payload", request.payload))
        timeout = await self._handlers.timeout(request.handler)
        now, retry = self._store.now(), request.retry or RetryPolicy()
        longest = retry.max_delay
        if "max_delay" not in retry.model_fields_set:  # A default must not cut what was asked for.
            longest = max(longest, retry.initial_delay)
        run = RunRecord(
            number=operation.id,
            id=run_id,
            handler=request.handler,
            caller=operation.caller,
            retry=RetrySchedule(
                retry.max_attempts,
                round(retry.initial_delay * 1000),
                round(longest * 1000),
                retry.multiplier,
            ),
            timeout=timeout,
            retention=operation.terms.retention,
            tags=request.tags or {},
            concurrency_key=await self._key(request),
            created_at=now,
            updated_at=now,
            operation_id=operation.id,
            token=operation.token,
            not_before=_start_at(request),
        )
        entry = Entry(kind="payload", key="payload", body=payload)
        return RunChange(run, (entry,), message=RunMessage("start", operation.id))


def _start_at(request: ExecuteRequest) -> int:
    return max(round(request.start_at.timestamp() * 1000), 0) if request.start_at else 0
