"""Runs, with their steps, waits and progress."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

import nexusgw
from nexusgw.server.console.formats import url
from tests.server.console.browsing import (
    MARKUP,
    audited,
    follow,
    press,
    second_tab,
    sees,
    stays_text,
)

BYTES = bytes(range(256)) * 5000  # More than one part.


async def approve(run, order):
    await run.step("hold", lambda: order)
    await run.progress(0.6, MARKUP)
    return await run.wait_for_event("decision")


async def broken(run, order):
    raise ValueError(order)


async def stuck(run, order):
    await run.step("ask the bank", asyncio.Event().wait)


async def recovers(run, order):
    await run.step("flaky", lambda: 1 / (run.attempt - 1))
    await run.wait_for_event("decision")


async def long(run, order):
    await asyncio.gather(*(run.log(f"line {n}") for n in range(220)))
    await run.artifact("a/report.html", MARKUP, "text/html")
    await run.artifact("rows.bin", BYTES)
    return "the end"


@pytest.fixture(scope="module")
def app():
    runs = {function.__name__: function for function in (approve, broken, recovers, long)}
    return nexusgw.App(runs=runs | {"stuck": nexusgw.RunHandler(stuck, timedelta(seconds=1))})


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
    await expect(page.locator(".meter")).to_have_count(0)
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


async def test_a_hung_run_names_its_step_and_leads_to_its_letter_and_back(page, gateway):
    await gateway.result(await execute(gateway, "stuck", "hung", retry={"maxAttempts": 1}))
    await page.goto(url("/runs/run", id="hung"))
    await sees(page, "It failed in the step ask the bank. Timeout", "#failure")

    await follow(page, "Its dead letter")
    await page.locator("details summary", has_text="hung").click()
    await follow(page, "See its run")

    await sees(page, "hung failed", "h1")


async def test_a_run_that_has_recovered_shows_its_error_only_in_its_history(page, gateway):
    await execute(gateway, "recovers", "mended", retry={"initialDelay": "1ms"})
    await page.goto(url("/runs/run", id="mended"))

    await sees(page, "Waiting: Event decision", ".timeline")

    await sees(page, "Error ZeroDivisionError", ".timeline")
    await expect(page.locator("#failure")).to_have_count(0)


async def test_runs_are_filtered_by_a_tag(page, gateway):
    await execute(gateway, "approve", "ours", tags={"team": "pay=ments"})
    await execute(gateway, "approve", "theirs", tags={"team": "search"})
    await page.goto("/console/runs")

    await page.get_by_label("Tag").fill(" team = pay=ments ")
    await press(page, "Filter")
    await expect(page.locator("td.lead")).to_have_text(["ours"])

    await page.get_by_label("Tag").fill("team")
    await press(page, "Filter")
    await sees(page, "NAME=VALUE")


async def test_a_stale_page_raises_no_second_event(bare_page, gateway):
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    await execute(gateway, "recovers", "contested", startAt=tomorrow)
    await bare_page.goto(url("/runs/run", id="contested"))
    other = {"runId": "contested", "name": "note", "eventId": "1"}
    await gateway.call("runs/raise_event", other)  # So the two pages differ.
    tabs = {"was raised": await second_tab(bare_page), "yours was not raised": bare_page}

    for said, tab in tabs.items():
        await tab.get_by_label("Name").fill("decision")
        await press(tab, "Raise it")
        await sees(tab, said, "body")

    history = (await gateway.call("runs/history", {"runId": "contested"})).json["entries"]
    assert [entry["name"] for entry in history[1:]] == ["note", "decision"]


async def test_a_long_run_opens_on_its_ending_and_its_artifacts_open(page, gateway):
    await gateway.result(await execute(gateway, "long", "saga"))
    await page.goto(url("/runs/run", id="saga"))
    await sees(page, "Result", ".timeline li:last-child")

    async with page.expect_download() as saving:
        await page.get_by_role("link", name="Open").last.click()
    assert (await (await saving.value).path()).read_bytes() == BYTES
    await page.get_by_role("link", name="Open").first.click()
    await expect(page.locator("body")).to_have_text(MARKUP)

    await page.go_back()
    await follow(page, "Earlier")
    await sees(page, "Payload", ".timeline li:first-child")
    await expect(page.locator(".timeline li")).to_have_count(24)


async def test_the_search_box_finds_a_run_which_leads_to_its_operation_and_back(page, gateway):
    await execute(gateway, "approve", "order/17")
    await page.goto(url("/operations", q=" order/17 "))
    await sees(page, "approve / order/17", "h1")

    await follow(page, "Its operation")
    await follow(page, "See its run")

    await sees(page, "approve / order/17", "h1")


async def test_a_double_click_raises_one_event(page, gateway):
    await execute(gateway, "approve", "clicked twice")
    await page.goto(url("/runs/run", id="clicked twice"))
    await expect(page.get_by_label("Name")).to_have_value("decision")

    await page.get_by_role("button", name="Raise it").dblclick()

    await sees(page, "succeeded", "h1")
    history = (await gateway.call("runs/history", {"runId": "clicked twice"})).json["entries"]
    assert [entry["kind"] for entry in history].count("event") == 1
