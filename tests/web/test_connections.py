"""A start is answered alike whichever way it takes through aiohttp."""

import asyncio
from email.utils import parsedate_to_datetime

import pytest
from yarl import URL

PLAIN = "/nexus/endpoints/main/services/shop/echo"


def call(body, *, path=PLAIN, version="1.1", header=""):
    head = f"POST {path} HTTP/{version}\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    return f"{head}{header}\r\n{body}".encode()


async def reply_from(reader):
    status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = dict(line.split(": ", 1) for line in lines)
    return status, headers, await reader.readexactly(int(headers["Content-Length"]))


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
