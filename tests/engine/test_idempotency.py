"""What a second request under the same key gets."""

import asyncio

import pytest
from nexusrpc import HandlerError, HandlerErrorType, OperationError, OperationErrorState

from harness.names import unique
from harness.scripted import Script, endpoint_with
from harness.waiting import eventually
from nexusgw.protocol import limits

pytestmark = pytest.mark.parametrize("alone", ["sqlite", "postgres"], indirect=True, scope="module")


async def test_a_closed_operation_is_replayed_without_its_handler_or_a_commit(alone):
    script = Script(alone, "sync", {"n": 1}, {"n": 2})
    first = await script.start()
    revision = (await script.row()).revision
    again = await script.start()
    assert (first.status, first.json, first.replayed) == (200, {"n": 1}, False)
    assert (again.status, again.body, again.replayed) == (200, first.body, True)
    assert (script.dispatches, (await script.row()).revision) == (1, revision)


async def test_failures_and_final_handler_errors_are_replayed_with_their_status(alone):
    for error, status in [
        (OperationError("Declined", state=OperationErrorState.FAILED), 424),
        (OperationError("Withdrawn", state=OperationErrorState.CANCELED), 424),
        (HandlerError("Not yours", type=HandlerErrorType.UNAUTHORIZED), 403),
        (HandlerError("Broken", type=HandlerErrorType.INTERNAL, retryable_override=False), 500),
    ]:
        script = Script(alone, "sync", error, "never")
        first, again = await script.start(), await script.start()
        polled = await alone.result((await script.row()).token)
        assert {(r.status, r.body) for r in (first, again, polled)} == {(status, first.body)}
        assert (first.replayed, again.replayed, script.dispatches) == (False, True, 1)


async def test_fifty_concurrent_duplicates_run_the_handler_once_and_get_the_same_bytes(alone):
    script = Script(alone, "sync", lambda ctx: unique("receipt"), held=True)
    calls = asyncio.gather(*(script.start() for _ in range(50)))
    waiters, row = alone.parts.ledger._waiters, await script.row()
    await eventually(lambda: len(waiters.get(row.id, ())) == 49)
    script.release()
    replies = await calls
    assert {(r.status, r.body, r.token) for r in replies} == {(200, replies[0].body, row.token)}
    assert (script.dispatches, sum(r.replayed for r in replies)) == (1, 49)


async def test_a_running_operation_gives_the_same_token_and_each_callback_once(alone, receiver):
    script = Script(alone, "external")
    calls = [("/a", "1"), ("/a", "1"), ("/a", "2"), ("/b", "1")]
    tokens = {
        await script.accepted(receiver.url + path, {"Nexus-Callback-Who": who})
        for path, who in calls
    }
    [token] = tokens
    await script.complete("paid")
    await alone.operation(token, lambda v: {c["state"] for c in v["callbacks"]} == {"delivered"})
    assert sorted((r.path, r.headers["Who"]) for r in receiver.requests) == calls[1:]
    assert {r.json for r in receiver.requests} == {"paid"}
    assert script.dispatches == 1


async def test_a_callback_past_the_limit_is_refused_and_the_others_are_kept(alone, receiver):
    script = Script(alone, "external")
    urls = [f"{receiver.url}/hook?n={n}" for n in range(limits.CALLBACKS)]
    await asyncio.gather(*map(script.accepted, urls))
    refused = await script.start(callback=f"{receiver.url}/one-more")
    assert (refused.status, "32 callbacks" in refused.message) == (400, True)
    await script.accepted(urls[0])
    await script.complete()
    assert len(await receiver.got("/hook", limits.CALLBACKS)) == limits.CALLBACKS


async def test_another_input_under_a_used_request_id_is_a_final_conflict(alone):
    closed, running = Script(alone, "sync"), Script(alone, "external")
    for script in (closed, running):
        await script.start()
        other = Script(alone, "sync")
        reply = await alone.start(script.operation, other.id, id=script.id)
        assert (reply.status, reply.failure_type) == (409, "CONFLICT")
        assert reply.headers["Nexus-Request-Retryable"] == "false"
        assert other.dispatches == 0


async def test_invalid_input_leaves_the_key_free(alone):
    script = Script(alone, "sync")
    assert (await alone.start(script.operation, {"not": "text"}, id=script.id)).status == 400
    reply = await script.start()
    assert (reply.status, reply.replayed) == (200, False)


async def test_a_retryable_error_releases_the_claim_and_keeps_the_operation(alone):
    busy = HandlerError("Busy", type=HandlerErrorType.UNAVAILABLE)
    script = Script(alone, "sync", busy, "paid")
    failed = await script.start()
    assert (failed.status, failed.message) == (503, "Busy")
    released = await script.row()
    assert (await alone.start(script.operation, "other", id=script.id)).status == 409
    reply = await script.start()
    assert (reply.json, reply.token, reply.replayed) == ("paid", released.token, False)
    first, second = script.contexts
    assert (first.request_id, first.callback_url) == (second.request_id, second.callback_url)


async def test_calls_without_a_request_id_are_each_recorded(alone):
    script = Script(alone, "sync", 1, 2)
    replies = [await alone.start(script.operation, script.id) for _ in range(2)]
    assert [(await alone.result(reply.token)).json for reply in replies] == [1, 2]


async def test_idempotency_key_outranks_the_nexus_request_id(alone):
    script = Script(alone, "sync", 1, 2)
    headers = {"Idempotency-Key": script.id}
    for _ in range(2):
        reply = await alone.start(script.operation, script.id, id=unique("id"), headers=headers)
        assert reply.json == 1


async def test_one_request_id_means_nothing_across_endpoints_or_operations(alone):
    script = Script(alone, "sync", lambda ctx: ctx.request_id)
    places = [("sync", "main"), ("threaded", "main"), ("sync", await endpoint_with(alone))]
    seen = [
        (await alone.start(f"scripted/{kind}", script.id, id=script.id, on=on)).json
        for kind, on in places
    ]
    assert len({*seen, script.id}) == 4
    assert {ctx.headers["nexus-request-id"] for ctx in script.contexts} == {script.id}


async def test_one_request_id_from_two_namespaces_is_two_operations(alone, receiver):
    script = Script(alone, "sync", lambda ctx: ctx.request_id)
    a, b, a_again = [
        (await script.start(callback=f"{receiver.url}/namespaces/{name}/nexus/callback")).json
        for name in "aba"
    ]
    assert a == a_again != b


async def test_a_client_that_disconnects_does_not_stop_its_handler(alone):
    script = Script(alone, "sync", "paid", held=True)
    call = asyncio.create_task(script.start())
    ctx = await script.dispatched()
    call.cancel()
    await asyncio.wait([call])
    await script.row(lambda row: row.revision > 0)  # Its lease is still being renewed.
    script.release()
    await script.row(lambda row: row.outcome)
    assert ((await script.start()).json, script.dispatches) == ("paid", 1)
    assert not ctx.task_cancellation.is_cancelled()
