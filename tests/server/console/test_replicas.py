"""Two replicas on one PostgreSQL: a form from one works on the other, and only once."""

import asyncio
from urllib.parse import urlsplit

import pytest

from harness import scripted
from harness.gateways import in_process
from harness.names import unique
from harness.postgres import new_database
from harness.queues import Dlq
from harness.scripted import Script, endpoint_with
from nexusgw.server.console.formats import url
from tests.server.console.browsing import OURS, press, sees

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
async def replicas(cluster, postgres_server):
    settings = cluster.settings | {"task_queue": unique("queue")}
    async with (
        new_database(postgres_server) as database,
        in_process(scripted.app, database, **settings) as one,
        in_process(scripted.app, database, **settings) as other,
    ):
        yield one, other


@pytest.fixture(scope="module")
def gateway(replicas):
    return replicas[0]


async def confirm_on_both(page, replicas, counted):
    await sees(page, counted)
    path = urlsplit(page.url).path
    replies = await asyncio.gather(*(each.post(path, headers=OURS) for each in replicas * 2))
    [job] = {reply.headers["Location"] for reply in replies}
    await page.goto(job)


async def test_a_merge_and_a_delete(page, replicas, receiver):
    dlq = Dlq(replicas[1], replicas[1].parts.ledger)
    key = await dlq.fill(f"{receiver.url}/hook", range(3), reason='Said "no" \\ \0 {n}')
    await page.goto(queue := url("/dead-letters/queue", **key))
    await page.locator("#reasons a").first.click()
    await press(page, "Delete…")
    await confirm_on_both(page, replicas, "1 letter would be deleted.")
    await sees(page, "1 letter deleted.")

    await page.goto(queue)
    await press(page, "Send again…")
    await confirm_on_both(page, replicas, "2 letters would be sent again.")

    await sees(page, "2 letters sent again.")
    assert len({request.json for request in await receiver.got("/hook", 2)}) == 2
    for path in ("/console/chart", "/console/callbacks?destination=x", "/console"):
        assert (await replicas[1].get(path)).status == 200


async def test_a_rerun(page, replicas):
    endpoint = await endpoint_with(replicas[0], idempotency="at_most_once")
    script = Script(replicas[0], "sync", OSError(), "paid", on=endpoint)
    token = (await script.start()).token
    source = f"{endpoint}/scripted/sync"
    await page.goto(url("/dead-letters/queue", category="unknown_outcome", source=source))
    await page.locator("#jobs").get_by_label("Run it again").check()
    await press(page, "Send again…")

    await confirm_on_both(page, replicas, "1 letter would be sent again.")

    await sees(page, "succeeded", "#reruns")
    story = (await replicas[1].operation(token))["story"]
    assert (story["outcome"]["answer"], script.dispatches) == ("Run again: succeeded", 2)
    word = {"done": False, "note": "Not in the file."}
    path = f"/admin/operations/{token}/settle"
    replies = await asyncio.gather(*(each.post(path, word) for each in replicas * 2))
    assert sorted(reply.status for reply in replies) == [200, 409, 409, 409]
