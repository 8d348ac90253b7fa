"""Starting, reading, retrying and canceling runs."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from temporalio.exceptions import ApplicationError

from harness.callers import failure_of
from harness.names import unique
from harness.runs import AT_ONCE, Runs, Started
from harness.runs_app import MIB, Declined, count, gates
from harness.temporal import both_routes
from harness.waiting import eventually


def from_now(**delta):
    return (datetime.now(UTC) + timedelta(**delta)).isoformat()


async def broken(run):
    raise OSError("disk on fire")


async def held(run):
    async def hold():
        count(run, "began")
        try:
            await gates[run.id].wait()
        except asyncio.CancelledError:
            count(run, "interrupted")
            raise

    await run.step("hold", hold)
    return await run.step("after", lambda: count(run, "after"))


@both_routes
async def test_a_workflow_gets_the_result_or_the_final_error(runs, gateway, cluster, callers):
    async with cluster.endpoint_for(gateway) as endpoint:
        name, run = endpoint.spec.name, Started(runs, unique("run"), None)
        assert await callers.call(name, "runs/execute", {"handler": "nap", "payload": 1}) == 1

        request = {"handler": "approve", "payload": {"cents": 1}, "runId": run.id}
        caller = await callers.start(name, "runs/execute", request)

        async def raised():
            return (await run.event("decision", "no")).status == 200

        await eventually(raised)
        failure = await failure_of(caller)
    assert (failure.type, failure.message) == ("Declined", "The reviewer said no.")


async def test_a_run_is_named_by_its_token_unless_the_caller_names_it(runs, gateway):
    unnamed = await runs.execute("nap", 0)
    assert (await runs.call("get", runId=unnamed.token))["handler"] == "nap"

    request = {"handler": "collect", "payload": 1, "runId": unique("名前 / ")}
    first, again = [
        await gateway.start("runs/execute", request, id=request["runId"][5:]) for _ in "ab"
    ]
    assert (again.status, again.token) == (201, first.token)
    other = await gateway.start("runs/execute", request)
    assert (other.status, "already a run" in other.message) == (409, True)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"handler": "aprove"}, "Known handlers: approve, collect, hasty, nap, pay, scripted"),
        ({"payload": {"cents": 1.5}}, "payload.cents: expected an integer"),
        ({"payload": None}, "payload: expected an object"),
        ({"handler": "scripted", "payload": "x" * MIB}, "the limit is 1 MiB"),
        ({"taskQueue": "other"}, "taskQueue: unknown name"),
        ({"caller": "admin"}, "caller: unknown name"),
        ({"runId": "a\0b"}, "runId: must be 1 to 200 printable characters"),
        ({"startAt": "2030-01-01T00:00"}, "timezone"),
        ({"startAt": "9999-12-31T23:59Z"}, "at most 3,650 days"),
        ({"retry": {"maxAttempts": 0}}, "retry.maxAttempts"),
        ({"retry": {"initialDelay": 5}}, "a number and a unit"),
    ],
)
async def test_a_bad_start_is_a_400_that_leaves_both_ids_free(gateway, fields, said):
    request = {"handler": "approve", "payload": {"cents": 1}, "runId": unique("run")}
    reply = await gateway.start("runs/execute", request | fields, id=request["runId"])
    assert (reply.status, said in reply.message) == (400, True), reply
    mended = request | {"startAt": from_now(days=1)}
    assert (await gateway.start("runs/execute", mended, id=request["runId"])).status == 201


async def test_only_list_may_be_called_with_no_input(gateway):
    names = ("execute", "raise_event", "get", "history", "artifact", "list")
    assert [(await gateway.start(f"runs/{name}")).status for name in names] == [400] * 5 + [200]


async def test_an_oversized_event_is_refused(runs):
    run = await runs.start("collect", 1)
    reply = await run.event("item", "x" * MIB)
    assert (reply.status, "the limit is 1 MiB" in reply.message) == (400, True)


async def test_a_run_does_not_begin_before_its_start_time(runs):
    at = from_now(milliseconds=500)
    run = await runs.script(lambda run: run.step("now", lambda: datetime.now(UTC)), startAt=at)
    began = datetime.fromisoformat(await run.result())
    assert began >= datetime.fromisoformat(at) - timedelta(milliseconds=50)  # The database's clock.


@pytest.mark.parametrize(
    ("error", "attempts", "kind"),
    [
        (OSError("secret"), 3, "OSError"),
        (SystemExit("secret"), 3, "SystemExit"),
        (asyncio.CancelledError(), 3, "CancelledError"),
        (ApplicationError("Busy", type="Busy"), 3, "Busy"),
        (ApplicationError("No", type="Refused", non_retryable=True), 1, "Refused"),
        (ExceptionGroup("tasks", [OSError("secret"), Declined("No \ud800")]), 1, "Declined"),
    ],
)
async def test_the_policy_retries_all_but_final_errors(runs, error, attempts, kind):
    async def function(run):
        count(run, "tries")
        raise error

    run = await runs.script(function, retry=AT_ONCE)
    reply = await run.outcome()
    assert (reply.failure_type, run.did["tries"]) == (kind, attempts)
    assert b"secret" not in reply.body


async def test_an_attempt_that_overruns_its_handlers_timeout_is_stopped_and_counts(runs):
    run = await runs.script(held, "hasty", retry={"maxAttempts": 2, **AT_ONCE})
    assert "longer than its 300ms" in (await run.outcome()).message
    assert run.did == {"began": 2, "interrupted": 2}


async def test_runs_with_one_concurrency_key_take_turns(runs):
    key = unique("account")
    first = await runs.start("collect", 1, concurrencyKey=key)
    await first.get(state="waiting")
    second, third, fourth = [await runs.script(held, concurrencyKey=key) for _ in range(3)]
    assert await (await runs.start("nap", 1, concurrencyKey=unique("other"))).result() == 1
    assert [w["kind"] for w in (await second.get())["waitingFor"]] == ["concurrencyKey"]
    assert not any(run.did for run in (second, third, fourth))

    await second.cancel()
    assert await second.ending() == "canceled"
    await first.event("item")
    await eventually(lambda: third.did)
    assert (await fourth.get())["state"] == "queued"
    third.gate.set()
    fourth.gate.set()
    assert [await third.result(), await fourth.result()] == [1, 1]


async def test_a_cancel_ends_a_run_in_each_open_state(runs):
    delayed = await runs.script(held, startAt=from_now(days=1))
    running = await runs.script(held)
    waiting = await runs.start("collect", 1)
    sleeping = await runs.script(lambda run: run.sleep(timedelta(days=3650)))
    retrying = await runs.script(broken, retry={"initialDelay": "1h"})
    await eventually(lambda: running.did)
    waits = [await run.get(state="waiting") for run in (waiting, sleeping, retrying)]
    kinds = [run["waitingFor"][0]["kind"] for run in (await delayed.get(), *waits)]
    assert kinds == ["start", "event", "sleep", "retry"]

    everyone = (delayed, running, waiting, sleeping, retrying)
    await asyncio.gather(*(run.cancel() for run in everyone))
    for run in everyone:
        assert (await run.ending(), (await run.get())["state"]) == ("canceled", "canceled")
    assert (delayed.did, running.did) == ({}, {"began": 1, "interrupted": 1})


async def test_a_cancel_leaves_a_closed_run_as_it_is(runs):
    run = await runs.start("nap", 0)
    await run.outcome()
    await run.cancel()
    assert (await run.result(), (await run.get())["state"]) == (0, "succeeded")


async def test_the_callers_deadline_cancels_the_run(runs, gateway):
    request = {"handler": "collect", "payload": 1}
    reply = await gateway.start("runs/execute", request, headers={"Operation-Timeout": "10ms"})
    run = Started(runs, reply.token, reply.token)
    assert (await run.outcome()).failure_type == "OperationTimeout"
    assert (await run.get(state="canceled"))["cancelRequested"]


async def test_a_cancel_in_temporal_cancels_the_run(runs, cluster):
    run = await runs.script(held)
    await eventually(lambda: run.did)
    await (await run.coordinator(cluster)).cancel()
    assert (await run.ending(), run.did["interrupted"]) == ("canceled", 1)


async def test_lists_and_histories_are_filtered_and_paged(runs):
    tags = {"batch": unique("batch")}
    started = [await runs.start("nap", 3, tags=tags | {"n": str(n)}) for n in range(3)]
    await asyncio.gather(*(run.outcome() for run in started))
    first = await runs.call("list", tags=tags, handler="nap", state="succeeded", pageSize=2)
    rest = await runs.call("list", tags=tags, pageToken=first["nextPageToken"])
    assert [run["runId"] for run in first["runs"] + rest["runs"]] == [r.id for r in started][::-1]
    assert (len(first["runs"]), rest["nextPageToken"]) == (2, None)
    assert (await runs.call("list", tags=tags, state="failed"))["runs"] == []

    head = await runs.call("history", runId=started[0].id, pageSize=2)
    tail = await runs.call("history", runId=started[0].id, after=head["entries"][-1]["position"])
    assert (head["hasMore"], tail["hasMore"]) == (True, False)
    assert tail["state"] == "succeeded"
    assert head["entries"] + tail["entries"] == await started[0].history()


async def test_another_keys_run_needs_a_grant_that_names_the_operation(gateway):
    async def with_key(*allow):
        reply = await gateway.post("/admin/keys", {"name": unique("key"), "allow": allow})
        return Runs(gateway.using(reply.json["secret"]))

    owner, stranger = await with_key("main/runs/*"), await with_key("main/*")
    auditor = await with_key("main/runs/get", "main/runs/list")
    run = await owner.script(broken, retry={"initialDelay": "1h"})
    assert "disk on fire" not in str([await run.get(state="waiting"), await run.history()])
    assert (await auditor.call("get", runId=run.id))["error"]["text"] == "disk on fire"

    asked = {"get": {}, "history": {}, "artifact": {"name": "a"}}
    for operation, fields in (asked | {"raise_event": {"name": "a", "eventId": "1"}}).items():
        reply = await stranger.http.call(f"runs/{operation}", {"runId": run.id, **fields})
        assert reply.status == 403
    listed = [(await key.call("list"))["runs"] for key in (owner, stranger, auditor)]
    assert [run.id in [r["runId"] for r in page] for page in listed] == [True, False, True]
