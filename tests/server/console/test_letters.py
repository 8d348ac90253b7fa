"""Merging and deleting dead letters: a dry run, a confirmation, and live progress."""

import re

import pytest
from playwright.async_api import expect

from harness.queues import Dlq
from harness.scripted import Script, endpoint_with
from harness.waiting import eventually
from nexusgw.server.console.formats import url
from tests.server.console.browsing import MARKUP, OURS, audited, follow, press, sees, stays_text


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

    await press(page, "Merge…")
    await sees(page, "3 letters would be merged.")
    assert not receiver.requests
    dry_run = page.url.removeprefix(gateway.url)
    await press(page, "Merge 3 letters")

    await sees(page, "3 letters merged.")
    assert {request.json for request in await receiver.got("/hook", 3)} == {1, 2, MARKUP}
    assert key["source"] in (await audited(gateway, "dlq.merge"))[0]["subject"]
    job = page.url.removeprefix(gateway.url)
    assert (await gateway.post(dry_run, headers=OURS)).headers["Location"] == job
    assert (await gateway.post(job, headers=OURS)).status == 409


async def test_one_reason_is_deleted_without_javascript(bare_page, gateway, dlq, receiver):
    page, key = bare_page, await dlq.fill(receiver.url, "abc", reason="HTTP 41{n}")
    await page.goto(url("/dead-letters/queue", **key))
    await page.get_by_role("heading", name="HTTP 411").get_by_role("link").click()

    await press(page, "Delete…")
    await page.wait_for_url("**/jobs/*")
    await gateway.result(page.url.rpartition("/")[2])
    await page.reload()
    await press(page, "Delete 1 letter for good")

    async def only_the_others_are_left():
        return await dlq.results(key) == ["a", "c"]

    await eventually(only_the_others_are_left)


async def test_an_unknown_outcome_runs_again_only_if_ticked_and_only_those_counted(page, gateway):
    endpoint = await endpoint_with(gateway, idempotency="at_most_once")
    counted, later = (Script(gateway, "sync", OSError(), "paid", on=endpoint) for _ in range(2))
    await counted.start()
    queue = url(
        "/dead-letters/queue", category="unknown_outcome", source=f"{endpoint}/scripted/sync"
    )
    await page.goto(queue)
    await press(page, "Merge…")
    await sees(page, "1 letter would stay.")
    await expect(page.locator("main").get_by_role("button")).to_have_count(0)

    await page.goto(queue)
    await page.get_by_label("Run it again").check()
    await press(page, "Merge…")
    await sees(page, "1 letter would be merged.")
    await later.start()
    await press(page, "Merge 1 letter")

    await sees(page, "1 letter merged.")
    await counted.dispatched(2)
    assert later.dispatches == 1


async def test_a_slow_merge_shows_its_progress_and_can_be_canceled(page, dlq, receiver):
    key = await dlq.fill(receiver.url, range(3))
    await page.goto(url("/dead-letters/queue", **key))
    await page.get_by_label("Letters a second").fill("0.001")
    await press(page, "Merge…")
    await press(page, "Merge 3 letters")
    await sees(page, "1 letter merged so far.")

    await page.get_by_text("Cancel…").click()
    await press(page, "Cancel the job")

    await sees(page, re.compile("canceled.*1 of 3 examined.*1 letter merged\\.", re.DOTALL))
    assert await dlq.results(key) == [1, 2]
