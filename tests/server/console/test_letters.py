"""Merging and deleting dead letters: a dry run, a confirmation, and live progress."""

import asyncio
import re
from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from harness.queues import Dlq
from harness.scripted import Script, endpoint_with
from harness.waiting import eventually
from nexusgw.server.console.formats import url
from tests.server.console.browsing import (
    MARKUP,
    OURS,
    audited,
    follow,
    press,
    second_tab,
    sees,
    stays_text,
)


@pytest.fixture
def dlq(gateway):
    return Dlq(gateway, gateway.parts.ledger)


async def test_a_merge_is_counted_first_and_confirming_twice_does_it_once(
    page, gateway, dlq, receiver
):
    as_format = MARKUP.replace("{", "{{").replace("}", "}}")
    key = await dlq.fill(f"{receiver.url}/hook", [1, 2, MARKUP], reason=as_format)
    await page.goto("/console/dead-letters")
    await follow(page, key["source"])
    await stays_text(page)

    await press(page, "Send again…")
    await sees(page, "3 letters would be sent again.")
    assert not receiver.requests
    stale = await second_tab(page)
    await press(page, "Send 3 letters again")

    await sees(page, "3 letters sent again.")
    assert {request.json for request in await receiver.got("/hook", 3)} == {1, 2, MARKUP}
    assert key["source"] in (await audited(gateway, "dlq.merge"))[0]["subject"]
    job = page.url.removeprefix(gateway.url)
    await press(stale, "Send 3 letters again")
    await sees(stale, "confirmed already, so nothing more was done", "#notice")
    await page.go_back()
    await sees(page, "It was confirmed")
    await expect(page.locator("main").get_by_role("button")).to_have_count(0)
    assert (await gateway.post(job, headers=OURS)).status == 409


async def test_one_reason_is_deleted_without_javascript(bare_page, gateway, dlq, receiver):
    page, key = bare_page, await dlq.fill(receiver.url, range(11), reason="Timeout{n}")
    await page.goto(url("/dead-letters/queue", **key))
    await page.get_by_role("heading", name="Timeout1 1 letter").get_by_role("link").click()

    await press(page, "Delete…")
    await page.wait_for_url("**/jobs/*")
    await gateway.result(page.url.rpartition("/")[2])
    await page.reload()
    await press(page, "Delete 1 letter for good")

    async def only_the_others_are_left():
        return await dlq.results(key) == [0, *range(2, 11)]

    await eventually(only_the_others_are_left)


async def test_an_unknown_outcome_runs_again_only_if_ticked_and_only_those_counted(page, gateway):
    endpoint = await endpoint_with(gateway, idempotency="at_most_once")
    counted, later = (Script(gateway, "sync", OSError(), "paid", on=endpoint) for _ in range(2))
    await counted.start()
    queue = url(
        "/dead-letters/queue", category="unknown_outcome", source=f"{endpoint}/scripted/sync"
    )
    await page.goto(queue)
    await press(page, "Send again…")
    await sees(page, "1 letter would stay.")
    await expect(page.locator("main").get_by_role("button")).to_have_count(0)

    await page.goto(queue)
    await page.locator("#jobs").get_by_label("Run it again").check()
    await press(page, "Send again…")
    await sees(page, "1 letter would be sent again.")
    await later.start()
    await press(page, "Send 1 letter again")

    await sees(page, "1 letter sent again.")
    await counted.dispatched(2)
    assert later.dispatches == 1


@pytest.mark.slow
async def test_a_slow_merge_is_seen_everywhere_holds_up_others_and_keeps_its_count(
    page, dlq, receiver
):
    key = await dlq.fill(receiver.url, range(3))
    await page.goto(url("/dead-letters/queue", **key))
    other, late = await second_tab(page), await second_tab(page)
    await press(other, "Delete…")
    await sees(other, "3 letters would be deleted.")
    await page.get_by_label("Letters a second").fill("0.001")
    await press(page, "Send again…")
    await press(page, "Send 3 letters again")
    await sees(page, "1 letter sent again so far.")

    await press(other, "Delete 3 letters for good")
    await sees(other, "Another job was running", "#notice")
    await press(late, "Send again…")
    await sees(late, "A job is running on this queue")
    await late.goto("/console/dead-letters")
    await expect(late.get_by_role("row", name=key["source"])).to_contain_text("job running")
    await page.get_by_text("Cancel…").click()
    await press(page, "Cancel the job")

    canceled = re.compile("canceled.*1 of 3 examined.*1 letter sent again\\.", re.DOTALL)
    await sees(page, canceled)
    assert await dlq.results(key) == [1, 2]
    await press(other, "Delete 3 letters for good")
    await sees(other, "2 letters deleted.")
    await page.reload()
    await sees(page, canceled)


async def test_a_job_acts_on_what_is_typed_or_on_one_letter(page, dlq, receiver):
    reason = "Internal error (error ID 0123456789a{n})."
    key = await dlq.fill(receiver.url, ["tea", "café", "juice"], reason=reason)
    await page.goto(queue := url("/dead-letters/queue", **key))
    await sees(page, "3 letters in all")
    await expect(page.locator("#reasons td")).to_have_text(["Internal error.", "3"])
    await sees(page, '"café"')

    await page.get_by_label("Anywhere").fill("juice")
    await press(page, "Delete…")
    await sees(page, "1 letter would be deleted.")

    await page.goto(queue)
    await page.locator("summary").nth(1).click()
    await press(page, "Send this one again…")
    await press(page, "Send 1 letter again")
    await sees(page, re.compile("1 of 1 examined.*1 letter sent again\\.", re.DOTALL))
    assert await dlq.results(key) == ["tea", "juice"]


@pytest.mark.slow
async def test_a_rate_does_not_cut_a_dry_run_into_small_batches(page, gateway, dlq, receiver):
    await page.goto(url("/dead-letters/queue", **await dlq.fill(receiver.url, range(5))))
    await page.get_by_label("Letters a second").fill("1")
    await press(page, "Send again…")
    await sees(page, "5 letters would be sent again.")

    workflow = (await gateway.operation(page.url.rpartition("/")[2]))["workflow"]
    history = await gateway.parts.temporal.client.get_workflow_handle(
        workflow["id"]
    ).fetch_history()
    assert sum(e.HasField("activity_task_scheduled_event_attributes") for e in history.events) == 1


async def test_a_form_that_arrives_twice_starts_one_dry_run(gateway, dlq, receiver):
    form = urlencode(await dlq.fill(receiver.url, "a") | {"job": "merge", "form_id": "one"})
    clicks = (gateway.post("/console/dead-letters/queue", data=form, headers=OURS) for _ in "12")

    [job] = {reply.headers["Location"] for reply in await asyncio.gather(*clicks)}

    assert "/jobs/" in job
