"""What a page says of a handler whose process died under it."""

import asyncio

import pytest
from playwright.async_api import expect

from harness import scripted
from harness.client import Http
from harness.scripted import Script
from nexusgw import testing
from tests.server.console.browsing import sees

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("idempotency", "told"),
    [
        ("at_most_once", "Not known1 attempt."),
        ("on", "Tried, with no outcome1 attempt. It may have done the work."),
    ],
)
async def test_it_ran_once(browser, idempotency, told):
    policies = {"*": {"idempotency": idempotency}}
    async with testing.gateway(scripted.app, policies=policies) as local:
        script = Script(Http(local.url), "sync", held=True)
        call = asyncio.create_task(script.start())
        await script.dispatched()
        await local.crash()
        await asyncio.gather(call, return_exceptions=True)
        await local.advance(60)

        async with await browser.new_page(base_url=local.url) as page:
            await page.goto(f"/console/operations?q={script.id}")

            await sees(page, told, "#ran")
            await sees(page, "Attempt 1 was interrupted", ".timeline")
            await expect(page.locator(".timeline")).not_to_contain_text("not reached")
            await expect(page.locator(".timeline")).not_to_contain_text("Attempt 2")
