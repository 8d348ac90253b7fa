"""The page tells what was recorded, whatever has become of the dead letters."""

import asyncio
import threading

import pytest
from aiohttp import web
from playwright.async_api import expect
from temporalio.client import WorkflowFailureError

from harness.gateways import nexusgw
from harness.scripted import Script, endpoint_with, letters_about
from harness.waiting import eventually
from nexusgw.protocol.errors import bad_request, unavailable
from nexusgw.server.console.formats import url
from tests.server.console.browsing import MARKUP, follow, press, second_tab, sees, stays_text


async def unknown(gateway, *acts, **policy):
    """A script whose first run has left its outcome unknown, and its token."""
    endpoint = await endpoint_with(gateway, idempotency="at_most_once", **policy)
    script = Script(gateway, "threaded" if policy else "sync", *acts, on=endpoint)
    return script, (await script.start()).token


def queue(script, category="unknown_outcome"):
    return {"category": category, "source": f"{script.on}/{script.operation}"}


async def job(gateway, kind, key, **options):
    return (await gateway.call(f"dlq/{kind}", {"key": key, **options})).json


async def test_a_late_success_is_still_known_when_its_letter_is_deleted(page, gateway):
    paid = threading.Event()
    script, token = await unknown(gateway, lambda _: paid.wait(), handler_timeout="300ms")
    paid.set()

    async def both_are_filed():
        return len(await letters_about(gateway, token)) == 2

    await eventually(both_are_filed)

    await job(gateway, "delete", queue(script, "late_result"))

    await page.goto(f"/console/operations/{token}")
    await sees(page, "Yes, once", "#ran")
    await sees(page, "Dead letter deleted (late result)", ".timeline")
    assert (await job(gateway, "merge", queue(script), rerun=True))["skipped"] == "1"
    assert script.dispatches == 1


@pytest.mark.slow
async def test_a_caller_still_heard_a_failure_when_its_letter_is_deleted(page, gateway, callers):
    script = Script(gateway, "sync", "x" * (2 << 20))
    caller = await callers.start(gateway.in_temporal, script.operation, script.id)
    with pytest.raises(WorkflowFailureError):
        await caller.result()

    deleted = await job(gateway, "delete", queue(script, "undeliverable_result"))

    await page.goto(url("/operations", q=caller.id))
    await sees(page, "It heard a failure", "#heard")
    assert deleted["processed"] == "1"


@pytest.mark.slow
async def test_the_job_and_the_old_request_id_lead_to_a_rerun_that_fails_again(page, gateway):
    script, _ = await unknown(gateway, OSError(), OSError(), "paid")
    await page.goto(url("/dead-letters/queue", **queue(script)))
    await page.locator("#jobs").get_by_label("Run it again").check()
    await press(page, "Send again…")
    await press(page, "Send 1 letter again")
    await sees(page, "failed", "#reruns")

    await page.goto(f"/console/operations?q={script.id}")
    await sees(page, "Run again: outcome unknown", "#came")
    await job(gateway, "merge", queue(script), rerun=True)
    await page.reload()
    await sees(page, "Run again: succeeded", "#came")
    await follow(page, "See the rerun")
    await follow(page, "Show the result")
    await sees(page, '"paid"', "pre")


async def test_an_unknown_outcome_is_settled_once_and_the_note_stays(page, gateway):
    script, token = await unknown(gateway, OSError())
    await page.goto(f"/console/operations/{token}")
    stale = await second_tab(page)

    for tab, word in ((page, "The work was done"), (stale, "The work was not done")):
        await tab.get_by_text("Settle…").click()
        await tab.get_by_label(word).check()
        await tab.get_by_label("How you know").fill(MARKUP)
        await press(tab, "Settle it")
        await sees(tab, "Settled as done", "#came")

    await sees(stale, "settled already", "#notice")
    await stays_text(page)
    assert not await letters_about(gateway, token)
    assert (await script.start()).status == 424


@pytest.mark.slow
async def test_a_rerun_is_not_run_again_once_the_first_is_settled_as_done(gateway):
    script, token = await unknown(gateway, OSError())
    await job(gateway, "merge", queue(script), rerun=True)
    await script.dispatched(2)
    view = await gateway.operation(token, lambda v: v["story"]["reruns"][0]["state"] == "failed")
    path = f"/admin/operations/{token}/settle"

    assert (await gateway.post(path, {"done": True, "note": " "})).status == 400
    assert (await gateway.post(path, {"done": True, "note": "Paid."})).json["settled"]["done"]

    assert view["story"]["unknown"]
    assert (await job(gateway, "merge", queue(script), rerun=True))["skipped"] == "1"


async def test_an_attempt_that_only_cancels_is_not_counted(page, gateway):
    script = Script(gateway, "sync", unavailable("The bank is down."))
    await script.start()
    await page.goto(f"/console/operations?q={script.id}")
    await page.get_by_text("Cancel…").click()
    await press(page, "Cancel the operation")

    await sees(page, "Canceled", "#came")
    await sees(page, "Yes, once", "#ran")
    await expect(page.locator(".timeline")).not_to_contain_text("Attempt 2")


