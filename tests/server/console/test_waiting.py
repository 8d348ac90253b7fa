"""Finding the operation that blocks a line, and pausing."""

import pytest

from harness import turns
from harness.turns import Desk
from tests.server.console.browsing import (
    MARKUP,
    fits_a_phone,
    follow,
    press,
    second_tab,
    sees,
    stays_text,
)


@pytest.fixture(scope="module")
def app():
    return turns.app


async def test_an_operator_finds_what_blocks_a_line_and_pauses_it(gateway, bare_page):
    page, desk = bare_page, await Desk.open(gateway, serialize_by="{account}")
    await desk.queue("blocker")
    await desk.queue(MARKUP)
    await desk.waits(MARKUP, "serialize_by")
    await desk.settle()
    await page.goto("/console")
    await follow(page, "Waiting")
    await sees(page, "Its ordering key under bank/*")
    await stays_text(page)
    await page.set_viewport_size({"width": 1200, "height": 800})
    await follow(page, "blocker")
    assert page.url.endswith(desk.tokens["blocker"])

    await page.go_back()
    await page.get_by_label("Endpoint").select_option(desk.name)
    await page.get_by_label("Operations", exact=True).fill("bank/charge")
    await press(page, "Pause")
    await sees(page, "A resume under bank/charge")
    await fits_a_phone(page)
    desk.let_go("blocker", MARKUP)
    stale = await second_tab(page)
    await press(page, "Resume")
    await desk.sees("blocker", MARKUP)

    await gateway.post(f"/admin/endpoints/{desk.name}/pause", {})
    await press(stale, "Resume")
    await sees(stale, "nothing was resumed", "#notice")


async def test_a_link_may_have_picked_up_a_parameter(gateway):
    assert (await gateway.get("/console/waiting?utm_source=chat")).status == 200
