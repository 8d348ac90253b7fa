"""When the client tries again, and when it stops: against servers that are not well."""

import asyncio
import socket
import ssl
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from time import monotonic

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from nexusrpc import HandlerError, HandlerErrorType

import nexusgw
from harness.names import free_port

TOKEN = {"Nexus-Operation-Token": "t"}


@asynccontextmanager
async def answering(*responses, tls=None):
    """A server that gives these in turn. It notes each request, and when it came."""
    left, seen = list(responses), []

    async def answer(request):
        seen.append((monotonic(), request))
        return left.pop(0)

    server = RawTestServer(answer)
    await server.start_server(ssl=tls)
    async with server:
        yield str(server.make_url("")), seen


async def test_retry_after_is_honoured():
    limited = web.Response(status=429, headers={"Retry-After": "1"})
    async with (
        answering(limited, web.json_response(7, headers=TOKEN)) as (url, seen),
        nexusgw.Client(url) as client,
    ):
        assert await client.call("bank/charge") == 7
    (first, _), (second, _) = seen
    assert second - first >= 1


@pytest.mark.parametrize("retry_after", ["3600", "Fri, 31 Dec 2100 23:59:59 GMT"])
async def test_a_retry_after_past_the_timeout_is_not_waited_for(retry_after):
    limited = web.Response(status=429, headers={"Retry-After": retry_after})
    async with answering(limited) as (url, _), nexusgw.Client(url) as client:
        with pytest.raises(nexusgw.OutcomePending) as raised:
            await client.call("bank/charge", request_id="1")
    assert (raised.value.type, raised.value.request_id) == (
        HandlerErrorType.RESOURCE_EXHAUSTED,
        "1",
    )


async def test_it_waits_by_long_poll_and_a_proxys_error_does_not_end_the_wait():
    replies = [web.Response(status=status, headers=TOKEN) for status in (201, 202)]
    replies += [web.Response(status=502, text="<html>"), web.json_response(7, headers=TOKEN)]
    async with answering(*replies) as (url, seen), nexusgw.Client(f"{url}/prefix") as client:
        assert await client.call("bank/charge") == 7
    assert [r.path_qs for _, r in seen[1:]] == ["/prefix/operations/t/result?wait=10000ms"] * 3


async def test_a_refused_poll_leaves_the_outcome_open():
    replies = web.Response(status=201, headers=TOKEN), web.Response(status=401)
    async with answering(*replies) as (url, _), nexusgw.Client(url) as client:
        with pytest.raises(nexusgw.OutcomePending) as raised:
            await client.call("bank/charge", request_id="1")
    assert (raised.value.request_id, raised.value.token) == ("1", "t")


def refusal(status, **headers):
    return web.Response(status=status, headers={"Nexus-Request-Retryable": "false", **headers})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (web.Response(status=408, headers=TOKEN), refusal(401)),  # A JWT has expired meanwhile.
        (web.Response(status=504), refusal(403)),
        (web.Response(status=502), web.Response(status=404)),  # A proxy, during a deployment.
    ],
)
async def test_a_retry_that_is_turned_away_leaves_the_first_try_open(first, second):
    async with answering(first, second) as (url, _), nexusgw.Client(url) as client:
        with pytest.raises(nexusgw.OutcomePending) as raised:
            await client.call("bank/charge", request_id="1")
    assert raised.value.request_id == "1"


@pytest.mark.parametrize(
    "replies",
    [
        [refusal(401)],
        [web.Response(status=503), refusal(404)],
        [web.Response(status=408, headers=TOKEN), refusal(403, **{"Idempotent-Replayed": "true"})],
    ],
)
async def test_a_refusal_of_the_only_try_or_by_the_handler_is_final(replies):
    async with answering(*replies) as (url, _), nexusgw.Client(url) as client:
        with pytest.raises(HandlerError) as raised:
            await client.call("bank/charge")
    assert not isinstance(raised.value, nexusgw.OutcomePending)


async def test_a_gateway_that_cannot_hold_a_call_is_not_asked_again_at_once():
    replies = web.Response(status=408, headers=TOKEN), web.json_response(7, headers=TOKEN)
    async with answering(*replies) as (url, seen), nexusgw.Client(url, timeout=600) as client:
        assert await client.call("bank/charge") == 7
    (first, _), (second, _) = seen
    assert second - first >= 0.09


async def test_times_become_headers():
    async with (
        answering(web.Response(status=201, headers=TOKEN)) as (url, seen),
        nexusgw.Client(url) as client,
    ):
        moment, day = datetime(2100, 1, 1, tzinfo=UTC), timedelta(days=1)
        await client.start("a/b", delay=day, start_at=moment, operation_timeout=1.5)
    sent = [
        seen[0][1].headers[n] for n in ("Nexusgw-Delay", "Nexusgw-Start-At", "Operation-Timeout")
    ]
    assert sent == ["86400000ms", "2100-01-01T00:00:00+00:00", "1500ms"]


@pytest.mark.parametrize("status", [200, 302, 404])
async def test_a_server_that_is_no_gateway_is_named(status):
    page = web.Response(status=status, text="<html>", headers={"Location": "/login"})
    async with answering(page) as (url, _), nexusgw.Client(url) as client:
        with pytest.raises(HandlerError, match=f"HTTP {status}, and not as a gateway does"):
            await client.call("bank/charge")


@pytest.mark.parametrize("accepts", [False, True])
async def test_a_gateway_that_is_absent_or_silent_is_reported(accepts):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1] if accepts else free_port()}"
        async with (
            asyncio.timeout(25),
            nexusgw.Client(f"ann:ngw_1@{address}", timeout=0.3) as client,
        ):
            with pytest.raises(nexusgw.OutcomePending, match=address) as raised:
                await client.call("bank/charge")
    assert raised.value.request_id in str(raised.value)
    assert "ngw_1" not in str(raised.value)


async def test_a_certificate_is_trusted_through_tls_and_otherwise_refused_without_retries():
    authority, serving = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting := ssl.create_default_context())
    async with answering(web.json_response(7, headers=TOKEN), tls=serving) as (url, _):
        async with nexusgw.Client(url, timeout=3600) as client:
            with pytest.raises(HandlerError, match="certificate"):
                await client.call("bank/charge")
        async with nexusgw.Client(url, tls=trusting) as client:
            assert await client.call("bank/charge") == 7
