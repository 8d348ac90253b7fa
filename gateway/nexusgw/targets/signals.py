"""One attempt at a `workflow` target's operation that is a signal or an update."""

from dataclasses import dataclass

from msgspec.structs import replace
from nexusrpc import HandlerError
from temporalio.api.common.v1 import Payloads, WorkflowExecution
from temporalio.api.enums.v1 import UpdateWorkflowExecutionLifecycleStage as Stage
from temporalio.api.update import v1 as update
from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client
from temporalio.service import RPCError

from nexusgw.ledger.records import Outcome, Workflow
from nexusgw.protocol.content import NULL, make_payload
from nexusgw.protocol.errors import NotReached, not_found, quoted
from nexusgw.protocol.failures import scrub
from nexusgw.protocol.links import workflow_link
from nexusgw.registry.targets import WorkflowOperation
from nexusgw.targets.target import Call, Finished
from nexusgw.temporal.connection import LONG_POLL_TIMEOUT, RPC_TIMEOUT, handler_error_for
from nexusgw.temporal.send_once import send_once
from nexusgw.temporal.start_once import start_workflow
from nexusgw.temporal.workflows import Workflows

_UNTIL_COMPLETED = update.WaitPolicy(
    lifecycle_stage=Stage.UPDATE_WORKFLOW_EXECUTION_LIFECYCLE_STAGE_COMPLETED
)


@dataclass(slots=True)
class Signaling:
    call: Call
    declared: WorkflowOperation
    start: api.StartWorkflowExecutionRequest
    """What would start the workflow with this call. Its input goes to the handler instead."""
    client: Client
    metadata: dict[str, str]
    workflows: Workflows
    _has_started: bool = False

    async def run(self) -> Finished:
        call = self.call
        return await send_once(self.workflows, call.operation, call.intend, self._find, self._send)

    async def _find(self) -> Workflow:
        """The run that is open now. Nothing has been delivered while this is being asked."""
        wanted = Workflow(self.start.namespace, self.start.workflow_id, self.call.began_at)
        try:
            run_id = await self._open_run(wanted)
        except (RPCError, HandlerError) as error:
            fault = handler_error_for(error) if isinstance(error, RPCError) else error
            raise (NotReached(fault) if fault.retryable else fault) from error
        return replace(wanted, run_id=run_id, messaged=True)

    async def _open_run(self, workflow: Workflow) -> str:
        latest = await self.workflows.describe(workflow)
        if latest and not latest.workflow_execution_info.HasField("close_time"):
            return latest.workflow_execution_info.execution.run_id
        if self.declared.workflow is None or self._has_started:
            state = "has ended" if latest else "does not exist"
            raise not_found(f"Workflow {quoted(workflow.id)} {state}, so nothing was sent to it.")
        return await self._start()

    async def _start(self) -> str:
        """Temporal's signal-with-start cannot be held to one run, so it might signal twice."""
        request = api.StartWorkflowExecutionRequest()
        request.CopyFrom(self.start)
        request.request_id += "-start"
        for field in ("input", "memo", "completion_callbacks"):  # Its end is not this call's.
            request.ClearField(field)
        reply = await start_workflow(self.client, request, self.metadata)
        self._has_started = reply.started
        return reply.run_id

    async def _send(self, run: Workflow) -> Finished:
        assert run.run_id is not None
        send = self._signal if self.declared.signal else self._update
        outcome = await send(
            run.namespace, WorkflowExecution(workflow_id=run.id, run_id=run.run_id)
        )
        return Finished(outcome, (workflow_link(run.namespace, run.id, run.run_id),))

    async def _signal(self, namespace: str, execution: WorkflowExecution) -> Outcome:
        request = api.SignalWorkflowExecutionRequest(
            namespace=namespace,
            workflow_execution=execution,
            signal_name=self.declared.signal or "",
            input=self.start.input,
            header=self.start.header,
            links=self.start.links,
            identity=self.start.identity,
            request_id=self.start.request_id,
        )
        await self.client.workflow_service.signal_workflow_execution(
            request, retry=True, metadata=self.metadata, timeout=RPC_TIMEOUT
        )
        return _result(Payloads())

    async def _update(self, namespace: str, execution: WorkflowExecution) -> Outcome:
        start, name = self.start, self.declared.update or ""
        request = api.UpdateWorkflowExecutionRequest(
            namespace=namespace,
            workflow_execution=execution,
            wait_policy=_UNTIL_COMPLETED,
            request=update.Request(
                meta=update.Meta(update_id=start.request_id, identity=start.identity),
                input=update.Input(name=name, args=start.input, header=start.header),
            ),
        )
        while True:  # Temporal ends each wait after about 20 s. A repeat joins the same update.
            reply = await self.client.workflow_service.update_workflow_execution(
                request, retry=True, metadata=self.metadata, timeout=LONG_POLL_TIMEOUT
            )
            if reply.outcome.HasField("failure"):
                return Outcome.of_failure(scrub(reply.outcome.failure))
            if reply.outcome.HasField("success"):
                return _result(reply.outcome.success)


def _result(returned: Payloads) -> Outcome:
    return Outcome.success(returned.payloads[0] if returned.payloads else make_payload(NULL))
