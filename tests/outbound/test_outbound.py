"""Where the gateway may go, and what it takes along. Every server here is the test's own."""

import asyncio
import base64
import gzip
import socket
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from aiohttp import web
from nexusrpc import HandlerError
from yarl import URL

from harness.names import free_port
from harness.receiver import receiving
from nexusgw.base.settings import Settings, SetupError
from nexusgw.outbound.client import NotAllowed, OutboundClient, Reply, Unreachable
from nexusgw.protocol.allow import AllowRule, may_resolve_to

NO_CONTENT = b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"
PUBLIC = {"public_url": "https://gateway.test"}
TEMPLATE = {"temporal_callback_url": "https://temporal.test/{namespace}"}


@asynccontextmanager
async def outbound(**settings):
    client = OutboundClient(Settings(**settings))
    try:
        yield client
    finally:
        await client.close()


@pytest.mark.parametrize(
    ("rule", "url", "allowed"),
    [
        ("https://hooks.test", "https://HOOKS.test:443/any/path?q", True),
        ("https://hooks.test", "http://hooks.test/", False),
        ("https://hooks.test", "https://hooks.test:8443/", False),
        ("https://hooks.test", "https://hooks.test.other.test/", False),
        ("https://hooks.test", "https://hooks.test@other.test/", False),
        ("https://hooks.test:*", "https://hooks.test:8443/", True),
        ("https://*.corp.test", "https://a.b.corp.test/", True),
        ("https://*.corp.test", "https://corp.test/", False),
        ("https://*.corp.test", "https://notcorp.test/", False),
        ("https://hooks.test/team", "https://hooks.test/team/done", True),
        ("https://hooks.test/team", "https://hooks.test/teammate", False),
        ("https://hooks.test/team", "https://hooks.test/team/../other", False),
        ("https://hooks.test/team", "https://hooks.test/team/..%2Fother", False),
        ("https://bücher.test", "https://xn--bcher-kva.test/", True),
    ],
)
def test_a_rule_allows_what_it_names_and_no_more(rule, url, allowed):
    assert AllowRule.parse(rule).matches(URL(url)) is allowed


def test_a_name_may_stand_for_a_private_address_but_not_for_this_machine_or_its_cloud():
    for address in ("10.1.2.3", "192.0.2.1", "fd12::1", "2001:db8::1"):
        assert may_resolve_to(address, loopback=False)
    for address in ("127.0.0.2", "::1", "::ffff:127.0.0.1"):
        assert not may_resolve_to(address, loopback=False)
        assert may_resolve_to(address, loopback=True)
    for address in ("169.254.169.254", "::ffff:169.254.0.1", "fe80::1", "fd00:ec2::254", "0.0.0.0"):
        assert not may_resolve_to(address, loopback=True)


async def test_loopback_is_reachable_only_from_loopback_or_when_listed(receiver):
    async with outbound(**PUBLIC) as client:
        with pytest.raises(HandlerError, match=r"add it to outbound\.allow") as raised:
            client.check(receiver.url.replace("//", "//me:hunter2@"), "callback URL")
        assert "hunter2" not in str(raised.value)
        with pytest.raises(NotAllowed):
            await client.post(receiver.url, {}, b"")
    assert receiver.requests == []

    for settings in ({}, {**PUBLIC, "outbound": {"allow": [receiver.url]}}):
        async with outbound(**settings) as client:
            assert (await client.post(receiver.url, {}, b"")).status == 200
            assert not client.allows(URL("https://hooks.test"))


@pytest.mark.parametrize("url", ["", "done", "ftp://127.0.0.1/", "http://", "http://[", "//a"])
async def test_what_is_not_an_http_url_is_the_callers_mistake(url):
    async with outbound() as client:
        with pytest.raises(HandlerError, match="must begin with http"):
            client.check(url, "callback URL")
        with pytest.raises(NotAllowed):
            await client.post(url, {}, b"")


async def test_an_allowed_name_is_checked_again_on_its_address(receiver, monkeypatch):
    lookup = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: lookup("127.0.0.1", *a, **k))
    url = receiver.url.replace("127.0.0.1", "hooks.test")

    async with outbound(**PUBLIC, outbound={"allow": [url]}) as client:
        with pytest.raises(NotAllowed, match="resolves to a loopback"):
            await client.post(url, {}, b"")
    assert receiver.requests == []

    async with outbound(outbound={"allow": [url]}) as client:
        assert (await client.post(url, {}, b"")).status == 200


