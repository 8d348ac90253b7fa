"""Whatever is taken as a plain start, aiohttp's parser reads in the same way."""

import asyncio

import pytest
from aiohttp import HttpVersion11
from aiohttp.base_protocol import BaseProtocol
from aiohttp.http import HttpRequestParser
from hypothesis import given, settings
from hypothesis import strategies as st

from nexusgw.protocol.headers import read_headers
from nexusgw.protocol.http import PLAIN_BODY_BYTES, Response, plain_start, to_bytes

START = (
    b"POST /nexus/endpoints/main/services/shop.v1/echo?x=1&callback=http%3A%2F%2Fa%2F+b"
    b" HTTP/1.1\r\nHost: localhost\r\nConnection: Keep-Alive\r\nNexus-Request-Id: a: b\r\n"
    b"Content-Length: 4\r\n\r\nnull"
)
_PIECES = [bytes([byte]) for byte in b"\0\t\n\r #%&+-./05:;=?_aA\x7f\xb2\xff"] + [b"\r\n", b""]


def assert_read_alike(data, loop):
    start = plain_start(data)
    parser = HttpRequestParser(BaseProtocol(loop), loop, 1 << 20)
    [(message, body)], upgraded, _ = parser.feed_data(data[: start.body_ends])
    assert (message.method, message.version) == ("POST", HttpVersion11)
    assert not any([upgraded, message.should_close, message.chunked, message.compression])
    assert message.url.raw_path == "/nexus/endpoints/{}/services/{}/{}".format(*start.names)
    assert message.url.query.get("callback", "") == (start.callback_url or "")
    assert read_headers(message.headers.items()) == start.headers
    assert body.is_eof() == (len(data) >= start.body_ends)
    assert body.read_nowait() == data[start.body_begins : start.body_ends]


async def test_the_usual_start_is_plain():
    start = plain_start(START + b"POST")
    assert (start.names, start.callback_url) == (("main", "shop.v1", "echo"), "http://a/ b")
    assert_read_alike(START + b"POST", asyncio.get_running_loop())


async def test_no_slip_of_one_byte_is_read_in_two_ways():
    slips = {
        START[:at] + piece + START[at + gone :]
        for at in range(len(START))
        for piece in _PIECES
        for gone in (0, 1)
    }
    plain = [data for data in slips if plain_start(data)]
    assert 0 < len(plain) < len(slips)
    for data in plain:
        assert_read_alike(data, asyncio.get_running_loop())


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(START)), st.sampled_from(_PIECES)), max_size=4))
def test_nor_are_several_slips(slips):
    data = START
    for at, piece in slips:
        data = data[:at] + piece + data[at + 1 :]
    if plain_start(data):
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            assert_read_alike(data, runner.get_loop())


@pytest.mark.parametrize(
    ("usual", "instead"),
    [
        ("Length: 4", "Length: 4\r\nTransfer-Encoding: chunked"),
        ("Length: 4", "Length: 4\r\ncontent-length: 0"),
        ("Length: 4", "Length: 4\r\nContent-Encoding: gzip"),
        ("Length: 4", "Length: 4\r\nExpect: 100-continue"),
        ("Length: 4", "Length: 4\r\nUpgrade: h2c"),
        ("Length: 4", "Length: 4\r\nSec-WebSocket-Key1: 1"),
        ("Length: 4", "Length: 4" + "".join(f"\r\nX-{n}: 1" for n in range(300))),
        ("Length: 4", f"Length: {PLAIN_BODY_BYTES + 1}"),
        ("Length: 4", "Length: " + "4" * 5000),
        ("a: b", "a" * 20_000),
        ("Content-Length", "Length"),
        ("Keep-Alive", "close"),
        ("Host", "Guest"),
        ("HTTP/1.1", "HTTP/1.0"),
        ("echo", "echo/cancel"),
        ("echo", ".."),
        ("\r\n\r\nnull", "\r\n"),
    ],
    ids=lambda text: text[-30:],
)
def test_anything_that_takes_more_care_is_not_plain(usual, instead):
    assert plain_start(START.replace(usual.encode(), instead.encode())) is None


def test_a_reply_has_its_length_and_its_date_even_under_a_status_that_is_nexus_s_own():
    assert to_bytes(Response(520, {"A": "1", "B": "2"}, b"{}"), 86400.5) == (
        b"HTTP/1.1 520 \r\nA: 1\r\nB: 2\r\nContent-Length: 2\r\n"
        b"Date: Fri, 02 Jan 1970 00:00:00 GMT\r\n\r\n{}"
    )


@pytest.mark.parametrize("line_break", ["\r", "\n", "\r\n"])
def test_a_header_cannot_add_another(line_break):
    with pytest.raises(ValueError, match="line break"):
        to_bytes(Response(200, {"A": f"1{line_break}B: 2"}, b""), 0)
