"""An attempt that may have started a workflow is never followed by a second workflow."""

import uuid

import pytest
from temporalio.common import WorkflowIDConflictPolicy

from harness.scripted import Obedient, Script, behind_temporal, endpoint_with
from harness.waiting import eventually
from nexusgw.protocol.links import format_links, workflow_link


@pytest.fixture(scope="module")
async def no_inbox(cluster, tmp_path_factory):
    """No completion closes an operation, so each must find its own workflow."""
    folder = tmp_path_factory.mktemp("gateway")
    async with behind_temporal(cluster, folder, inbox=False, reconcile_interval="200ms") as gateway:
        yield gateway


def breaking_after_the_start(gateway, then=None, **options):
    async def act(ctx):
        await script.back(ctx)
        if then is not None:
            await then(script)
        raise ConnectionError

    script = Script(gateway, "backed", act, **options)
    return script


async def test_the_next_attempt_adopts_a_chain_that_has_already_ended(no_inbox):
    script = breaking_after_the_start(
        no_inbox, lambda script: script.workflow.result(), order="continue and succeed"
    )
    assert (await script.start()).status == 500
    last_run = (await script.workflow.describe()).run_id
    assert (await no_inbox.result(await script.accepted())).json == "done"
    assert (script.dispatches, (await script.workflow.describe()).run_id) == (1, last_run)


async def test_at_most_once_adopts_its_workflow_and_is_not_unknown(no_inbox):
    on = await endpoint_with(no_inbox, idempotency="at_most_once")
    script = breaking_after_the_start(no_inbox, order="succeed", on=on)
    assert (await no_inbox.result(await script.accepted())).json == "done"


async def test_a_run_is_found_behind_a_later_one_with_the_same_id(no_inbox, cluster):
    async def bury(script):
        await script.workflow.result()
        await cluster.handlers.start_workflow(Obedient.run, "wait", id=script.id, task_queue="none")

        async def listed():
            return (await cluster.handlers.count_workflows(f"WorkflowId='{script.id}'")).count == 2

        await eventually(listed)

    script = breaking_after_the_start(no_inbox, bury, order="succeed")
    assert (await script.start()).status == 500
    assert (await no_inbox.result(await script.accepted())).json == "done"
    assert script.dispatches == 1


@pytest.mark.parametrize("inbox", [True, False])
async def test_a_run_that_was_joined_is_adopted(gateway, no_inbox, inbox):
    gateway, policy = gateway if inbox else no_inbox, WorkflowIDConflictPolicy.USE_EXISTING
    first = Script(gateway, "backed")
    await first.accepted()
    script = breaking_after_the_start(gateway, id=first.id, id_conflict_policy=policy)
    # Temporal records a join that brings a callback or, as every call from a workflow does, a link.
    link = format_links([workflow_link("shop", "caller", str(uuid.uuid4()))])
    assert (await script.start({} if inbox else {"Nexus-Link": link})).status == 500
    token = await script.accepted()
    await first.workflow.signal("order", "succeed")
    assert ((await gateway.result(token)).json, script.dispatches) == ("done", 1)


async def test_a_closed_workflows_id_can_be_used_by_a_new_operation(gateway):
    first = Script(gateway, "backed", order="fail")
    assert (await gateway.result(await first.accepted())).status == 424
    second = Script(gateway, "backed", order="succeed", id=first.id)
    assert (await gateway.result(await second.accepted())).json == "done"
