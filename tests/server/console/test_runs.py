"""Runs, with their steps, waits and progress."""

import pytest
from playwright.async_api import expect

import nexusgw
from nexusgw.server.console.formats import url
from tests.server.console.browsing import MARKUP, audited, follow, press, sees, stays_text


async def approve(run, order):
    await run.step("hold", lambda: order)
    await run.progress(0.6, MARKUP)
    return await run.wait_for_event("decision")


async def broken(run, order):
    raise ValueError(order)


@pytest.fixture(scope="module")
def app():
    return nexusgw.App(runs={"approve": approve, "broken": broken})


async def execute(gateway, handler, run_id, **fields):
    request = {"handler": handler, "runId": run_id, "payload": MARKUP, **fields}
    return (await gateway.start("runs/execute", request)).token


async def test_a_waiting_run_is_given_its_event_and_followed_to_its_end(page, gateway):
    token = await execute(gateway, "approve", "../a b?c")
    await page.goto("/console/runs?handler=approve")
    await follow(page, "../a b?c")
    await sees(page, "Waiting: Event decision", ".timeline")
    await sees(page, "60%")
    await sees(page, "Step hold", ".timeline")
    await stays_text(page)

    await expect(page.get_by_label("Name")).to_have_value("decision")
    await page.get_by_label("Body").fill("{approved}")
    await press(page, "Raise it")
    await sees(page, "JSON", "[role=alert]")
    await expect(page.get_by_label("Body")).to_have_value("{approved}")
    await page.get_by_label("Body").fill('{"approved": true}')
    await press(page, "Raise it")

    await sees(page, "succeeded", "h1")
    assert (await gateway.result(token)).json == {"approved": True}
    assert (await audited(gateway, "run.event"))[0]["subject"] == "../a b?c"


async def test_a_run_is_canceled_from_its_page(page, gateway):
    await execute(gateway, "approve", "unwanted")
    await page.goto(url("/runs/run", id="unwanted"))
    await sees(page, "waiting", "h1")

    await page.get_by_text("Cancel…").click()
    await press(page, "Cancel the run")

    await sees(page, "unwanted canceled", "h1")


async def test_a_failed_run_is_found_by_its_state_and_shows_its_error(page, gateway):
    await gateway.result(await execute(gateway, "broken", "doomed", retry={"maxAttempts": 1}))

    await page.goto("/console/runs?state=failed")
    await expect(page.locator("td.lead")).to_have_text(["doomed"])
    await follow(page, "doomed")

    await stays_text(page, f"ValueError: {MARKUP}")
