"""Callers who send too much, ask for too much, or leave."""

import asyncio
import gc
import gzip
import json
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from nexusrpc.handler import StartOperationContext, service_handler, sync_operation
from yarl import URL

import nexusgw
from harness.gateways import in_process
from harness.keyed import new_key
from harness.waiting import eventually
from nexusgw.base.offload import is_abandoned, offload
from nexusgw.engine import intake, results

MIB = 2**20
BRIEFLY = {"Request-Timeout": "50ms"}


@service_handler(name="big")
class Big:
    def __init__(self):
        self.go, self.calls = asyncio.Event(), 0

    @sync_operation
    async def length(self, ctx: StartOperationContext, value: list | str) -> int:
        self.calls += 1
        await self.go.wait()
        return len(value)

    @sync_operation
    async def text(self, ctx: StartOperationContext, size: int) -> str:
        self.calls += 1
        await self.go.wait()
        return "x" * size


@asynccontextmanager
async def small_gateway(database, limits=None, **settings):
    """One caller has 12 MiB of it, which is two bodies of 1 MiB."""
    big, limits = Big(), {"memory": "16MiB"} | (limits or {})
    app = nexusgw.App(handlers=[big])
    async with in_process(app, database, limits=limits, **settings) as gateway:
        gateway.big, gateway.memory = big, gateway.parts.engine.memory
        yield gateway
        big.go.set()
        await eventually(lambda: gateway.memory.taken == 0)


@pytest.fixture
async def gateway(sqlite):
    async with small_gateway(sqlite) as gateway:
        yield gateway


async def send_head(gateway, method, path, length=0):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    writer.write(head.encode())
    return SimpleNamespace(status=reader.readline, close=writer.close)


async def test_bodies_past_a_callers_share_are_refused_unread_and_others_get_in(gateway):
    for _ in range(2):  # Their handlers go on, and keep their inputs.
        assert (await gateway.start("big/length", "x" * MIB, headers=BRIEFLY)).status == 408

    third = await send_head(gateway, "POST", "/nexus/endpoints/main/services/big/length", MIB)
    assert b" 429 " in await third.status()
    third.close()
    other = await new_key(gateway)
    assert (await other.start("big/length", "x" * MIB, headers=BRIEFLY)).status == 408

    gateway.big.go.set()
    await eventually(lambda: gateway.memory.taken == 0)
    assert (await gateway.start("big/length", "x" * MIB)).json == MIB


async def test_json_counts_for_the_objects_that_it_becomes(gateway):
    lists = gzip.compress(json.dumps([[]] * 40_000).encode())
    options = {"data": lists, "headers": {"Content-Encoding": "gzip", **BRIEFLY}}

    replies = [await gateway.start("big/length", **options) for _ in range(2)]

    assert [reply.status for reply in replies] == [408, 429]
    assert replies[1].headers["Retry-After"] == "1"


async def test_an_idle_gateway_takes_the_largest_body_whatever_its_budget(gateway):
    gateway.big.go.set()
    assert (await gateway.start("big/length", "x" * (4 * MIB - 2))).json == 4 * MIB - 2


async def test_a_large_input_is_read_off_the_loop_and_only_once_admitted(sqlite, monkeypatch):
    def fingerprint(decoded):
        threads.append(threading.current_thread())
        return b""

    threads = []
    monkeypatch.setattr(intake, "fingerprint", fingerprint)
    async with small_gateway(sqlite, {"rate": 0.001, "burst": 2}) as gateway:
        gateway.big.go.set()
        calls = (gateway.start("big/length", "x" * 50_000) for _ in range(10))
        statuses = sorted(reply.status for reply in await asyncio.gather(*calls))

    assert statuses == [200] * 2 + [429] * 8
    assert len(threads) == 2
    assert threading.main_thread() not in threads


