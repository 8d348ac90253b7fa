"""What a connection may do: carry many calls, stall, and be closed by a shutdown."""

import asyncio
import socket
from email.utils import parsedate_to_datetime

import pytest
from yarl import URL

from harness.gateways import in_process
from harness.shop import app, gates
from harness.waiting import eventually
from nexusgw.server.series import Series

PLAIN = "/nexus/endpoints/main/services/shop/echo"


def call(body, *, path=PLAIN, version="1.1", header=""):
    head = f"POST {path} HTTP/{version}\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    return f"{head}{header}\r\n{body}".encode()


async def reply_from(reader):
    status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = dict(line.split(": ", 1) for line in lines)
    return status, headers, await reader.readexactly(int(headers["Content-Length"]))


async def is_recorded(gateway, request_id):
    return (await gateway.get("/admin/operations", request_id=request_id)).json["items"]


@pytest.fixture
async def connection(gateway):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
    yield reader, writer
    writer.close()


async def test_one_connection_carries_calls_by_any_spelling_in_order(connection):
    reader, writer = connection
    writer.write(call("1") + call("", path=f"{PLAIN}?x=1") + call("3", path=PLAIN[:-1] + "%6F"))

    for expected in (b"1", b"", b"3"):
        status, headers, body = await reply_from(reader)
        assert (status, body) == ("HTTP/1.1 200 OK", expected)
        assert headers.get("Content-Type") == ("application/json" if body else None)
        assert parsedate_to_datetime(headers["Date"]).tzinfo is not None


@pytest.mark.parametrize("how", [{"version": "1.0"}, {"header": "Connection: close\r\n"}])
async def test_a_connection_that_is_not_kept_alive_ends_with_its_reply(connection, how):
    reader, writer = connection
    writer.write(call("1", **how))

    assert (await reply_from(reader))[2] == b"1"
    assert await reader.read() == b""


async def test_a_fault_outside_the_call_is_a_500_and_the_connection_lives(connection, monkeypatch):
    async def broken(*args):
        raise RuntimeError("secret")

    reader, writer = connection
    with monkeypatch.context() as patch:
        patch.setattr(Series, "of", broken)
        writer.write(call("1"))
        status, _, body = await reply_from(reader)
    assert status == "HTTP/1.1 500 Internal Server Error"
    assert b"secret" not in body
    writer.write(call("2"))
    assert (await reply_from(reader))[2] == b"2"


async def test_a_body_may_follow_its_head(connection, gateway):
    reader, writer = connection
    for piece in (call("123")[:-3], b"1", b"23"):
        writer.write(piece)
        await gateway.get("/healthz")  # By its reply, the gateway has read the piece.

    assert (await reply_from(reader))[2] == b"123"


async def test_a_request_that_comes_during_a_call_waits_its_turn(connection, gateway):
    reader, writer = connection
    writer.write(call("701", path=f"{PLAIN}_late", header="Nexus-Request-Id: turn\r\n"))
    await eventually(lambda: is_recorded(gateway, "turn"))
    writer.write(call("2"))
    await gateway.get("/healthz")
    gates[701].set()

    assert [(await reply_from(reader))[2] for _ in range(2)] == [b"701", b"2"]
    writer.write(call("3"))
    assert (await reply_from(reader))[2] == b"3"


async def test_a_caller_that_does_not_read_is_held_back_and_loses_nothing(gateway):
    body, count = f'"{"a" * 60_000}"', 400
    requests = [call(body, header="Nexus-Request-Id: flood\r\n")] * count
    requests.append(call("1", header="Nexus-Request-Id: behind\r\n"))
    with socket.socket() as narrow:
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        narrow.connect(("127.0.0.1", URL(gateway.url).port))
        reader, writer = await asyncio.open_connection(sock=narrow)
        writer.writelines(requests)
        for _ in range(count):  # Time enough to answer them all, if nothing held it back.
            assert not await is_recorded(gateway, "behind")
        assert writer.transport.get_write_buffer_size() > 0

        replies = [await reply_from(reader) for _ in requests]
        writer.close()
    assert [reply[2] for reply in replies] == [body.encode()] * count + [b"1"]


async def test_shutting_down_answers_who_waits_and_closes_the_rest(sqlite):
    async with in_process(app, sqlite) as gateway:
        address = ("127.0.0.1", URL(gateway.url).port)
        idle, waiting = [await asyncio.open_connection(*address) for _ in range(2)]
        waiting[1].write(call("702", path=f"{PLAIN}_late", header="Nexus-Request-Id: last\r\n"))
        await eventually(lambda: is_recorded(gateway, "last"))

    assert (await reply_from(waiting[0]))[0] == "HTTP/1.1 503 Service Unavailable"
    for reader, writer in (idle, waiting):
        assert await reader.read() == b""
        writer.close()
