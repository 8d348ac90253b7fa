"""Did it run, what came of it, and did the caller hear? One search answers, in a real browser."""

import asyncio
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from aiohttp import web
from nexusrpc import OperationError, OperationErrorState
from playwright.async_api import expect
from temporalio.exceptions import ApplicationError

from harness.names import unique
from harness.scripted import Script, endpoint_with, letters_about
from harness.waiting import eventually
from nexusgw.protocol.errors import unavailable
from tests.server.console.browsing import (
    MARKUP,
    OURS,
    audited,
    fits_a_phone,
    follow,
    press,
    second_tab,
    sees,
    stays_text,
)
from tests.server.console.conftest import TEMPORAL_UI


async def test_a_workflow_id_typed_from_the_keyboard_leads_to_the_answers(page, gateway, callers):
    script, caller_id = Script(gateway, "backed", order="succeed"), unique("check out/A#1")
    handle = await callers.start(gateway.in_temporal, script.operation, script.id, id=caller_id)
    await handle.result()

    await page.goto("/console")
    await page.keyboard.type(f'/ "{caller_id}" \n')

    await sees(page, "Yes, once", "#ran")
    await sees(page, "Succeeded", "#came")
    await sees(page, "delivered: HTTP 200", "#heard")
    links = [await link.get_attribute("href") for link in await page.locator("a.out").all()]
    backing = await script.workflow.describe()
    assert links == [
        f"{TEMPORAL_UI}/namespaces/{callers.client.namespace}/workflows/"
        f"check%20out%2FA%231{caller_id[13:]}/{handle.result_run_id}/history",
        f"{TEMPORAL_UI}/namespaces/{gateway.parts.temporal.namespace}/workflows/"
        f"{script.id}/{backing.run_id}/history",
    ]


async def test_the_timeline_has_each_attempt_try_and_replay_in_order(bare_page, gateway, receiver):
    page, statuses = bare_page, [503, 200]

    async def answer(_):
        return web.Response(status=statuses.pop(0))

    receiver.answers["/done"] = answer
    script = Script(gateway, "external", unavailable("The bank is down."), "fine")
    assert (await script.start()).status == 503
    token = await script.accepted()
    await script.accepted(f"{receiver.url}/done?secret=swordfish")
    await script.complete({"cents": 2**64 + 1})
    await gateway.operation(token, lambda view: view["callbacks"][0]["state"] == "delivered")
    for _ in range(3):
        assert (await script.start()).replayed
    await gateway.parts.ledger.replays.flush()

    await page.goto(f"/console/operations?q={script.id}")

    await expect(page.locator(".timeline b")).to_have_text(
        [
            "Request received",
            "Attempt 1 ended with no outcome",
            "Attempt 2 began",
            "Accepted (201)",
            "Succeeded",
            "Callback try 1: HTTP 503",
            "Callback try 2: HTTP 200",
            "Replayed",
            "Replayed, 3 times in all",
        ]
    )
    await sees(page, "The bank is down.")
    assert not re.search(f"swordfish|{2**64 + 1}", await page.content())
    await follow(page, "Show the result")
    await sees(page, f'"cents": {2**64 + 1}')


async def test_a_cancel_is_confirmed_audited_and_followed_live(page, gateway):
    script = Script(gateway, "backed")
    token = await script.accepted()
    await page.goto(f"/console/operations?q={token}")
    await sees(page, "It is running", "#ran")

    await page.get_by_text("Cancel…").click()
    await press(page, "Cancel the operation")

    await sees(page, "Canceled", "#came")
    await sees(page, "Cancel requested", ".timeline")
    assert (await audited(gateway, "operation.cancel"))[0]["subject"] == token


async def test_an_open_page_follows_the_operation_and_keeps_what_was_opened(page, gateway):
    script = Script(gateway, "external")
    await page.goto(f"/console/operations/{await script.accepted()}")
    await follow(page, "Show the input")
    await sees(page, script.id, ".payloads")

    await script.complete("paid")

    await follow(page, "Show the result")
    await expect(page.locator("pre")).to_have_text([f'"{script.id}"', '"paid"'])
    await expect(page.locator("[data-live]")).to_have_count(0)


