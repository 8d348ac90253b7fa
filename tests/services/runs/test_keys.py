"""Concurrency keys: set by a run's author, shown among all that waits, and shared with 0.1.0."""

import pytest

import nexusgw
from harness.names import unique
from harness.waiting import eventually
from nexusgw.base.settings import SetupError
from nexusgw.runtime.work_turns import WorkTurns
from nexusgw_services.runs.handlers import Handlers
from nexusgw_services.runs.keys import ConcurrencyKeys
from nexusgw_services.runs.records import RunChange


async def test_an_author_sets_the_key_and_an_operator_sees_who_has_it(runs, gateway):
    account = {"account": unique("account")}
    first, second = [await runs.start("single_file", account) for _ in range(2)]
    await first.get(state="waiting", concurrencyKey=f"account-{account['account']}")
    view = await gateway.operation(second.token, lambda view: view["waiting_for"])
    assert view["waiting_for"]["reason"] == "concurrency_key"
    assert view["waiting_for"]["behind"] == first.token
    listed = (await gateway.get("/admin/operations", waiting="true")).json["items"]
    assert [item["token"] for item in listed] == [second.token]

    await second.event("go", 2)
    assert (await second.get())["attempts"] == 0
    await first.event("go", 1)
    assert [await first.result(), await second.result()] == [1, 2]


async def test_a_caller_cannot_avoid_the_authors_key(runs):
    other = await runs.execute("single_file", {"account": "a"}, concurrencyKey="mine")
    lacking = await runs.execute("single_file", {})
    assert (other.status, lacking.status) == (400, 400)
    assert "sets its own concurrency key, account-{account}" in other.message
    assert "account: the run's concurrency key is made from this field" in lacking.message


def test_a_malformed_template_is_refused_by_name():
    async def function(run, payload):
        pass

    with pytest.raises(SetupError, match=r"'pay': concurrency_key: .*braces must hold"):
        Handlers(None, {"pay": nexusgw.RunHandler(function, concurrency_key="{account")})


async def as_0_1_0_would(keys, key):
    """It has no line, and gives the key's lease to the oldest run that can take it."""
    if run := await keys._store.oldest_to_line_up(key):
        taking = keys._store.leases.taking_key(run)
        await keys._store.commit(RunChange(run), taking)


async def test_runs_that_the_first_release_began_or_queued_keep_their_order(runs, monkeypatch):
    key = unique("account")
    with monkeypatch.context() as patch:
        patch.setattr(ConcurrencyKeys, "line_up", as_0_1_0_would)
        holder = await runs.start("collect", 1, concurrencyKey=key)
        await holder.get(state="waiting")
        queued = await runs.start("collect", 1, concurrencyKey=key)
    newcomer = await runs.start("nap", 0, concurrencyKey=key)
    assert [(await run.get())["attempts"] for run in (queued, newcomer)] == [0, 0]

    await holder.event("item")
    await queued.get(state="waiting")
    assert (await newcomer.get())["attempts"] == 0
    await queued.event("item")
    assert await newcomer.result() == 0


async def test_a_run_that_the_first_release_ends_does_not_keep_its_turn(runs, gateway, monkeypatch):
    async def unheard(self, operation_id):
        skipped.append(operation_id)

    key, skipped = unique("account"), []
    holder = await runs.start("collect", 1, concurrencyKey=key)
    await holder.get(state="waiting")
    behind = await runs.start("nap", 0, concurrencyKey=key)
    with monkeypatch.context() as patch:
        patch.setattr(WorkTurns, "leave", unheard)
        await holder.event("item")
        await eventually(lambda: skipped)
    for service in gateway.parts.services:
        for one_pass, _ in service.passes:
            if one_pass.__name__ == "free_abandoned":
                await one_pass()
    assert await behind.result() == 0
