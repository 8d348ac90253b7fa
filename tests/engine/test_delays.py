"""Starts that are put off, and operations that an operator has paused."""

import asyncio
from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from harness.turns import Desk
from nexusgw.ledger.records import Change


async def test_a_delayed_call_gets_its_token_at_once_and_holds_up_nobody(pair):
    desk = await Desk.open(pair[0], serialize_by="{account}")
    tomorrow = await desk.send("tomorrow", headers={"Nexusgw-Delay": "24h"})
    assert tomorrow.status == 201
    desk.tokens["tomorrow"] = tomorrow.token
    waiting = await desk.waits("tomorrow", "delay")
    since, until = (datetime.fromisoformat(waiting[name]) for name in ("since", "until"))
    assert until - since == timedelta(hours=24)
    assert (await desk.send("now")).json == "now"

    assert (await desk.send("tomorrow", via=pair[1])).token == tomorrow.token
    await desk.cancel("tomorrow")
    assert (await desk.closed("tomorrow"))["state"] == "canceled"
    assert desk.began == ["now"]


async def test_delayed_calls_join_their_line_in_the_order_in_which_they_are_due(pair):
    desk = await Desk.open(pair[0], serialize_by="{account}")
    await desk.queue("first")
    for name in "third", "second":
        await desk.queue(name, headers={"Nexusgw-Delay": "1h"})

    def falls_due(ago):
        return lambda op, now: Change(replace(op, turn=replace(op.turn, since=now - ago)))

    change, rows = pair[0].parts.ledger.change, [await desk.row(n) for n in ("third", "second")]
    await asyncio.gather(*map(change, rows, (falls_due(1000), falls_due(2000))))
    await desk.waits("third", "serialize_by")
    desk.let_go("first", "second", "third")
    await desk.sees("first", "second", "third")


async def test_a_delayed_call_needs_no_policy_and_never_begins_early(pair):
    desk = await Desk.open(pair[0])
    await desk.queue("soon", held=False, headers={"Nexusgw-Delay": "300ms"})
    await desk.closed("soon")
    row = await desk.row("soon")
    assert row.state == "succeeded"
    assert row.began_at >= row.created_at + 300


async def test_a_deadline_counts_from_the_201_of_a_delayed_call(pair):
    desk = await Desk.open(pair[0])
    await desk.queue("late", headers={"Nexusgw-Delay": "1h", "Operation-Timeout": "1ms"})
    assert "Operation-Timeout" in (await desk.closed("late"))["failure"]


@pytest.mark.parametrize("pair", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("headers", "problem"),
    [
        ({"Nexusgw-Delay": "24"}, "Nexusgw-Delay is '24': expected a number and a unit"),
        ({"Nexusgw-Delay": "-1h"}, "Nexusgw-Delay is '-1h'"),
        ({"Nexusgw-Delay": ""}, "Nexusgw-Delay is ''"),
        ({"Nexusgw-Delay": "367d"}, "Nexusgw-Delay may be at most 366 days"),
        ({"Nexusgw-Start-At": "2030-01-31T09:00"}, "with its zone"),
        ({"Nexusgw-Start-At": "tomorrow"}, "Nexusgw-Start-At is 'tomorrow'"),
        ({"Nexusgw-Start-At": "9999-12-31T23:59:59-23:00"}, "Nexusgw-Start-At may be at most"),
        ({"Nexusgw-Delay": "1h", "Nexusgw-Start-At": "2030-01-31T09:00Z"}, "not both"),
    ],
)
async def test_a_malformed_time_is_refused_by_name(pair, headers, problem):
    refused = await (await Desk.open(pair[0])).send("1", headers=headers)
    assert refused.status == 400
    assert problem in refused.message


@pytest.mark.parametrize("pair", ["sqlite"], indirect=True)
@pytest.mark.parametrize("time", ["2020-01-31 09:00:00z", "0001-01-01T00:00:00+01:00"])
async def test_a_time_that_has_passed_means_now(pair, time):
    desk = await Desk.open(pair[0])
    await desk.send("1", headers={"Nexusgw-Start-At": time})
    await desk.sees("1")


async def test_a_paused_operation_accepts_calls_and_begins_none_until_it_is_resumed(pair):
    a, b = pair
    desk = await Desk.open(a)
    await desk.queue("begun", fails=1)
    await desk.sees("begun")
    await desk.pause("bank/charge")
    await b.parts.registry.refresh()
    await desk.queue("new", via=b)
    desk.let_go("begun", "new")
    assert (await desk.waits("begun", "pause"))["pattern"] == "bank/charge"
    await desk.waits("new", "pause")
    assert (await desk.send("refund", to="refund")).json == "refund"
    assert desk.began == ["begun", "refund"]
    assert (await a.request("DELETE", f"/admin/endpoints/{desk.name}")).status == 409

    await desk.resume()
    assert [(await desk.closed(n))["state"] for n in ("begun", "new")] == ["succeeded"] * 2


@pytest.mark.parametrize("pair", ["sqlite"], indirect=True)
async def test_a_pause_or_a_resume_that_would_do_nothing_says_so(pair):
    desk = await Desk.open(pair[0])

    async def refusal(action, pattern):
        reply = await pair[0].post(f"/admin/endpoints/{desk.name}/{action}", {"pattern": pattern})
        return reply.status, reply.message

    assert await refusal("pause", "bank/chrage") == (
        404,
        "Unknown operation 'bank/chrage'. Known operations: bank/charge, bank/refund.",
    )
    assert (await refusal("pause", "bank"))[0] == 400
    await desk.pause("bank/*")
    assert await refusal("resume", "bank/charge") == (
        409,
        "'bank/charge' is paused as part of 'bank/*'. Resume that.",
    )