async def test_a_dead_callback_is_sent_again_from_its_operation(page, gateway, receiver):
    receiver.answers["/done"] = 410
    script = Script(gateway, "external")
    await script.accepted()
    token = await script.accepted(f"{receiver.url}/done")
    await script.complete("paid")
    await eventually(lambda: letters_about(gateway, token))
    await page.goto(f"/console/operations/{token}")
    await sees(page, "given up: HTTP 410", "#heard")

    receiver.answers["/done"] = 200
    stale = await second_tab(page)
    await page.get_by_role("button", name="Send again").dblclick()

    await sees(page, "The callback is queued", "#notice")
    await sees(page, "delivered: HTTP 200", "#heard")
    await press(stale, "Send again")
    await sees(stale, "nothing more was sent", "#notice")
    assert [request.json for request in receiver.at("/done")] == ["paid", "paid"]
    form = await stale.locator("#story form").get_attribute("action")
    await asyncio.gather(*(gateway.post(form, headers=OURS) for _ in range(5)))
    assert len(await gateway.parts.ledger.outbox.of((await script.row()).id)) == 3
    assert not await letters_about(gateway, token)
    assert (await audited(gateway, "callback.send"))[0]["subject"] == token


async def test_callbacks_that_are_owed_are_paged_and_sent_now(page, gateway, receiver, monkeypatch):
    async def later(_):
        return web.Response(status=503, headers={"Retry-After": "600"})

    monkeypatch.setattr("nexusgw.server.console.callbacks._PAGE", 2)
    receiver.answers["/busy"], scripts = later, [Script(gateway, "external") for _ in range(3)]
    for script in scripts:
        token = await script.accepted(f"{receiver.url}/busy")
        await script.complete()
        await gateway.operation(token, lambda view: view["callbacks"][0]["tries"])

    await page.goto("/console")
    await page.get_by_role("link", name="Callbacks owed 3").click()
    await expect(page.locator(".short")).to_have_text([script.id for script in scripts[:2]])
    await fits_a_phone(page)
    await follow(page, "Next page")
    stale = await second_tab(page)
    await follow(page, "scripted/external")
    await sees(page, re.compile("HTTP 503 on try 1. Next try in (9|10) min"), "#heard")

    await press(page, "Send now")
    await sees(page, "HTTP 503 on try 2", "#heard")
    await press(stale, "Send now")
    await sees(stale, "Nothing more was sent", "#notice")
    receiver.answers["/busy"] = 200
    await press(stale, "Send all now")

    await sees(stale, "Trying 3 callbacks now.", "#notice")
    await sees(page, "delivered: HTTP 200 on try 3", "#heard")


async def test_an_unknown_outcome_is_never_shown_as_not_run(bare_page, gateway):
    page, endpoint = bare_page, await endpoint_with(gateway, idempotency="at_most_once")
    _, reply, _ = [await Script(gateway, "sync", OSError(), on=endpoint).start() for _ in range(3)]

    await page.goto(f"/console/operations/{reply.token}")

    await sees(page, "Not known", "#ran")
    await follow(page, "See the letter")
    await expect(page.locator("h2 small")).to_have_text("1 letter")
    await sees(page, reply.token, "pre")


async def test_callers_text_stays_text_and_an_inline_input_is_said_not_to_be_stored(page, gateway):
    script = Script(gateway, "sync", OperationError(MARKUP * 9, state=OperationErrorState.FAILED))
    link = (
        f"<temporal:///namespaces/n/workflows/{'%3Cimg%3E' * 40}/r/history>; "
        'type="temporal.api.common.v1.Link.WorkflowEvent"'
    )
    await gateway.start(script.operation, script.id, id=MARKUP, headers={"Nexus-Link": link})

    await page.goto("/console/operations")
    await stays_text(page)
    await page.get_by_role("searchbox").fill(MARKUP)
    await press(page, "Search")
    await follow(page, "Show the failure")

    await sees(page, '"message": "<img', "pre")
    await sees(page, "Not stored", ".payloads")
    await stays_text(page)


async def test_the_overview_counts_and_then_fills_in_the_doctors_findings(page, gateway):
    endpoint = await endpoint_with(gateway)
    for _ in range(2):
        await Script(gateway, "sync", on=endpoint).start()
    waiting = Script(gateway, "external", on=endpoint)
    await waiting.accepted()
    left = Script(gateway, "sync", unavailable("Later."))
    await left.start()

    await page.goto("/console")

    cells = page.get_by_role("row", name=endpoint).get_by_role("cell")
    await expect(cells).to_have_text([endpoint, "1", "2", "0", "0"])
    await sees(page, waiting.id)
    await expect(page.locator("main")).not_to_contain_text(left.id)
    every = (await gateway.get("/admin/operations", limit=1000)).json["items"]
    failed = sum(operation["state"] == "failed" for operation in every)
    periods = [f"Last {period} {len(every)} calls {failed} failed" for period in ("hour", "day")]
    await expect(page.locator("figcaption")).to_have_text(periods)
    await sees(page, f"Endpoint '{endpoint}' is not in Temporal's registry", ".findings")


