"""The `workflow` target: operations declared as workflows, with no handler code."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from msgspec.structs import replace
from nexusrpc import HandlerError
from temporalio.api.common import v1 as common
from temporalio.api.enums.v1 import WorkflowIdConflictPolicy as Conflict
from temporalio.api.enums.v1 import WorkflowIdReusePolicy as Reuse
from temporalio.api.workflow.v1 import OnConflictOptions
from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from nexusgw.app.caller import Caller
from nexusgw.base.offload import offload
from nexusgw.ledger.identifiers import downstream_id
from nexusgw.ledger.records import Operation, Route, Started, Workflow
from nexusgw.outbound.credentials import authorization
from nexusgw.protocol import limits
from nexusgw.protocol.content import NULL, encoding_of, json_payload
from nexusgw.protocol.errors import NotReached, bad_request, conflict, quoted, unknown_name
from nexusgw.protocol.failures import handler_failure
from nexusgw.protocol.templates import fill_in
from nexusgw.registry.targets import WorkflowOperation, WorkflowSpec
from nexusgw.targets.backed import WorkflowBacked
from nexusgw.targets.forwarding import forwarded
from nexusgw.targets.signals import Signaling
from nexusgw.targets.target import Call, Signature, StartResult, answer_to
from nexusgw.temporal import sdk, workflows
from nexusgw.temporal.connection import RPC_TIMEOUT, Temporal, handler_error_for
from nexusgw.temporal.start_once import start_once, start_workflow

_CONFLICT = {
    "fail": Conflict.WORKFLOW_ID_CONFLICT_POLICY_FAIL,
    "use_existing": Conflict.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
    "terminate_existing": Conflict.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
}
_REUSE = {
    "allow": Reuse.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
    "allow_if_failed": Reuse.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
    "reject": Reuse.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
}
_JOIN = OnConflictOptions(
    attach_request_id=True, attach_completion_callbacks=True, attach_links=True
)


@dataclass(frozen=True, slots=True)
class _CheckedCall:
    declared: WorkflowOperation
    input: common.Payload
    workflow_id: str | None


class WorkflowTarget(WorkflowBacked):
    def __init__(self, spec: WorkflowSpec, temporal: Temporal) -> None:
        self._spec = spec
        self._temporal = temporal
        self.workflows = workflows.Workflows(temporal, spec.credential)
        self._services: dict[str, dict[str, WorkflowOperation]] = {}
        for name, declared in spec.operations.items():
            service, _, operation = name.partition("/")
            self._services.setdefault(service, {})[operation] = declared

    async def describe(self) -> list[Signature]:
        return [
            Signature(service, name, declared.description, asynchronous=declared.is_start)
            for service, operations in self._services.items()
            for name, declared in operations.items()
        ]

    async def check(self, route: Route) -> None:
        self._declared(route)

    def starts_workflow(self, route: Route) -> bool:
        declared = self._services.get(route.service, {}).get(route.operation)
        return declared is None or declared.is_start

    async def prepare(self, route: Route, decoded: common.Payload, caller: Caller) -> _CheckedCall:
        declared = self._declared(route)
        if decoded.ByteSize() >= limits.TEMPORAL_PAYLOAD_BYTES:
            raise bad_request("A workflow's input must be under Temporal's limit of 2 MiB.")
        workflow_id = declared.id and await offload(
            caller, len(decoded.data), partial(fill_in, declared.id, decoded, "the workflow ID")
        )
        return _CheckedCall(declared, decoded, workflow_id)

    async def start(self, call: Call) -> StartResult:
        try:
            client = await self._temporal.connected()
            request, metadata = self._request(call, client), authorization(self._spec.credential)
        except HandlerError as error:
            raise NotReached(error) from None
        declared: WorkflowOperation = call.value.declared
        try:
            if declared.is_start:
                return await self._start(call, client, request, metadata)
            return await Signaling(call, declared, request, client, metadata, self.workflows).run()
        except NotReached:
            raise
        except WorkflowAlreadyStartedError as clash:
            refusal = conflict(f"Workflow ID {quoted(clash.workflow_id)} is already in use.")
        except RPCError as error:
            refusal = handler_error_for(error)
        except HandlerError as error:
            refusal = error
        return answer_to(handler_failure(refusal), certain=False)

    async def cancel(self, operation: Operation) -> None:
        workflow, client = operation.workflow, await self._temporal.connected()
        assert workflow is not None
        request = api.RequestCancelWorkflowExecutionRequest(
            namespace=workflow.namespace,
            workflow_execution=common.WorkflowExecution(workflow_id=workflow.id),
            first_execution_run_id=workflow.first_run_id or "",
            identity=client.identity,
            request_id=downstream_id(operation),
        )
        try:
            await client.workflow_service.request_cancel_workflow_execution(
                request, metadata=authorization(self._spec.credential), timeout=RPC_TIMEOUT
            )
        except RPCError as error:
            raise handler_error_for(error) from error

    def _declared(self, route: Route) -> WorkflowOperation:
        if route.service not in self._services:
            raise unknown_name("service", route.service, self._services)
        if route.operation not in (operations := self._services[route.service]):
            raise unknown_name("operation", route.operation, operations)
        return operations[route.operation]

    def _request(self, call: Call, client: Client) -> api.StartWorkflowExecutionRequest:
        checked: _CheckedCall = call.value
        declared, request_id = checked.declared, downstream_id(call.operation)
        request = api.StartWorkflowExecutionRequest(
            namespace=declared.namespace or client.namespace,
            workflow_id=checked.workflow_id
            or f"{call.operation.route.operation[:200]}-{request_id}",
            request_id=request_id,
            identity=client.identity,
            memo=common.Memo(fields={workflows.MARK: workflows.mark(call.operation)}),
            links=filter(None, map(sdk.temporal_link, call.links)),
            workflow_id_conflict_policy=_CONFLICT["use_existing"],
            workflow_id_reuse_policy=_REUSE[declared.on_reuse],
        )
        request.workflow_type.name = declared.workflow or ""
        request.task_queue.name = declared.task_queue or ""
        if encoding_of(checked.input) != NULL:
            request.input.payloads.append(checked.input)
        for name, value in forwarded(call.headers, self._spec.headers).items():
            request.header.fields[name].CopyFrom(json_payload(value))
        for timeout in ("execution_timeout", "run_timeout", "task_timeout"):
            if seconds := getattr(declared, timeout):
                getattr(request, f"workflow_{timeout}").FromTimedelta(timedelta(seconds=seconds))
        if call.inbox_url is not None:
            inbox = common.Callback.Nexus(url=call.inbox_url)
            request.completion_callbacks.add(nexus=inbox, links=request.links)
        return request

    async def _start(
        self,
        call: Call,
        client: Client,
        request: api.StartWorkflowExecutionRequest,
        metadata: dict[str, str],
    ) -> Started:
        declared: WorkflowOperation = call.value.declared

        async def launch(intent: Workflow, refuse_used_id: bool) -> Workflow:
            request.namespace, request.workflow_id = intent.namespace, intent.id
            on_conflict = "fail" if refuse_used_id else declared.on_conflict
            request.workflow_id_conflict_policy = _CONFLICT[on_conflict]
            request.workflow_id_reuse_policy = _REUSE[
                "reject" if refuse_used_id else declared.on_reuse
            ]
            if on_conflict == "use_existing":
                request.on_conflict_options.CopyFrom(_JOIN)
            reply = await start_workflow(client, request, metadata)
            joined = None if reply.started else await self.workflows.describe(intent, reply.run_id)
            first_run_id = joined.workflow_execution_info.first_run_id if joined else reply.run_id
            return replace(
                intent, run_id=reply.run_id, first_run_id=first_run_id, started_here=reply.started
            )

        wanted = Workflow(request.namespace, request.workflow_id, intended_at=call.began_at)
        workflow = await start_once(self.workflows, call.operation, wanted, call.intend, launch)
        return workflows.started(workflow)
