"""The three kinds of idempotency, `handler_timeout` and retention."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest
from nexusrpc import HandlerError, HandlerErrorType
from temporalio.exceptions import ApplicationError

from harness.gateways import in_process
from harness.scripted import Script, app, endpoint_with, letters_about
from harness.waiting import eventually


def hang(ctx):
    return asyncio.Event().wait()


async def test_by_default_an_unexpected_exception_lets_the_handler_run_again(alone):
    script = Script(alone, "sync", ConnectionError(), "paid")
    assert [(await script.start()).status for _ in range(2)] == [500, 200]


@pytest.mark.parametrize("act", [ConnectionError(), ApplicationError("Try again"), hang])
async def test_at_most_once_closes_any_failure_after_dispatch_as_unknown(alone, act):
    timeout = "100ms" if act is hang else "1m"
    on = await endpoint_with(alone, idempotency="at_most_once", handler_timeout=timeout)
    script = Script(alone, "sync", act, "paid twice", on=on)
    first, again = await script.start(), await script.start()
    assert (first.status, first.failure_type) == (424, "OutcomeUnknown")
    assert (again.body, script.dispatches) == (first.body, 1)
    assert [x.category for x in await letters_about(alone, first.token)] == ["unknown_outcome"]


async def test_a_handler_that_returned_is_not_run_again_if_its_result_cannot_be_written(alone):
    script = Script(alone, "sync", object(), "paid twice")
    first, again = await script.start(), await script.start()
    assert script.dispatches == 1
    assert (first.failure_type, again.body) == ("OutcomeUnknown", first.body)
    assert [x.category for x in await letters_about(alone, first.token)] == ["unknown_outcome"]


async def test_at_most_once_runs_again_if_the_handler_itself_asks(alone):
    on = await endpoint_with(alone, idempotency="at_most_once")
    busy = HandlerError("Busy", type=HandlerErrorType.RESOURCE_EXHAUSTED)
    script = Script(alone, "sync", busy, "paid", on=on)
    assert [(await script.start()).status for _ in range(2)] == [429, 200]


async def test_at_most_once_commits_the_input_before_the_handler_runs(alone):
    async def stored_input(ctx):
        input = await alone.parts.ledger.operations.input_of((await script.row()).id)
        return script.id.encode() in input.payload

    on = await endpoint_with(alone, idempotency="at_most_once")
    script = Script(alone, "sync", stored_input, on=on)
    assert (await script.start()).json is True


async def test_off_ignores_the_request_id(alone):
    script = Script(alone, "sync", 1, 2, on=await endpoint_with(alone, idempotency="off"))
    replies = [await script.start() for _ in range(2)]
    assert [(reply.json, reply.replayed) for reply in replies] == [(1, False), (2, False)]


async def test_request_deadline_is_the_handler_timeout_and_not_the_request_timeout(alone):
    script = Script(alone, "sync", on=await endpoint_with(alone, handler_timeout="2h"))
    before = datetime.now(UTC)
    await script.start({"Request-Timeout": "30s"})
    assert before <= script.contexts[0].request_deadline - timedelta(hours=2) <= datetime.now(UTC)


async def test_task_cancellation_fires_at_the_handler_timeout(alone):
    async def in_a_task(ctx):
        await ctx.task_cancellation.wait_until_cancelled()
        return ctx.task_cancellation.cancellation_reason()

    def in_a_thread(ctx):
        ctx.task_cancellation.wait_until_cancelled_sync(60)
        return ctx.task_cancellation.cancellation_reason()

    on = await endpoint_with(alone, handler_timeout="100ms")
    for script in (
        Script(alone, "sync", in_a_task, on=on),
        Script(alone, "threaded", in_a_thread, on=on),
    ):
        assert (await script.start()).json == "handler_timeout passed"


async def test_a_handler_that_ignores_its_timeout_is_interrupted_and_may_run_again(alone):
    on = await endpoint_with(alone, handler_timeout="100ms")
    script = Script(alone, "sync", hang, "paid", on=on)
    assert (await script.start()).failure_type == "UPSTREAM_TIMEOUT"
    assert (await script.start()).json == "paid"


async def test_a_thread_outlives_its_timeout_and_its_success_is_a_dead_letter(alone):
    on = await endpoint_with(alone, idempotency="at_most_once", handler_timeout="100ms")
    go_on = threading.Event()
    script = Script(alone, "threaded", lambda ctx: go_on.wait(60) and "paid", on=on)
    reply = await script.start()
    assert reply.failure_type == "OutcomeUnknown"
    go_on.set()

    async def late():
        return [x for x in await letters_about(alone, reply.token) if x.category == "late_result"]

    [letter] = await eventually(late)
    assert letter.result.payload.data == b'"paid"'
    assert (await script.start()).body == reply.body


async def test_a_clock_that_steps_forward_purges_nothing_new(sqlite, monkeypatch):
    async with in_process(app, sqlite) as gateway:
        script, database = Script(gateway, "sync"), gateway.parts.ledger.database
        first = await script.start()
        assert not await purged(gateway, first.token)

        stepped = database.now() + 8 * 86_400_000
        monkeypatch.setattr(database, "now", lambda: stepped)
        monkeypatch.setattr(gateway.parts.ledger, "now", lambda: stepped)

        assert not await purged(gateway, first.token)
        assert (await script.start()).replayed


async def purged(gateway, token):
    await gateway.parts.engine.sweeper.purge()
    return (await gateway.get(f"/operations/{token}")).status == 404


async def test_after_its_retention_an_operation_is_gone_and_its_key_is_free(alone):
    kept = await Script(alone, "sync").start()
    script = Script(alone, "sync", 1, 2, on=await endpoint_with(alone, retention="1ms"))
    first = await script.start()
    await eventually(lambda: purged(alone, first.token))
    assert (await script.start()).json == 2
    assert script.contexts[0].request_id != script.contexts[1].request_id
    assert not await purged(alone, kept.token)


async def test_a_released_operation_that_nobody_retries_expires(alone):
    on = await endpoint_with(alone, retention="1ms")
    script = Script(alone, "sync", ConnectionError(), held=True, on=on)
    token = (await script.start({"Request-Timeout": "20ms"})).token
    script.release()
    await eventually(lambda: purged(alone, token))
    assert script.dispatches == 1


async def test_retention_waits_for_the_work_and_for_its_callbacks(alone, receiver):
    script = Script(alone, "external", on=await endpoint_with(alone, retention="1ms"))
    receiver.answers["/hook"] = 503
    token = await script.accepted(f"{receiver.url}/hook")
    await script.row(lambda row: row.target_token)
    assert not await purged(alone, token)
    await script.complete()
    await receiver.got("/hook")
    assert not await purged(alone, token)
    receiver.answers["/hook"] = 200
    await eventually(lambda: purged(alone, token))


async def test_retention_waits_for_a_handler_that_outlives_its_deadline(alone, receiver):
    on = await endpoint_with(alone, retention="1ms", on_deadline="abandon")
    script = Script(alone, "sync", "paid", held=True, on=on)
    token = await script.accepted(f"{receiver.url}/hook", {"Operation-Timeout": "1ms"})
    await alone.operation(token, lambda view: view["callbacks"][0]["state"] == "delivered")
    assert not await purged(alone, token)
    script.release()
    await eventually(lambda: purged(alone, token))
    assert [letter.category for letter in await letters_about(alone, token)] == ["late_result"]


async def test_work_that_never_reports_is_unknown_after_the_maximum_open_time(alone):
    script = Script(alone, "external", on=await endpoint_with(alone, max_open_time="100ms"))
    token = await script.accepted()
    assert (await alone.result(token)).failure_type == "OutcomeUnknown"
    assert [x.category for x in await letters_about(alone, token)] == ["unknown_outcome"]
