"""Steps, waits and the rest of what a function is given."""

import asyncio
import base64
import hashlib
from pathlib import Path

import pytest

from harness.names import unique
from harness.runs import AT_ONCE
from harness.runs_app import MIB, Hold, count, gates
from harness.waiting import eventually

ONCE = {"maxAttempts": 1}


async def test_a_resume_repeats_no_step_and_no_report_and_spends_no_retry(runs):
    run = await runs.start("approve", {"cents": 5}, retry=ONCE)
    waiting = await run.get(state="waiting")
    assert [(w["kind"], w["name"]) for w in waiting["waitingFor"]] == [("event", "decision")]
    assert (waiting["progress"], waiting["progressDetails"]) == (0.5, {"cents": 5})

    await run.event("decision", "yes")
    assert await run.result() == {"hold": 1, "decision": "yes"}
    assert (await run.get())["attempts"] == run.did["hold"] == 1
    kinds = [entry["kind"] for entry in await run.history()]
    assert kinds == ["payload", "step", "progress", "log", "event", "wait", "result"]


async def test_events_before_their_waits_are_kept_in_order_and_an_id_counts_once(runs):
    async def function(run):
        await run.step("gate", gates[run.id].wait)
        return [await run.wait_for_event(name) for name in ("a", "a", "b", "a")]

    run = await runs.script(function)
    sent = [("b", 1, "e1"), ("a", 2, "e2"), ("a", 2, "e2"), ("a", 3, "e3")]
    receipts = [(await run.event(*event)).json["duplicate"] for event in sent]
    assert receipts == [False, False, True, False]
    assert (await run.event("b", 9, "e2")).status == 409
    run.gate.set()

    racing = await asyncio.gather(*(run.event("a", 4, "e4") for _ in range(8)))
    assert [reply.json["duplicate"] for reply in racing].count(False) == 1
    assert await run.result() == [2, 3, 1, 4]
    assert (await run.event("a", 4, "e4")).json == {"duplicate": True}
    assert (await run.event("a", 5)).status == 409


async def test_steps_in_a_loop_and_in_a_step_keep_their_own_results(runs):
    async def function(run):
        async def inner():
            return await run.step("n", lambda: count(run, "n"))

        found = []
        for _ in range(2):
            found += [await run.step("outer", inner), await inner()]
            await run.sleep(0)
        return found

    assert await (await runs.script(function)).result() == [1, 2, 3, 4]


async def test_a_step_gives_the_same_value_the_first_time_and_on_a_resume(runs):
    seen = []

    async def function(run):
        plain = await run.step("plain", lambda: (Hold(2**70), b"\0"))
        seen.append((plain, await run.step("typed", lambda: Hold(1), as_type=Hold)))
        await run.sleep(0)

    await (await runs.script(function)).outcome()
    assert seen == [([{"number": 2**70}, "AA=="], Hold(1))] * 2


async def test_no_handler_and_no_finally_block_can_act_on_a_suspension(runs):
    async def function(run):
        try:
            return await run.wait_for_event("go")
        except Exception:
            return "swallowed"
        finally:
            await run.step("tidy", lambda: count(run, "tidy"))

    async def stubborn(run):
        try:
            return await run.wait_for_event("go")
        except BaseException:
            return "swallowed"

    both = [await runs.script(function), await runs.script(stubborn)]
    for run in both:
        await run.get(state="waiting")
        assert not run.did
        await run.event("go", "resumed")
        assert await run.result() == "resumed"
    assert both[0].did == {"tidy": 1}


async def test_a_timeout_is_remembered_and_its_event_is_kept_for_the_next_wait(runs):
    async def function(run):
        try:
            first = await run.wait_for_event("go", timeout=0.05)
        except TimeoutError:
            first = "late"
        count(run, "timed out")
        return [first, await run.wait_for_event("go")]

    async def uncaught(run):
        await run.wait_for_event("go", timeout=0)

    run, other = await runs.script(function), await runs.script(uncaught)
    await eventually(lambda: run.did)
    await run.event("go", 1)
    assert await run.result() == ["late", 1]
    assert (await other.outcome()).failure_type == "WaitTimeout"
    assert (await other.get())["attempts"] == 1


async def test_steps_beside_a_wait_finish_before_it_suspends(runs):
    async def function(run):
        async def slow():
            count(run, "slow")
            await gates[run.id].wait()

        async def branch():
            await asyncio.gather(*(run.step(f"slow {n}", slow) for n in range(3)))
            return await run.step("last", lambda: count(run, "last"))

        return await asyncio.gather(run.wait_for_event("go"), branch())

    run = await runs.script(function)
    await eventually(lambda: run.did["slow"] == 3)
    assert (await run.get())["state"] == "running"
    run.gate.set()
    await run.get(state="waiting")
    assert run.did == {"slow": 3, "last": 1}
    await run.event("go", "went")
    assert (await run.result(), run.did) == (["went", 1], {"slow": 3, "last": 1})


