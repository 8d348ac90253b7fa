"""Operations that end with the service's reply."""

import asyncio
import json
from hashlib import sha256

import pytest
from aiohttp import web

from harness.callers import failure_of
from harness.names import free_port
from harness.temporal import both_routes
from nexusgw.protocol import limits

ORDER = {"customer": "Zoë", "lines": [{"sku": "TEA", "count": 2}], "speed": None}
ONCE = {"idempotency": "at_most_once"}


async def test_the_audit_log_has_a_digest_in_place_of_the_document(gateway, target):
    name = await gateway.declare(target)
    document = (await gateway.parts.registry.resolve(name)).target.document
    [record] = [
        r for r in (await gateway.get("/admin/audit")).json["items"] if r["subject"] == name
    ]
    assert record["detail"]["target"]["document"] == f"sha256:{sha256(document).hexdigest()}"


async def test_curl_gets_a_201_as_a_success_and_a_repeat_as_a_replay(gateway, shop, service):
    url = f"{gateway.url}/nexus/endpoints/{shop}/services/orders/place"
    command = ["curl", "-sf", url, "-HIdempotency-Key: 1", "--json", json.dumps(ORDER)]
    service.seen.clear()
    for _ in range(2):
        curl = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        assert json.loads((await curl.communicate())[0]) == ORDER
    assert len(service.seen) == 1


@both_routes
async def test_a_workflow_gets_results_and_the_reason_for_a_refusal(
    gateway, shop, cluster, callers
):
    async with cluster.endpoint_for(gateway, shop) as endpoint:
        name = endpoint.spec.name
        assert await callers.call(name, "orders/place", ORDER) == ORDER
        assert (await callers.call(name, "orders/get", {"id": "7"}))["id"] == "7"
        assert await callers.call(name, "orders/drop", {"id": 7}) is None
        barred = await callers.start(name, "orders/place", ORDER | {"customer": "barred"})
        refusal = await failure_of(barred)
    assert refusal.__cause__.type == "HTTPError"
    assert refusal.__cause__.details[0] == {"status": 422, "body": {"detail": {"reason": "barred"}}}


async def test_parameters_are_taken_by_name_and_the_rest_is_the_body(gateway, shop, service):
    assert (await gateway.call("orders/place", ORDER | {"gift": True}, on=shop)).json == ORDER
    assert (service.seen[-1].url.query, await service.seen[-1].json()) == ("gift=true", ORDER)
    assert (await gateway.call("api/label", {"body": ["a"]}, on=shop)).json == ["a"]


@pytest.mark.parametrize("text", ["a/../b?c=1", "%2F #&=+;", "é☃", "{id}", "a\rb: c", "..."])
async def test_a_value_stays_one_value(gateway, front, receiver, text):
    name = await front(method="GET", path="/do/{id}/end", query=["tag"])
    assert (await gateway.call("api/do", {"id": text, "tag": [text, "x"]}, on=name)).status == 200
    [sent] = receiver.requests
    assert sent.path == f"/do/{text}/end"
    assert list(sent.query.items()) == [("tag", text), ("tag", "x")]


@pytest.mark.parametrize(
    ("path", "input", "said"),
    [
        ("/do/{id}", {"id": [""]}, "id"),
        ("/do?tenant=ours", {"tenant": "theirs"}, "tenant"),
        ("/do?id={order.id}", {"order": {"id": 1}, "id": 2}, "id"),
    ],
)
async def test_an_input_cannot_change_the_route(gateway, front, receiver, path, input, said):
    reply = await gateway.call("api/do", input, on=await front(method="DELETE", path=path))
    assert (reply.status, receiver.requests) == (400, [])
    assert said in reply.message


async def test_a_callers_header_cannot_change_the_route(gateway, front, receiver):
    theirs = {"X-HTTP-Method-Override": "DELETE", "X-Original-URL": "/refunds"}
    await gateway.call("api/do", {}, on=await front(), headers=theirs)
    assert not any(name in receiver.requests[0].headers for name in theirs)


