"""Calls that wait their turn, on SQLite and across two replicas on PostgreSQL."""

import asyncio

import pytest
from msgspec.structs import replace

from harness.gateways import in_process
from harness.turns import Desk, app
from harness.waiting import eventually
from nexusgw.ledger.records import Change, Input, Lease
from nexusgw.protocol.content import json_payload
from nexusgw.store.database import CommitUnknown

BY_ACCOUNT = {"serialize_by": "{account}"}


def die(operation, now):
    return Change(replace(operation, lease=Lease("dead", now, handed_back=True)))


async def line_length(desk):
    endpoint = await desk.gateway.parts.registry.resolve(desk.name)
    lengths = await desk.gateway.parts.ledger.lines.lengths()
    return sum(line.operations for line in lengths if line.route.endpoint_id == endpoint.id)


async def test_calls_for_one_account_run_one_at_a_time_in_order_across_operations(pair):
    a, b = pair
    desk = await Desk.open(a, **BY_ACCOUNT)
    first = await desk.queue("1")
    await desk.sees("1")
    await desk.queue("2", to="refund", via=b)
    await desk.queue("3")
    await desk.queue("other", account="b", via=b)
    await desk.sees("1", "other")
    waiting = await desk.waits("3", "serialize_by")
    assert (waiting["pattern"], waiting["behind"]) == ("bank/*", first)

    desk.let_go("other", "3", "2", "1")
    await desk.sees("1", "other", "2", "3")
    assert (await desk.closed("3"))["waiting_for"] is None
    assert desk.most == 2


async def test_the_cap_holds_across_replicas_and_every_caller_gets_its_own_result(pair):
    desk = await Desk.open(pair[0], max_concurrency=3)
    names = [str(n) for n in range(60)]
    replies = await asyncio.gather(*(desk.send(n, via=pair[int(n) % 2]) for n in names))
    assert [(r.status, r.json, r.replayed) for r in replies] == [(200, n, False) for n in names]
    assert desk.most <= 3
    assert sorted(desk.began) == sorted(names)


async def test_a_busy_key_takes_one_slot_and_goes_to_the_back_with_each_turn(pair):
    desk = await Desk.open(pair[0], max_concurrency=2, **BY_ACCOUNT)
    for name in "a1", "a2", "a3", "b1", "c1":
        await desk.queue(name, account=name[0])
    await desk.sees("a1", "b1")
    assert (await desk.waits("c1", "max_concurrency"))["behind"] == desk.tokens["a1"]
    desk.let_go("a1")
    await desk.sees("a1", "b1", "c1")
    desk.let_go("a2", "a3", "b1", "c1")
    await desk.sees("a1", "b1", "c1", "a2", "a3")


async def test_the_next_turn_needs_no_sweep(pair, monkeypatch):
    desk = await Desk.open(pair[0], **BY_ACCOUNT)

    async def nothing():
        return []

    for gateway in pair:
        monkeypatch.setattr(gateway.parts.ledger.lines, "has_notices", nothing)
        monkeypatch.setattr(gateway.parts.ledger.lines, "with_any_ready", nothing)
    replies = await asyncio.gather(*(desk.send(str(n)) for n in range(10)))
    assert {reply.status for reply in replies} == {200}


async def test_a_rate_spaces_out_first_attempts_and_retries_alike(pair):
    desk = await Desk.open(pair[0], rate="1/h")
    await desk.queue("1", fails=1)
    await desk.queue("2", via=pair[1])
    desk.let_go("1", "2")
    await desk.waits("1", "rate")
    await desk.waits("2", "rate")
    assert desk.began == ["1"]


async def test_a_rate_that_is_raised_reaches_those_who_wait(pair):
    desk = await Desk.open(pair[0], rate="1/h")
    for name in "123":
        await desk.queue(name)
    await desk.waits("3", "rate")
    raised = {"name": desk.name, "version": 1, "policies": {"bank/*": {"rate": "100/s"}}}
    assert (await pair[0].request("PUT", f"/admin/endpoints/{desk.name}", raised)).status == 200
    await desk.sees("1", "2", "3")
    desk.let_go(*"123")


async def test_a_full_line_refuses_new_calls_but_not_repeats(pair):
    a, b = pair
    desk = await Desk.open(a, max_concurrency=1, max_queued=2)
    for name in "123":
        await desk.queue(name)
    refused = await desk.send("4", via=b)
    assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
    assert "max_queued is 2" in refused.message
    assert desk.tokens["3"] == await desk.queue("3", via=b)

    await desk.cancel("2")
    prompt = {"Prefer": "respond-async", "Request-Timeout": "2ms"}
    burst = await asyncio.gather(*(desk.send(f"x{n}", headers=prompt) for n in range(10)))
    assert sorted(reply.status for reply in burst) == [201] + [429] * 9
    desk.let_go(*"13")


