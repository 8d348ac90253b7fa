"""Running a stock handler as a Temporal worker would."""

import asyncio
import copy
import dataclasses
import inspect
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Self, cast

import nexusrpc
from nexusrpc import HandlerError, HandlerErrorType
from nexusrpc.handler import (
    CancelOperationContext,
    StartOperationContext,
    StartOperationResultAsync,
    StartOperationResultSync,
)
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.converter import DataConverter, WorkflowSerializationContext
from temporalio.exceptions import CancelledError

from nexusgw.app.app import App
from nexusgw.app.caller import Caller, current_caller
from nexusgw.base.log import log_fault
from nexusgw.base.offload import offload
from nexusgw.base.settings import SetupError
from nexusgw.ledger.identifiers import downstream_id
from nexusgw.ledger.records import Operation, Outcome, Route, Started, Workflow
from nexusgw.payloads.codec import Codec
from nexusgw.payloads.inputs import BuiltInConverter, with_checks
from nexusgw.protocol.errors import (
    NotReached,
    OutcomeUnknown,
    not_found,
    not_implemented,
    unavailable,
    unknown_name,
)
from nexusgw.protocol.failures import payloads_in
from nexusgw.registry.replicas import Offer, Replicas
from nexusgw.targets.backed import WorkflowBacked
from nexusgw.targets.python import backing
from nexusgw.targets.python.encoding import encode_patiently
from nexusgw.targets.python.exceptions import as_worker_would, to_failure
from nexusgw.targets.python.handlers import (
    awaitable,
    check_workflows,
    collect,
    workflow_types,
)
from nexusgw.targets.python.hosted import Hosted
from nexusgw.targets.python.threads import Threads
from nexusgw.targets.target import (
    Call,
    Cancellation,
    Finished,
    Retry,
    Signature,
    StartResult,
)
from nexusgw.temporal import sdk
from nexusgw.temporal.connection import Temporal
from nexusgw.temporal.workflows import Workflows

_FOREIGN_CANCEL_SECONDS = 10  # As long as Temporal waits for the answer.
_NEEDS_TEMPORAL = "This operation needs Temporal. Start the gateway with --temporal."


