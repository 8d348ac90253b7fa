"""How a caller waits: an early 201, a 408, `Prefer: wait` and polling."""

import asyncio

from nexusrpc import HandlerError, HandlerErrorType

from harness.scripted import Script


async def test_a_slow_handler_with_a_callback_is_answered_201_and_goes_on(alone, receiver):
    script = Script(alone, "sync", "paid", held=True)
    reply = await script.start(callback=f"{receiver.url}/hook")
    assert (reply.status, reply.json) == (201, {"token": reply.token, "state": "running"})
    assert await alone.parts.ledger.operations.input_of((await script.row()).id)
    assert not script.contexts[0].task_cancellation.is_cancelled()
    script.release()
    [callback] = await receiver.got("/hook")
    assert (callback.json, callback.headers["Nexus-Operation-Token"]) == ("paid", reply.token)
    assert script.dispatches == 1


async def test_a_caller_that_prefers_a_token_gets_one_with_no_callback(alone):
    script = Script(alone, "sync", "paid", held=True)
    reply = await script.start({"Prefer": "respond-async, wait=0.1"})
    assert reply.status == 201
    script.release()
    assert ((await alone.result(reply.token)).json, script.dispatches) == ("paid", 1)


async def test_a_quick_handler_answers_inline_and_its_callback_is_not_used(alone, receiver):
    reply = await Script(alone, "sync").start({"Prefer": "wait=60"}, callback=receiver.url)
    assert (reply.status, (await alone.operation(reply.token))["callbacks"]) == (200, [])


async def test_after_a_201_the_gateway_owns_the_retries(alone, receiver):
    script = Script(alone, "sync", ConnectionError(), "paid", held=True)
    await script.accepted(f"{receiver.url}/hook", {"X-Tenant": "acme"})
    script.release()
    assert [callback.json for callback in await receiver.got("/hook")] == ["paid"]
    assert [ctx.headers["x-tenant"] for ctx in script.contexts] == ["acme", "acme"]


async def test_after_a_201_a_final_handler_error_is_a_failed_operation(alone, receiver):
    error = HandlerError("No such account", type=HandlerErrorType.NOT_FOUND)
    script = Script(alone, "sync", error, held=True)
    token = await script.accepted(f"{receiver.url}/hook")
    script.release()
    [callback] = await receiver.got("/hook")
    assert callback.headers["Nexus-Operation-State"] == "failed"
    assert callback.json["cause"]["details"]["type"] == "NOT_FOUND"
    for reply in await alone.result(token), await script.start():
        assert (reply.status, reply.body) == (424, callback.body)


async def test_without_a_callback_the_caller_gets_408_and_its_retry_joins(alone):
    script = Script(alone, "sync", "paid", held=True)
    for _ in range(2):
        timed_out = await script.start({"Request-Timeout": "50ms"})
        assert (timed_out.status, timed_out.failure_type) == (408, "REQUEST_TIMEOUT")
    retry = asyncio.create_task(script.start())
    script.release()
    assert ((await retry).json, (await retry).token) == ("paid", timed_out.token)
    assert script.dispatches == 1
    assert not script.contexts[0].task_cancellation.is_cancelled()


async def test_an_asynchronous_start_is_answered_201_even_if_it_completed_first(alone, receiver):
    script = Script(alone, "external", lambda ctx: script.complete("paid"))
    assert (await script.start(callback=f"{receiver.url}/hook")).status == 201
    assert [callback.json for callback in await receiver.got("/hook")] == ["paid"]


async def test_prefer_wait_gives_the_outcome_inline_and_no_callback(alone, receiver):
    script = Script(alone, "external")
    call = asyncio.create_task(script.start({"Prefer": "wait=60"}, callback=receiver.url))
    await script.row(lambda row: row.accepted_at)
    await script.complete("paid")
    reply = await call
    assert (reply.status, reply.json) == (200, "paid")
    assert (await alone.operation(reply.token))["callbacks"] == []


async def test_when_prefer_wait_runs_out_the_callback_takes_over(alone, receiver):
    script = Script(alone, "external")
    reply = await script.start({"Prefer": "wait=0.2"}, callback=f"{receiver.url}/hook")
    assert reply.status == 201
    await script.complete("paid")
    assert [callback.json for callback in await receiver.got("/hook")] == ["paid"]


async def test_a_poll_says_202_while_running_and_then_what_a_start_would(alone):
    script = Script(alone, "external")
    token = await script.accepted()
    for query in {}, {"wait": "50ms"}:
        assert (await alone.get(f"/operations/{token}/result", **query)).status == 202
    running = await alone.operation(token)
    assert (running["state"], running["closed_at"]) == ("running", None)
    poll = asyncio.create_task(alone.result(token))
    await script.complete({"message": "Declined"}, state="failed")
    polled, replayed = await poll, await script.start()
    assert (polled.status, polled.message, polled.body) == (424, "Declined", replayed.body)
    assert (await alone.operation(token))["state"] == "failed"


async def test_the_first_completion_stands(alone):
    script = Script(alone, "external")
    token = await script.accepted()
    for result in "first", "first", "second":
        await script.complete(result)
    assert (await alone.result(token)).json == "first"


async def test_a_success_that_follows_a_failed_completion_is_a_dead_letter(alone):
    """As when an operator resets a workflow that has failed."""
    script = Script(alone, "external")
    token = await script.accepted()
    inbox = f"/completions/{(await script.row()).inbox}"
    await alone.post(inbox, {"message": "no"}, headers={"Nexus-Operation-State": "failed"})
    for _ in range(2):
        await script.complete("paid")
    assert (await alone.result(token)).status == 424
    letters = [x for x in await alone.dead_letters() if x.operation.token == token]
    assert [x.category for x in letters] == ["late_result"]


async def test_the_token_and_the_inbox_secret_do_not_stand_in_for_each_other(alone):
    script = Script(alone, "external")
    token = await script.accepted()
    secret = (await script.row()).inbox
    headers = {"Nexus-Operation-State": "succeeded"}
    assert (await alone.post(f"/completions/{token}", "x", headers=headers)).status == 404
    assert (await alone.get(f"/operations/{secret}")).status == 404
    assert (await alone.get(f"/operations/{token[:16]}{'0' * 32}")).status == 404
    assert secret.encode() not in (await alone.get(f"/operations/{token}")).body
