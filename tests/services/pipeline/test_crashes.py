import asyncio
from collections import Counter, defaultdict

import pytest
from aiohttp import web

from harness.gateways import GatewayProcess
from harness.names import unique
from harness.pipelines import Pipeline, hook
from harness.waiting import eventually

pytestmark = pytest.mark.slow

EVENTS = 60


def hangs_after(count, released):
    """A destination that answers so many requests, and holds the rest."""
    answered = []

    async def answer(request):
        if len(answered) >= count:
            await released.wait()
        answered.append(request.json["n"])
        return web.Response()

    return answer, answered


async def test_a_kill_during_a_batch_and_a_merge_loses_nothing(cluster, receiver, tmp_path):
    """One process is the gateway and the worker, so the kill takes the outbox's sender too."""
    async with GatewayProcess(
        None, tmp_path, task_queue=unique("q"), **cluster.settings
    ) as process:
        http, released = process.http, asyncio.Event()
        batched, merged = Pipeline(http), Pipeline(http)
        await batched.put({"a": hook(receiver, "/batch")})
        await merged.put({"a": hook(receiver, "/sibling"), "b": hook(receiver, "/merge")})
        receiver.answers["/merge"] = 400
        await http.call("pipeline/ingest_batch", merged.events(EVENTS))
        [key] = await merged.queues()
        receiver.requests[:] = receiver.at("/sibling")

        receiver.answers["/merge"], arrived = hangs_after(5, released)
        receiver.answers["/batch"], answered = hangs_after(20, released)
        batch = await http.start("pipeline/ingest_batch", batched.events(EVENTS))
        merge = await http.start("dlq/merge", {"key": key, "rate": 10})
        # Each of the 16 senders has written down its last success before it begins to wait.
        await asyncio.gather(receiver.got("/batch", 20 + 16), receiver.got("/merge", 6))
        await process.kill()
        settled = set(answered)
        released.set()
        await process.start()

        assert (await http.result(batch.token)).json["success"]
        assert (await http.result(merge.token)).json["state"] == "completed"
        await eventually(lambda: len(receiver.at("/merge")) > len(set(arrived)) == EVENTS)
        assert await merged.letters() == await batched.letters() == []

    for path in ("/batch", "/merge"):
        keys = defaultdict(set)
        for request in receiver.at(path):
            keys[request.json["n"]].add(request.headers["Idempotency-Key"])
        assert [len(keys[n]) for n in range(EVENTS)] == [1] * EVENTS
    sent = Counter(request.json["n"] for request in receiver.at("/batch"))
    assert ({sent[n] for n in settled}, sent.total()) == ({1}, EVENTS + 16)
    assert len(receiver.at("/sibling")) == EVENTS
