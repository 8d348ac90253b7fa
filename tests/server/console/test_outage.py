"""A form that is sent while Temporal cannot be reached."""

import pytest
from playwright.async_api import expect

from harness.network import bad_network
from harness.queues import Dlq
from harness.scripted import behind_temporal
from tests.server.console.browsing import follow, press, second_tab, sees

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
async def network(cluster):
    async with bad_network(cluster.address) as network:
        yield network


@pytest.fixture(scope="module")
async def gateway(cluster, network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    async with behind_temporal(cluster, folder, temporal=network.address) as gateway:
        yield gateway


async def test_a_confirmation_that_met_an_outage_works_afterwards_and_once(
    page, gateway, network, receiver
):
    key = await Dlq(gateway, gateway.parts.ledger).fill(f"{receiver.url}/hook", [1, 2])
    await page.goto("/console/dead-letters")
    await follow(page, key["source"])
    await press(page, "Send again…")
    await sees(page, "2 letters would be sent again.")
    later = await second_tab(page)

    network.stall()
    async with page.expect_navigation():
        await press(page, "Send 2 letters again")
    network.cut()
    network.resume()
    await press(later, "Send 2 letters again")
    # So soon after the dry run, its workflow may be taken to hide that of the first try.
    cut_short = later.get_by_text("An outage cut the job's start short")
    await expect(cut_short.or_(later.get_by_text("2 letters sent again."))).to_be_visible()
    if await cut_short.is_visible():
        await press(later, "Send 2 letters again")

    await sees(later, "2 letters sent again.")
    assert sorted(request.json for request in await receiver.got("/hook", 2)) == [1, 2]
