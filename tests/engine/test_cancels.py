"""A cancel only asks, and reaches only work that is the operation's own."""

import asyncio

from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState
from temporalio.client import WorkflowExecutionStatus as Status
from temporalio.common import WorkflowIDConflictPolicy

from harness import scripted
from harness.scripted import Obedient, Script
from harness.waiting import eventually

JOIN = {"id_conflict_policy": WorkflowIDConflictPolicy.USE_EXISTING}


async def state_of(gateway, token):
    return (await gateway.result(token)).headers["Nexus-Operation-State"]


async def was_asked_to_cancel(workflow):
    events = (await workflow.fetch_history()).events
    return any(e.HasField("workflow_execution_cancel_requested_event_attributes") for e in events)


async def test_a_cancel_is_recorded_before_its_202_and_sent_until_accepted(gateway):
    script = Script(gateway, "external")
    script.cancel_errors = [ConnectionError()]
    token = await script.accepted()
    await script.cancel(token)
    assert (await script.row()).cancel is not None
    view = await gateway.operation(token, lambda view: not view["cancel"]["pending"])
    assert (view["state"], view["cancel"]["refusal"]) == ("running", None)
    assert len(script.cancels) >= 2
    await script.complete({"message": "Stopped"}, state="canceled")
    assert await state_of(gateway, token) == "canceled"


async def test_a_refused_cancel_is_recorded_and_the_operation_stays_open(gateway):
    script = Script(gateway, "external")
    script.cancel_errors = [HandlerError("Too late", type=HandlerErrorType.BAD_REQUEST)] * 9
    token = await script.accepted()
    await script.cancel(token)
    view = await gateway.operation(token, lambda view: not view["cancel"]["pending"])
    assert (view["state"], view["cancel"]["refusal"]) == ("running", "Too late")


async def test_a_closed_operation_gets_202_and_keeps_its_outcome(gateway):
    script = Script(gateway, "sync")
    token = (await script.start()).token
    await script.cancel(token)
    assert await state_of(gateway, token) == "succeeded"


async def test_a_canceled_operation_takes_its_workflows_real_ending(gateway):
    script = Script(gateway, "backed", order="succeed if canceled")
    token = await script.accepted()
    await script.workflow.query("__stack_trace")  # It has begun to wait.
    await script.cancel(token)
    assert (await gateway.result(token)).json == "done anyway"


async def test_a_cancel_that_comes_before_the_workflow_follows_its_start(gateway, receiver):
    script = Script(gateway, "backed", held=True)
    token = await script.accepted(receiver.url)
    await script.dispatched()
    await script.cancel(token)
    script.release()
    assert await state_of(gateway, token) == "canceled"
    assert (await script.workflow.describe()).status == Status.CANCELED


async def test_a_running_handler_hears_of_a_cancel_through_task_cancellation(gateway, receiver):
    async def until_canceled(ctx):
        await ctx.task_cancellation.wait_until_cancelled()
        raise OperationError("Stopped", state=OperationErrorState.CANCELED)

    script = Script(gateway, "sync", until_canceled)
    token = await script.accepted(receiver.url)
    await script.cancel(token)
    assert await state_of(gateway, token) == "canceled"


async def test_a_cancel_ends_the_retries_of_a_failing_handler(gateway, receiver):
    script = Script(gateway, "sync", ConnectionError(), held=True)
    token = await script.accepted(receiver.url)
    script.release()
    await script.row(lambda row: row.error)
    await script.cancel(token)
    assert await state_of(gateway, token) == "canceled"


async def test_a_cancel_closes_a_released_operation_whose_caller_only_had_a_408(gateway):
    script = Script(gateway, "sync", ConnectionError(), held=True)
    token = (await script.start({"Request-Timeout": "20ms"})).token
    script.release()
    await script.row(lambda row: row.error)
    await script.cancel(token)
    await gateway.operation(token, lambda view: view["state"] == "canceled")
    assert script.dispatches == 1


async def test_a_cancel_follows_the_chain_of_runs(gateway):
    script = Script(gateway, "backed", order="continue and wait")
    token = await script.accepted()
    first_run = (await script.row()).workflow.run_id

    async def continued():
        return (await script.workflow.describe()).run_id != first_run

    await eventually(continued)
    await script.cancel(token)
    assert await state_of(gateway, token) == "canceled"


async def test_a_cancel_does_not_reach_a_later_run_under_the_same_id(cluster, tmp_path):
    # Nothing learns of endings, so the operation is still open after its own run has ended.
    async with scripted.behind_temporal(cluster, tmp_path, inbox=False) as gateway:
        gateway.parts.engine.reconciler.ask = lambda operation: asyncio.sleep(0, True)
        gateway.parts.engine.endings._is_recent = lambda operation: False
        for options in {}, {"start_signal": "order", "start_signal_args": ["succeed"]}:
            script = Script(gateway, "backed", order="succeed", **options)
            token = await script.accepted()
            await script.workflow.result()
            stranger = await cluster.handlers.start_workflow(
                Obedient.run, "wait", id=script.id, task_queue="nobody"
            )
            await script.cancel(token)
            await gateway.operation(token, lambda view: not view["cancel"]["pending"])
            assert not await was_asked_to_cancel(stranger)


async def test_a_shared_workflow_is_canceled_only_by_the_last_operation_on_it(gateway):
    first = Script(gateway, "backed", **JOIN)
    second = Script(gateway, "backed", id=first.id, **JOIN)
    first_token, second_token = await first.accepted(), await second.accepted()
    await first.cancel(first_token)
    assert await state_of(gateway, first_token) == "canceled"
    assert not await was_asked_to_cancel(first.workflow)
    await second.cancel(second_token)
    assert await state_of(gateway, second_token) == "canceled"
    assert (await first.workflow.describe()).status == Status.CANCELED


async def test_the_others_on_a_shared_workflow_still_get_its_result(gateway):
    first = Script(gateway, "backed", **JOIN)
    scripts = [first, *(Script(gateway, "backed", id=first.id, **JOIN) for _ in range(2))]
    tokens = [await script.accepted() for script in scripts]
    await scripts[1].cancel(tokens[1])
    await gateway.result(tokens[1])
    await first.workflow.signal("order", "succeed")
    states = [await state_of(gateway, token) for token in tokens]
    assert states == ["succeeded", "canceled", "succeeded"]


async def test_a_workflow_that_no_operation_started_is_left_running(gateway, cluster):
    script = Script(gateway, "backed", **JOIN)
    await cluster.handlers.start_workflow(Obedient.run, "wait", id=script.id, task_queue="nobody")
    token = await script.accepted()
    await script.cancel(token)
    assert await state_of(gateway, token) == "canceled"
    assert not await was_asked_to_cancel(script.workflow)