async def test_redirects_are_not_followed_and_cookies_are_not_kept(receiver):
    async def moved(_):
        return web.Response(status=307, headers={"Location": "/new", "Set-Cookie": "a=b"})

    receiver.answers["/old"] = moved
    async with outbound() as client:
        url = receiver.url.replace("127.0.0.1", "localhost") + "/old"
        assert [(await client.post(url, {}, b"")).status for _ in range(2)] == [307, 307]

    assert [(r.path, r.headers.get("Cookie")) for r in receiver.requests] == [("/old", None)] * 2


@asynccontextmanager
async def answering(reply, *, hangs=False):
    """A server's URL, and the head of each request that it gets."""
    heads = []

    async def answer(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(reply)
        if hangs:
            await reader.read()
        writer.close()

    port = free_port()
    async with await asyncio.start_server(answer, "127.0.0.1", port):
        yield f"http://127.0.0.1:{port}", heads


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("/done?sig=a%2Fb%3d%7E+c&at=12%3A00#part", "/done?sig=a%2Fb%3d%7E+c&at=12%3A00"),
        ("/done?q=ü x", "/done?q=%C3%BC%20x"),
        ("/a%40b/c@d/%7e%2f;v=1//", "/a%40b/c@d/%7e%2f;v=1//"),
        ("/ü x/100%", "/%C3%BC%20x/100%25"),
        ("/a/%2E%2E/b", "/b"),
        ("?q", "/?q"),
    ],
)
async def test_a_url_that_may_be_signed_is_sent_as_it_was_given(given, sent):
    async with answering(NO_CONTENT) as (url, heads), outbound() as client:
        await client.post(url + given, {}, b"")
    assert [head.split()[1] for head in heads] == [sent]


async def test_no_spelling_of_a_path_leaves_what_is_allowed(receiver):
    async with outbound(**PUBLIC, outbound={"allow": [f"{receiver.url}/team"]}) as client:
        for path in ("../other", "%2e%2E/other", "..%2Fother", "..\\other", ".\t./other"):
            with pytest.raises(NotAllowed):
                await client.post(f"{receiver.url}/team/{path}", {}, b"")
    assert receiver.requests == []


@pytest.mark.parametrize("password", ["pä€:@", "p%C3%A4%E2%82%AC%3A%40"])
async def test_a_password_in_the_url_is_sent_as_utf_8_unless_a_header_is_given(receiver, password):
    url = receiver.url.replace("//", f"//me:{password}@")
    async with outbound() as client:
        await client.post(url, {}, b"")
        await client.post(url, {"authorization": "Bearer own"}, b"")
    sent = [request.headers.getall("Authorization") for request in receiver.requests]
    assert sent == [[f"Basic {base64.b64encode('me:pä€:@'.encode()).decode()}"], ["Bearer own"]]


