"""1,000 events, each delivered three times at once to two replicas that are being killed."""

import asyncio
import hmac
import itertools
import json
from contextlib import suppress

import aiohttp
import pytest

from harness.client import Http
from harness.gateways import GatewayProcess
from harness.mailbox import mailbox_worker
from harness.names import unique
from harness.waiting import eventually

EVENTS, BOXES, AT_ONCE = 1000, 10, 25
KILL_EVERY = 200


async def deliver(replicas, event):
    """As a provider does: again and again, until it is acknowledged."""
    body, turns = json.dumps(event).encode(), itertools.cycle(replicas)
    headers = {"X-Signature": hmac.digest(b"hush", body, "sha256").hex()}

    async def acknowledged():
        with suppress(aiohttp.ClientError):
            reply = await next(turns).post("/webhooks/mail/in", data=body, headers=headers)
            return reply.status == 202

    await eventually(acknowledged)


async def signals_to(handle):
    """From Temporal's own record, whatever the workflow made of them."""
    events = (await handle.fetch_history()).events
    sent = (event.workflow_execution_signaled_event_attributes.input.payloads for event in events)
    return [json.loads(payloads[0].data)["id"] for payloads in sent if payloads]


@pytest.mark.slow
async def test_each_event_gives_exactly_one_signal(cluster, postgres, tmp_path):
    settings = {"database": postgres, "lease": "2s", "workers": False, **cluster.settings}
    first, second = (GatewayProcess(None, tmp_path, env={"HOOK": "hush"}, **settings) for _ in "12")
    boxes = [unique("box") for _ in range(BOXES)]
    async with (
        mailbox_worker(cluster.handlers) as worker,
        aiohttp.ClientSession() as session,
        first,
        second,
    ):
        put = {
            "signal": "put",
            "id": "{box}",
            "workflow": "Mailbox",
            "task_queue": worker.task_queue,
        }
        webhook = {"verify": {"header": "X-Signature"}, "secret": {"env": "HOOK"}, "id": "id"}
        spec = {
            "name": "mail",
            "target": {"type": "workflow", "operations": {"mail/put": put}},
            "webhooks": {"in": webhook | {"operation": "mail/put"}},
        }
        assert (await first.http.post("/admin/endpoints", spec)).status == 201
        both = [Http(replica.http.url, session=session) for replica in (first, second)]
        victims = itertools.cycle([first, second])

        async def send(numbers):
            for n in numbers:
                event = {"id": n, "box": boxes[n % BOXES]}
                await asyncio.gather(*(deliver(order, event) for order in (both, both[::-1], both)))

        async def kill_in_the_middle(numbers, victim):
            await eventually(lambda: numbers.__length_hint__() < KILL_EVERY / 2)
            await victim.kill()
            await victim.start()

        async def all_closed():
            return not (await first.http.get("/admin/operations", state="running")).json["items"]

        for start in range(0, EVENTS, KILL_EVERY):
            numbers = iter(range(start, start + KILL_EVERY))
            senders = (send(numbers) for _ in range(AT_ONCE))
            await asyncio.gather(kill_in_the_middle(numbers, next(victims)), *senders)
            # An operation that kill after kill interrupts is rightly given up, as a dead letter.
            await eventually(all_closed, 120)

        operations, page = [], {"next": ""}
        while page["next"] is not None:
            cursor = {"cursor": page["next"]} if page["next"] else {}
            page = (await first.http.get("/admin/operations", **cursor)).json
            operations += page["items"]

    signals = [await signals_to(cluster.handlers.get_workflow_handle(box)) for box in boxes]
    assert sorted(itertools.chain(*signals)) == list(range(EVENTS))
    assert [operation["state"] for operation in operations] == ["succeeded"] * EVENTS
    assert any(operation["attempts"] > 1 for operation in operations), "no kill hit an attempt"
