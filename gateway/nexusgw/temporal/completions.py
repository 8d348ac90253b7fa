"""Giving Temporal the outcome of a polled call, after the call was answered with a token.

Temporal has no RPC for that. But it delivers a workflow's ending to the callbacks that the workflow
was started with. So the gateway starts a *completion workflow* with the caller's callback, and at
once ends it with the outcome.

No workflow code runs. The start returns the first workflow task, and one command closes it. If
that task is not returned, or its taker dies, it is polled for. The workflow's type and input say
how it must end, so any gateway in the namespace can close any of them.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from google.protobuf.duration_pb2 import Duration
from nexusrpc import Link
from temporalio.api.command.v1 import Command
from temporalio.api.common import v1 as common
from temporalio.api.enums.v1 import CallbackState, CommandType, WorkflowIdReusePolicy
from temporalio.api.failure.v1 import Failure
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflow.v1 import CallbackInfo
from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.base.tasks import Tasks
from nexusgw.ledger.deliveries import TryResult
from nexusgw.ledger.records import ClosedState, Delivery
from nexusgw.protocol.content import PROTO, make_payload
from nexusgw.protocol.errors import STATUS
from nexusgw.temporal import sdk
from nexusgw.temporal.connection import LONG_POLL_TIMEOUT, RPC_TIMEOUT, Temporal
from nexusgw.temporal.workflows import COMPLETION_QUEUE

_TYPE_PREFIX = "nexusgw."
_TASK_TIMEOUT = Duration(seconds=3)
_POLLS = 32
_FIRST_PAUSE_SECONDS = 0.1
_HANDLER_ERROR = re.compile(r"handler error \((\w+)\)")


class Completions:
    def __init__(self, temporal: Temporal) -> None:
        self._temporal = temporal
        self.polls = Tasks()

    async def deliver(
        self,
        delivery: Delivery,
        token: str,
        state: ClosedState,
        value: common.Payload | Failure,
        links: Sequence[Link],
    ) -> TryResult:
        """Waits until Temporal has given the caller the outcome. Safe to cancel and to repeat."""
        client = await self._temporal.connected()
        request = _start_request(client, delivery, token, state, value, links)
        try:
            await self._start_and_close(client, request)
            return _result_of(await self._ended_callback(client, request.workflow_id))
        except RPCError as error:
            text = f"Temporal answered {error.status.name}: {error.message[:200]}"
            return TryResult(text, 400 if error.status == RPCStatusCode.INVALID_ARGUMENT else None)

    async def _start_and_close(
        self, client: Client, request: api.StartWorkflowExecutionRequest
    ) -> None:
        try:
            reply = await client.workflow_service.start_workflow_execution(
                request, retry=True, timeout=RPC_TIMEOUT
            )
        except RPCError as error:
            if error.status != RPCStatusCode.ALREADY_EXISTS:
                raise
        else:
            if reply.HasField("eager_workflow_task"):
                await _close(client, reply.eager_workflow_task)
                return
        if len(self.polls) < _POLLS:
            self.polls.spawn(_close_next(client))

    async def _ended_callback(self, client: Client, workflow_id: str) -> CallbackInfo:
        request = api.DescribeWorkflowExecutionRequest(
            namespace=client.namespace, execution=common.WorkflowExecution(workflow_id=workflow_id)
        )
        pause = _FIRST_PAUSE_SECONDS
        while True:
            await asyncio.sleep(pause)
            run = await client.workflow_service.describe_workflow_execution(
                request, retry=True, timeout=RPC_TIMEOUT
            )
            [callback] = run.callbacks
            if callback.state in (
                CallbackState.CALLBACK_STATE_SUCCEEDED,
                CallbackState.CALLBACK_STATE_FAILED,
            ):
                return callback
            pause *= 2


def _start_request(
    client: Client,
    delivery: Delivery,
    token: str,
    state: ClosedState,
    value: common.Payload | Failure,
    links: Sequence[Link],
) -> api.StartWorkflowExecutionRequest:
    # A failure that goes in the place of a refused outcome needs a workflow of its own.
    suffix = "-undeliverable" if delivery.undeliverable else ""
    if isinstance(value, Failure):
        value = make_payload(PROTO, value.SerializeToString(), Failure.DESCRIPTOR.full_name)
    headers = {**delivery.callback.headers, "nexus-operation-token": token}
    callback = common.Callback(
        nexus=common.Callback.Nexus(url=delivery.callback.url, header=headers),
        links=filter(None, map(sdk.temporal_link, links)),
    )
    return api.StartWorkflowExecutionRequest(
        namespace=client.namespace,
        identity=client.identity,
        workflow_id=f"nexusgw-completion/{delivery.ref}{suffix}",
        workflow_id_reuse_policy=WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
        workflow_type=common.WorkflowType(name=_TYPE_PREFIX + state),
        task_queue=TaskQueue(name=COMPLETION_QUEUE),
        workflow_task_timeout=_TASK_TIMEOUT,
        input=common.Payloads(payloads=[value]),
        completion_callbacks=[callback],
        request_eager_execution=True,
    )


async def _close_next(client: Client) -> None:
    """The task may be another delivery's. Each that lacks one polls once, so all are taken."""
    request = api.PollWorkflowTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=COMPLETION_QUEUE),
        identity=client.identity,
    )
    with suppress(RPCError):  # The delivery's next try polls again.
        task = await client.workflow_service.poll_workflow_task_queue(
            request, timeout=LONG_POLL_TIMEOUT
        )
        if task.task_token:
            await _close(client, task)


async def _close(client: Client, task: api.PollWorkflowTaskQueueResponse) -> None:
    started = task.history.events[0].workflow_execution_started_event_attributes
    request = api.RespondWorkflowTaskCompletedRequest(
        namespace=client.namespace,
        identity=client.identity,
        task_token=task.task_token,
        commands=[_ending(started.workflow_type.name.removeprefix(_TYPE_PREFIX), started.input)],
    )
    await client.workflow_service.respond_workflow_task_completed(
        request, retry=True, timeout=RPC_TIMEOUT
    )


def _ending(state: str, input: common.Payloads) -> Command:
    if state == "succeeded":
        command = Command(command_type=CommandType.COMMAND_TYPE_COMPLETE_WORKFLOW_EXECUTION)
        command.complete_workflow_execution_command_attributes.result.CopyFrom(input)
        return command
    failure = Failure.FromString(input.payloads[0].data)
    if state == "failed":
        command = Command(command_type=CommandType.COMMAND_TYPE_FAIL_WORKFLOW_EXECUTION)
        command.fail_workflow_execution_command_attributes.failure.CopyFrom(failure)
        return command
    # A canceled workflow has details, but no message and no cause.
    command = Command(command_type=CommandType.COMMAND_TYPE_CANCEL_WORKFLOW_EXECUTION)
    command.cancel_workflow_execution_command_attributes.SetInParent()
    if (info := failure.canceled_failure_info).HasField("details"):
        command.cancel_workflow_execution_command_attributes.details.CopyFrom(info.details)
    return command


def _result_of(callback: CallbackInfo) -> TryResult:
    """Temporal keeps only the text of the handler error that its own delivery was given."""
    if callback.state == CallbackState.CALLBACK_STATE_SUCCEEDED:
        return TryResult("Temporal delivered it", 200)
    text = callback.last_attempt_failure.message[:200]
    found = _HANDLER_ERROR.search(text)
    kind = found[1] if found else ""
    return TryResult(text, STATUS.get(kind), final=True, caller_gone=kind == "NOT_FOUND")
