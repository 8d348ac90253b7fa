"""From a provider's post to one operation."""

import asyncio
import hmac
import json
import logging
from urllib.parse import urlencode

import pytest
from nexusrpc import HandlerError, HandlerErrorType

from harness.gateways import in_process
from harness.keyed import keyed
from harness.names import unique
from harness.scripted import Script, app, letters_about
from harness.waiting import eventually
from nexusgw.base.sections import SetupError
from nexusgw.telemetry import metrics

FORM = "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    (secret := tmp_path_factory.mktemp("secret") / "github").write_text("hush\n")
    return {"verify": "github", "secret": {"file": str(secret)}}


@pytest.fixture(scope="module")
async def gateway(github, tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db"
    webhooks = {"code": github | {"by_type": {"push": "scripted/sync"}}}
    async with in_process(app, database, webhooks=webhooks) as gateway:
        yield gateway


def post(
    gateway, id, body, *, to="main/code", type="push", secret=b"hush", kind="application/json"
):
    signature = "sha256=" + hmac.digest(secret, body, "sha256").hex()
    headers = {"X-GitHub-Delivery": id, "X-GitHub-Event": type, "X-Hub-Signature-256": signature}
    return gateway.post(f"/webhooks/{to}", data=body, headers=headers | {"Content-Type": kind})


def deliver(script, **options):
    return post(script.gateway, script.id, json.dumps(script.id).encode(), **options)


def counted(result):
    return metrics.webhook_events("main", "code")[result]._value.get()


async def stored(gateway, id):
    return (await gateway.get("/admin/operations", request_id=id)).json["items"]


async def test_it_is_acknowledged_before_it_is_handled_and_runs_once(gateway):
    script, repeats = Script(gateway, "sync", held=True), counted("repeated")
    replies = await asyncio.gather(*(deliver(script) for _ in range(3)))
    replies.append(await post(gateway, script.id, b'"another body"'))
    assert [reply.status for reply in replies] == [202] * 4

    script.release()
    row = await script.row(lambda operation: operation.outcome)
    assert (row.state, row.caller.key, script.dispatches) == ("succeeded", "webhook:code", 1)
    assert counted("repeated") == repeats + 3
    assert script.contexts[0].headers["x-github-event"] == "push"
    assert "x-hub-signature-256" not in script.contexts[0].headers


async def test_a_bad_signature_is_counted_and_logged_and_nothing_is_kept(gateway, caplog):
    before = counted("bad_signature")
    with caplog.at_level(logging.WARNING):
        reply = await post(gateway, "forged", b'"card 4242"', secret=b"guess")
    assert (reply.status, counted("bad_signature")) == (401, before + 1)
    assert "main/code refused a signature" in caplog.text
    assert "4242" not in caplog.text + reply.message
    assert await stored(gateway, "forged") == []


async def test_a_type_that_is_not_listed_is_acknowledged_and_counted(gateway):
    before = counted("ignored")
    assert (await post(gateway, "hello", b"{}", type="ping")).status == 202
    assert (counted("ignored"), await stored(gateway, "hello")) == (before + 1, [])


async def test_the_gateway_owns_the_retries(gateway):
    script = Script(
        gateway, "sync", HandlerError("Busy", type=HandlerErrorType.UNAVAILABLE), "done"
    )
    await deliver(script)
    assert (await script.row(lambda operation: operation.outcome)).state == "succeeded"
    assert script.dispatches == 2


async def test_an_event_that_fails_for_good_can_be_run_again(cluster, sqlite, github):
    webhooks = {"code": github | {"operation": "scripted/sync"}}
    async with in_process(app, sqlite, webhooks=webhooks, **cluster.settings) as gateway:
        script = Script(
            gateway, "sync", HandlerError("No", type=HandlerErrorType.NOT_FOUND), "done"
        )
        await deliver(script)
        [letter] = await eventually(gateway.dead_letters)
        queue = {"category": "failed_event", "source": letter.source}
        assert (await gateway.call("dlq/merge", {"key": queue})).status == 200
        await script.dispatched(2)
        assert await gateway.dead_letters() == []


async def test_an_event_that_its_operation_cannot_take_is_kept_as_a_dead_letter(gateway):
    id = unique("event")
    assert (await post(gateway, id, b'{"not": "text"}')).status == 202
    [view] = await stored(gateway, id)
    [letter] = await eventually(lambda: letters_about(gateway, view["token"]))
    assert (letter.category, letter.operation.state) == ("failed_event", "failed")


@pytest.mark.parametrize(
    ("kind", "body", "event"),
    [
        (FORM, urlencode({"payload": '{"by": "Zoë"}'}).encode(), {"by": "Zoë"}),
        (FORM, b"by=Zo%C3%AB+B&to=1&to=2&note=", {"by": "Zoë B", "to": ["1", "2"], "note": ""}),
        (FORM, b'{"by": "curl -d"}', {"by": "curl -d"}),
        ("application/json", '{"by": "Zoë"}'.encode("utf-16"), {"by": "Zoë"}),
    ],
)
async def test_a_form_or_json_becomes_json(gateway, github, receiver, kind, body, event):
    operations = {"api/do": {"method": "POST", "path": "/do"}}
    spec = {
        "name": (name := unique("hooks")),
        "target": {"type": "http", "url": receiver.url, "operations": operations},
        "webhooks": {"code": github | {"operation": "api/do"}},
    }
    await gateway.post("/admin/endpoints", spec)
    assert (await post(gateway, "1", body, to=f"{name}/code", kind=kind)).status == 202
    assert (await receiver.got("/do"))[0].json == event


@pytest.mark.parametrize(
    ("id", "body", "to", "status"),
    [("", b"{}", "main/code", 400), ("1", b"{", "main/code", 400), ("1", b"{}", "main/x", 404)],
)
async def test_what_is_no_event_is_refused(gateway, id, body, to, status):
    assert (await post(gateway, id, body, to=to)).status == status


async def test_it_needs_no_api_key_where_calls_do(sqlite, github):
    async with keyed(sqlite, webhooks={"code": github | {"operation": "shop/hold"}}) as admin:
        stranger = admin.using(None)
        assert (await stranger.start("shop/hold")).status == 401
        assert (await post(stranger, "1", b"{}")).status == 202


@pytest.mark.parametrize(
    "route", [{"operation": "pipeline/ingest"}, {"by_type": {"push": "runs/execute"}}]
)
async def test_a_webhook_that_leads_to_a_built_in_service_stops_the_start(sqlite, github, route):
    with pytest.raises(SetupError, match=r"Webhook 'code' cannot lead to .* a handler of your own"):
        async with in_process(app, sqlite, webhooks={"code": github | route}):
            pass


async def test_a_missing_secret_stops_the_start(sqlite):
    webhook = {"verify": "stripe", "secret": {"env": "NOT_SET"}, "operation": "scripted/sync"}
    with pytest.raises(SetupError, match="NOT_SET"):
        async with in_process(app, sqlite, webhooks={"stripe": webhook}):
            pass
