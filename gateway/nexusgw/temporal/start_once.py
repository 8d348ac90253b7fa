"""Starting an operation's workflow at most once, whoever crashes or stalls.

Temporal deduplicates a start by its request ID, but only against the latest run. A stale owner
that wakes after the workflow has continued as new and closed would start it again. So:

1. The workflow ID is committed first, and every later attempt is held to it.
2. The first try refuses any used ID. Only if the run in the way is not this operation's does a
   second try follow, with the policies that were asked for.
"""

from collections.abc import Awaitable, Callable

from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.ledger.records import Operation, Workflow
from nexusgw.temporal.connection import RPC_TIMEOUT
from nexusgw.temporal.workflows import Workflows, adopted, is_ours

Intend = Callable[[Workflow | None], Awaitable[None]]
"""Commits the workflow that is about to be started, or that none was."""
Launch = Callable[[Workflow, bool], Awaitable[Workflow]]
"""Starts the workflow, refusing a used ID if told to, and returns it with its run filled in."""

_REFUSALS = {
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.FAILED_PRECONDITION,
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
}


async def start_once(
    workflows: Workflows, operation: Operation, wanted: Workflow, intend: Intend, launch: Launch
) -> Workflow:
    inherited = operation.workflow
    intent = inherited or wanted
    await intend(intent)
    try:
        try:
            return await launch(intent, True)
        except WorkflowAlreadyStartedError:
            run = await workflows.describe(intent)
            if run is not None and is_ours(run, operation):
                return adopted(run, operation, intent)
        return await launch(intent, False)
    except (WorkflowAlreadyStartedError, RPCError) as error:
        refused = not isinstance(error, RPCError) or error.status in _REFUSALS
        if refused and inherited is None:
            await intend(None)  # Nothing started, so the handler may choose another ID.
        raise


async def start_workflow(
    client: Client, request: api.StartWorkflowExecutionRequest, metadata: dict[str, str]
) -> api.StartWorkflowExecutionResponse:
    """The bare RPC. Like the SDK's own start, it raises `WorkflowAlreadyStartedError`."""
    try:
        return await client.workflow_service.start_workflow_execution(
            request, retry=True, metadata=metadata, timeout=RPC_TIMEOUT
        )
    except RPCError as error:
        if error.status == RPCStatusCode.ALREADY_EXISTS:
            raise WorkflowAlreadyStartedError(request.workflow_id, "") from None
        raise
