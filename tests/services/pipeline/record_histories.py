"""Records histories that must keep replaying. Run it with `python -m`, and give it the version."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from temporalio.client import WorkflowFailureError
from temporalio.service import RPCError

import nexusgw
from harness.names import unique
from harness.pipelines import Pipeline, hook
from harness.receiver import receiving
from harness.recordings import recording, save
from harness.waiting import eventually
from nexusgw_services.pipeline import coalescing, workflows

HISTORIES = Path(__file__).with_name("histories")


class Recorder:
    def __init__(self, gateway, cluster, receiver):
        self.gateway, self.cluster, self.receiver = gateway, cluster, receiver
        self.histories = {}

    async def pipeline(self, path, status, **options):
        """It has one target that takes every event, and one at `path` that gives `status`."""
        pipeline, self.receiver.answers[path] = Pipeline(self.gateway), status
        targets = {"a": hook(self.receiver, path), "b": {"type": "object"}}
        reply = await self.gateway.call("pipeline/put", pipeline.definition(targets) | options)
        assert reply.status == 200, reply
        return pipeline

    async def note(self, name, workflow, *, child=True):
        """Its history once it has ended, and that of the first run of its child."""
        await eventually(lambda: has(workflow, "workflow_execution_started"))
        with suppress(WorkflowFailureError):
            await workflow.result()
        history = self.histories[name] = await workflow.fetch_history()
        for event in history.events if child else ():
            if event.HasField("child_workflow_execution_started_event_attributes"):
                run = event.child_workflow_execution_started_event_attributes.workflow_execution
                handle = self.cluster.handlers.get_workflow_handle(
                    run.workflow_id, run_id=run.run_id
                )
                self.histories[f"{name}-child"] = await handle.fetch_history()

    async def retried(self, name):
        pipeline = await self.pipeline(f"/{name}", 503)
        await pipeline.start({})
        await self.receiver.got(f"/{name}", 2)
        self.receiver.answers[f"/{name}"] = 200
        await self.note(name, await pipeline.last_workflow(self.cluster))

    async def canceled(self):
        pipeline = await self.pipeline("/canceled", 503)
        token = await pipeline.start({})
        await self.receiver.got("/canceled")
        await self.gateway.cancel("pipeline/ingest", token)
        await self.note("canceled", await pipeline.last_workflow(self.cluster))

    async def missing_then_merged(self):
        pipeline = Pipeline(self.gateway)
        await pipeline.start({})
        await self.note("missing-pipeline", await pipeline.last_workflow(self.cluster))
        await pipeline.put({"a": {"type": "object"}})
        await pipeline.merge()
        await self.note("merged", await pipeline.last_workflow(self.cluster), child=False)

    async def batch(self):
        pipeline = await self.pipeline("/batch", 400)
        await self.gateway.call("pipeline/ingest_batch", pipeline.events(2))
        await self.note("batch", await pipeline.last_workflow(self.cluster), child=False)

    async def started_in_temporal(self):
        event = (await self.pipeline("/straight", 200)).event({})
        queue = self.gateway.parts.settings.task_queue
        workflow = await self.cluster.handlers.start_workflow(
            "MainWorkflow", event, id=unique("log_process"), task_queue=queue
        )
        await self.note("started-in-temporal", workflow, child=False)

    async def coalesced(self):
        """The second batch waits for an event that it repeats, and its own event fails."""
        pipeline, batches = await self.pipeline("/shared", 503, coalesce="5s"), []
        with patch.object(coalescing, "_EVENTS", 2):
            await asyncio.gather(pipeline.start({}, "a"), pipeline.start({}, "b"))
            batches.append(await pipeline.last_workflow(self.cluster))
            await self.receiver.got("/shared", 2)
            refusing = {"a": hook(self.receiver, "/batch")}
            await self.gateway.call(
                "pipeline/put", pipeline.definition(refusing) | {"coalesce": "5s"}
            )
            await asyncio.gather(pipeline.start({}, "a"), pipeline.start({}, "c"))
            batches.append(await pipeline.last_workflow(self.cluster))
        await eventually(lambda: has(batches[1], "timer_started"))
        self.receiver.answers["/shared"] = 200
        await self.note("coalesced", batches[0])
        await self.note("coalesced-repeat", batches[1], child=False)


async def has(workflow, kind):
    with suppress(RPCError):  # The outbox has yet to start it.
        events = (await workflow.fetch_history()).events
        return any(event.HasField(f"{kind}_event_attributes") for event in events)
    return False


async def main(version):
    async with recording(nexusgw.App(), version) as (gateway, cluster), receiving() as receiver:
        recorder = Recorder(gateway, cluster, receiver)
        await recorder.retried("retried")
        await recorder.canceled()
        await recorder.missing_then_merged()
        await recorder.batch()
        await recorder.started_in_temporal()
        await recorder.coalesced()
        with patch.object(
            workflows, "_HISTORY_EVENTS", 5
        ):  # The test that replays it does the same.
            await recorder.retried("rollover")
    save(recorder.histories, HISTORIES, version)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
