"""Every private name of the Temporal SDK that the gateway touches.

`temporalio.nexus` works only inside a context that a worker sets up, and offers no public way to
do it. The SDK's version is bounded for this module's sake, and a test pins each name.
"""

import asyncio
import threading
from collections.abc import Sequence
from typing import Any

from nexusrpc.handler import (
    CancelOperationContext,
    OperationHandlerMiddleware,
    StartOperationContext,
)
from temporalio import nexus, workflow
from temporalio.client import Client, WorkflowHandle
from temporalio.common import _CompositeEvent
from temporalio.converter._payload_converter import _get_transfer_type_converter
from temporalio.nexus._link_conversion import nexus_link_to_temporal_link
from temporalio.nexus._operation_context import (
    _in_nexus_backing_start_context,
    _TemporalCancelOperationContext,
    _TemporalStartOperationContext,
)
from temporalio.nexus._operation_handlers import WorkflowRunOperationHandler
from temporalio.runtime import Runtime
from temporalio.worker import Interceptor
from temporalio.worker._nexus import _NexusMiddlewareForInterceptors, _NexusPayloadSerializer

temporal_link = nexus_link_to_temporal_link
"""None for a link that Temporal does not know."""

WorkflowRunHandler = WorkflowRunOperationHandler
"""What `@workflow_run_operation` makes."""

LazyInput = _NexusPayloadSerializer
"""What interceptors expect behind the input of a dynamic operation."""


class WorkerStandIn:
    """What a worker would give to the handlers that it runs."""

    def __init__(self, client: Client, namespace: str, task_queue: str) -> None:
        self._client = client
        self._namespace = namespace
        self._task_queue = task_queue
        self._meter = Runtime.default().metric_meter
        self._shutdown = _CompositeEvent(
            thread_event=threading.Event(), async_event=asyncio.Event()
        )

    def enter(self, ctx: StartOperationContext | CancelOperationContext, endpoint: str) -> None:
        """Make `temporalio.nexus` work for the rest of the current task."""
        starting = isinstance(ctx, StartOperationContext)
        kind: Any = _TemporalStartOperationContext if starting else _TemporalCancelOperationContext
        kind(
            client=self._client,
            info=lambda: nexus.Info(
                endpoint=endpoint,
                namespace=self._namespace,
                task_queue=self._task_queue,
                service=ctx.service,
                operation=ctx.operation,
                request_id=getattr(ctx, "request_id", None),
            ),
            nexus_context=ctx,
            _runtime_metric_meter=self._meter,
            _worker_shutdown_event=self._shutdown,
        ).set()

    def announce_shutdown(self) -> None:
        self._shutdown.set()


def as_middleware(interceptors: Sequence[Interceptor]) -> list[OperationHandlerMiddleware]:
    return [_NexusMiddlewareForInterceptors(interceptors)] if interceptors else []


def has_transfer_type(hint: object) -> bool:
    """Whether the SDK turns it into another type before any converter sees it."""
    return _get_transfer_type_converter(hint) is not None


def is_backing_start() -> bool:
    """Whether the workflow being started is the one that will give the operation its outcome."""
    return _in_nexus_backing_start_context()


def began_new_run(handle: WorkflowHandle[Any, Any]) -> bool:
    response = handle._start_workflow_response
    return response is not None and response.started


def workflow_type(cls: type) -> str | None:
    """None for a dynamic workflow, and for a class that is no workflow."""
    definition = workflow._Definition.from_class(cls)
    return definition.name if definition else None
