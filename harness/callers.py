"""A real caller workflow, which makes whatever Nexus call it is told to."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.api.enums.v1 import EventType
from temporalio.client import WorkflowFailureError
from temporalio.common import RawValue
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from harness.names import unique


@dataclass
class NexusCall:
    endpoint: str
    service: str
    operation: str
    headers: dict[str, str] = field(default_factory=dict)
    timeouts: dict[str, float] = field(default_factory=dict)


@workflow.defn
class CallOnce:
    """Its result is the operation's. Canceling it cancels the operation, and waits for that."""

    @workflow.run
    async def run(self, call: NexusCall, input: RawValue) -> Any:
        client = workflow.create_nexus_client(service=call.service, endpoint=call.endpoint)
        timeouts = {f"{name}_timeout": timedelta(seconds=s) for name, s in call.timeouts.items()}
        return await client.execute_operation(
            call.operation, input, output_type=RawValue, headers=call.headers, **timeouts
        )


class Callers:
    def __init__(self, client, task_queue):
        self.client, self.task_queue = client, task_queue

    async def start(self, endpoint, operation, input=None, *, id=None, headers=None, **timeouts):
        """`operation` is `service/operation`. Timeouts are seconds, as `schedule_to_close=2`."""
        call = NexusCall(endpoint, *operation.split("/", 1), headers or {}, timeouts)
        return await self.client.start_workflow(
            "CallOnce", args=[call, input], id=id or unique("caller"), task_queue=self.task_queue
        )

    async def call(self, *args, **options):
        return await (await self.start(*args, **options)).result()


@asynccontextmanager
async def calling(client):
    task_queue, runner = unique("callers"), UnsandboxedWorkflowRunner()
    async with Worker(client, task_queue=task_queue, workflows=[CallOnce], workflow_runner=runner):
        yield Callers(client, task_queue)


async def failure_of(handle):
    """What the caller workflow saw as the cause of its `NexusOperationError`."""
    try:
        result = await handle.result()
    except WorkflowFailureError as error:
        return error.cause.cause or error.cause
    raise AssertionError(f"The operation succeeded: {result!r}")


async def nexus_events(handle):
    """The caller's Nexus events in order, by names such as `SCHEDULED` and `TIMED_OUT`."""
    prefix = "EVENT_TYPE_NEXUS_OPERATION_"
    named = ((EventType.Name(e.event_type), e) for e in (await handle.fetch_history()).events)
    return {name.removeprefix(prefix): event for name, event in named if name.startswith(prefix)}
