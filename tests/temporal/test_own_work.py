"""The ledger's mark reaches all that a workflow starts, and another ledger's worker refuses it."""

from datetime import timedelta

import pytest
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

from harness.names import unique
from harness.waiting import eventually
from nexusgw.temporal.own_work import OwnWork


@workflow.defn(sandboxed=False)
class Roundabout:
    @workflow.run
    async def run(self, step: str) -> str:
        if step == "continue":
            workflow.continue_as_new("child")
        if step == "child":
            child = f"{workflow.info().workflow_id}-child"
            return await workflow.execute_child_workflow(Roundabout.run, "act", id=child)
        return await workflow.execute_activity("whose", start_to_close_timeout=timedelta(seconds=5))


@pytest.mark.slow
async def test_an_activity_waits_for_a_worker_of_its_own_ledger(cluster):
    def client_of(ledger):
        own = OwnWork(ledger)
        own.workflows.add("Roundabout")
        return Client(**cluster.handlers.config() | {"interceptors": [own]})

    def activities_of(ledger):
        @activity.defn
        async def whose() -> str:
            return ledger

        return Worker(client_of(ledger), task_queue=queue, activities=[whose])

    async def was_refused():
        children = (await started.describe()).raw_description.pending_children
        if not any(child.run_id for child in children):
            return False
        child = await cluster.handlers.get_workflow_handle(f"{queue}-child").describe()
        return any(pending.attempt > 1 for pending in child.raw_description.pending_activities)

    queue, ours = unique("shared"), client_of("ours")
    async with Worker(ours, task_queue=queue, workflows=[Roundabout]):
        async with activities_of("theirs"):
            started = await ours.start_workflow(
                Roundabout.run, "continue", id=queue, task_queue=queue
            )
            await eventually(was_refused)
        async with activities_of("ours"):
            assert await started.result() == "ours"
