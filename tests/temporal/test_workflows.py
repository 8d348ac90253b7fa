"""An ending is read only from an event that is one."""

from types import SimpleNamespace

import pytest
from temporalio.api.history.v1 import History, HistoryEvent
from temporalio.api.workflowservice import v1 as api
from temporalio.service import RPCError, RPCStatusCode

from harness.gateways import in_process
from harness.scripted import Script, app
from harness.temporal import TemporalServer, new_cluster
from nexusgw.ledger.records import Workflow
from nexusgw.protocol.content import json_payload
from nexusgw.temporal.workflows import Workflows


@pytest.mark.slow
async def test_a_paused_workflow_stays_open_and_may_still_succeed(tmp_path, sqlite):
    config = {"frontend.WorkflowPauseEnabled": True}
    async with await TemporalServer.create(tmp_path, config, persistent=False) as server:
        cluster = await new_cluster(server.address, server.http_url)
        async with in_process(app, sqlite, inbox=False, **cluster.settings) as gateway:
            script = Script(gateway, "backed")
            token, service = await script.accepted(), cluster.handlers.workflow_service
            workflow = (await script.row()).workflow
            run = {"namespace": workflow.namespace, "workflow_id": workflow.id, "request_id": "r"}
            # Temporal loses a pause that comes during a workflow task, so let the first one end.
            await script.workflow.query("__stack_trace")
            await service.pause_workflow_execution(api.PauseWorkflowExecutionRequest(**run))

            workflows = Workflows(gateway.parts.temporal)
            assert await workflows.outcome(workflow) is None
            assert await workflows.wait_for_outcome(workflow) is None

            await service.unpause_workflow_execution(api.UnpauseWorkflowExecutionRequest(**run))
            await script.workflow.signal("order", "succeed")
            await script.workflow.result()
            await gateway.parts.engine.reconciler.reconcile()
            assert (await gateway.result(token)).json == "done"


async def test_an_archived_history_is_read_to_its_end():
    """The development server has no archive, so this answers as the server's source does."""
    began, ended = HistoryEvent(), HistoryEvent()
    began.workflow_execution_started_event_attributes.SetInParent()
    ended.workflow_execution_completed_event_attributes.result.payloads.append(json_payload("paid"))

    async def describe(request, **options):
        raise RPCError("past retention", RPCStatusCode.NOT_FOUND, b"")

    async def history(request, **options):
        first = not request.next_page_token
        return api.GetWorkflowExecutionHistoryResponse(
            history=History(events=[began] if first else [began, ended]),
            next_page_token=b"more" * first,
            archived=True,
        )

    async def connected():
        service = SimpleNamespace(
            describe_workflow_execution=describe, get_workflow_execution_history=history
        )
        return SimpleNamespace(workflow_service=service)

    workflows = Workflows(SimpleNamespace(connected=connected))
    outcome = await workflows.outcome(Workflow("payments", "order-1", 0, run_id="run"))
    assert (outcome.state, outcome.payload) == ("succeeded", json_payload("paid"))
