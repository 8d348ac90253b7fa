"""Two gateways on one PostgreSQL: either answers for an operation that the other began."""

import asyncio
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

import nexusgw
from harness import scripted
from harness.gateways import in_process
from harness.postgres import new_database
from harness.scripted import Script, endpoint_with, letters_about
from harness.waiting import eventually
from nexusgw.engine.attempt import Attempt
from nexusgw.ledger.records import Change, Lease


@pytest.fixture(scope="module")
async def shared(postgres_server, cluster):
    async with new_database(postgres_server) as url:
        yield {"database": url, **cluster.settings, "task_queue": "replicas"}


@pytest.fixture(scope="module")
async def a(shared):
    async with in_process(scripted.app, **shared) as gateway:
        yield gateway


@pytest.fixture(scope="module")
async def b(shared):
    # It may take over after its own lease has passed since start-up, so that one is short.
    async with in_process(scripted.app, **shared, workers=False, lease="4s") as gateway:
        yield gateway


async def lapse(script, **changes):
    """End the lease in the ledger, as time does for an owner that is paused."""

    def rule(operation, now):
        return Change(replace(operation, lease=Lease(operation.lease.owner, now), **changes))

    await script.gateway.parts.ledger.change(await script.row(), rule)


@contextmanager
def paused(gateway):
    """It renews no lease."""
    with pytest.MonkeyPatch.context() as patch:
        ledger, renew = gateway.parts.ledger, Attempt.renew
        patch.setattr(
            Attempt, "renew", lambda a: asyncio.sleep(0) if a._ledger is ledger else renew(a)
        )
        yield


def after(event, result):
    async def act(ctx):
        await event.wait()
        return result

    return act


async def test_duplicates_on_both_replicas_run_the_handler_once(a, b):
    script = Script(a, "sync", "first", "second", held=True)
    calls = asyncio.gather(*(script.start(via=gateway) for gateway in [a, b] * 10))
    await script.dispatched()
    for gateway in a, b:
        assert (await script.start({"Request-Timeout": "50ms"}, via=gateway)).status == 408
    script.release()
    assert {(reply.status, reply.json) for reply in await calls} == {(200, "first")}
    assert script.dispatches == 1


async def test_another_replica_answers_a_retry_a_completion_and_a_poll(a, b, receiver):
    script = Script(a, "external")
    token = await script.accepted(f"{receiver.url}/a")
    assert await script.accepted(f"{receiver.url}/b", via=b) == token
    assert (await b.get(f"/operations/{token}/result")).status == 202
    poll = asyncio.create_task(a.result(token))
    await script.complete("paid", via=b)
    readers = [await poll, await b.result(token), await script.start(via=b)]
    readers += [*await receiver.got("/a"), *await receiver.got("/b")]
    assert [reader.json for reader in readers] == ["paid"] * 5


async def test_another_replica_takes_a_cancel(a, b):
    script = Script(a, "backed")
    token = await script.accepted()
    await script.cancel(token, via=b)
    assert (await b.result(token)).headers["Nexus-Operation-State"] == "canceled"


async def test_a_handler_hears_of_a_cancel_that_another_replica_took(a, b, receiver):
    script = Script(b, "sync", lambda ctx: ctx.task_cancellation.wait_until_cancelled())
    token = await script.accepted(receiver.url)
    await script.cancel(token, via=a)
    await a.result(token)
    assert script.contexts[0].task_cancellation.is_cancelled()


async def test_a_lease_is_renewed_for_as_long_as_the_handler_runs(b, receiver):
    script = Script(b, "sync", held=True)
    token = await script.accepted(receiver.url)
    first = (await script.row()).lease
    await script.row(lambda row: row.lease.until > first.until)
    script.release()
    assert ((await b.result(token)).json, script.dispatches) == ("done", 1)


async def test_a_renewal_that_is_held_up_delays_no_other(b, receiver, monkeypatch):
    first, second = Script(b, "sync", held=True), Script(b, "sync", held=True)
    renew, held_up, go_on = Attempt.renew, [], asyncio.Event()
    token = await first.accepted(receiver.url)

    async def slowly(attempt):
        if attempt.operation.token == token:
            held_up.append(attempt)
            await go_on.wait()
        await renew(attempt)

    monkeypatch.setattr(Attempt, "renew", slowly)
    try:
        await eventually(lambda: held_up)
        await second.accepted(receiver.url)
        lease = (await second.row()).lease
        await second.row(lambda row: row.lease.until > lease.until)
        assert len(held_up) == 1
    finally:
        go_on.set()
        first.release()
        second.release()
    assert ((await b.result(token)).json, first.dispatches) == ("done", 1)


async def test_a_stale_owner_changes_nothing_and_its_success_is_a_dead_letter(a, b, receiver):
    wake = asyncio.Event()
    script = Script(a, "sync", after(wake, "stale"), "fresh")
    token = await script.accepted(f"{receiver.url}/hook")
    with paused(a):
        await lapse(script)
        assert (await b.result(token)).json == "fresh"
    wake.set()
    [letter] = await eventually(lambda: letters_about(a, token))
    assert (letter.category, letter.result.payload.data) == ("late_result", b'"stale"')
    assert (await script.start()).json == "fresh"
    assert {callback.json for callback in await receiver.got("/hook")} == {"fresh"}


async def test_a_stale_owner_starts_no_workflow(a, b, receiver):
    async def wake_and_start(ctx):
        await wake.wait()
        try:
            return await script.back(ctx)
        finally:
            tried.set()

    wake, tried = asyncio.Event(), asyncio.Event()
    script = Script(a, "backed", wake_and_start, None, order="continue and succeed")
    token = await script.accepted(receiver.url)
    with paused(a):
        await lapse(script)
        assert (await b.result(token)).json == "done"
    last_run = (await script.workflow.describe()).run_id
    wake.set()
    await tried.wait()
    assert (await script.workflow.describe()).run_id == last_run


@pytest.mark.parametrize(
    ("idempotency", "earlier"), [("at_most_once", 0), ("on", 3)], ids=["at_most_once", "the cap"]
)
async def test_an_interrupted_handler_that_may_not_run_again_is_unknown(
    a, b, receiver, idempotency, earlier
):
    script = Script(a, "sync", held=True, on=await endpoint_with(a, idempotency=idempotency))
    token = await script.accepted(receiver.url)
    with paused(a):
        await lapse(script, interruptions=earlier)
        assert (await b.result(token)).failure_type == "OutcomeUnknown"
    assert script.dispatches == 1
    assert [letter.category for letter in await letters_about(a, token)] == ["unknown_outcome"]


async def test_a_replica_claims_only_what_it_hosts(postgres, receiver):
    async with (
        in_process(scripted.app, postgres) as host,
        in_process(nexusgw.App(), postgres, lease="1ms") as other,
    ):
        script = Script(host, "sync", "paid", held=True)
        token = await script.accepted(receiver.url)
        with paused(host):
            await lapse(script)
            await other.parts.engine.sweeper.sweep()
            assert (await script.row()).attempts == 1
        script.release()
        assert (await other.result(token)).json == "paid"
        assert (await script.start(via=other)).json == "paid"