async def test_either_of_two_waits_resumes_the_run(runs):
    async def function(run):
        waits = [asyncio.create_task(run.wait_for_event(name)) for name in ("yes", "no")]
        [first], [other] = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        other.cancel()
        return first.result()

    run = await runs.script(function)
    assert len((await run.get(state="waiting"))["waitingFor"]) == 2
    await run.event("no", "refused")
    assert await run.result() == "refused"


async def test_a_retry_keeps_steps_waits_and_the_last_checkpoint(runs):
    async def function(run):
        async def copy():
            for row in range(await run.load_checkpoint("row", 0), 4):
                count(run, f"row {row}")
                await run.save_checkpoint("row", row + 1)
                if row == 1:
                    raise ConnectionResetError

        await run.step("once", lambda: count(run, "once"))
        body = await run.wait_for_event("go")
        await run.step("copy", copy)
        return [body, run.attempt]

    run = await runs.script(function, retry=AT_ONCE)
    await run.event("go", "body")
    assert await run.result() == ["body", 2]
    assert run.did == dict.fromkeys(["once", "row 0", "row 1", "row 2", "row 3"], 1)
    assert [entry["value"] for entry in await run.history("checkpoint")] == [4]
    assert [entry["value"]["step"] for entry in await run.history("error")] == ["copy"]


async def test_a_small_artifact_is_inline_and_a_large_one_is_an_object(runs, gateway):
    large = bytes(range(256)) * 5000

    async def function(run):
        await run.artifact("note.txt", "naïve")
        await run.artifact("../dump", large)
        await run.sleep(0)

    objects = Path(gateway.parts.settings.objects)
    before = set(objects.glob("runs/*/*"))
    run = await runs.script(function)
    await run.outcome()
    sha256 = hashlib.sha256(large).hexdigest()
    assert [file.name for file in set(objects.glob("runs/*/*")) - before] == [sha256]
    listed = [(entry["name"], entry["size"]) for entry in await run.history("artifact")]
    assert listed == [("note.txt", 6), ("../dump", len(large))]

    assert (await runs.call("artifact", runId=run.id, name="note.txt"))["text"] == "naïve"
    first = await runs.call("artifact", runId=run.id, name="../dump")
    rest = await runs.call("artifact", runId=run.id, name="../dump", offset=first["nextOffset"])
    assert b"".join(base64.b64decode(part["base64"]) for part in (first, rest)) == large
    assert (first["sha256"], rest["nextOffset"]) == (sha256, None)
    assert (await gateway.call("runs/artifact", {"runId": run.id, "name": "x"})).status == 404


async def test_a_lease_has_one_holder_and_a_token_that_rises_with_each(runs):
    name = unique("printer")

    async def holder(run):
        tokens = [await run.lease(name), await run.lease(name)]
        await run.release(name)
        tokens += [await run.lease(name, 0), await run.lease(name)]
        count(run, "holding")
        await gates[run.id].wait()
        return tokens

    async def rival(run):
        return [await run.lease(name), await run.release(name), await run.lease(name)]

    first = await runs.script(holder)
    await eventually(lambda: first.did)
    assert await (await runs.script(rival)).result() == [None, None, None]
    first.gate.set()
    taken, renewed, after_release, after_expiry = await first.result()
    after_end, _, _ = await (await runs.script(rival)).result()
    assert taken == renewed < after_release < after_expiry < after_end


MISUSES = {
    "The result has 1,048,578 bytes, and the limit is 1 MiB": lambda run: asyncio.sleep(
        0, "x" * MIB
    ),
    "step 'big' has 1,048,578 bytes, and the limit is 1 MiB": lambda run: run.step(
        "big", lambda: "x" * MIB
    ),
    "the limit is 16 MiB": lambda run: run.artifact("big", bytes(16 * MIB + 1)),
    "Checkpoint 'big' has": lambda run: run.save_checkpoint("big", "x" * MIB),
    "the limit is 64 KiB": lambda run: run.log("x" * 65536),
    "no form in JSON: it holds a object": lambda run: run.step("odd", object),
    "must be bytes, or a string": lambda run: run.artifact("count", 5),
    "must be a timedelta, or a number": lambda run: run.sleep("5s"),
    "must be a fraction": lambda run: run.progress("half"),
    "needs a function": lambda run: run.step("eager", 5),
    "A step cannot wait": lambda run: run.step("outer", lambda: run.sleep(1)),
    "printable characters": lambda run: run.wait_for_event("a\0b"),
    "at most 3,650 days": lambda run: run.sleep(float("nan")),
    "from 0 to 1": lambda run: run.progress(50),
    "number: required": lambda run: run.step("empty", dict, as_type=Hold),
}


@pytest.mark.parametrize("said", MISUSES)
async def test_what_is_too_large_or_malformed_is_named_and_never_retried(runs, said):
    run = await runs.script(MISUSES[said], retry=AT_ONCE)
    assert said in (await run.outcome()).message
    assert (await run.get(state="failed"))["attempts"] == 1
