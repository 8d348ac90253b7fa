"""What someone with the role `viewer` gets of queues and live pages."""

import pytest
from playwright.async_api import expect

from harness import scripted
from harness.gateways import in_process
from harness.keyed import new_key
from harness.queues import Dlq
from harness.scripted import Script
from nexusgw.server.console.formats import url
from tests.server.console.browsing import sees


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('viewers')}/gateway.db"
    async with in_process(scripted.app, database) as gateway:
        yield gateway


@pytest.fixture
async def viewer(gateway, page):
    """The name of the API key with which the page is read."""
    made = await new_key(gateway, "main/scripted/sync", role="viewer")
    await page.set_extra_http_headers({"Authorization": f"Bearer {made.key}"})
    return made.name


async def test_a_queue_shows_names_and_reasons_but_no_payload_and_no_action(page, gateway, viewer):
    key = await Dlq(gateway, gateway.parts.ledger).fill("http://127.0.0.1/done", ["swordfish"])

    await page.goto(url("/dead-letters/queue", **key))

    await sees(page, "HTTP 410", "#reasons")
    await sees(page, "requestId", "pre")
    assert "swordfish" not in await page.content()
    await expect(page.locator("main button")).to_have_text(["Filter"])
    await page.goto(url("/dead-letters/queue", text="swordfish", **key))
    await sees(page, "No letter matches")


async def test_a_live_page_says_that_its_api_key_was_revoked(page, gateway, viewer):
    await page.goto(f"/console/operations/{await Script(gateway, 'external').accepted()}")
    await sees(page, "It is running", "#ran")

    await gateway.request("DELETE", f"/admin/keys/{viewer}")

    await sees(page, "You are no longer signed in", "#stale")