async def test_calls_that_need_not_wait_do_not_fill_the_line(pair):
    desk = await Desk.open(pair[0], max_concurrency=100, max_queued=2)
    replies = await asyncio.gather(*(desk.send(str(n)) for n in range(12)))
    assert {reply.status for reply in replies} == {200}


async def test_a_call_that_waited_keeps_its_turn_and_its_caller_through_a_retry(pair):
    desk = await Desk.open(pair[0], **BY_ACCOUNT)
    await desk.queue("1")
    second = asyncio.create_task(desk.send("2", fails=1))
    desk.tokens["2"] = (await desk.send("2", fails=1, headers={"Request-Timeout": "5ms"})).headers[
        "Nexus-Operation-Token"
    ]
    await desk.queue("3")
    await desk.waits("3", "serialize_by")
    desk.let_go("1", "3")
    assert (await second).json == "2"
    await desk.sees("1", "2", "2", "3")


async def test_a_caller_who_is_given_a_retryable_error_goes_to_the_back(pair):
    desk = await Desk.open(pair[0], **BY_ACCOUNT)
    first = asyncio.create_task(desk.send("1", fails=1, held=True))
    await desk.sees("1")
    await desk.queue("2")
    await desk.queue("3")
    desk.let_go("1")
    assert (await first).status == 503
    await desk.sees("1", "2")

    await desk.queue("1", fails=1, via=pair[1])
    desk.let_go("2", "3")
    await desk.sees("1", "2", "3", "1")
    assert (await desk.closed("1"))["state"] == "succeeded"


async def test_a_cancel_or_a_deadline_closes_a_waiting_call_with_no_attempt(pair):
    desk = await Desk.open(pair[0], **BY_ACCOUNT)
    await desk.queue("1")
    await desk.queue("late", headers={"Operation-Timeout": "1ms"})
    await desk.queue("canceled")
    await desk.queue("2")
    await desk.cancel("canceled")
    canceled, late = await desk.closed("canceled"), await desk.closed("late")
    assert (canceled["state"], canceled["attempts"]) == ("canceled", 0)
    assert (late["state"], late["attempts"]) == ("failed", 0)
    desk.let_go("1", "2")
    await desk.sees("1", "2")
    assert not await pair[0].dead_letters()


async def test_a_handler_that_outlives_its_deadline_keeps_the_turn(pair):
    desk = await Desk.open(pair[0], **BY_ACCOUNT)
    await desk.queue("1", fails=1, headers={"Operation-Timeout": "1ms"})
    await desk.queue("2")
    await desk.closed("1")
    await desk.settle()
    assert (await desk.waits("2", "serialize_by"))["behind"] == desk.tokens["1"]
    desk.let_go("1", "2")
    await desk.sees("1", "2")
    assert desk.most == 1


async def test_a_takeover_keeps_the_key_and_the_slot(pair):
    desk = await Desk.open(pair[0], max_concurrency=1, rate="1000/s", **BY_ACCOUNT)
    await desk.queue("1")
    await desk.sees("1")
    await desk.queue("2")
    await desk.queue("other", account="b")
    await pair[0].parts.ledger.change(await desk.row("1"), die)
    await desk.sees("1", "1")
    desk.let_go("1", "2", "other")
    await desk.sees("1", "1", "other", "2")


async def test_a_takeover_that_is_canceled_in_its_line_is_counted_once(pair):
    """It leaves the line without giving up its turn, and joins again to learn how it ended."""
    desk, ledger = await Desk.open(pair[0], rate="1/h"), pair[0].parts.ledger
    await desk.queue("1")
    await desk.sees("1")
    await ledger.change(await desk.row("1"), die)
    await desk.waits("1", "rate")
    await desk.cancel("1")
    await desk.waits("1", "rate")
    await desk.settle()
    assert await line_length(desk) == 1
    desk.let_go("1")


async def test_a_call_that_began_before_a_cap_was_set_retries_without_a_slot(pair):
    """Waiting for one, it would stand for ever in front of the retry that has the slot."""
    desk = await Desk.open(pair[0], rate="1000/s")
    await desk.queue("old", fails=1)
    await desk.sees("old")
    policies = {"bank/*": {"rate": "1000/s", "max_concurrency": 1}}
    capped = {"name": desk.name, "version": 1, "policies": policies}
    assert (await pair[0].request("PUT", f"/admin/endpoints/{desk.name}", capped)).status == 200
    await desk.queue("new")
    await desk.sees("old", "new")
    desk.let_go("old")
    await desk.sees("old", "new", "old")
    desk.let_go("new")