async def test_a_refused_body_can_be_sent_to_its_end_and_its_connection_used_again(gateway):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
    head = b"POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (4 * MIB)
    writer.write(head + bytes(4 * MIB) + b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")

    assert b" 404 " in await reader.readuntil(b"alive")
    writer.close()


async def test_an_idle_connection_does_not_keep_its_last_reply(gateway):
    gateway.big.go.set()
    async with aiohttp.ClientSession() as session:
        url = f"{gateway.url}/nexus/endpoints/main/services/big/text"
        await (await session.post(url, json=MIB)).read()

        responses = [each for each in gc.get_objects() if type(each) is web.Response]
        assert responses
        assert not [each for each in responses if len(each.body or b"") > MIB]


async def test_a_body_that_queued_to_be_read_is_dropped_if_its_sender_has_left():
    async def read(name, *, abandoned):
        is_abandoned.set(lambda: abandoned)
        return await offload("caller", MIB, lambda: name)

    senders = {"first": True, "second": True, "third": False}
    reads = (read(name, abandoned=abandoned) for name, abandoned in senders.items())
    first, second, third = await asyncio.gather(*reads, return_exceptions=True)

    assert (first, type(second), third) == ("first", ConnectionResetError, "third")


async def test_a_body_whose_sender_has_left_takes_no_second_turn_while_others_queue():
    async def read_twice():
        is_abandoned.set(lambda: True)
        return [await offload("other", MIB, str), await offload("other", MIB, int)]

    left, stayed = await asyncio.gather(
        read_twice(), offload("other", MIB, lambda: "read"), return_exceptions=True
    )

    assert (type(left), stayed) == (ConnectionResetError, "read")


async def test_a_retry_and_a_poll_end_with_their_connection_and_the_work_goes_on(gateway):
    token = (await gateway.start("big/length", "x" * 9000, id="1", headers=BRIEFLY)).token
    for_the_handler, ledger = gateway.memory.taken, gateway.parts.ledger
    retry = asyncio.create_task(gateway.start("big/length", "x" * 9000, id="1"))
    poll = await send_head(gateway, "GET", f"/operations/{token}/result?wait=300")
    await eventually(lambda: ledger._waiting == 2)

    retry.cancel()
    poll.close()

    await eventually(lambda: (ledger._waiting, gateway.memory.taken) == (0, for_the_handler))
    gateway.big.go.set()
    assert (await gateway.result(token)).json == 9000
    assert gateway.big.calls == 1


async def test_a_caller_with_a_callback_who_leaves_is_still_called_back(sqlite, receiver):
    async with small_gateway(sqlite, outbound={"allow": [receiver.url]}) as gateway:
        options = {"callback": receiver.url, "headers": {"Prefer": "wait=300"}}
        call = asyncio.create_task(gateway.start("big/length", "abc", **options))
        await eventually(lambda: gateway.big.calls)
        call.cancel()

        async def has_callback():
            [operation] = await gateway.parts.ledger.operations.oldest_open(1)
            return operation.callbacks

        await eventually(has_callback)
        gateway.big.go.set()
        await receiver.got("/")


async def test_results_that_end_together_past_the_budget_are_all_stored(database, monkeypatch):
    def spool(body, stack):
        taken.append(gateway.memory.taken)
        return real_spool(body, stack)

    taken, real_spool = [], results._spool
    monkeypatch.setattr(results, "_spool", spool)
    async with small_gateway(database) as gateway:
        calls = asyncio.gather(*(gateway.start("big/text", MIB + n) for n in range(20)))
        await eventually(lambda: gateway.big.calls == 20)
        gateway.big.go.set()

        assert [reply.json for reply in await calls] == ["x" * (MIB + n) for n in range(20)]
        assert len(taken) == 9
        assert max(taken) <= 12 * MIB


async def test_a_result_that_no_file_can_hold_is_stored_all_the_same(gateway, monkeypatch):
    monkeypatch.setattr(results.tempfile, "tempdir", "/nowhere")
    calls = asyncio.gather(*(gateway.start("big/text", 3 * MIB) for _ in range(5)))
    await eventually(lambda: gateway.big.calls == 5)
    gateway.big.go.set()

    assert [len(reply.json) for reply in await calls] == [3 * MIB] * 5


async def test_handlers_begin_no_faster_than_their_large_results_are_stored(gateway):
    database, ahead = gateway.parts.ledger.database, []
    store = database._large_writes._run

    async def counting(writes):
        ahead.append(gateway.big.calls - counting.stored)
        counting.stored += len(writes)
        return await store(writes)

    counting.stored, database._large_writes._run = 0, counting
    gateway.big.go.set()

    replies = await asyncio.gather(*(gateway.start("big/text", 200_000) for _ in range(30)))

    assert {reply.status for reply in replies} == {200}
    assert max(ahead) <= 6


async def test_handlers_whose_results_would_not_fit_are_refused_before_they_begin(gateway):
    database, stored = gateway.parts.ledger.database, asyncio.Event()
    store = database._large_writes._run

    async def held_up(writes):
        await stored.wait()
        return await store(writes)

    database._large_writes._run = held_up
    gateway.big.go.set()
    calls = [asyncio.create_task(gateway.start("big/text", 2 * MIB + 1)) for _ in range(8)]
    await eventually(lambda: sum(call.done() for call in calls) == 3)
    stored.set()

    assert sorted(reply.status for reply in await asyncio.gather(*calls)) == [200] * 5 + [429] * 3
    assert gateway.big.calls == 5


async def test_a_handler_that_was_held_back_does_not_begin_for_a_caller_who_has_left(gateway):
    database, stored = gateway.parts.ledger.database, asyncio.Event()
    store, attempts = database._large_writes._run, gateway.parts.engine.attempts

    async def held_up(writes):
        await stored.wait()
        return await store(writes)

    database._large_writes._run = held_up
    gateway.big.go.set()
    first = [asyncio.create_task(gateway.start("big/text", 200_000)) for _ in range(3)]
    await eventually(lambda: gateway.big.calls == 3)
    leaving = asyncio.create_task(gateway.start("big/text", 200_000, id="left"))
    polling = await gateway.start("big/text", 200_000, headers=BRIEFLY)
    await eventually(lambda: len(attempts._running) == 5)
    leaving.cancel()
    await eventually(lambda: any(attempt._deserted for attempt in attempts._running.values()))
    stored.set()

    assert {reply.status for reply in await asyncio.gather(*first)} == {200}
    assert (polling.status, (await gateway.result(polling.token)).status) == (408, 200)
    await eventually(lambda: not len(attempts))
    assert gateway.big.calls == 4
    assert (await gateway.start("big/text", 200_000, id="left")).status == 200
