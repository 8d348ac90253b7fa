"""Limits, unknown names and other sites: each a final Nexus handler error."""

import asyncio
import gzip
import json

import pytest
from yarl import URL

from harness.gateways import in_process
from harness.shop import app
from nexusgw.protocol import limits

ECHO = "/nexus/endpoints/main/services/shop/echo"
BYTES = {"Content-Type": "application/octet-stream"}


def assert_final(reply, status, kind, text):
    assert (reply.status, reply.failure_type) == (status, kind)
    assert reply.json["metadata"] == {"type": "nexus.HandlerError"}
    assert reply.headers["Nexus-Request-Retryable"] == "false"
    assert text in reply.message


async def exchange(gateway, request):
    """The status and message of the reply to these exact bytes."""
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
    writer.write(request)
    head = (await reader.readuntil(b"\r\n\r\n")).decode()
    length = int(head.partition("Content-Length: ")[2].split()[0])
    failure = json.loads(await reader.readexactly(length))
    writer.close()
    assert failure["metadata"] == {"type": "nexus.HandlerError"}
    return int(head.split()[1]), failure["message"]


def raw(*headers, path=ECHO):
    return b"\r\n".join([f"POST {path} HTTP/1.1".encode(), b"Host: localhost", *headers, b"", b""])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/nexus/endpoints/mian/services/shop/echo", "Known endpoints: main."),
        ("/nexus/endpoints/main/services/shp/echo", "shop, trouble"),
        ("/nexus/endpoints/main/services/trouble/x", "bloat, crash, fail, give_up, refuse."),
        ("/nexus/endpoints/main/services/%7Ba%2Fb%7D/echo", "Unknown service '{a/b}'"),
        ("/nexus/endpoints/main/services/%FF/echo", "Unknown service"),
        ("/shop/echo", "A call is a POST to /nexus/endpoints/"),
    ],
)
async def test_an_unknown_name_is_a_404_that_lists_the_known_ones(gateway, path, text):
    assert_final(await gateway.post(path), 404, "NOT_FOUND", text)


async def test_the_wrong_method_is_a_405_that_names_the_right_one(gateway):
    reply = await gateway.get(ECHO)
    assert_final(reply, 405, "BAD_REQUEST", "Use POST")
    assert reply.headers["Allow"] == "POST"


async def test_a_body_may_be_as_large_as_the_limit(gateway):
    data = gzip.compress(b"x" * limits.BODY_BYTES)
    reply = await gateway.post(ECHO, data=data, headers=BYTES | {"Content-Encoding": "gzip"})
    assert (reply.status, len(reply.body)) == (200, 4 << 20)


async def test_the_limit_counts_bytes_after_decompression(gateway):
    data = gzip.compress(b"x" * (limits.BODY_BYTES + 1))
    reply = await gateway.post(ECHO, data=data, headers=BYTES | {"Content-Encoding": "gzip"})
    assert_final(reply, 413, "BAD_REQUEST", "at most 4194304 bytes")


async def test_a_body_declared_too_large_is_refused_before_it_is_sent(gateway):
    status, _ = await exchange(gateway, raw(b"Content-Length: 99999999999"))
    assert status == 413


@pytest.mark.parametrize(("depth", "status"), [(100, 200), (101, 400), (500_000, 400)])
async def test_nesting_is_limited(gateway, depth, status):
    reply = await gateway.post(ECHO, data=b"[" * depth + b"]" * depth)
    assert reply.status == status
    assert status == 200 or "more than 100 levels" in reply.message


async def test_headers_as_large_as_temporal_allows_arrive(gateway):
    sent = {"x-note": "n" * 8186}
    reply = await gateway.start("shop/headers", headers=sent, id="r" * limits.REQUEST_ID_BYTES)
    assert sent.items() <= reply.json.items()


@pytest.mark.parametrize(
    ("request_bytes", "text"),
    [
        (raw(b"Nexus-Request-Id: " + b"r" * 257), "at most 256 bytes"),
        (raw(b"Idempotency-Key: " + "é".encode() * 129), "at most 256 bytes"),
        (raw(b"X-Long: " + b"x" * 17_000), "16384 bytes"),
        (raw(*(b"X-%d: x" % n for n in range(300))), "256 headers"),
        (raw(*(b"X-%d: " % n + b"x" * 15_000 for n in range(5))), "65536 bytes in all"),
        (raw(b"X-Nul: a\0b"), "not valid HTTP"),
        (raw(path=ECHO + "o" * 1000), "at most 1000 bytes"),
        (raw(path=f"{ECHO}?callback=http://127.0.0.1:1/{'p' * 4096}"), "at most 4096"),
        (raw(path=f"{ECHO}?callback=nowhere"), "callback URL"),
        (b"\x16\x03\x01 not http\r\n\r\n", "not valid HTTP"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_request_past_a_limit_is_a_400_that_states_it(gateway, request_bytes, text):
    status, message = await exchange(gateway, request_bytes)
    assert status == 400
    assert text in message


@pytest.mark.parametrize(
    "name",
    ["Cookie", "Accept", "Authorization", "Idempotency-Key", "Prefer", "traceparent", "Connection"],
)
async def test_a_header_that_is_not_utf_8_is_read_as_latin_1(gateway, name):
    headers = (f"{name}: Zoë".encode("latin-1"), b"X-Old: Zo\xeb", "X-New: Zoë".encode())
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
    writer.write(raw(*headers, path=ECHO.replace("echo", "headers")))
    assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
    seen = json.loads(await reader.readuntil(b"}"))
    writer.close()
    assert seen["x-old"] == seen["x-new"] == "Zoë"


async def test_a_key_that_is_not_utf_8_is_unknown(gateway):
    assert (await exchange(gateway, raw(b"Authorization: Bearer ngw_\xe9")))[0] == 401


async def test_an_unknown_key_is_refused_before_its_headers_are_judged(gateway):
    status, _ = await exchange(
        gateway, raw(b"Authorization: Bearer ngw_x", b"Request-Timeout: soon")
    )
    assert status == 401


async def test_a_body_that_never_comes_is_a_408(sqlite):
    async with in_process(app, sqlite, limits={"read_timeout": "50ms"}) as gateway:
        answer = await exchange(gateway, raw(b"Content-Length: 5"))
    assert answer == (408, "The body did not arrive within 0.05 s.")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "shop.example"},
        {"Host": "127.0.0.1.shop.example", "Origin": "http://127.0.0.1.shop.example"},
    ],
)
async def test_pages_of_other_sites_are_refused(gateway, headers):
    for method, path in [("POST", ECHO), ("GET", "/admin/endpoints"), ("GET", "/operations/t")]:
        reply = await gateway.request(method, path, headers=headers)
        assert_final(reply, 403, "UNAUTHORIZED", next(iter(headers.values())))


async def test_the_gateways_own_pages_are_not(gateway):
    for headers in ({"Origin": gateway.url}, {"Host": "LOCALHOST:80"}, {"Host": "[::1]:80"}):
        assert (await gateway.post(ECHO, headers=headers)).status == 200


async def test_an_unexpected_exception_goes_to_the_log_under_an_id(gateway, caplog):
    reply = await gateway.start("trouble/crash")
    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (500, "true")
    for leak in (b"swordfish", b"shop.py", b"stackTrace"):
        assert leak not in reply.body
    assert "swordfish" in caplog.text
    assert reply.message.rstrip(").").split()[-1].lstrip("(") in caplog.text
