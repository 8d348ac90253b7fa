"""Deliveries that come twice or late, dead letters, retention and the doctor."""

import asyncio
import base64
import dataclasses
import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from temporalio.converter import DataConverter
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError
from temporalio.testing import ActivityEnvironment

import nexusgw
from harness.gateways import in_process
from harness.names import unique
from harness.runs import AT_ONCE, Runs, Started
from harness.runs_app import app, count, gates
from harness.waiting import eventually
from nexusgw.base.settings import SetupError
from nexusgw.store.database import Statement
from nexusgw_services.runs import rules
from nexusgw_services.runs.coordinator import Transition, Verdict
from nexusgw_services.runs.leases import Leases
from nexusgw_services.runs.messages import RunMessages
from tests.payloads.test_codec import KeyService, StrictCodec


class Lenient(StrictCodec):
    """It lets a caller's plain JSON in."""

    def with_context(self, context):
        return self

    async def decode(self, payloads):
        is_plain = payloads[0].metadata["encoding"] == b"json/plain"
        return payloads if is_plain else await super().decode(payloads)


def service_of(gateway):
    [service] = [service for service in gateway.parts.services if "runs" in service.checks]
    return service


async def deliver_attempt(gateway, run, transition, tries):
    """What Temporal does when it has lost sight of a worker."""
    environment = ActivityEnvironment()
    environment.info = dataclasses.replace(environment.info, attempt=tries)
    execute_attempt = service_of(gateway).workers[0].activities[0]
    return await environment.run(
        execute_attempt, Transition(int(run.token[:16], 16), transition, 1)
    )


async def letters(gateway, run):
    key = {"category": "run", "source": "main/runs/execute", "target": "scripted"}
    request = {"key": key, "filter": {"text": run.id}}
    return request, (await gateway.call("dlq/read", request)).json["messages"]


async def exhausting(run):
    await run.step("paid", lambda: count(run, "paid"))
    if not gates[run.id].is_set():
        raise OSError("the ledger is closed")
    return await run.wait_for_event("go")


async def test_an_attempt_delivered_again_replays_its_outcome_and_runs_nothing(runs, gateway):
    async def function(run):
        count(run, "began")
        return await run.wait_for_event("go")

    run = await runs.script(function)
    await run.get(state="waiting")
    assert await deliver_attempt(gateway, run, 1, tries=2) == Verdict("wait", attempt=1)
    assert run.did["began"] == 1
    await run.event("go")
    await run.outcome()
    assert (await deliver_attempt(gateway, run, 3, tries=2)).next == "end"
    assert run.did["began"] == 2


LATE_WRITES = {
    "step": lambda run: run.step("late", lambda: "stale"),
    "checkpoint": lambda run: run.save_checkpoint("late", "stale"),
    "artifact": lambda run: run.artifact("late", bytes(100_000)),
    "lease": lambda run: run.lease(run.id),
    "result": lambda run: asyncio.sleep(0, "stale"),
}


@pytest.mark.parametrize("write", LATE_WRITES)
async def test_a_superseded_attempt_can_write_nothing(runs, gateway, write):
    stale = asyncio.Event()

    async def function(run):
        if count(run, "began") == 2:
            return await run.step("fresh", gates[run.id].wait)
        try:
            await stale.wait()
            return await LATE_WRITES[write](run)
        finally:
            count(run, "gone")

    objects = Path(gateway.parts.settings.objects)
    run = await runs.script(function)
    await eventually(lambda: run.did["began"])
    second = asyncio.create_task(deliver_attempt(gateway, run, 1000, tries=1))
    await eventually(lambda: run.did["began"] == 2)
    stale.set()
    await eventually(lambda: run.did["gone"])
    assert await (await runs.script(lambda other: other.lease(run.id))).result() is not None

    run.gate.set()
    assert ((await second).next, await run.result()) == ("end", True)
    assert [entry.get("name") for entry in await run.history()] == [None, "fresh", None]
    assert not list(objects.glob("runs/*/*"))


async def test_a_run_that_keeps_losing_its_worker_spends_an_attempt(runs, gateway):
    async def function(run):
        count(run, "began")
        await gates[run.id].wait()

    run, lost = await runs.script(function, retry={"maxAttempts": 1}), []
    for began in range(1, 11):
        await eventually(lambda began=began: run.did["began"] == began)
        lost.append(asyncio.create_task(deliver_attempt(gateway, run, 1000, tries=began)))
    assert (await run.outcome()).failure_type == "Interrupted"
    run.gate.set()
    await asyncio.gather(*lost)