@pytest.mark.parametrize("why", ["It got a 408", "It hung up"])
async def test_a_caller_that_left_did_not_hear_until_it_asks_again(page, gateway, why):
    script, ledger = Script(gateway, "sync", held=True), gateway.parts.ledger
    call = asyncio.create_task(script.start({"Request-Timeout": "50ms"} if "408" in why else {}))
    row = await script.row()
    await script.dispatched()
    if "hung" in why:
        call.cancel()
    await asyncio.wait([call])

    async def it_is_recorded():
        await ledger.history.flush()
        return await ledger.history.of(row.id)

    await eventually(it_is_recorded)
    script.release()

    await page.goto(f"/console/operations/{row.token}")
    await sees(page, f"No{why} before the outcome.", "#heard")
    await script.start()
    await ledger.replays.flush()
    await page.reload()
    await sees(page, "It was answered", "#heard")


@pytest.mark.slow
async def test_a_cancel_that_fails_says_why_and_can_be_asked_for_again(page, gateway):
    script = Script(gateway, "external")
    script.cancel_errors = [bad_request("Already shipped."), *[unavailable("It is down.")] * 9]
    await script.cancel(token := await script.accepted())
    await page.goto(f"/console/operations/{token}")
    await sees(page, "The cancel was refusedAlready shipped.", "#came")
    stale = await second_tab(page)
    form = await stale.locator("#summary form").get_attribute("action")

    await press(page, "Ask again to cancel")

    await sees(page, "The cancel has not arrivedIt is down.", "#came")
    await sees(page, "The target refused: Already shipped.", ".timeline")
    again = await gateway.post(form, headers={"Sec-Fetch-Site": "same-origin"})
    assert "already" in again.headers["Set-Cookie"]
    await script.complete()


@pytest.mark.slow
async def test_a_cancel_that_no_worker_takes_says_so(page, gateway, monkeypatch):
    monkeypatch.setattr("nexusgw.server.story.reading._UNTAKEN_MS", 0)
    script = Script(gateway, "backed", task_queue="nobody-polls-this")
    await script.cancel(token := await script.accepted())

    await page.goto(f"/console/operations/{token}")

    await sees(page, "no worker has taken the workflow from task queue 'nobody-polls-this'")
    await expect(page.get_by_role("button", name="Ask again to cancel")).to_be_visible()
    await script.workflow.terminate()


@pytest.mark.slow
async def test_the_commands_settle_tell_the_story_and_send_now(gateway, receiver):
    _, token = await unknown(gateway, OSError())
    settle = ("operation", "settle", token, "--not-done", "--note", "Not in the bank's file.")
    assert (await nexusgw(*settle, url=gateway.url)).out == "Settled as not done.\n"
    shown = (await nexusgw("operation", "show", token, url=gateway.url)).out
    assert "No, says an operator. 1 attempt. Not in the bank's file." in shown

    async def later(_):
        return web.Response(status=503, headers={"Retry-After": "600"})

    script, receiver.answers["/busy"] = Script(gateway, "external"), later
    token = await script.accepted(destination := f"{receiver.url}/busy")
    await script.complete()
    await gateway.operation(token, lambda view: view["callbacks"][0]["tries"])
    assert script.id in (await nexusgw("callback", "list", url=gateway.url)).out
    for tries, named in enumerate([[token], ["--destination", destination]], start=2):
        sent = await nexusgw("callback", "send", *named, "--json", url=gateway.url)
        assert sent.json == {"sent": 1}
        await gateway.operation(token, lambda view, n=tries: view["callbacks"][0]["tries"] == n)


@pytest.mark.slow
async def test_the_first_page_says_what_was_found_out_about_its_rerun(page, gateway):
    script, token = await unknown(gateway, OSError())
    await job(gateway, "merge", queue(script), rerun=True)
    await script.dispatched(2)
    view = await gateway.operation(token, lambda v: v["story"]["reruns"][0]["state"] == "failed")
    rerun = view["story"]["reruns"][0]["token"]

    for settled, said in (rerun, "Run again: the work was done"), (token, "done twice"):
        await gateway.post(f"/admin/operations/{settled}/settle", {"done": True, "note": "Paid."})
        await page.goto(f"/console/operations/{token}")
        await sees(page, said, "#came")


@pytest.mark.slow
async def test_work_that_outlives_its_deadline_is_not_shown_as_finished(page, gateway):
    script = Script(gateway, "external")
    token = (await script.start({"Operation-Timeout": "1ms"})).token
    await page.goto(f"/console/operations/{token}")
    await sees(page, "It may still be running", "#ran")

    await script.complete()

    await sees(page, "though too late for its caller", "#ran")