@pytest.mark.parametrize("lands", [True, False])
async def test_a_turn_whose_commit_is_in_doubt_is_neither_lost_nor_given_twice(pair, lands):
    desk = await Desk.open(pair[0], idempotency="at_most_once", **BY_ACCOUNT)
    for name in "123":
        await desk.queue(name)
    await desk.waits("3", "serialize_by")
    doubts = [await desk.row("2")]

    def doubtful(locked):
        class Doubtful:
            async def __aenter__(self):
                self.inner = locked()
                self.lines = await self.inner.__aenter__()
                return self.lines

            async def __aexit__(self, *raised):
                sql = "SELECT 1 FROM turns WHERE holder = $1 AND stage = 'begun'"
                if raised[0] or not await self.lines.transaction.run(
                    sql, [(doubt.id,) for doubt in doubts]
                ):
                    return await self.inner.__aexit__(*raised)
                doubts.clear()
                await self.inner.__aexit__(
                    *((None,) * 3 if lands else (ValueError, ValueError(), None))
                )
                raise CommitUnknown("The reply was lost")

        return Doubtful

    with pytest.MonkeyPatch.context() as patch:
        for table in {gateway.parts.ledger.lines for gateway in pair}:
            patch.setattr(table, "locked", doubtful(table.locked))
        desk.let_go(*"123")
        await desk.sees("1", "2", "3")
    assert not doubts
    assert (await desk.closed("2"))["state"] == "succeeded"


async def test_a_call_that_the_gateway_submits_takes_its_turn(pair):
    desk, parts = await Desk.open(pair[0], **BY_ACCOUNT), pair[0].parts
    await desk.queue("1")
    endpoint, caller = await parts.registry.resolve(desk.name), (await desk.row("1")).caller
    input = Input(json_payload(desk.order("rerun")).SerializeToString(), {}, ())
    rerun = await parts.engine.submit(endpoint, "bank", "charge", caller, "rerun", input)
    desk.tokens["rerun"] = rerun.token
    await desk.waits("rerun", "serialize_by")
    desk.let_go("1")
    await desk.sees("1", "rerun")


async def test_an_input_that_lacks_the_path_is_refused_and_uses_no_request_id(pair):
    desk = await Desk.open(pair[0], **BY_ACCOUNT)
    refused = await desk.send("1", account=None)
    assert refused.status == 400
    assert "account: the ordering key is made from this field" in refused.message
    assert (await desk.send("1", account=7)).json == "1"


async def test_limits_and_a_pause_for_everything_spare_the_operators_tools(tmp_path):
    policies = {"*": {"subject": "{name}", **BY_ACCOUNT}}
    async with in_process(app, f"sqlite:///{tmp_path}/gateway.db", policies=policies) as gateway:
        assert (await gateway.start("bank/charge", {})).status == 400
        assert (await gateway.post("/admin/endpoints/main/pause", {"pattern": "*"})).status == 200
        assert (await gateway.start("dlq/list", {})).status == 200


async def test_nothing_is_left_in_the_lines(pair):
    desk = await Desk.open(pair[0], max_concurrency=2, **BY_ACCOUNT)
    await asyncio.gather(*(desk.send(str(n), account=n % 3) for n in range(12)))
    ledger, endpoint = pair[0].parts.ledger, await pair[0].parts.registry.resolve(desk.name)
    sql = "SELECT 1 FROM turns WHERE route LIKE $1"

    async def is_empty():
        return not await ledger.database.fetch(sql, f"%{endpoint.id}%")

    await eventually(is_empty)
    assert await line_length(desk) == 0


@pytest.mark.parametrize(
    ("field", "value", "problem"),
    [
        ("serialize_by", "{account", "braces must hold"),
        ("serialize_by", "account", "{account}"),
        ("serialize_by", "{a..b}", "dots between them"),
        ("rate", "10", "such as 10/s"),
        ("rate", 10, "such as 10/s"),
        ("rate", "0/s", "such as 10/s"),
        ("rate", "10/d", "such as 10/s"),
        ("max_concurrency", 0, "greater than or equal to 1"),
        ("max_queued", "many", "integer"),
    ],
)
@pytest.mark.parametrize("pair", ["sqlite"], indirect=True)
async def test_a_malformed_policy_is_refused_by_name(pair, field, value, problem):
    spec = {"name": "bad", "policies": {"bank/*": {field: value}}}
    refused = await pair[0].post("/admin/endpoints", spec)
    assert refused.status == 400
    assert field in refused.message
    assert problem in refused.message
