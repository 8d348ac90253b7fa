"""A pipeline as a graph, and the path that a test event takes through it."""

import json

import pytest
from playwright.async_api import expect

from harness.pipelines import Pipeline, check, end, hook, step
from harness.receiver import receiving
from harness.scripted import behind_temporal
from nexusgw.server.console.formats import url
from tests.server.console.browsing import MARKUP, follow, press, sees, stays_text

ALERT = "<img src=x> & co"


@pytest.fixture(scope="module")
async def gateway(cluster, tmp_path_factory):
    async with receiving() as slack:
        section = {"slack_url": slack.url, "secrets": {"acme": [{"env": "SLACK_TOKEN"}]}}
        async with behind_temporal(
            cluster, tmp_path_factory.mktemp("console"), pipeline=section
        ) as gateway:
            yield gateway


@pytest.fixture
async def pipeline(gateway, receiver):
    pipeline = Pipeline(gateway, project="a b?c")
    errors = {"name": "errors", "filter": check("level", "et", "error"), "next": [ALERT]}
    nodes = {
        "hide": step("redact", "sort", key="email"),
        "sort": {"type": "route", "name": "By level", "routes": [errors], "default": ["keep"]},
        ALERT: end("pager"),
        "keep": end("archive"),
    }
    await pipeline.put({name: hook(receiver, f"/{name}") for name in ("pager", "archive")}, nodes)
    return pipeline


async def try_event(page, text):
    await page.get_by_label("log_data").fill(text)
    async with page.expect_navigation():
        await press(page, "Show its path")


async def titles(page, boxes):
    await page.locator(".graph").wait_for()
    return set(await page.locator(f"{boxes} > title").all_text_contents())


async def lit(page):
    return {title.partition(": ")[0] for title in await titles(page, ".node.taken")}


async def test_an_event_lights_its_own_path_and_is_not_delivered(page, gateway, pipeline, receiver):
    await page.goto("/console/pipelines")
    await follow(page, pipeline.ids["pipelineId"])
    assert await titles(page, ".node") == {
        "Start: Each event enters here",
        "hide: redact",
        "By level: sort · route",
        'errors: level = "error"',
        "default: otherwise",
        f"{ALERT}: to pager · http",
        "keep: to archive · http",
    }
    await expect(page.locator(".taken")).to_have_count(0)

    await try_event(page, json.dumps({"level": "error", "email": "a@b.test", "text": MARKUP}))

    assert await lit(page) == {"Start", "hide", "By level", "errors", ALERT}
    await expect(page.locator(".edge.taken")).to_have_count(4)
    delivered = json.loads(await page.locator("#path details[open] pre").inner_text())
    assert (delivered["text"], "a@b.test" in delivered["email"]) == (MARKUP, False)
    await stays_text(page, ALERT)

    await try_event(page, '{"level": "info"}')

    assert await lit(page) == {"Start", "hide", "By level", "default", "keep"}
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

    await expect(bare_page.locator(".node.failed > title")).to_have_text(["read: parse_json"])
    await sees(bare_page, "read:", "#path .notice")


async def test_of_two_branches_to_one_node_only_the_one_taken_is_lit(bare_page, gateway):
    pipeline = Pipeline(gateway)
    grave = {"or": [check("level", "et", "error"), {"not": check("ok", "exists")}]}
    routes = [{"name": "errors", "filter": grave, "next": ["tell"]}]
    nodes = {"sort": {"type": "route", "routes": routes, "default": ["tell"]}, "tell": end("chat")}
    slack = {
        "type": "slack",
        "channel": "ops",
        "token": {"env": "SLACK_TOKEN"},
        "template": "Saw {{ $.level }}",
    }
    await pipeline.put({"chat": slack}, nodes)
    await bare_page.goto(url("/pipelines/graph", **pipeline.ids))

    await try_event(bare_page, '{"level": "info", "ok": true}')

    assert await lit(bare_page) == {"Start", "sort", "default", "tell"}
    assert 'errors: level = "error" or not (ok exists)' in await titles(bare_page, ".branch")
    await expect(bare_page.locator(".slack")).to_have_text("Saw info")


async def test_a_failed_events_letter_has_a_title_and_its_message_id(bare_page, gateway, receiver):
    pipeline = Pipeline(gateway)
    nodes = {"read": step("parse_json", "keep", key="text"), "keep": end("archive")}
    await pipeline.put({"archive": hook(receiver, "/")}, nodes)
    await pipeline.ingest({"text": "{"}, "message-7")

    await bare_page.goto("/console/dead-letters")
    await follow(bare_page, pipeline.name)

    await sees(bare_page, "Pipeline events that failed", "h1")
    await sees(bare_page, "message-7", "details summary")