async def test_fastapi_sees_a_value_as_one_segment(gateway, shop):
    seen = (await gateway.call("orders/get", {"id": "a/../b?c=1"}, on=shop)).json
    assert (seen["id"], seen["raw_path"]) == ("a/../b?c=1", "/orders/a%2F..%2Fb%3Fc%3D1")


@pytest.mark.parametrize(
    ("operation", "input", "said"),
    [
        ("place", {"customer": "x"}, "lines"),
        ("place", ORDER | {"lines": [{"sku": "TEA", "count": 0}]}, "count"),
        ("place", ORDER | {"lines": [{"sku": "tea", "count": 1}]}, "sku"),
        ("place", ORDER | {"gift": "perhaps"}, "gift"),
        ("place", [ORDER], "one JSON object"),
        ("get", {"id": ".."}, "'..'"),
        ("get", {"id": ""}, "id"),
        ("get", {"id": "7", "tga": "x"}, "tga"),
        ("get", {"id": "7" * 9000}, "URL of over"),
    ],
)
async def test_a_wrong_input_never_reaches_it(gateway, shop, service, operation, input, said):
    service.seen.clear()
    reply = await gateway.call(f"orders/{operation}", input, on=shop)
    assert (reply.status, service.seen) == (400, [])
    assert said in reply.message
    assert "Nexus-Operation-Token" not in reply.headers


async def test_the_catalogue_has_the_schemas_and_examples_that_work(gateway, shop):
    services = (await gateway.get(f"/nexus/endpoints/{shop}/services")).json["services"]
    orders = {o["name"]: o for s in services if s["name"] == "orders" for o in s["operations"]}
    assert set(orders) == {"place", "get", "drop"}
    assert set(orders["place"]["input"]["properties"]) == {*ORDER, "gift"}
    assert "Order" in orders["place"]["output"]["$defs"]
    assert orders["place"]["example"] is None  # None can be made for a pattern.
    for name in ("get", "drop"):
        assert (
            await gateway.call(f"orders/{name}", orders[name]["example"], on=shop)
        ).status == 200


async def test_an_amount_keeps_its_digits_in_json_and_in_a_form(gateway, front, receiver):
    data = b'{"id":1,"amount":0.12345678901234567890,"meta":{"a":"b c"}}'
    for body in ("json", "form"):
        name = await front(path="/do/{id}", body=body)
        await gateway.call(
            "api/do", data=data, headers={"Content-Type": "application/json"}, on=name
        )
    assert [sent.body for sent in receiver.requests] == [
        b'{"amount":0.12345678901234567890,"meta":{"a":"b c"}}',
        b"amount=0.12345678901234567890&meta%5Ba%5D=b%20c",
    ]


@pytest.mark.parametrize(
    ("status", "ours", "again"),
    [
        *[(status, status, False) for status in (400, 401, 403, 404, 409, 501)],
        *[(405, 400, False), (422, 400, False), (307, 500, False)],
        *[(status, status, True) for status in (408, 429, 500, 503)],
        *[(425, 503, True), (502, 503, True), (504, 520, True)],
    ],
)
async def test_a_status_is_final_or_is_tried_again(
    gateway, front, script, receiver, status, ours, again
):
    script("/do", (status, {"why": "no"}), (200, "done"))
    name = await front()
    first, second = [await gateway.call("api/do", {}, id="same", on=name) for _ in range(2)]
    assert (first.status, second.status) == (ours, 200 if again else ours)
    assert f'HTTP {status}: {{"why": "no"}}' in first.message
    keys = [sent.headers["Idempotency-Key"] for sent in receiver.requests]
    assert keys == [keys[0]] * (1 + again)


@pytest.mark.parametrize("status", [401, 403, 409])
async def test_a_refusal_may_say_nothing_of_an_earlier_attempt(gateway, front, script, status):
    script("/do", (504, None), (status, None), (200, "done"))
    name = await front()
    replies = [await gateway.call("api/do", {}, id="same", on=name) for _ in range(3)]
    assert [reply.status for reply in replies] == [520, 503, 200]


