"""Checks that Temporal and the gateway can find each other. When they cannot, nothing says so."""

import time
from collections.abc import AsyncIterator

from temporalio.api.common.v1 import Callback, Link, WorkflowType
from temporalio.api.enums.v1 import PendingNexusOperationState
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice import v1 as api
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from nexusgw.base.reports import Report, ok
from nexusgw.ledger.tables.search import Filter
from nexusgw.server.doctor import findings
from nexusgw.server.gateway import Gateway
from nexusgw.temporal import registry as temporal_registry

_NAMESPACES = 10
_WORKFLOWS = 20  # In each namespace.
_RECENT_OPERATIONS = 200
_FIRST_ATTEMPT_SECONDS = 12  # Temporal counts an attempt after its 10 s limit at the latest.


async def endpoints(gateway: Gateway) -> AsyncIterator[Report]:
    settings = gateway.settings
    theirs = await temporal_registry.read_registry(await gateway.temporal.connected())
    for endpoint in gateway.registry.all():
        step, name = (
            temporal_registry.plan(endpoint, theirs, settings.url),
            f"Endpoint {endpoint.name!r}",
        )
        if step.existing is None:
            yield Report(findings.ENDPOINT_NOT_REGISTERED, f"{name} is not in Temporal's registry.")
            continue
        key = await gateway.keyring.authenticate(step.url.password or step.url.user or "")
        if not temporal_registry.points_at(step.existing, step.url):
            yield Report(findings.ENDPOINT_ELSEWHERE, f"{name} points elsewhere in Temporal.")
        elif settings.keys_required and not (key and key.temporal and key.reaches(endpoint)):
            yield Report(findings.ENDPOINT_KEY_INVALID, f"{name} has no valid key in Temporal.")
        elif step.existing.spec.name != endpoint.name:
            message = f"{name} is still named {step.existing.spec.name!r} in Temporal."
            yield Report(findings.ENDPOINT_NOT_REGISTERED, message)
        else:
            yield ok(f"{name} points here in Temporal.")


async def callback_template(gateway: Gateway) -> AsyncIterator[Report]:
    """Dynamic config cannot be read, so this looks for what its absence does, and for proof."""
    if gateway.settings.temporal_callback_url is None and not gateway.settings.on_loopback:
        yield Report(findings.CALLBACK_URL_NOT_SET, "No caller can be recognised as Temporal.")
        return
    names = {endpoint.name for endpoint in gateway.registry.all()}
    if stuck := await _never_sent(await gateway.temporal.connected(), names):
        message = f"Calls to this gateway that Temporal has never tried to send: {stuck}."
        yield Report(findings.CALLBACK_TEMPLATE_MISSING, message)
        return
    recent = await gateway.ledger.operations.search(Filter(), None, _RECENT_OPERATIONS)
    if any(operation.caller.namespace for operation in recent):
        yield ok("Recent calls came from Temporal, with the expected callback URL.")
    else:
        yield Report(findings.CALLBACK_TEMPLATE_UNPROVEN, "No recent call came from Temporal.")


async def allowed_addresses(gateway: Gateway) -> AsyncIterator[Report]:
    if not gateway.settings.inbox:
        yield ok("The inbox is off, so Temporal need not call the gateway back.")
        return
    client = await gateway.temporal.connected()
    inbox = await _dry_run(client, f"{gateway.settings.url}/completions/doctor")
    if "url" in inbox:
        yield Report(findings.INBOX_NOT_ALLOWED, "Temporal refuses the inbox as a callback.")
    # A server that checked links first would pass any URL, even one that none can allow.
    elif "link" in inbox and "url" in await _dry_run(client, "none://doctor"):
        yield ok("Temporal accepts the inbox as a callback.")
    else:
        yield Report(findings.NOT_INSPECTED, "Temporal did not answer the dry run as expected.")


async def _dry_run(client: Client, callback_url: str) -> str:
    """Why Temporal refuses the start. It checks callbacks first, and then the empty link."""
    request = api.StartWorkflowExecutionRequest(
        namespace=client.namespace,
        workflow_id="nexusgw-doctor",
        workflow_type=WorkflowType(name="nexusgw-doctor"),
        task_queue=TaskQueue(name="nexusgw-doctor"),
        completion_callbacks=[Callback(nexus=Callback.Nexus(url=callback_url))],
        links=[Link()],
    )
    try:
        await client.workflow_service.start_workflow_execution(request)
    except RPCError as error:
        if error.status != RPCStatusCode.INVALID_ARGUMENT:
            raise
        return error.message.lower()
    return ""


async def _never_sent(client: Client, endpoints: set[str]) -> int:
    service, stuck = client.workflow_service, 0
    listed = await service.list_namespaces(api.ListNamespacesRequest(page_size=_NAMESPACES))
    for namespace in (entry.namespace_info.name for entry in listed.namespaces):
        running = await service.list_workflow_executions(
            api.ListWorkflowExecutionsRequest(
                namespace=namespace, query="ExecutionStatus = 'Running'", page_size=_WORKFLOWS
            )
        )
        for info in running.executions:
            request = api.DescribeWorkflowExecutionRequest(
                namespace=namespace, execution=info.execution
            )
            stuck += sum(
                call.endpoint in endpoints
                and call.state == PendingNexusOperationState.PENDING_NEXUS_OPERATION_STATE_SCHEDULED
                and call.attempt <= 1
                and not call.HasField("last_attempt_complete_time")
                and time.time() - call.scheduled_time.ToSeconds() > _FIRST_ATTEMPT_SECONDS
                for call in (
                    await service.describe_workflow_execution(request)
                ).pending_nexus_operations
            )
    return stuck