async def test_a_worker_without_the_handler_leaves_the_run_to_others_for_a_while(
    runs, gateway, monkeypatch
):
    later = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    run = await runs.start("nap", 0, startAt=later, retry={"maxAttempts": 1})
    activities = service_of(gateway).workers[0].activities[0].__self__
    monkeypatch.delitem(activities._handlers.own, "nap")
    monkeypatch.setattr(rules, "is_claimable", lambda run, now, fence: fence[0] == 1000)
    with pytest.raises(ApplicationError, match="does not have the run's handler"):
        await deliver_attempt(gateway, run, 1000, tries=9)
    await deliver_attempt(gateway, run, 1000, tries=10)
    assert (await run.outcome()).failure_type == "UnknownHandler"


async def test_a_concurrency_key_goes_to_the_first_in_line_even_by_a_slow_clock(
    runs, gateway, monkeypatch
):
    async def end_late(self, message):
        await holder.gate.wait()
        await end(self, message)

    def released_a_minute_ahead(self, run):
        statement = releasing(self, run)
        number, now = statement.args
        return Statement(statement.sql, (number, now + 60_000))

    key, end, releasing = unique("account"), RunMessages._end, Leases.releasing
    holder = await runs.start("collect", 1, concurrencyKey=key)
    await holder.get(state="waiting")
    first = await runs.start("nap", 0, concurrencyKey=key)
    assert (await deliver_attempt(gateway, first, 1, tries=1)).next == "wait"

    monkeypatch.setattr(RunMessages, "_end", end_late)
    monkeypatch.setattr(Leases, "releasing", released_a_minute_ahead)
    await holder.event("item")
    await holder.get(state="succeeded")
    newcomer = await runs.start("nap", 0, concurrencyKey=key)
    await deliver_attempt(gateway, newcomer, 1, tries=1)
    holder.gate.set()
    ended = [(await run.get(state="succeeded"))["closedAt"] for run in (first, newcomer)]
    assert ended == sorted(ended)


async def test_merging_an_exhausted_run_links_a_new_operation_that_keeps_its_steps(runs, gateway):
    run = await runs.script(exhausting, payload={"order": 7}, retry={"maxAttempts": 2, **AT_ONCE})
    assert (await run.outcome()).failure_type == "OSError"
    request, [letter] = await letters(gateway, run)
    shown = json.loads(letter["payload"])
    assert letter["error"] == "attempt 2 of 2 failed with OSError"
    assert (shown["payload"], shown["error"]["text"]) == ({"order": 7}, "the ledger is closed")

    await gateway.call("dlq/merge", request)
    again = await run.get(rerunOf=run.token, state="failed")
    assert [letter["failures"] for letter in (await letters(gateway, run))[1]] == [2]

    run.gate.set()
    await gateway.call("dlq/merge", request)
    rerun = Started(runs, run.id, (await run.get(state="waiting"))["token"])
    await rerun.event("go", "done")
    assert (await rerun.result(), run.did) == ("done", {"paid": 1})
    assert (await gateway.operation(rerun.token))["rerun_of"] == again["token"]
    assert (await run.ending(), (await letters(gateway, run))[1]) == ("failed", [])


async def test_a_final_error_is_no_dead_letter(runs, gateway):
    run = await runs.script(lambda run: run.progress(2))
    assert (await run.ending(), (await letters(gateway, run))[1]) == ("failed", [])


async def test_the_doctor_counts_lost_coordinators_and_an_event_brings_one_back(
    runs, gateway, cluster
):
    async def said():
        return [report.message async for report in service_of(gateway).checks["runs"]()]

    lost, kept = await runs.start("collect", 1), await runs.start("collect", 1)
    for run in (lost, kept):
        await run.get(state="waiting")
    assert await said() == ["Of 2 open runs sampled, none has lost its coordinator."]

    await (await lost.coordinator(cluster)).terminate()
    findings = (await gateway.get("/admin/doctor")).json["findings"]
    assert [(f["code"], f["message"]) for f in findings if f["check"] == "runs"] == [
        ("COORDINATORS_MISSING", "Of 2 open runs sampled, 1 have no coordinator.")
    ]
    await lost.event("item", 1)
    await (await kept.coordinator(cluster)).terminate()
    await kept.cancel()
    assert (await lost.result(), await kept.ending()) == ([1], "canceled")