@pytest.mark.parametrize(
    ("rest", "hangs"),
    [
        (b"X-Long: " + b"x" * 200_000 + b"\r\n\r\n", False),
        (b"no header\r\n\r\n", False),
        (b"X-Unfinished: ", True),
        (b"Content-Length: 5\r\n\r\n1", True),
        (b"Content-Length: 5\r\n\r\n1", False),
        (b"Transfer-Encoding: chunked\r\n\r\nno chunk\r\n", False),
        (b"Content-Encoding: gzip\r\nContent-Length: 5\r\n\r\nplain", False),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_2xx_is_the_answer_whatever_follows_unless_the_body_is_needed(rest, hangs):
    reply = b"HTTP/1.1 200 OK\r\n" + rest
    async with answering(reply, hangs=hangs) as (url, _), outbound() as client:
        assert (await client.post(url, {}, b"", timeout=1 if hangs else 10)).status == 200
        with pytest.raises(Unreachable) as raised:
            await client.post(url, {}, b"", timeout=0.2, reply_bytes=1000)
        assert not isinstance(raised.value, NotAllowed)


@pytest.mark.parametrize("interim", [b"100 Continue", b"103 Early Hints\r\nLink: </a.css>"])
async def test_a_2xx_may_follow_an_interim_reply(interim):
    reply = b"HTTP/1.1 %b\r\n\r\nHTTP/1.1 204 OK\r\nno header\r\n\r\n" % interim
    async with answering(reply) as (url, _), outbound() as client:
        assert (await client.post(url, {}, b"")).status == 204


async def test_a_broken_reply_is_no_success_on_account_of_an_earlier_one(receiver):
    receiver.answers["/hangs"] = lambda _: asyncio.Future()
    async with outbound() as client:
        assert (await client.post(receiver.url, {}, b"")).status == 200
        with pytest.raises(Unreachable):
            await client.post(f"{receiver.url}/hangs", {}, b"", timeout=0.1)


async def test_a_long_header_does_not_hide_the_body():
    reply = b"HTTP/1.1 200 OK\r\nX-Long: " + b"x" * 9000 + b"\r\n\r\nbody"
    async with answering(reply) as (url, _), outbound() as client:
        assert (await client.post(url, {}, b"", reply_bytes=1000)).body == b"body"


async def test_a_reply_is_bounded_in_size_and_in_time(receiver):
    async def packed(_):
        body = gzip.compress(bytes(20 << 20), 1)
        return web.Response(body=body, headers={"Content-Encoding": "gzip"})

    async def exact(_):
        return web.Response(body=bytes(1000))

    receiver.answers = {"/packed": packed, "/exact": exact, "/hangs": lambda _: asyncio.Future()}
    async with outbound() as client:
        for path, truncated in (("/packed", True), ("/exact", False)):
            reply = await client.post(receiver.url + path, {}, b"", reply_bytes=1000)
            assert (reply.body, reply.truncated) == (bytes(1000), truncated)
        with pytest.raises(Unreachable, match=r"no reply within 0\.1 s"):
            await client.post(f"{receiver.url}/hangs", {}, b"", timeout=0.1)


async def test_a_header_cannot_carry_a_second_one(receiver):
    async with outbound() as client:
        with pytest.raises(NotAllowed):
            await client.post(receiver.url, {"Note": "a\r\nOther: b"}, b"")
    assert receiver.requests == []


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        *[("7", 7), ("soon", 0), ("-1", 0), ("", 0)],
        *[(f"Thu, 01 Jan {year} 00:00:00 GMT", 0) for year in (1970, 10**20)],
    ],
)
def test_retry_after_is_never_negative(value, seconds):
    assert Reply(429, {"Retry-After": value}, b"", False).retry_after == seconds


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("gateway.test").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "client.pem"
    )
    return authority


def serving(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


async def test_a_bad_certificate_is_worth_another_try_since_it_can_be_mended(authority, tmp_path):
    async with receiving(serving(authority)) as receiver:
        async with outbound() as client:
            with pytest.raises(Unreachable, match="Certificate") as raised:
                await client.post(receiver.url, {}, b"")
        assert not isinstance(raised.value, NotAllowed)

        async with outbound(outbound={"ca_file": tmp_path / "ca.pem"}) as client:
            assert (await client.post(receiver.url, {}, b"")).status == 200


async def test_only_temporal_sees_the_client_certificate(authority, tmp_path):
    context = serving(authority)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(context)
    settings = {
        "outbound": {"ca_file": tmp_path / "ca.pem"},
        "temporal_callback": {"cert_file": tmp_path / "client.pem"},
    }
    async with receiving(context) as receiver, outbound(**TEMPLATE, **settings) as client:
        assert (await client.post(receiver.url, {}, b"", to_temporal=True)).status == 200
        with pytest.raises(Unreachable):  # Not even on the connection that is still open.
            await client.post(receiver.url, {}, b"")
    assert len(receiver.requests) == 1


async def test_only_temporal_sees_the_token_which_may_be_replaced_in_place(receiver, tmp_path):
    (token := tmp_path / "token").write_text("first\n")
    async with outbound(**TEMPLATE, temporal_callback={"token": {"file": token}}) as client:
        await client.post(receiver.url, {"authorization": "the caller's"}, b"", to_temporal=True)
        await client.post(receiver.url, {}, b"")
        token.unlink()
        with pytest.raises(SetupError, match="Cannot read the secret"):
            await client.post(receiver.url, {}, b"", to_temporal=True)
        token.write_text("second\n")
        await client.post(receiver.url, {}, b"", to_temporal=True)

    sent = [request.headers.getall("Authorization", []) for request in receiver.requests]
    assert sent == [["Bearer first"], [], ["Bearer second"]]


async def test_files_that_are_missing_stop_the_start(tmp_path):
    missing = tmp_path / "missing"
    for settings in (
        {"outbound": {"ca_file": missing}},
        {"temporal_callback": {"cert_file": missing}},
        {"temporal_callback": {"token": {"file": missing}}},
    ):
        with pytest.raises(SetupError, match="Cannot"):
            OutboundClient(Settings(**TEMPLATE, **settings))