class PythonTarget(WorkflowBacked):
    def __init__(
        self,
        app: App,
        built_in: Sequence[object],
        temporal: Temporal,
        task_queue: str,
        input_checks: Mapping[str, Callable[[Any], Awaitable[None]]],
        replicas: Replicas,
    ) -> None:
        sdk.check()
        check_workflows(app.handlers, app.workflows)
        options = app.worker_options
        self._threads = Threads(options.get("nexus_task_executor"))
        executor = self._threads.executor
        self._middleware = [*sdk.as_middleware(options.get("interceptors", ())), *app.middleware]
        theirs = collect(app.handlers, executor).service_handlers
        ours = collect(built_in, executor).service_handlers
        self._built_in = set(ours)
        if clash := self._built_in & set(theirs):
            raise SetupError(f"The service name {min(clash)!r} is the gateway's own. Rename yours.")
        self.services = {**theirs, **ours}
        self._input_checks = input_checks
        self._replicas = replicas
        self._instances = [*app.handlers, *built_in]
        self._converter = with_checks(app.data_converter or DataConverter.default)
        self._converter_for = lru_cache(maxsize=1024)(self._with_context)
        self._codec_for = lru_cache(maxsize=1024)(lambda route: Codec(self._converter_for(route)))
        self._hosted = lru_cache(maxsize=1024)(self._host)
        self._temporal = temporal
        self.workflows = Workflows(temporal)
        self._task_queue = task_queue
        self._registered = workflow_types(app.workflows)
        client = temporal.client if temporal.configured else cast(Client, _NoTemporal())
        self._worker = sdk.WorkerStandIn(client, temporal.namespace, task_queue)

    def app_only(self) -> Self:
        """The same target, for an endpoint that does not serve the built-in services."""
        view = copy.copy(self)
        view.services = {name: s for name, s in self.services.items() if name not in self._built_in}
        return view

    def hosts(self, route: Route) -> bool:
        service = self.services.get(route.service)
        return service is not None and (
            route.operation in service.operation_handlers or sdk.has_dynamic_handler(service)
        )

    def offer(self) -> Offer:
        return {
            name: None if sdk.has_dynamic_handler(service) else sorted(service.operation_handlers)
            for name, service in self.services.items()
        }

    async def check(self, route: Route) -> None:
        if not self.hosts(route):
            is_hidden = route.service in self._built_in and route.service not in self.services
            if not is_hidden and await self._replicas.any_hosts(route.service, route.operation):
                raise unavailable("Only other replicas host this operation. Try again.")
            if (service := self.services.get(route.service)) is None:
                raise unknown_name("service", route.service, self.services)
            raise unknown_name("operation", route.operation, service.operation_handlers)
        if not self._temporal.configured and self.starts_workflow(route):
            raise not_implemented(_NEEDS_TEMPORAL)

    async def describe(self) -> list[Signature]:
        # The docstring is read from the method: the SDK keeps one for all handlers of a kind.
        return [
            Signature(
                service.name,
                name,
                inspect.cleandoc(getattr(instance, definition.method_name).__doc__ or ""),
                definition.input_type,
                definition.output_type,
                self.starts_workflow(Route("", "", service.name, name)),
            )
            for instance in self._instances
            if (service := nexusrpc.get_service_definition(type(instance)))
            if service.name in self.services
            for name, definition in service.operation_definitions.items()
        ]

    def starts_workflow(self, route: Route) -> bool:
        service = self.services.get(route.service)
        handler = service and service.operation_handlers.get(route.operation)
        return isinstance(handler, sdk.WorkflowRunHandler)

    def codec(self, route: Route, workflow: Workflow | None = None) -> Codec:
        if workflow is None:
            return self._codec_for(route)
        context = WorkflowSerializationContext(
            namespace=workflow.namespace, workflow_id=workflow.id
        )
        return Codec(self._converter.with_context(context))

    async def prepare(self, route: Route, decoded: Payload, caller: Caller) -> Any:
        hosted = self._hosted(route)
        value = await offload(caller, len(decoded.data), lambda: hosted.read(decoded, caller))
        if check := self._input_checks.get(f"{route.service}/{route.operation}"):
            await check(value)
        return value

    async def start(self, call: Call) -> StartResult:
        operation, route = call.operation, call.operation.route
        hosted = self._hosted(route)
        ctx = StartOperationContext(
            service=route.service,
            operation=route.operation,
            headers=call.headers,
            task_cancellation=call.cancellation,
            request_deadline=_deadline(operation.terms.handler_timeout / 1000),
            request_id=downstream_id(operation),
            callback_url=call.inbox_url,
            inbound_links=list(call.links),
        )
        registered = None if route.service in self._built_in else self._registered
        state = backing.Backing(
            call, self._temporal, ctx.outbound_links, self._task_queue, registered
        )
        backing.starting.set(state)
        current_caller.set(operation.caller)
        self._worker.enter(ctx, route.called_as or route.endpoint)
        try:
            result = await hosted.handler(ctx).start(ctx, call.value)
            if isinstance(result, StartOperationResultAsync):
                return Started(str(result.token), tuple(ctx.outbound_links), state.workflow)
            if not isinstance(result, StartOperationResultSync):
                raise TypeError(f"start returned {type(result)}, not a StartOperationResult")
        except NotReached:
            raise
        except BaseException as error:
            _raise_if_interrupted(error)
            call.dispatch.returned = True
            return await self._failed(route, error)
        call.dispatch.returned = True
        try:
            payload = hosted.write(result.value, operation.form)
        except Exception as error:  # A worker would run the handler again, and pay twice.
            reference = log_fault("A handler's result could not be converted", error)
            raise OutcomeUnknown(
                f"its handler succeeded, but the result could not be converted ({reference})"
            ) from None
        if self._codec_for(route).in_use:
            payload = await encode_patiently(self.codec(route), payload)
        return Finished(Outcome.success(payload), tuple(ctx.outbound_links))

    async def cancel(self, operation: Operation) -> None:
        assert operation.cancel is not None
        assert operation.target_token is not None
        if operation.workflow is not None:
            await self._temporal.connected()
            backing.canceling.set(operation.workflow)
        elif operation.route.service in self._built_in and self.starts_workflow(operation.route):
            return  # It started no workflow of its own, but shares one, which goes on.
        headers, seconds = operation.cancel.headers, operation.terms.handler_timeout / 1000
        await self._cancel(
            operation.route, operation.caller, operation.target_token, headers, seconds
        )

    async def cancel_foreign(
        self, route: Route, caller: Caller, token: str, headers: dict[str, str]
    ) -> None:
        if route.service in self._built_in:  # No worker has ever served these.
            raise not_found("No operation has this token. It may have passed out of retention.")
        await self.check(route)
        async with asyncio.timeout(_FOREIGN_CANCEL_SECONDS):
            await self._cancel(route, caller, token, headers, _FOREIGN_CANCEL_SECONDS)

    def announce_shutdown(self) -> None:
        self._worker.announce_shutdown()

    async def _cancel(
        self, route: Route, caller: Caller, token: str, headers: dict[str, str], seconds: float
    ) -> None:
        ctx = CancelOperationContext(
            service=route.service,
            operation=route.operation,
            headers=headers,
            task_cancellation=Cancellation(),
            request_deadline=_deadline(seconds),
        )
        current_caller.set(caller)
        self._worker.enter(ctx, route.called_as or route.endpoint)
        try:
            await self._hosted(route).handler(ctx).cancel(ctx, token)
        except BaseException as error:
            _raise_if_interrupted(error)
            mapped = as_worker_would(error)
            if isinstance(mapped, HandlerError):
                raise mapped from None
            raise HandlerError(mapped.message, type=HandlerErrorType.BAD_REQUEST) from None

    async def _failed(self, route: Route, error: BaseException) -> StartResult:
        mapped = as_worker_would(error)
        failure = to_failure(mapped, self._converter_for(route))
        for payload in payloads_in(failure):
            payload.CopyFrom(await encode_patiently(self.codec(route), payload))
        if isinstance(mapped, HandlerError) and mapped.retryable:
            return Retry(failure, certain=mapped is error)
        canceled = isinstance(mapped, CancelledError)
        return Finished(Outcome.of_failure(failure, "canceled" if canceled else "failed"))

    def _host(self, route: Route) -> Hosted:
        service = self.services[route.service]
        return Hosted(
            awaitable(service.get_operation_handler(route.operation), self._threads),
            # The app's middleware is for the app's handlers. Built-in ones check keys themselves.
            () if route.service in self._built_in else self._middleware,
            service.service.operation_definitions.get(route.operation),
            self._converter_for(route),
        )

    def _with_context(self, route: Route) -> DataConverter:
        converter = self._converter
        if route.service in self._built_in:  # The app's codec applies, but not its types.
            converter = dataclasses.replace(converter, payload_converter_class=BuiltInConverter)
        return sdk.converter_for_operation(
            converter, route.called_as or route.endpoint, route.service, route.operation
        )


class _NoTemporal:
    def __getattr__(self, name: str) -> Any:
        raise not_implemented(_NEEDS_TEMPORAL)


def _deadline(seconds: float) -> datetime:
    return datetime.fromtimestamp(time.time() + seconds, UTC)


def _raise_if_interrupted(error: BaseException) -> None:
    """Tell the gateway's own cancellation of this task from one that a handler let escape."""
    task = asyncio.current_task()
    if isinstance(error, GeneratorExit) or (
        isinstance(error, asyncio.CancelledError) and task and task.cancelling()
    ):
        raise error
