"""Workflows that were open before an upgrade must go on after it."""

from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from harness.pipelines import hook, workflow_of
from nexusgw_services.pipeline import workflows
from nexusgw_services.pipeline.workflows import MainWorkflow, TransformationWorkflow

RECORDED = Path(__file__).with_name("histories")


@pytest.mark.parametrize(
    "name", ["retried", "retried-child", "canceled", "canceled-child", "missing-pipeline"]
)
async def test_a_recorded_history_replays(name):
    history = WorkflowHistory.from_json(name, (RECORDED / f"{name}.json").read_text())
    started = history.events[0].workflow_execution_started_event_attributes
    history = WorkflowHistory(started.workflow_id, history.events)

    await Replayer(workflows=[MainWorkflow, TransformationWorkflow]).replay_workflow(history)


async def test_a_long_history_rolls_over(pipeline, receiver, cluster, monkeypatch):
    monkeypatch.setattr(workflows, "_HISTORY_EVENTS", 5)
    receiver.answers["/a"] = 503
    await pipeline.put({"a": hook(receiver, "/a", retries=2), "b": hook(receiver, "/b")})
    token = await pipeline.start({}, "m")
    await receiver.got("/a", 2)
    receiver.answers.clear()

    assert (await pipeline.http.result(token)).json["success"]

    last = await workflow_of(cluster, pipeline, "m", "-transform").fetch_history()
    assert last.events[0].workflow_execution_started_event_attributes.continued_execution_run_id
    assert len(receiver.at("/b")) == 1
