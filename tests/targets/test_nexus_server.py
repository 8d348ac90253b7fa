"""The `nexus` target before a server that is not Temporal, and says whatever a test needs."""

import pytest
from aiohttp import web
from yarl import URL

import nexusgw
from harness.client import Http
from harness.gateways import in_process
from harness.names import free_port
from nexusgw.protocol import limits

AT_MOST_ONCE = {"*": {"idempotency": "at_most_once"}}


def replying(status, body=b"", **headers):
    async def reply(_):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return web.Response(
            status=status, body=body, headers={"Content-Type": "application/json"} | named
        )

    return reply


def handler_error(kind):
    return (
        b'{"message": "no", "metadata": {"type": "nexus.HandlerError"}, "details": {"type": "%s"}}'
        % kind.encode()
    )


async def test_the_upstream_gets_our_id_timeout_and_credential(gateway, receiver, tmp_path):
    (tmp_path / "token").write_text("s3cret\n")
    secret = {"file": str(tmp_path / "token")}
    rules = {"drop": ["x-debug*"], "rename": {"x-a": "x-b"}, "set": {"x-c": "3", "x-d": secret}}
    target = {
        "type": "nexus",
        "url": f"{receiver.url}/base/",
        "credential": secret,
        "headers": rules,
    }
    name = await gateway.declare(target)
    sent = {"Idempotency-Key": "raw-id", "Request-Timeout": "9s", "Authorization": "Basic eDp5"}
    sent |= {"X-A": "1", "X-Debug-Level": "2", "X-C": "theirs", "X-Kept": "yes"}
    await gateway.start("a%20b/c%2Fd", {"n": 1}, on=name, headers=sent)

    [got] = receiver.requests
    assert (got.path, got.json) == ("/base/a b/c/d", {"n": 1})
    own = {name.lower(): v for name, v in got.headers.items() if name.lower().startswith("x-")}
    assert own == {"x-b": "1", "x-c": "3", "x-d": "s3cret", "x-kept": "yes"}
    assert got.headers["Authorization"] == "Bearer s3cret"
    assert got.headers["Request-Timeout"] == "600000ms"
    assert "raw-id" not in str(got.headers)
    assert "s3cret" not in str((await gateway.get(f"/admin/endpoints/{name}")).body)


async def test_amounts_that_differ_beyond_a_floats_precision_are_two_inputs(gateway, receiver):
    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    amounts = b"1.000000000000000001", b" 1.000000000000000001", b"1.000000000000000009", b"1"
    replies = [await gateway.start("s/o", data=amount, id="1", on=name) for amount in amounts]
    assert [reply.status for reply in replies] == [200, 200, 409, 409]


async def test_asynchronous_work_is_canceled_and_completed_by_its_own_token(gateway, receiver):
    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    receiver.answers["/s/o"] = replying(201, b'{"token": "theirs", "state": "running"}')
    receiver.answers["/s/o/cancel"] = 503
    started = await gateway.start("s/o", on=name)
    await gateway.cancel("s/o", started.token, on=name)
    await receiver.got("/s/o/cancel")
    receiver.answers["/s/o/cancel"] = 202
    await gateway.operation(started.token, lambda view: not view["cancel"]["pending"])
    assert {r.headers["Nexus-Operation-Token"] for r in receiver.at("/s/o/cancel")} == {"theirs"}

    await gateway.parts.engine.reconciler.reconcile()
    [start] = receiver.at("/s/o")
    inbox = URL(start.query["callback"])
    await Http(str(inbox.origin())).post(
        inbox.path, 7, headers={"Nexus-Operation-State": "succeeded"}
    )
    assert (await gateway.result(started.token)).json == 7


@pytest.mark.parametrize(
    ("answer", "status", "retryable"),
    [
        (replying(404, handler_error("NOT_FOUND")), 404, False),
        (replying(500, handler_error("BAD_REQUEST")), 400, False),
        (replying(400, b'{"message": "old form"}'), 400, False),
        (replying(500, b'{"message": "old form"}', Nexus_Request_Retryable="false"), 500, False),
        (replying(502, b"<html>Bad gateway</html>"), 503, True),
        (replying(413), 500, False),
        (replying(307, Location="/elsewhere"), 500, False),
    ],
)
async def test_each_error_keeps_its_retryability(gateway, receiver, answer, status, retryable):
    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    receiver.answers["/s/o"] = answer
    reply = await gateway.start("s/o", on=name)
    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (
        status,
        str(retryable).lower(),
    )
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        replying(200, b"OK", Content_Type="text/plain"),
        replying(201, b'{"state": "running"}'),
        replying(200, b" " * (limits.BODY_BYTES + 1)),
    ],
)
async def test_a_success_that_cannot_be_read_is_a_dead_letter(gateway, receiver, answer):
    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    receiver.answers["/s/o"] = answer
    for _ in range(2):
        reply = await gateway.start("s/o", id="1", on=name)
    letters = [x.category for x in await gateway.dead_letters() if x.source == f"{name}/s/o"]
    assert letters == ["unknown_outcome"]
    assert (reply.failure_type, len(receiver.requests)) == ("OutcomeUnknown", 1)


