"""Workflows that were open before an upgrade must go on after it."""

from pathlib import Path

import pytest

from harness.pipelines import hook, workflow_of
from harness.recordings import replay
from nexusgw_services.pipeline import workflows

RECORDED = sorted(Path(__file__).with_name("histories").iterdir())


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
async def test_a_recorded_history_replays(file, monkeypatch):
    if file.stem.startswith("rollover"):
        monkeypatch.setattr(workflows, "_HISTORY_EVENTS", 5)  # As it was recorded.
    await replay(file, workflows.MainWorkflow, workflows.TransformationWorkflow)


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
