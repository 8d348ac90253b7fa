"""`Operation-Timeout`: the operation fails, its work is canceled, and a late success is kept."""

import pytest
from temporalio.client import WorkflowFailureError
from temporalio.exceptions import CancelledError

from harness.scripted import Script, endpoint_with, letters_about
from harness.waiting import eventually

SOON = {"Operation-Timeout": "1ms"}


async def test_a_deadline_fails_the_operation_and_cancels_its_workflow(gateway, receiver):
    script = Script(gateway, "backed")
    token = (await script.start(SOON, callback=f"{receiver.url}/hook")).token
    reply = await gateway.result(token)
    assert (reply.status, reply.failure_type) == (424, "OperationTimeout")
    assert [callback.body for callback in await receiver.got("/hook")] == [reply.body]
    with pytest.raises(WorkflowFailureError) as ended:
        await script.workflow.result()
    assert isinstance(ended.value.cause, CancelledError)
    row = await script.row(lambda row: row.completed)
    assert row.closed_at >= row.deadline == row.accepted_at + 1 + 500
    assert await letters_about(gateway, token) == []


async def test_an_abandoned_workflow_runs_on_and_its_success_is_a_dead_letter(gateway):
    script = Script(gateway, "backed", on=await endpoint_with(gateway, on_deadline="abandon"))
    token = await script.accepted(headers=SOON)
    timed_out = await gateway.result(token)
    assert (await script.row()).cancel is None
    await script.workflow.signal("order", "succeed")
    [letter] = await eventually(lambda: letters_about(gateway, token))
    assert (letter.category, letter.result.payload.data) == ("late_result", b'"done"')
    assert (await script.start()).body == timed_out.body


async def test_a_handler_is_told_of_its_deadline_and_a_late_success_is_kept(gateway, receiver):
    async def pay_regardless(ctx):
        await ctx.task_cancellation.wait_until_cancelled()
        return "paid"

    token = await Script(gateway, "sync", pay_regardless).accepted(receiver.url, SOON)
    [letter] = await eventually(lambda: letters_about(gateway, token))
    assert (letter.category, letter.result.payload.data) == ("late_result", b'"paid"')
    assert (await gateway.result(token)).failure_type == "OperationTimeout"


async def test_no_workflow_is_started_after_the_deadline(gateway, receiver):
    script = Script(gateway, "backed", held=True)
    await gateway.result(await script.accepted(receiver.url, SOON))
    script.release()
    assert (await script.row(lambda row: row.lease is None)).workflow is None


async def test_a_workflow_whose_handler_reports_after_the_deadline_is_canceled(gateway, receiver):
    async def start_and_linger(ctx):
        handle = await script.back(ctx)
        await script.accepted(receiver.url, SOON)
        await script.row(lambda row: row.outcome)
        return handle

    script = Script(gateway, "backed", start_and_linger)
    await script.start()
    with pytest.raises(WorkflowFailureError) as ended:
        await script.workflow.result()
    assert isinstance(ended.value.cause, CancelledError)


async def test_when_callers_join_the_latest_deadline_holds_or_none(gateway):
    script, deadlines = Script(gateway, "external"), []
    for timeout in "60m", "120m", "1m", None, "1m":
        await script.accepted(headers={"Operation-Timeout": timeout} if timeout else {})
        row = await script.row()
        deadlines.append(row.deadline and round((row.deadline - row.accepted_at) / 3_600_000))
    assert deadlines == [1, 2, 2, None, None]