async def test_a_live_page_says_when_it_is_out_of_date(page, gateway):
    script = Script(gateway, "external")
    await page.goto(here := f"/console/operations/{await script.accepted()}")

    await page.route(f"**{here}", lambda route: route.abort())
    await sees(page, "The gateway does not answer", "#stale")
    await page.unroute(f"**{here}")
    await page.get_by_text("Cancel…").click()
    await script.complete()
    await sees(page, "It waits while you use it", "#stale")
    await page.keyboard.press("Escape")

    await sees(page, "Succeeded", "#came")
    await expect(page.locator("#stale")).to_be_hidden()


async def call_from_the_box(page, script):
    kind = script.operation.partition("/")[2]
    await page.goto(f"/console/endpoints/{script.on}?service=scripted&operation={kind}")
    await page.get_by_label("Input").fill(f'"{script.id}"')
    await press(page, "Call")


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (ApplicationError("No such account.", non_retryable=True), "500, which is final"),
        (unavailable("No such account."), "503, which may pass if you call again"),
    ],
)
async def test_the_box_gives_a_handlers_own_error_and_takes_a_correction(
    page, gateway, error, told
):
    await page.set_viewport_size({"width": 360, "height": 500})
    wrong = Script(gateway, "sync", error)
    await call_from_the_box(page, wrong)

    await sees(page, f"Error {told}. No such account.", "#answer")
    await expect(page.locator("#answer .notice")).to_be_in_viewport()
    await follow(page, "See the operation")
    await page.go_back()
    await sees(page, "No such account.", "#answer")
    await expect(page.get_by_label("Input")).to_have_value(f'"{wrong.id}"')

    await page.get_by_label("Input").fill(f'"{Script(gateway, "sync", "paid").id}"')
    await press(page, "Call")
    await sees(page, '"paid"', "#answer")
    assert wrong.dispatches == 1


async def test_the_box_never_calls_a_retryable_error_non_retryable(page, gateway):
    await call_from_the_box(page, Script(gateway, "sync", ApplicationError("The bank is busy.")))

    await sees(page, "may pass if you call again. The bank is busy.", "#answer")


async def test_after_an_unknown_outcome_the_box_charges_again_only_if_asked(page, gateway):
    endpoint = await endpoint_with(gateway, idempotency="at_most_once")
    script = Script(gateway, "sync", OSError(), "paid", on=endpoint)
    await call_from_the_box(page, script)
    await sees(page, "The work may have been done", "#answer")

    await press(page, "Call")
    await sees(page, "Nothing ran.", "#answer")
    assert script.dispatches == 1
    await press(page, "Call under a new request ID")
    await sees(page, '"paid"', "#answer")


async def test_a_search_keeps_its_terms_and_finds_every_request_id(page, gateway):
    unkeyed = Script(gateway, "sync", on=await endpoint_with(gateway, idempotency="off"))
    overridden = Script(gateway, "sync")
    await unkeyed.start()
    await gateway.post(
        "/nexus/endpoints/main/services/scripted/sync",
        overridden.id,
        headers={"Idempotency-Key": unique("order"), "Nexus-Request-Id": overridden.id},
    )
    for script in (unkeyed, overridden):
        await page.goto(f"/console/operations?q={script.id}&utm_source=chat")
        await sees(page, script.id, ".facts")

    await page.goto("/console/operations?workflow_id=w&since=2020-01-02T04:04:05%2B01:00")
    async with page.expect_navigation():
        await press(page, "Search")
    asked = dict(parse_qsl(urlsplit(page.url).query))
    assert asked == {"workflow_id": "w", "since": "2020-01-02T03:04:05"}


async def test_both_themes_are_drawn(page):
    await page.goto("/console/operations")
    for scheme, colour in [("light", "rgb(246, 247, 249)"), ("dark", "rgb(15, 17, 21)")]:
        await page.emulate_media(color_scheme=scheme)
        await expect(page.locator("body")).to_have_css("background-color", colour)


@pytest.mark.slow
async def test_back_from_a_slow_call_keeps_its_request_id(page, gateway):
    script = Script(gateway, "external")
    await call_from_the_box(page, script)
    await sees(page, "It is running", "#ran")

    await page.go_back()
    await page.reload()
    await press(page, "Call")

    await sees(page, "It is running", "#ran")
    assert script.dispatches == 1
    await script.complete()
