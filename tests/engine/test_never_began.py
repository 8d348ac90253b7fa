"""A call whose handler never began is not called unknown, and does not begin once it has ended."""

import asyncio
import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from harness import scripted
from harness.gateways import in_process
from harness.postgres import PostgresServer, execute
from harness.scripted import Script, endpoint_with
from harness.waiting import eventually
from nexusgw.ledger import cancels, rules
from nexusgw.ledger.records import Change, Outcome
from nexusgw.protocol.content import json_payload
from nexusgw.targets.python import threads

ONCE = {"*": {"idempotency": "at_most_once"}}


@pytest.fixture(params=["the gateway's threads", "the app's executor"])
def one_thread(request, monkeypatch):
    """An app with one thread for its `def` handlers."""
    if request.param == "the gateway's threads":
        monkeypatch.setattr(threads, "_THREADS", 1)
        return scripted.app
    options = {"nexus_task_executor": ThreadPoolExecutor(1)}
    return dataclasses.replace(scripted.app, worker_options=options)


@asynccontextmanager
async def occupied(gateway):
    """A handler holds a thread meanwhile."""
    go_on = threading.Event()
    script = Script(gateway, "threaded", lambda ctx: go_on.wait(60))
    await script.start({"Request-Timeout": "20ms"})
    await script.dispatched()
    try:
        yield
    finally:
        go_on.set()


async def test_a_call_that_waits_for_a_thread_past_its_timeout_can_be_sent_again(
    one_thread, sqlite
):
    async with in_process(one_thread, sqlite) as gateway:
        on = await endpoint_with(gateway, idempotency="at_most_once", handler_timeout="300ms")
        script = Script(gateway, "threaded", lambda ctx: "paid", on=on)
        async with occupied(gateway):
            reply = await script.start()
            assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (503, "true")

        async def paid():
            return (await script.start()).status == 200

        await eventually(paid)
        assert (script.dispatches, await gateway.dead_letters()) == (1, [])


@pytest.mark.parametrize("ending", ["canceled", "failed"])
async def test_a_cancel_or_a_deadline_keeps_a_call_that_waits_for_a_thread_from_starting(
    one_thread, sqlite, receiver, ending
):
    async with in_process(one_thread, sqlite, policies=ONCE) as gateway:
        script = Script(gateway, "threaded", lambda ctx: "paid")
        async with occupied(gateway):
            deadline = {"Operation-Timeout": "1ms"} if ending == "failed" else {}
            token = await script.accepted(receiver.url, deadline)
            if ending == "canceled":
                await script.cancel(token)
            reply = await gateway.get(f"/operations/{token}/result", wait="10s")
            assert reply.headers["Nexus-Operation-State"] == ending
        await script.row(lambda row: row.lease is None)
        await Script(gateway, "threaded", lambda ctx: "after it").start()
        assert (script.dispatches, await gateway.dead_letters()) == (0, [])


async def test_a_call_that_has_waited_for_a_thread_sees_another_replicas_cancel(
    sqlite, receiver, monkeypatch
):
    monkeypatch.setattr(threads, "_THREADS", 1)
    async with in_process(scripted.app, sqlite, lease="1h") as gateway:
        script = Script(gateway, "threaded", lambda ctx: "paid")
        async with occupied(gateway):
            token, ledger = await script.accepted(receiver.url), gateway.parts.ledger
            row = cancels.request_cancel(await script.row(), ledger.now(), {}).operation
            await ledger.operations.update(Change(replace(row, revision=row.revision + 1)))
        assert (await gateway.result(token)).headers["Nexus-Operation-State"] == "canceled"
        assert script.dispatches == 0


async def test_a_call_that_waits_for_a_thread_at_a_shutdown_runs_after_it(
    one_thread, sqlite, receiver
):
    async with in_process(one_thread, sqlite, policies=ONCE) as gateway, occupied(gateway):
        script = Script(gateway, "threaded", lambda ctx: "paid")
        token = await script.accepted(receiver.url)
        await gateway.parts.engine.stop(0)
    async with in_process(scripted.app, sqlite) as gateway:
        assert ((await gateway.result(token)).json, script.dispatches) == ("paid", 1)


async def test_a_process_that_wakes_with_its_claim_taken_over_does_not_begin(alone, monkeypatch):
    script, ledger = Script(alone, "sync", "from the stale owner"), alone.parts.ledger
    insert, now = ledger.operations.insert, ledger.now
    paid = Outcome.success(json_payload("paid"))

    async def insert_and_be_paused(change):
        inserted = await insert(change)
        monkeypatch.setattr(ledger, "now", lambda: now() + 2 * ledger.lease_ms)
        taken = await ledger.change(
            change.operation, lambda op, now: rules.claim(op, now, "other", ledger.lease_ms)
        )
        await ledger.change(taken, lambda op, now: rules.finish(op, now, "other", paid))
        return inserted

    monkeypatch.setattr(ledger.operations, "insert", insert_and_be_paused)
    assert ((await script.start()).json, script.dispatches) == ("paid", 0)
    assert await alone.dead_letters() == []


async def test_a_start_that_is_dropped_during_its_first_commit_can_be_sent_again(alone):
    on = await endpoint_with(alone, idempotency="at_most_once")
    script, operations = Script(alone, "sync", "paid", on=on), alone.parts.ledger.operations
    insert = operations.insert

    def insert_and_be_dropped(change):
        if change.operation.lease is not None:
            del operations.insert
            asyncio.current_task().cancel()
        return insert(change)

    operations.insert = insert_and_be_dropped
    await asyncio.gather(script.start(), return_exceptions=True)
    assert ((await script.start()).json, script.dispatches) == ("paid", 1)


@pytest.mark.slow
async def test_commits_that_wait_for_a_standby_and_then_land_are_not_taken_for_a_crash():
    async def set_standby(name):
        await execute(server.url, f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        await execute(server.url, "SELECT pg_reload_conf()")

    async def stalled():
        scripts.append(Script(a, "sync", "paid"))
        return (await scripts[-1].start()).status == 503

    settings, scripts = {"policies": ONCE, "lease": "5s"}, []
    async with (
        await PostgresServer.create() as server,
        in_process(scripted.app, server.url, **settings) as a,
        in_process(scripted.app, server.url, **settings) as b,
    ):
        await set_standby("absent")
        await eventually(stalled)
        lapsed_at = b.parts.ledger.now() + 5000
        await eventually(lambda: b.parts.ledger.now() > lapsed_at)
        await set_standby("")

        async def answered():
            reply = await scripts[-1].start(via=b)
            return reply.status != 503 and reply

        await scripts[-1].row()
        assert ((await eventually(answered)).json, scripts[-1].dispatches) == ("paid", 1)
        assert await a.dead_letters() == []
