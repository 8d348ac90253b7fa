"""What Temporal knows of an operation's workflow: whether it started, and how it ended."""

import json
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

from nexusrpc import HandlerError, HandlerErrorType
from temporalio.api.common.v1 import Payload, WorkflowExecution
from temporalio.api.enums.v1 import HistoryEventFilterType, TimeoutType
from temporalio.api.errordetails.v1 import NamespaceNotFoundFailure
from temporalio.api.failure.v1 import Failure
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.api.workflowservice import v1 as api
from temporalio.nexus import WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.base.settings import Secret
from nexusgw.ledger.identifiers import downstream_id
from nexusgw.ledger.records import Operation, Outcome, Started, Workflow
from nexusgw.outbound.credentials import authorization
from nexusgw.protocol.content import NULL, json_payload, make_payload
from nexusgw.protocol.errors import OutcomeUnknown, ShutOut
from nexusgw.protocol.failures import canceled_failure, scrub
from nexusgw.protocol.links import workflow_link
from nexusgw.protocol.times import format_time
from nexusgw.temporal.connection import LONG_POLL_TIMEOUT, RPC_TIMEOUT, Temporal

Description = api.DescribeWorkflowExecutionResponse

MARK = "nexusgw.operation"
"""The memo field that says which operation started a workflow."""

COMPLETION_QUEUE = "nexusgw-completions"
"""The task queue of the workflows that only carry an outcome to a caller."""

_CLOCK_SKEW_MS = 5000  # Between the database and Temporal.
_DAY_MS = 86_400_000
_RUNS_SEARCHED = 100
_PAGES_OF_ENDINGS = 20  # Any more are left to the reconciler.
_SHUT_OUT = {
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
}


def mark(operation: Operation) -> Payload:
    """No codec sees it, so any replica can read it. It must not be the token, a secret."""
    return json_payload(downstream_id(operation))


def started(workflow: Workflow) -> Started:
    token = WorkflowHandle[Any](workflow.namespace, workflow.id).to_token()
    link = workflow_link(workflow.namespace, workflow.id, workflow.run_id or "")
    return Started(token, (link,), workflow)


def is_ours(run: Description, operation: Operation) -> bool:
    """Whether the operation started this run or joined it."""
    return (
        _marked_by(run.workflow_execution_info, operation)
        or any(attached.callback.nexus.url.endswith(operation.inbox) for attached in run.callbacks)
        # With no inbox, this is the only trace of a join.
        or downstream_id(operation) in run.workflow_extended_info.request_id_infos
    )


