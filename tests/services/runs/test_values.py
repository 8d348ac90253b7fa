"""A run's payload, steps, events, checkpoints and result arrive as they were sent."""

import math
from dataclasses import dataclass
from decimal import Decimal

from pydantic import SecretStr

from harness.gateways import nexusgw
from harness.runs import AT_ONCE
from tests.payloads.kinds import Login, Renamed, Sku

CUT = "thanks \ud83d"


@dataclass
class Charge:
    amount: Decimal
    sku: Sku


async def test_steps_and_checkpoints_come_back_equal_before_and_after_a_resume(runs):
    values = [
        Charge(Decimal("19.99"), Sku(CUT)),
        Login(token=SecretStr("tok_1"), spares={}),
        Renamed.model_validate({"from": "a", "total": 2, "internal": 3}),
        math.inf,
    ]
    seen = []

    async def function(run):
        for value in values:
            await run.save_checkpoint("kept", value)
            stepped = await run.step("step", lambda value=value: value, as_type=type(value))
            seen.append(stepped == value == await run.load_checkpoint("kept", as_type=type(value)))
        return await run.wait_for_event("charge", as_type=Charge)

    run = await runs.script(function)
    await run.get(state="waiting")
    await run.event("charge", {"amount": 0.1, "sku": CUT})
    assert await run.result() == {"amount": "0.1", "sku": CUT}
    assert seen == [True] * 2 * len(values)
    assert (await run.history("step"))[-1]["value"] == "Infinity"


async def test_no_digit_of_a_number_is_lost_on_its_way_to_a_decimal(runs):
    body = '{"sku": "\\ud83d", "amount": 12345678901234567.891}'
    await nexusgw("run", "start", "pay", body, "--run-id", "digits", "--no-wait", url=runs.http.url)
    event = '{"runId": "digits", "name": "tips", "eventId": "1", "body": [1.000000000000000001, 2]}'
    assert (await runs.http.call("runs/raise_event", data=event.encode())).status == 200

    paid = await runs.http.result((await runs.call("get", runId="digits"))["token"])
    assert paid.json == ["12345678901234567.891", "1.000000000000000001", "2"]


async def test_half_an_emoji_passes_as_a_payload(runs):
    run = await runs.script(lambda run: run.step("echo", lambda: {CUT: CUT}), payload=CUT)
    assert await run.result() == {CUT: CUT}
    assert [entry["value"] for entry in await run.history("payload")] == [CUT]


async def test_the_log_masks_a_secret(runs):
    run = await runs.script(lambda run: run.log("in", Login(token=SecretStr("tok_1"), spares={})))
    await run.outcome()
    [line] = await run.history("log")
    assert line["value"]["details"]["token"] == "**********"


async def test_a_step_whose_type_cannot_cross_fails_before_its_work(runs):
    class Opaque:
        pass

    done = []
    run = await runs.script(
        lambda run: run.step("odd", lambda: done.append(1), as_type=Opaque), retry=AT_ONCE
    )
    assert "Opaque has no form in JSON" in (await run.outcome()).message
    assert done == []
