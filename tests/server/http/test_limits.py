"""Bounds on how much work callers may bring, and on how long they may dawdle."""

import asyncio

import pytest
from yarl import URL

from harness.gated import app
from harness.gateways import in_process
from harness.keyed import keyed, new_key, running
from harness.waiting import eventually

_SLOW = {"rate": 0.001, "burst": 2}  # No new room appears while a test runs.


async def test_the_rate_counts_new_operations_and_never_replays_joins_or_cancels(
    database, receiver, gate
):
    async with keyed(database, limits=_SLOW, outbound={"allow": [receiver.url]}) as admin:
        client = await new_key(admin)
        first = await asyncio.gather(*(client.start("shop/who", id="1") for _ in range(10)))
        assert {reply.status for reply in first} == {200}
        held = await running(client, gate, id="2", callback=receiver.url)

        refused = await client.start("shop/who", id="3")
        assert (refused.status, refused.failure_type) == (429, "RESOURCE_EXHAUSTED")
        assert 700 < int(refused.headers["Retry-After"]) <= 1000
        assert (await admin.get("/admin/operations", request_id="3")).json["items"] == []

        assert (await client.start("shop/who", id="1")).replayed
        joined = await running(client, gate, id="2", callback=receiver.url)
        assert (joined.status, joined.token) == (201, held.token)
        assert (await client.cancel("shop/hold", held.token)).status == 202
        assert (await (await new_key(admin)).start("shop/who")).status == 200


async def test_each_namespace_has_a_rate_of_its_own(sqlite, receiver):
    async with in_process(app, sqlite, limits=_SLOW) as gateway:
        urls = [f"{receiver.url}/namespaces/{name}/nexus/callback" for name in "aaab"]
        statuses = [(await gateway.call("shop/who", callback=url)).status for url in urls]
    assert statuses == [200, 200, 429, 200]


async def test_a_caller_who_waits_as_told_is_let_in(sqlite):
    async with in_process(app, sqlite, limits={"rate": 1}) as gateway:

        async def refused():
            return (await gateway.start("shop/who")).headers.get("Retry-After")

        await asyncio.sleep(int(await eventually(refused)))
        assert (await gateway.start("shop/who")).status == 200


async def test_work_in_flight_is_bounded_but_not_for_what_is_already_in(sqlite, receiver, gate):
    async with in_process(app, sqlite, limits={"in_flight": 3}) as gateway:
        await gateway.start("shop/who", id="done")

        def hold(number):
            return running(gateway, gate, id=f"held-{number}", callback=receiver.url)

        replies = await asyncio.gather(*map(hold, range(8)))
        assert sorted(reply.status for reply in replies) == [201] * 3 + [429] * 5
        assert {r.headers["Retry-After"] for r in replies if r.status == 429} == {"1"}

        number, held = next((n, r) for n, r in enumerate(replies) if r.status == 201)
        assert (await hold(number)).token == held.token
        assert (await gateway.start("shop/who", id="done")).replayed
        assert (await gateway.cancel("shop/hold", held.token)).status == 202

        gate.open()
        await receiver.got("/", 3)
        assert (await gateway.start("shop/who")).status == 200


@pytest.mark.slow
async def test_slow_and_idle_connections_are_closed_and_a_waiting_caller_is_not(sqlite, gate):
    head = b"POST /nexus/endpoints/main/services/shop/who HTTP/1.1\r\nHost: localhost\r\n"
    limits = {"idle_timeout": "1s", "read_timeout": "1s"}

    async def answer_to(sent, dribble=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
        writer.write(sent)
        reading = asyncio.create_task(reader.read())
        try:
            async with asyncio.timeout(30):
                while not (await asyncio.wait([reading], timeout=0.1))[0]:
                    writer.write(dribble)
            return reading.result()[:12]
        except ConnectionError:
            return b""
        finally:
            writer.close()

    async with in_process(app, sqlite, limits=limits) as gateway:
        waiting = asyncio.create_task(gateway.start("shop/hold", gate.path))
        await eventually(gate.arrivals)
        silent, slow_head, idle, idle_in_lane, stalled_body, slow_body = await asyncio.gather(
            answer_to(b""),
            answer_to(head + b"Slow: ", dribble=b"a"),
            answer_to(head + b"\r\n"),
            answer_to(head + b"Content-Length: 0\r\n\r\n"),
            answer_to(head + b"Content-Length: 9999\r\n\r\n{"),
            answer_to(head + b"Content-Length: 9999\r\n\r\n", dribble=b" "),
        )
        gate.open()

        assert (silent, slow_head) == (b"", b"")
        assert idle == idle_in_lane == b"HTTP/1.1 200"
        assert stalled_body == b"HTTP/1.1 408"
        assert slow_body in (b"HTTP/1.1 408", b"")  # A reset may overtake the reply.
        assert (await waiting).status == 200
