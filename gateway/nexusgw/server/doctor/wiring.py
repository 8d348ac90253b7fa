"""Checks that Temporal and the gateway can find each other. When they cannot, nothing says so."""

import time
from collections.abc import AsyncIterator
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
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
from nexusgw.temporal.registry import SyncStep

_NAMESPACES = 10
_SAMPLE = 20  # In each namespace.
_RECENT_OPERATIONS = 200
_FIRST_ATTEMPT_SECONDS = 12  # Temporal counts an attempt after its 10 s limit at the latest.
_RUNNING = "ExecutionStatus = 'Running'"
_SCHEDULED = PendingNexusOperationState.PENDING_NEXUS_OPERATION_STATE_SCHEDULED

_Scheduled = tuple[Any, Timestamp]
"""What Temporal says of a call that is under way, and when that call was made."""


async def endpoints(gateway: Gateway) -> AsyncIterator[Report]:
    settings, client = gateway.settings, await gateway.temporal.connected()
    theirs = await temporal_registry.read_registry(client)
    for endpoint in gateway.registry.all():
        step = temporal_registry.plan(endpoint, theirs, settings.url, client.namespace)
        yield await (_polled(gateway, step) if endpoint.poll else _called_by_url(gateway, step))


async def _polled(gateway: Gateway, step: SyncStep) -> Report:
    endpoint, now = step.endpoint, gateway.ledger.now()
    name = f"Endpoint {endpoint.name!r}"
    active = (key.principal() for key in gateway.keyring.all() if key.is_active(now))
    usable = (principal.name for principal in active if principal.reaches(endpoint))
    if endpoint.poll_key and endpoint.poll_key not in usable:
        return Report(findings.POLL_KEY_INVALID, f"{name} refuses every polled call.")
    if step.action == "none" and step.existing is not None:
        return ok(f"{name} polls the queue of Temporal's endpoint {step.existing.spec.name!r}.")
    if step.action != "manual":
        message = f"{name} polls {endpoint.poll!r}, and no endpoint in Temporal has that queue."
        return Report(findings.ENDPOINT_NOT_REGISTERED, message)
    found = Filter(endpoint_id=endpoint.id)
    recent = await gateway.ledger.operations.search(found, None, _RECENT_OPERATIONS)
    if any(operation.caller.polled for operation in recent):
        return ok(f"{name} has had calls from its queue. Temporal's registry cannot be read.")
    message = f"{name} has had no recent call from its queue, and Temporal's registry is closed."
    return Report(findings.ENDPOINT_NOT_REGISTERED, message)


async def _called_by_url(gateway: Gateway, step: SyncStep) -> Report:
    endpoint, name = step.endpoint, f"Endpoint {step.endpoint.name!r}"
    if step.existing is None:
        why = "polls no queue" if step.action == "manual" else "is not in Temporal's registry"
        return Report(findings.ENDPOINT_NOT_REGISTERED, f"{name} {why}.")
    key = await gateway.keyring.authenticate(step.url.password or step.url.user or "")
    if not temporal_registry.points_at(step.existing, step.target):
        return Report(findings.ENDPOINT_ELSEWHERE, f"{name} points elsewhere in Temporal.")
    if gateway.settings.keys_required and not (key and key.temporal and key.reaches(endpoint)):
        return Report(findings.ENDPOINT_KEY_INVALID, f"{name} has no valid API key in Temporal.")
    if step.existing.spec.name != endpoint.name:
        message = f"{name} is still named {step.existing.spec.name!r} in Temporal."
        return Report(findings.ENDPOINT_NOT_REGISTERED, message)
    return ok(f"{name} points here in Temporal.")


async def callback_template(gateway: Gateway) -> AsyncIterator[Report]:
    """Dynamic config cannot be read, so this looks for what its absence does, and for proof."""
    settings, endpoints = gateway.settings, gateway.registry.all()
    names = {endpoint.name for endpoint in endpoints if not endpoint.poll}
    if not names or (settings.poll and settings.temporal_callback_url is None):
        yield ok("Workflows call through task queues, which need no callback template.")
        return
    if settings.temporal_callback_url is None and not settings.on_loopback:
        yield Report(findings.CALLBACK_URL_NOT_SET, "No caller can be recognised as Temporal.")
        return
    client = await gateway.temporal.connected()
    if stuck := await _never_sent(client, names):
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
    listed = await client.workflow_service.list_namespaces(
        api.ListNamespacesRequest(page_size=_NAMESPACES)
    )
    stuck = 0
    for namespace in (entry.namespace_info.name for entry in listed.namespaces):
        for calls in (_workflows_calls, _standalone_calls):
            async for call, scheduled in calls(client, namespace):
                stuck += (
                    call.endpoint in endpoints
                    and call.state == _SCHEDULED
                    and call.attempt <= 1
                    and not call.HasField("last_attempt_complete_time")
                    and time.time() - scheduled.ToSeconds() > _FIRST_ATTEMPT_SECONDS
                )
    return stuck


async def _workflows_calls(client: Client, namespace: str) -> AsyncIterator[_Scheduled]:
    service = client.workflow_service
    running = await service.list_workflow_executions(
        api.ListWorkflowExecutionsRequest(namespace=namespace, query=_RUNNING, page_size=_SAMPLE)
    )
    for info in running.executions:
        request = api.DescribeWorkflowExecutionRequest(
            namespace=namespace, execution=info.execution
        )
        for call in (await service.describe_workflow_execution(request)).pending_nexus_operations:
            yield call, call.scheduled_time


async def _standalone_calls(client: Client, namespace: str) -> AsyncIterator[_Scheduled]:
    """They read the template from a key of their own, so they can hang while workflows' work."""
    service = client.workflow_service
    try:
        running = await service.list_nexus_operation_executions(
            api.ListNexusOperationExecutionsRequest(
                namespace=namespace, query=_RUNNING, page_size=_SAMPLE
            )
        )
    except RPCError as error:
        if error.status == RPCStatusCode.UNIMPLEMENTED:  # Before 1.32, or switched off.
            return
        raise
    for listed in running.operations:
        request = api.DescribeNexusOperationExecutionRequest(
            namespace=namespace, operation_id=listed.operation_id, run_id=listed.run_id
        )
        call = (await service.describe_nexus_operation_execution(request)).info
        yield call, call.schedule_time
