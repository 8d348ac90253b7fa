"""The outbound rules, as a caller and its receiver meet them."""

import base64

import pytest
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from harness.gated import app
from harness.gateways import in_process
from harness.keyed import keyed, new_key, running
from nexusgw.base.settings import SetupError

OLD, NEW, OTHER = (f"whsec_{base64.b64encode(bytes([n]) * 32).decode()}" for n in (1, 2, 3))


async def test_a_callback_verifies_with_either_secret_during_a_rotation(
    sqlite, receiver, gate, tmp_path, monkeypatch
):
    (tmp_path / "new").write_text(f"{NEW}\n")
    monkeypatch.setenv("OLD_SECRET", OLD.removeprefix("whsec_"))
    secrets = {
        "signing_secret": {"file": tmp_path / "new"},
        "previous_signing_secret": {"env": "OLD_SECRET"},
    }

    async def busy_once(_):
        return web.Response(status=503 if len(receiver.requests) == 1 else 200)

    receiver.answers["/"] = busy_once
    async with in_process(app, sqlite, outbound=secrets) as gateway:
        await running(gateway, gate, callback=receiver.url)
        gate.open()
        first, second = await receiver.got("/", 2)

    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    headers = dict(second.headers)
    for secret in (OLD, NEW):
        assert Webhook(secret).verify(second.body, headers) == second.json
    for secret, body in ((OTHER, second.body), (NEW, second.body + b"0")):
        with pytest.raises(WebhookVerificationError):
            Webhook(secret).verify(body, headers)


@pytest.mark.parametrize("secret", ["not base64!", "whsec_", "test"])
async def test_an_unusable_signing_secret_stops_the_start(sqlite, monkeypatch, secret):
    monkeypatch.setenv("SECRET", secret)
    with pytest.raises(SetupError, match="openssl rand -base64 32"):
        await in_process(app, sqlite, outbound={"signing_secret": {"env": "SECRET"}}).__aenter__()


async def test_a_callback_url_is_checked_when_accepted_and_again_when_sent(sqlite, receiver, gate):
    async with keyed(sqlite, outbound={"allow": [f"{receiver.url}/team"]}) as before:
        refused = await running(before, gate, callback=f"{receiver.url}/other")
        assert (refused.status, gate.arrivals()) == (400, 0)
        token = (await running(before, gate, callback=f"{receiver.url}/team")).token

    gate.open()
    async with keyed(sqlite, lease="1s") as after:
        view = await after.operation(token, lambda view: view["callbacks"][0]["state"] == "dead")
        assert (view["state"], receiver.requests) == ("succeeded", [])
        assert "outbound.allow" in view["callbacks"][0]["answer"]


async def test_the_credential_goes_only_with_callbacks_that_temporal_asked_for(
    sqlite, receiver, gate, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_TOKEN", "may-write-everywhere")
    settings = {
        "temporal_callback_url": f"{receiver.url}/temporal/{{namespace}}",
        "temporal_callback": {"token": {"env": "TEMPORAL_TOKEN"}},
        "outbound": {"allow": [f"{receiver.url}/hook", f"{receiver.url}/temporal/b"]},
    }
    async with keyed(sqlite, **settings) as admin:
        temporal, plain = await new_key(admin, temporal=True), await new_key(admin)
        assert (await running(plain, gate, callback=f"{receiver.url}/temporal/a")).status == 400
        calls = {"/temporal/a": temporal, "/hook": temporal, "/temporal/b": plain}
        for path, client in calls.items():
            await running(client, gate, callback=receiver.url + path)
        gate.open()
        sent = [(await receiver.got(path))[0].headers.get("Authorization") for path in calls]

    assert sent == ["Bearer may-write-everywhere", None, None]