async def test_at_most_once_tries_again_only_if_no_work_was_done(gateway, receiver):
    down = {"type": "nexus", "url": f"http://127.0.0.1:{free_port()}"}
    assert (
        await gateway.start("s/o", on=await gateway.declare(down, policies=AT_MOST_ONCE))
    ).status == 503

    name = await gateway.declare({"type": "nexus", "url": receiver.url}, policies=AT_MOST_ONCE)
    receiver.answers["/s/o"] = replying(503, handler_error("UNAVAILABLE"))
    assert (await gateway.start("s/o", id="1", on=name)).status == 503
    receiver.answers["/s/o"] = replying(504)
    for _ in range(2):
        assert (await gateway.start("s/o", id="1", on=name)).failure_type == "OutcomeUnknown"
    assert len(receiver.requests) == 2
    assert len({request.headers["Nexus-Request-Id"] for request in receiver.requests}) == 1


@pytest.mark.parametrize("status", [400, 503])
async def test_an_error_that_quotes_the_inbox_does_not_show_its_secret(gateway, receiver, status):
    async def quoting(got):
        return web.json_response({"message": f"Cannot use {got.query['callback']}"}, status=status)

    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    receiver.answers["/s/o"] = quoting
    reply = await gateway.start("s/o", on=name)
    assert (reply.status, f"{gateway.url}/completions/" in reply.message) == (status, True)
    assert URL(receiver.requests[0].query["callback"]).name not in reply.body.decode()


async def test_a_loop_is_refused_when_declared_or_else_when_called(gateway, sqlite):
    def leading_to(other, name):
        return {"type": "nexus", "url": f"{other.url}/nexus/endpoints/{name}/services"}

    own = leading_to(gateway, "main")
    own["url"] = own["url"].replace("127.0.0.1", "localhost")
    refused = await gateway.post("/admin/endpoints", {"name": "loop", "target": own})
    assert (refused.status, "loop" in refused.message) == (400, True)

    async with in_process(nexusgw.App(), sqlite) as other:
        name = await gateway.declare(leading_to(other, "back"))
        await other.post("/admin/endpoints", {"name": "back", "target": leading_to(gateway, name)})
        reply = await gateway.start("s/o", on=name)
    assert (reply.status, "leads back to itself" in reply.message) == (400, True)


@pytest.mark.parametrize(
    ("target", "named"),
    [
        ({"type": "nexus", "url": "https://upstream.invalid"}, "outbound.allow"),
        ({"type": "nexus", "url": "http://user:pw@127.0.0.1:1"}, "`credential`"),
        ({"type": "nexus", "url": "127.0.0.1:1"}, "http://"),
        ({"type": "nexus", "url": "http://127.0.0.1:1", "credential": {"env": "UNSET"}}, "$UNSET"),
        ({"type": "grpc", "address": "upstream.invalid:443"}, "outbound.allow"),
        ({"type": "grpc", "address": "http://127.0.0.1:1"}, "HOST:PORT"),
        ({"type": "grpc", "address": "127.0.0.1:1", "descriptor_set": "AAAA"}, "protoc"),
    ],
)
async def test_a_target_that_cannot_work_is_refused_at_once(gateway, target, named):
    reply = await gateway.post("/admin/endpoints", {"name": "bad", "target": target})
    assert reply.status == 400
    assert named in reply.message


@pytest.mark.parametrize(
    ("answer", "state", "letters"),
    [
        (replying(504), "failed", ["unknown_outcome"]),
        (replying(503, handler_error("UNAVAILABLE")), "canceled", []),
    ],
)
async def test_a_cancel_says_canceled_only_if_the_upstream_surely_did_nothing(
    gateway, receiver, answer, state, letters
):
    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    receiver.answers["/s/o"] = answer
    await gateway.start("s/o", on=name)
    [running] = (await gateway.get("/admin/operations", endpoint=name)).json["items"]
    await gateway.cancel("s/o", running["token"], on=name)
    assert (await gateway.result(running["token"])).headers["Nexus-Operation-State"] == state
    filed = [x.category for x in await gateway.dead_letters() if x.source == f"{name}/s/o"]
    assert filed == letters


async def test_a_refusal_after_a_timeout_leaves_a_dead_letter(gateway, receiver):
    name = await gateway.declare({"type": "nexus", "url": receiver.url})
    for answer in (replying(504), replying(409, handler_error("CONFLICT"))):
        receiver.answers["/s/o"] = answer
        reply = await gateway.start("s/o", id="1", on=name)
    filed = [x.category for x in await gateway.dead_letters() if x.source == f"{name}/s/o"]
    assert (reply.status, filed) == (409, ["unknown_outcome"])


async def test_a_new_url_takes_effect_but_a_new_type_is_refused(gateway, receiver):
    name = await gateway.declare({"type": "nexus", "url": f"{receiver.url}/old"})
    await gateway.start("s/o", on=name)
    spec = {"name": name, "version": 1, "target": {"type": "nexus", "url": f"{receiver.url}/new"}}
    await gateway.request("PUT", f"/admin/endpoints/{name}", spec)
    await gateway.start("s/o", on=name)
    assert [request.path for request in receiver.requests] == ["/old/s/o", "/new/s/o"]

    retyped = await gateway.request("PUT", f"/admin/endpoints/{name}", {"name": name, "version": 2})
    assert (retyped.status, "has a nexus target" in retyped.message) == (400, True)