class Workflows:
    def __init__(self, temporal: Temporal, credential: Secret | None = None) -> None:
        self._temporal = temporal
        self._credential = credential

    async def describe(self, workflow: Workflow, run_id: str | None = None) -> Description | None:
        """The given run, or else the latest with the workflow's ID."""
        request = api.DescribeWorkflowExecutionRequest(
            namespace=workflow.namespace, execution=_execution(workflow, run_id)
        )
        run: Description | None = await self._ask(
            lambda service: service.describe_workflow_execution, request
        )
        return run

    async def recover(self, operation: Operation, now: int) -> Workflow | None:
        """The run that an earlier attempt started, or None if it surely started none."""
        intent = operation.workflow
        assert intent is not None
        latest = await self.describe(intent)
        if latest is None:
            if now - intent.intended_at >= await self._retention_ms(intent.namespace):
                raise OutcomeUnknown("its workflow may have run and passed out of retention")
            return None
        if is_ours(latest, operation):
            return adopted(latest, operation, intent)
        start_time = latest.workflow_execution_info.start_time.ToMilliseconds()
        if start_time < intent.intended_at - _CLOCK_SKEW_MS:
            return None  # Nothing has started under this ID since.
        for run_id in await self._runs_of(intent):
            if (run := await self.describe(intent, run_id)) and is_ours(run, operation):
                return adopted(run, operation, intent)
        # The search may lag, so finding nothing proves nothing.
        raise OutcomeUnknown("another run took its workflow ID, and may be hiding its own")

    async def outcome(self, workflow: Workflow) -> Outcome | None:
        """Follow the chain of runs to its end. None while it is running or paused."""
        run_id = workflow.run_id
        if latest := await self.describe(workflow):
            info = latest.workflow_execution_info
            if info.first_run_id == workflow.first_run_id:
                if not info.HasField("close_time"):
                    return None
                run_id = info.execution.run_id
        return await self._follow(workflow, run_id, wait=False)

    async def wait_for_outcome(self, workflow: Workflow) -> Outcome | None:
        """None if it has not ended when Temporal ends the long poll, after about 20 s."""
        return await self._follow(workflow, workflow.run_id, wait=True)

    async def ended_since(self, namespace: str, since: int) -> set[str]:
        """The IDs of workflows that have ended lately. Temporal's index may lag by a moment."""
        # An SQL index takes an open workflow to close in the year 9999, hence the upper bound.
        query = (
            f"CloseTime BETWEEN '{format_time(since)}' AND '{format_time(since + _DAY_MS)}' "
            f"AND ExecutionStatus != 'ContinuedAsNew' AND TaskQueue != '{COMPLETION_QUEUE}'"
        )
        request = api.ListWorkflowExecutionsRequest(
            namespace=namespace, query=query, page_size=1000
        )
        ended: set[str] = set()
        for _ in range(_PAGES_OF_ENDINGS):
            reply = await self._ask(lambda service: service.list_workflow_executions, request)
            ended.update(info.execution.workflow_id for info in reply.executions)
            if not reply.next_page_token:
                break
            request.next_page_token = reply.next_page_token
        return ended

    async def started_by_gateway(self, workflow: Workflow) -> bool:
        if workflow.started_here:
            return True
        run = await self.describe(workflow, workflow.first_run_id) or await self.describe(workflow)
        return run is None or MARK in run.workflow_execution_info.memo.fields

    async def _follow(
        self, workflow: Workflow, run_id: str | None, *, wait: bool
    ) -> Outcome | None:
        while event := await self._last_event(workflow, run_id, wait=wait):
            attributes = getattr(event, event.WhichOneof("attributes") or "", None)
            if not (run_id := getattr(attributes, "new_execution_run_id", None)):
                return _outcome_of(event)
        return None

    async def _last_event(
        self, workflow: Workflow, run_id: str | None, *, wait: bool
    ) -> HistoryEvent | None:
        """It need not be an ending: for a paused run, Temporal gives whatever came last."""
        request = api.GetWorkflowExecutionHistoryRequest(
            namespace=workflow.namespace,
            execution=_execution(workflow, run_id),
            history_event_filter_type=HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT,
            wait_new_event=wait,
        )
        timeout = LONG_POLL_TIMEOUT if wait else RPC_TIMEOUT
        while True:
            reply = await self._ask(lambda s: s.get_workflow_execution_history, request, timeout)
            if reply is None:
                raise OutcomeUnknown("its workflow no longer exists")
            # An archive ignores the filter, and gives the whole history from its first event.
            if not (reply.archived and reply.next_page_token):
                event: HistoryEvent | None = next(reversed(reply.history.events), None)
                return event
            request.next_page_token = reply.next_page_token

    async def _runs_of(self, workflow: Workflow) -> list[str]:
        request = api.ListWorkflowExecutionsRequest(
            namespace=workflow.namespace,
            query=f"WorkflowId = {json.dumps(workflow.id, ensure_ascii=False)}",
            page_size=_RUNS_SEARCHED,
        )
        reply = await self._ask(lambda service: service.list_workflow_executions, request)
        return [info.execution.run_id for info in reply.executions] if reply else []

    async def _retention_ms(self, namespace: str) -> int:
        request = api.DescribeNamespaceRequest(namespace=namespace)
        reply = await self._ask(lambda service: service.describe_namespace, request)
        return reply.config.workflow_execution_retention_ttl.ToMilliseconds() if reply else 0

    async def _ask(
        self,
        method: Callable[[Any], Callable[..., Awaitable[Any]]],
        request: object,
        timeout: timedelta = RPC_TIMEOUT,
    ) -> Any:
        """None if the workflow is not found. A missing namespace says nothing about it."""
        client = await self._temporal.connected()
        try:
            return await method(client.workflow_service)(
                request, metadata=authorization(self._credential), timeout=timeout
            )
        except RPCError as error:
            details = error.grpc_status.details if error.raw_grpc_status else ()
            no_namespace = any(d.Is(NamespaceNotFoundFailure.DESCRIPTOR) for d in details)
            if error.status == RPCStatusCode.NOT_FOUND and not no_namespace:
                return None
            kind = ShutOut if error.status in _SHUT_OUT else HandlerError
            message = f"Temporal could not be asked ({error.status.name})."
            raise kind(message, type=HandlerErrorType.UNAVAILABLE) from error


def adopted(run: Description, operation: Operation, intent: Workflow) -> Workflow:
    info = run.workflow_execution_info
    return Workflow(
        intent.namespace,
        intent.id,
        intent.intended_at,
        run_id=info.execution.run_id,
        first_run_id=info.first_run_id,
        started_here=_marked_by(info, operation),
    )


def _marked_by(info: WorkflowExecutionInfo, operation: Operation) -> bool:
    return MARK in info.memo.fields and info.memo.fields[MARK].data == mark(operation).data


def _execution(workflow: Workflow, run_id: str | None) -> WorkflowExecution:
    return WorkflowExecution(workflow_id=workflow.id, run_id=run_id or "")


def _outcome_of(event: HistoryEvent) -> Outcome | None:
    """To the word what Temporal's own completion would have carried. None if it is no ending."""
    match event.WhichOneof("attributes"):
        case "workflow_execution_completed_event_attributes":
            results = event.workflow_execution_completed_event_attributes.result.payloads
            return Outcome.success(results[0] if results else make_payload(NULL))
        case "workflow_execution_failed_event_attributes":
            failure = scrub(event.workflow_execution_failed_event_attributes.failure)
        case "workflow_execution_canceled_event_attributes":
            failure = canceled_failure("operation canceled")
            if (ended := event.workflow_execution_canceled_event_attributes).HasField("details"):
                failure.canceled_failure_info.details.CopyFrom(ended.details)
            return Outcome.of_failure(failure, "canceled")
        case "workflow_execution_terminated_event_attributes":
            failure = Failure(message="operation terminated")
            failure.terminated_failure_info.SetInParent()
        case "workflow_execution_timed_out_event_attributes":
            failure = Failure(message="operation exceeded internal timeout")
            failure.timeout_failure_info.timeout_type = TimeoutType.TIMEOUT_TYPE_UNSPECIFIED
            failure.timeout_failure_info.SetInParent()
        case _:
            return None
    return Outcome.of_failure(failure)
