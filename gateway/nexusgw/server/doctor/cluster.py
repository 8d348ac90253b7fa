"""Checks of Temporal and the workers on it."""

import time
from collections.abc import AsyncIterator

from nexusrpc import HandlerError
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import PollerInfo, TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

from nexusgw.base.reports import Report, ok
from nexusgw.server.doctor import findings
from nexusgw.server.gateway import Gateway
from nexusgw.temporal.connection import NamespaceMissing, Temporal
from nexusgw.temporal.workflows import Workflows

_SAMPLE = 25
_POLL_SECONDS = 70  # A live worker polls at least once a minute. Temporal lists one for five.
_COMPLETION_MS = 10_000
_KINDS = {
    "workflow": TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    "activity": TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    "nexus": TaskQueueType.TASK_QUEUE_TYPE_NEXUS,
}


async def health(gateway: Gateway) -> AsyncIterator[Report]:
    temporal = gateway.temporal
    if not temporal.configured:
        yield Report(findings.TEMPORAL_NOT_SET, "Nothing that needs a workflow can run.")
        return
    try:
        await temporal.ping()
    except NamespaceMissing as error:
        yield Report(findings.NAMESPACE_MISSING, error.message)
    except HandlerError:
        yield Report(findings.TEMPORAL_DOWN, "Temporal does not answer, or refuses the gateway.")
    else:
        yield ok(f"Temporal answers, and has namespace {temporal.namespace!r}.")


async def pollers(gateway: Gateway) -> AsyncIterator[Report]:
    polled = [(endpoint.poll, "nexus") for endpoint in gateway.registry.all() if endpoint.poll]
    for name, kind in (*gateway.task_queues, *polled):
        yield await pollers_of(gateway.temporal, name, kind)


async def live_pollers(temporal: Temporal, name: str, kind: str) -> list[PollerInfo]:
    client = await temporal.connected()
    request = DescribeTaskQueueRequest(
        namespace=client.namespace, task_queue=TaskQueue(name=name), task_queue_type=_KINDS[kind]
    )
    listed = (await client.workflow_service.describe_task_queue(request)).pollers
    return [p for p in listed if time.time() - p.last_access_time.ToSeconds() < _POLL_SECONDS]


async def pollers_of(temporal: Temporal, name: str, kind: str) -> Report:
    live = await live_pollers(temporal, name, kind)
    if not live:
        return Report(findings.NO_POLLERS, f"Nothing polls the {kind} queue {name!r}.")
    builds = sorted({poller.deployment_options.build_id or "unknown" for poller in live})
    message = f"The {kind} queue {name!r} has pollers: {len(live)}, builds: {', '.join(builds)}."
    return Report(findings.MIXED_BUILDS, message) if len(builds) > 1 else ok(message)


async def open_operations(gateway: Gateway) -> AsyncIterator[Report]:
    """The oldest open operations, each against its workflow."""
    await gateway.temporal.connected()
    workflows, missing, unheard = Workflows(gateway.temporal), 0, 0
    sample, _ = await gateway.ledger.operations.awaiting_after(0, _SAMPLE)
    for workflow in (operation.workflow for operation in sample if operation.workflow):
        if (run := await workflows.describe(workflow)) is None:
            missing += 1
        elif (info := run.workflow_execution_info).HasField("close_time"):
            unheard += gateway.ledger.now() - info.close_time.ToMilliseconds() > _COMPLETION_MS
    sampled = f"Of {len(sample)} open operations sampled"
    if missing:
        yield Report(findings.WORKFLOWS_MISSING, f"{sampled}, {missing} have no workflow.")
    if unheard and gateway.settings.inbox:
        yield Report(findings.COMPLETIONS_LATE, f"{sampled}, {unheard} have a closed workflow.")
    elif not missing:
        yield ok(f"{sampled}, none has lost its workflow.")