@pytest.mark.parametrize(
    ("first", "second", "ours", "letters"),
    [
        (504, 404, 404, ["unknown_outcome"]),
        (504, 422, 400, ["unknown_outcome"]),
        (504, 200, 200, []),
        (429, 422, 400, []),
    ],
)
async def test_a_refusal_after_an_attempt_that_may_have_worked_leaves_a_dead_letter(
    gateway, front, script, first, second, ours, letters
):
    script("/do", (first, None), (second, None))
    name = await front()
    last = [await gateway.call("api/do", {}, id="same", on=name) for _ in range(3)][-1]
    filed = [x.category for x in await gateway.dead_letters() if x.source == f"{name}/api/do"]
    assert (last.status, filed) == (ours, letters)


async def test_retry_after_holds_the_next_attempt_back(gateway, front, script, receiver):
    script("/do", (429, None, {"Retry-After": "3600"}))
    name = await front()
    for _ in range(2):
        reply = await gateway.start("api/do", {}, id="same", on=name)
        assert (reply.status, int(reply.headers["Retry-After"]) > 3000) == (429, True)
    owed = await gateway.start(
        "api/do", {}, id="same", on=name, headers={"Prefer": "respond-async"}
    )
    await gateway.parts.engine.sweeper.sweep()
    assert (owed.status, len(receiver.requests)) == (201, 1)


@pytest.mark.parametrize(
    ("method", "status", "again"),
    [
        *[("POST", status, True) for status in (425, 429)],
        *[("POST", status, False) for status in (408, 500, 503)],
        ("GET", 500, True),
    ],
)
async def test_at_most_once_tries_again_only_if_no_work_was_done(
    gateway, front, script, receiver, method, status, again
):
    script("/do", (status, None), (200, "done"))
    name = await front(ONCE, method=method)
    last = [await gateway.call("api/do", {}, id="same", on=name) for _ in range(2)][-1]
    assert len(receiver.requests) == 1 + again
    assert last.json == "done" if again else last.failure_type == "OutcomeUnknown"


async def test_a_service_that_is_down_has_done_no_work(gateway, front):
    name = await front(ONCE, {"url": f"http://127.0.0.1:{free_port()}"})
    reply = await gateway.call("api/do", {}, on=name)
    assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (503, "true")


async def test_a_reply_past_the_limit_is_not_kept(gateway, front, script):
    script("/do", (200, b" " * (limits.BODY_BYTES + 1)))
    assert (await gateway.call("api/do", {}, on=await front())).failure_type == "OutcomeUnknown"


@pytest.mark.parametrize(
    ("kind", "body", "result"),
    [
        ("text/plain; charset=latin-1", b"caf\xe9", b'"caf\\u00e9"'),
        ("application/json", b"{not json", b'"{not json"'),
        ("image/png", b"\x89PNG", b"\x89PNG"),
    ],
)
async def test_any_body_is_a_result(gateway, front, receiver, kind, body, result):
    async def answer(_):
        return web.Response(body=body, headers={"Content-Type": kind})

    receiver.answers["/do"] = answer
    assert (await gateway.call("api/do", {}, on=await front())).body == result


async def test_the_service_gets_its_own_credential_and_key(gateway, front, receiver, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "ours")
    name = await front(target={"credential": {"env": "SHOP_TOKEN"}})
    theirs = {"Idempotency-Key": "theirs", "X-Tenant": "7", "Accept": "application/msgpack"}
    await gateway.call("api/do", {}, on=name, headers=theirs)
    [sent] = [request.headers for request in receiver.requests]
    assert (sent["Authorization"], sent["X-Tenant"]) == ("Bearer ours", "7")
    assert sent["Idempotency-Key"] != "theirs"
    assert sent["Accept"].startswith("application/json")


async def test_an_error_that_quotes_a_secret_is_passed_on_without_it(
    gateway, front, script, monkeypatch
):
    monkeypatch.setenv("SHOP_TOKEN", "first-secret")
    monkeypatch.setenv("SHOP_KEY", "second-secret")
    script("/do", (422, {"bad": ["first-secret", "second-secret"]}))
    target = {
        "credential": {"env": "SHOP_TOKEN"},
        "headers": {"set": {"x-key": {"env": "SHOP_KEY"}}},
    }
    reply = await gateway.call("api/do", {}, on=await front(target=target))
    assert ("HTTP 422" in reply.message, b"secret" in reply.body) == (True, False)
