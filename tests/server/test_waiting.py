"""How what waits shows to operators and callers, and how webhooks take turns."""

import hmac
import json

import pytest

from harness import turns
from harness.gateways import in_process
from harness.keyed import new_key
from harness.turns import Desk
from harness.waiting import eventually
from nexusgw.server.doctor import lines

HOOK = {"verify": {"header": "X-Signature"}, "secret": {"env": "HOOK"}, "id": "name"}


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('gateway')}/gateway.db"
    async with in_process(turns.app, database) as gateway:
        yield gateway


async def test_the_list_the_metrics_and_the_doctor_say_what_waits_behind_what(gateway, monkeypatch):
    desk = await Desk.open(gateway, serialize_by="{account}")
    first, second = await desk.queue("1"), await desk.queue("2")
    later = await desk.queue("later", headers={"Nexusgw-Delay": "1h"})
    await desk.settle()

    async def listed():
        reply = await gateway.get("/admin/operations", waiting="true", endpoint=desk.name)
        return len(reply.json["items"]) == 2 and reply.json["items"]

    shown = [(item["token"], item["waiting_for"]["behind"]) for item in await eventually(listed)]
    assert shown == [(later, None), (second, first)]

    async def gauges():
        text = (await gateway.get("/metrics")).body.decode().splitlines()
        found = [line for line in text if line.startswith("nexusgw_waiting") and desk.name in line]
        return len(found) == 3 and found

    series = f'nexus_endpoint="{desk.name}",nexus_operation="charge",nexus_service="bank"'
    *counts, age = await eventually(gauges)
    assert sorted(counts) == [
        f'nexusgw_waiting_operations{{{series},reason="{reason}"}} 1.0'
        for reason in ("delay", "serialize_by")
    ]
    assert age.startswith(f'nexusgw_waiting_age_seconds{{{series},reason="serialize_by"}}')

    async def findings():
        found = (await gateway.get("/admin/doctor")).json["findings"]
        return [finding["message"] for finding in found if finding["code"] == "LINE_STUCK"]

    assert not await findings()
    monkeypatch.setattr(lines, "_STUCK_MS", -1)
    [stuck] = await findings()
    assert f"{desk.name}/bank/charge" in stuck
    assert first in stuck
    desk.let_go("1", "2")


async def test_a_caller_is_not_told_another_callers_token(gateway):
    desk = await Desk.open(gateway, serialize_by="{account}")
    shop = await new_key(gateway, allow=[f"{desk.name}/*"])
    await desk.queue("theirs")
    await desk.queue("mine", via=shop)
    assert (await desk.waits("mine", "serialize_by"))["behind"] == desk.tokens["theirs"]
    waiting = (await shop.operation(desk.tokens["mine"]))["waiting_for"]
    assert (waiting["reason"], waiting["behind"]) == ("serialize_by", None)
    desk.let_go("theirs", "mine")


async def test_events_take_turns_and_one_with_no_key_is_a_dead_letter(gateway, monkeypatch):
    async def post(event):
        body = json.dumps(event).encode()
        headers = {"X-Signature": hmac.digest(b"hush", body, "sha256").hex()}
        return (await gateway.post(f"/webhooks/{desk.name}/in", data=body, headers=headers)).status

    monkeypatch.setenv("HOOK", "hush")
    spec = {"webhooks": {"in": HOOK | {"operation": "bank/charge"}}}
    desk = await Desk.open(gateway, spec=spec, serialize_by="{account}", max_queued=1)
    assert await post(desk.order("1", held=True)) == 202
    await desk.sees("1")
    assert [await post(desk.order(name)) for name in "223"] == [202, 202, 429]
    assert await post(desk.order("nameless", account=None)) == 202
    [letter] = await gateway.dead_letters()
    assert (letter.category, letter.operation.request_id) == ("failed_event", "nameless")
    assert desk.began == ["1"]
    desk.let_go("1")
    await desk.sees("1", "2")
