"""Every private name of the Temporal SDK that the gateway touches, and all that differs by version.

`temporalio.nexus` works only inside a context that a worker sets up, and offers no public way to
do it. Any release may move these names, so they are looked up rather than imported, and `check`
tells which are gone before the gateway starts.
"""

import asyncio
import inspect
import pkgutil
import threading
from collections.abc import Callable, Sequence
from typing import Any, cast

import temporalio
from nexusrpc import Link
from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandlerMiddleware,
    StartOperationContext,
)
from temporalio.api.common.v1 import Link as TemporalLink
from temporalio.client import Client, WorkflowHandle
from temporalio.converter import DataConverter
from temporalio.runtime import Runtime
from temporalio.worker import Interceptor

from nexusgw.base.settings import SetupError

NEWEST_TESTED = "1.38"

_VERSION = tuple(map(int, temporalio.__version__.split(".")[:2]))
_missing: list[str] = []


def _find(name: str, arguments: str = "", since: tuple[int, int] = (0, 0)) -> Any:
    """What `temporalio` has under that name, provided that it takes those arguments."""
    if since > _VERSION:
        return None
    try:
        found = pkgutil.resolve_name(f"temporalio.{name}")
        inspect.signature(found).bind(**dict.fromkeys(arguments.split()))
    except (ImportError, AttributeError, TypeError):
        _missing.append(f"temporalio.{name}({', '.join(arguments.split())})")
        return None
    return found


def check() -> None:
    if _missing:
        raise SetupError(
            f"temporalio {temporalio.__version__} lacks what nexusgw needs: {'; '.join(_missing)}. "
            f"Upgrade nexusgw, or install temporalio=={NEWEST_TESTED}.*."
        )


_CONTEXTS = "nexus._operation_context"
_CONTEXT_FIELDS = "client info nexus_context _runtime_metric_meter _worker_shutdown_event"
_INFO_FIELDS = "endpoint namespace task_queue"
if _VERSION >= (1, 38):
    _INFO_FIELDS += " service operation request_id"
_BACKING = "backing" if _VERSION >= (1, 32) else "backing_workflow"

_Info = _find("nexus.Info", _INFO_FIELDS)
_StartContext = _find(f"{_CONTEXTS}._TemporalStartOperationContext", _CONTEXT_FIELDS)
_CancelContext = _find(f"{_CONTEXTS}._TemporalCancelOperationContext", _CONTEXT_FIELDS)
_find(f"{_CONTEXTS}._TemporalStartOperationContext.set", "self")
_find(f"{_CONTEXTS}._TemporalCancelOperationContext.set", "self")
_Event = _find("common._CompositeEvent", "thread_event async_event")
_Middleware = _find("worker._nexus._NexusMiddlewareForInterceptors", "interceptors")
_transfer_type = _find("converter._payload_converter._get_transfer_type_converter", "value_type")
_workflow_definition = _find("workflow._Definition.from_class", "cls")
_NexusSerializationContext = _find(
    "converter.NexusSerializationContext", "endpoint service operation", since=(1, 33)
)
if not hasattr(WorkflowHandle(cast(Client, None), ""), "_start_workflow_response"):
    _missing.append("temporalio.client.WorkflowHandle._start_workflow_response")

is_backing_start: Callable[[], bool] = _find(f"{_CONTEXTS}._in_nexus_{_BACKING}_start_context")
"""Whether the workflow being started is the one that will give the operation its outcome."""

temporal_link: Callable[[Link], TemporalLink | None] = _find(
    "nexus._link_conversion.nexus_link_to_temporal_link", "nexus_link"
)
"""None for a link that Temporal does not know."""

WorkflowRunHandler: type = _find("nexus._operation_handlers.WorkflowRunOperationHandler", "start")
"""What `@workflow_run_operation` makes."""

LazyInput = _find(
    "worker._nexus._NexusPayloadSerializer", "data_converter payload decoded", since=(1, 38)
)
"""What interceptors expect behind the input of a dynamic operation. Older SDKs have none."""


class WorkerStandIn:
    """What a worker would give to the handlers that it runs."""

    def __init__(self, client: Client, namespace: str, task_queue: str) -> None:
        self._client = client
        self._namespace = namespace
        self._task_queue = task_queue
        self._meter = Runtime.default().metric_meter
        self._shutdown = _Event(thread_event=threading.Event(), async_event=asyncio.Event())

    def enter(self, ctx: StartOperationContext | CancelOperationContext, endpoint: str) -> None:
        """Make `temporalio.nexus` work for the rest of the current task."""
        kind = _StartContext if isinstance(ctx, StartOperationContext) else _CancelContext
        kind(
            client=self._client,
            info=lambda: self._info(ctx, endpoint),
            nexus_context=ctx,
            _runtime_metric_meter=self._meter,
            _worker_shutdown_event=self._shutdown,
        ).set()

    def announce_shutdown(self) -> None:
        self._shutdown.set()

    def _info(self, ctx: StartOperationContext | CancelOperationContext, endpoint: str) -> object:
        known = {
            "endpoint": endpoint,
            "namespace": self._namespace,
            "task_queue": self._task_queue,
            "service": ctx.service,
            "operation": ctx.operation,
            "request_id": getattr(ctx, "request_id", None),
        }
        return _Info(**{name: known[name] for name in _INFO_FIELDS.split()})


def as_middleware(interceptors: Sequence[Interceptor]) -> list[OperationHandlerMiddleware]:
    return [_Middleware(interceptors)] if interceptors else []


def converter_for_operation(
    converter: DataConverter, endpoint: str, service: str, operation: str
) -> DataConverter:
    """The converter that a worker would use. Before 1.33 it is not told the operation."""
    if _NexusSerializationContext is None:
        return converter
    return converter.with_context(
        _NexusSerializationContext(endpoint=endpoint, service=service, operation=operation)
    )


def has_dynamic_handler(service: object) -> bool:
    """Whether it takes operations of any name, which is possible from nexus-rpc 1.6."""
    return getattr(service, "dynamic_handler", None) is not None


def has_transfer_type(hint: object) -> bool:
    """Whether the SDK turns it into another type before any converter sees it."""
    return _transfer_type(hint) is not None


def began_new_run(handle: WorkflowHandle[Any, Any]) -> bool:
    response = handle._start_workflow_response
    return response is not None and response.started


def workflow_type(cls: type) -> str | None:
    """None for a dynamic workflow, and for a class that is no workflow."""
    definition = _workflow_definition(cls)
    return definition.name if definition else None
