"""A client interceptor that sees a handler start or cancel the workflow behind its operation."""

import dataclasses
from collections.abc import Collection
from contextvars import ContextVar
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from nexusrpc import HandlerError, HandlerErrorType, Link
from temporalio import nexus
from temporalio.client import (
    ActivityHandle,
    CancelWorkflowInput,
    Interceptor,
    OutboundInterceptor,
    StartActivityInput,
    StartWorkflowInput,
    WorkflowHandle,
)
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy

from nexusgw.ledger.records import Workflow
from nexusgw.protocol.errors import not_implemented
from nexusgw.targets.target import Call
from nexusgw.temporal import sdk, workflows
from nexusgw.temporal.connection import Temporal
from nexusgw.temporal.start_once import start_once
from nexusgw.temporal.workflows import Workflows


class Backing(Struct):
    """The workflow start of one attempt, if its handler makes one."""

    call: Call
    temporal: Temporal
    links: list[Link]
    task_queue: str
    registered: Collection[str] | None
    """The workflow types on that task queue, or None if any may be."""
    workflow: Workflow | None = None


starting: ContextVar[Backing] = ContextVar("nexusgw.starting")
canceling: ContextVar[Workflow] = ContextVar("nexusgw.canceling")


class BackingInterceptor(Interceptor):
    def intercept_client(self, next: OutboundInterceptor) -> OutboundInterceptor:
        return _Outbound(next)


class _Outbound(OutboundInterceptor):
    async def start_workflow(self, input: StartWorkflowInput) -> WorkflowHandle[Any, Any]:
        backing = starting.get(None)
        if backing is None or not sdk.is_backing_start():
            return await super().start_workflow(input)
        _check(backing, input)
        client, operation = await backing.temporal.connected(), backing.call.operation
        memo = {**(input.memo or {}), workflows.MARK: workflows.mark(operation)}
        handle: WorkflowHandle[Any, Any] | None = None

        async def launch(intent: Workflow, refuse_used_id: bool) -> Workflow:
            nonlocal handle
            marked = dataclasses.replace(input, id=intent.id, memo=memo)
            if refuse_used_id and input.start_signal is None:  # Signal-with-start cannot refuse.
                marked.id_reuse_policy = WorkflowIDReusePolicy.REJECT_DUPLICATE
                marked.id_conflict_policy = WorkflowIDConflictPolicy.FAIL
            handle = await self.next.start_workflow(marked)
            first_run_id, began = handle.first_execution_run_id, sdk.began_new_run(handle)
            if not began and (run := await known.describe(intent, handle.result_run_id)):
                first_run_id = run.workflow_execution_info.first_run_id
            return replace(
                intent, run_id=handle.result_run_id, first_run_id=first_run_id, started_here=began
            )

        known = Workflows(backing.temporal)
        wanted = Workflow(client.namespace, input.id, intended_at=backing.call.began_at)
        workflow = await start_once(known, operation, wanted, backing.call.intend, launch)
        backing.workflow = workflow
        if handle is None:
            backing.links.extend(workflows.started(workflow).links)
        return handle or client.get_workflow_handle(workflow.id)

    async def start_activity(self, input: StartActivityInput) -> ActivityHandle[Any]:
        backing = starting.get(None)
        if backing is not None and backing.call.inbox_url is None and sdk.is_backing_start():
            # It would run, and its caller would wait for ever. The SDK refuses an update itself.
            raise not_implemented(
                "An operation that an activity backs needs the gateway's inbox. Set public_url."
            )
        return await super().start_activity(input)

    async def cancel_workflow(self, input: CancelWorkflowInput) -> None:
        # The SDK's token names only the workflow ID, which a stranger's run may have by now.
        if (workflow := canceling.get(None)) and workflow.id == input.id:
            input.first_execution_run_id = workflow.first_run_id
        await super().cancel_workflow(input)


def _check(backing: Backing, input: StartWorkflowInput) -> None:
    problem = None
    if backing.workflow is not None:
        problem = "A handler may back its operation with one workflow only."
    elif (
        input.task_queue == backing.task_queue
        and backing.registered is not None
        and input.workflow not in backing.registered
    ):
        problem = f"Workflow {input.workflow} is not registered. Add it to App(workflows=...)."
    if problem is not None:
        nexus.logger.error(problem)
        raise HandlerError(problem, type=HandlerErrorType.INTERNAL, retryable_override=False)