async def test_a_run_expires_with_its_artifacts_unless_a_dead_letter_needs_it(
    database, cluster, tmp_path
):
    async def function(run):
        await run.artifact("dump", bytes(100_000))
        await run.step("hold", gates[run.id].wait)

    async def exists(run):
        await expire()
        return (await gateway.call("runs/get", {"runId": run.id})).status == 200

    async def is_gone(run):
        return not await exists(run)

    settings = {"objects": str(tmp_path), "policies": {"runs/execute": {"retention": "100ms"}}}
    async with in_process(app, database, **settings, **cluster.settings) as gateway:
        runs, [(expire, _), *_] = Runs(gateway), service_of(gateway).passes
        exhausted = await runs.script(exhausting, retry={"maxAttempts": 1})
        await exhausted.get(state="failed")
        run = await runs.script(function)
        await eventually(lambda: list(tmp_path.glob("runs/*/*")))
        assert await exists(run)
        run.gate.set()
        await eventually(lambda: is_gone(run))
        assert not list(tmp_path.glob("runs/*/*"))

        assert await exists(exhausted)
        await gateway.call("dlq/delete", (await letters(gateway, exhausted))[0])
        await eventually(lambda: is_gone(exhausted))
        assert await gateway.parts.ledger.database.fetch("SELECT 1 FROM run_entries") == []


async def test_bodies_are_stored_through_the_codec_and_its_outage_repeats_no_step(
    sqlite, cluster, tmp_path
):
    keys, secret = KeyService(), unique("secret")

    async def function(run):
        def pay():
            keys.down = {"encode"}
            return count(run, "paid") and secret

        await run.artifact("large", secret * 10_000)
        return await run.step("pay", pay)

    sealed = dataclasses.replace(app, data_converter=DataConverter(payload_codec=Lenient(keys)))
    async with in_process(sealed, sqlite, **cluster.settings) as gateway:
        run = await Runs(gateway).script(function, payload=secret)
        await eventually(lambda: run.did)
        keys.down = set()
        assert (await run.result(), run.did) == (secret, {"paid": 1})
        assert [entry["value"] for entry in await run.history("step")] == [secret]
        rows = await gateway.parts.ledger.database.fetch("SELECT record FROM run_entries")

    stored = [base64.b64decode(json.loads(record).get("body", "")) for (record,) in rows]
    [large] = tmp_path.glob("objects/runs/*/*")
    assert secret.encode() not in b"".join([*stored, large.read_bytes()])


async def test_a_worker_runs_no_more_functions_at_once_than_its_limit(sqlite, cluster):
    async def function(run):
        count(run, "began")
        await gates[run.id].wait()

    async def is_scheduled():
        with suppress(RPCError):  # Its start is still in the outbox.
            described = await (await second.coordinator(cluster)).describe()
            return described.raw_description.pending_activities

    async with in_process(app, sqlite, limits={"runs": 1}, **cluster.settings) as gateway:
        first = await Runs(gateway).script(function)
        await eventually(lambda: first.did)
        second = await Runs(gateway).script(function)
        second.gate.set()
        await eventually(is_scheduled)
        assert not second.did
        first.gate.set()
        assert await second.ending() == "succeeded"


async def test_the_doctor_of_a_host_with_no_functions_misses_the_workers(sqlite, cluster):
    settings = {"workers": False, "task_queue": unique("queue"), **cluster.settings}
    async with in_process(app, sqlite, **settings) as gateway:
        await Runs(gateway).start("nap", 1)
    async with in_process(nexusgw.App(), sqlite, **settings) as gateway:
        [report] = [report async for report in service_of(gateway).checks["run workers"]()]
    assert (report.code.name, "-runs'" in report.message) == ("NO_POLLERS", True)


async def one_argument(run): ...


@pytest.mark.parametrize(
    ("runs", "said"),
    [
        ({"plain": lambda run, payload: None}, "'plain': expected an `async def`"),
        ({"short": one_argument}, "two arguments"),
        ({"slow": nexusgw.RunHandler(app.runs["nap"], 60)}, "timeout must be a timedelta"),
    ],
)
async def test_a_function_that_cannot_be_run_stops_the_gateway_from_starting(sqlite, runs, said):
    with pytest.raises(SetupError, match=said):
        async with in_process(nexusgw.App(runs=runs), sqlite):
            pass


async def test_without_temporal_a_start_says_what_is_missing(sqlite):
    async with in_process(app, sqlite) as gateway:
        reply = await Runs(gateway).execute("nap", 1)
    assert (reply.status, "--temporal" in reply.message) == (501, True)
