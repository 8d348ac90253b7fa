"""The catalogue, and calling from it."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from harness import shop
from tests.server.console.browsing import (
    MARKUP,
    audited,
    fits_a_phone,
    follow,
    press,
    sees,
    stays_text,
)


@pytest.fixture(scope="module")
def app():
    return shop.app


def box(operation):
    return f"/console/endpoints/main?service=shop&operation={operation}"


async def test_the_example_is_called_as_it_stands_and_a_reload_is_a_replay(bare_page, gateway):
    page = bare_page
    await page.goto("/console/endpoints")
    await follow(page, "main")
    await follow(page, "order")
    await sees(page, "Place an order.")
    example = json.loads(await page.get_by_label("Input").input_value())

    await press(page, "Call")

    assert json.loads(await page.locator("#answer pre").inner_text()) == example
    assert (await audited(gateway, "operation.call"))[0]["subject"] == "main/shop/order"
    await page.reload()
    await sees(page, "Nothing ran.", "#answer")
    await press(page, "Call")
    await expect(page.locator("#answer .badge")).to_have_text(["succeeded"])


async def test_the_curl_line_is_the_same_call_whatever_the_text(page):
    value = {"text": f"{MARKUP} $(exit 1) `x` \\ \n 雪", "big": 2**70}
    await page.goto(box("echo"))
    await page.get_by_label("Input").fill(json.dumps(value, indent=1, ensure_ascii=False))
    await page.get_by_label("Request ID", exact=True).fill(MARKUP)
    await press(page, "Call")
    await stays_text(page, "<img src=x")

    line, pipe = await page.locator("#curl").inner_text(), asyncio.subprocess.PIPE
    curl = await asyncio.create_subprocess_shell(line, stdout=pipe, stderr=pipe)
    head, _, body = (await curl.communicate())[0].partition(b"\r\n\r\n")

    assert b"Idempotent-Replayed: true" in head
    assert json.loads(body) == value


async def test_a_refused_input_is_kept_and_the_curl_line_alone_calls_nothing(bare_page, gateway):
    page, typed = bare_page, '{"order": "A-1",\n "cents": -5}'
    await page.goto(box("refund"))
    await page.get_by_label("Input").fill(typed)
    request_id = await page.get_by_label("Request ID", exact=True).input_value()

    await press(page, "Call")

    await sees(page, "cents: Input should be greater than 0", "#answer")
    await expect(page.get_by_label("Input")).to_have_value(typed)
    await page.get_by_label("Input").fill(typed.replace("-5", "7"))
    await press(page, "Update the curl line")
    await sees(page, '"cents": 7', "#curl")
    assert not (await gateway.get("/admin/operations", q=request_id)).json["items"]


async def test_a_protobuf_operation_is_called_with_json(bare_page):
    await bare_page.goto(box("double"))

    await press(bare_page, "Call")

    await sees(bare_page, '"units": "2"', "#answer")


async def test_a_target_with_no_catalogue_is_called_by_name(page, gateway, receiver):
    target = {"type": "nexus", "url": receiver.url}
    await gateway.post("/admin/endpoints", {"name": "far", "description": MARKUP, "target": target})
    await page.goto("/console/endpoints/far")
    await stays_text(page)

    await page.get_by_label("Service").fill("ship")
    await page.get_by_label("Operation", exact=True).fill("parcel")
    await page.get_by_label("Input").fill("[1]")
    await press(page, "Call")

    await sees(page, "succeeded", "#answer")
    assert receiver.at("/ship/parcel")[0].json == [1]
    await page.goto("/console/endpoints")
    await fits_a_phone(page)


async def test_a_rest_target_its_webhooks_and_its_queue_are_shown(
    page, gateway, receiver, monkeypatch
):
    monkeypatch.setenv("CONSOLE_HOOK_SECRET", "swordfish")
    operations = {"orders/paid": {"method": "POST", "path": "/paid"}}
    hook = {"verify": "stripe", "secret": {"env": "CONSOLE_HOOK_SECRET"}}
    spec = {
        "name": "till",
        "poll": "till-queue",
        "target": {"type": "http", "url": receiver.url, "operations": operations},
        "webhooks": {"pay": hook | {"by_type": {"invoice.paid": "orders/paid"}}},
    }
    assert (await gateway.post("/admin/endpoints", spec)).status == 201
    await page.goto("/console/endpoints")
    await sees(page, f"http {receiver.url}")
    await follow(page, "till")

    await sees(page, "task queue till-queue")
    await sees(page, f"REST service at {receiver.url}")
    await sees(page, "/webhooks/till/pay", "#webhooks")
    await sees(page, "invoice.paid starts orders/paid", "#webhooks")
    assert "swordfish" not in await page.content()
    await fits_a_phone(page)
