"""A pipeline as a graph, and the path that a test event takes through it."""

import json

import pytest
from playwright.async_api import expect

from harness.pipelines import Pipeline, check, end, hook, step
from nexusgw.server.console.formats import url
from tests.server.console.browsing import MARKUP, follow, press, sees, stays_text

ALERT = "<img src=x> & co"


@pytest.fixture
async def pipeline(gateway, receiver):
    pipeline = Pipeline(gateway, project="a b?c")
    errors = {"name": "errors", "filter": check("level", "et", "error"), "next": [ALERT]}
    nodes = {
        "hide": step("redact", "sort", key="email"),
        "sort": {"type": "route", "routes": [errors], "default": ["keep"]},
        ALERT: end("pager"),
        "keep": end("archive"),
    }
    await pipeline.put({name: hook(receiver, f"/{name}") for name in ("pager", "archive")}, nodes)
    return pipeline


async def try_event(page, text):
    await page.get_by_label("log_data").fill(text)
    await press(page, "Show its path")


async def test_an_event_lights_its_own_path_and_is_not_delivered(page, gateway, pipeline, receiver):
    await page.goto("/console/pipelines")
    await follow(page, pipeline.ids["pipelineId"])
    await expect(page.locator(".node > title")).to_have_text(["hide", "sort", ALERT, "keep"])
    await expect(page.locator(".edge")).to_have_text(["", "errors", "default"])
    await expect(page.locator(".taken")).to_have_count(0)

    await try_event(page, json.dumps({"level": "error", "email": "a@b.test", "text": MARKUP}))

    await expect(page.locator(".node.taken > title")).to_have_text(["hide", "sort", ALERT])
    await expect(page.locator(".edge.taken")).to_have_text(["", "errors"])
    delivered = json.loads(await page.locator("#path details[open] pre").inner_text())
    assert (delivered["text"], "a@b.test" in delivered["email"]) == (MARKUP, False)
    await stays_text(page, ALERT)

    await try_event(page, '{"level": "info"}')

    await expect(page.locator(".node.taken > title")).to_have_text(["hide", "sort", "keep"])
    assert not receiver.requests
    operations = (await gateway.get("/admin/operations")).json["items"]
    assert {operation["operation"] for operation in operations} == {"put"}


async def test_an_event_that_is_not_json_is_kept_beside_the_reason(bare_page, pipeline):
    await bare_page.goto(url("/pipelines/graph", **pipeline.ids))

    await try_event(bare_page, "{'level': 1}")

    await sees(bare_page, "JSON", "[role=alert]")
    await expect(bare_page.get_by_label("log_data")).to_have_value("{'level': 1}")


async def test_a_node_that_fails_is_marked_with_its_error(bare_page, gateway, receiver):
    pipeline = Pipeline(gateway)
    nodes = {"read": step("parse_json", "keep", key="text"), "keep": end("archive")}
    await pipeline.put({"archive": hook(receiver, "/")}, nodes)
    await bare_page.goto(url("/pipelines/graph", **pipeline.ids))

    await try_event(bare_page, '{"text": "{"}')

    await expect(bare_page.locator(".node.failed > title")).to_have_text(["read"])
    await sees(bare_page, "read:", "#path .notice")
