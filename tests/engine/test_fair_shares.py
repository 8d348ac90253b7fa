"""A caller who has taken all that there is shuts no other out."""

import asyncio
import threading

from nexusrpc import HandlerError, HandlerErrorType

from harness import scripted
from harness.gateways import in_process
from harness.scripted import Script
from harness.waiting import eventually
from nexusgw.engine import sweeper
from nexusgw.targets.python import threads

SOON = {"Request-Timeout": "20ms"}


def callback_of(namespace, receiver):
    """It makes the caller a workflow in that namespace."""
    return f"{receiver.url}/namespaces/{namespace}/nexus/callback"


async def test_places(sqlite, receiver):
    async with in_process(scripted.app, sqlite, limits={"in_flight": 4}) as gateway:

        async def statuses(namespace):
            scripts = [Script(gateway, "sync", held=True) for _ in range(5)]
            callback = callback_of(namespace, receiver)
            return [(await script.start(SOON, callback=callback)).status for script in scripts]

        assert await statuses("greedy") == [201] * 4 + [429]
        assert await statuses("second") == [201] * 2 + [429] * 3
        assert (await Script(gateway, "sync").start()).status == 200


async def test_a_retry_that_runs_the_handler_again_needs_a_place_too(sqlite, receiver):
    down = HandlerError("The bank is down.", type=HandlerErrorType.UNAVAILABLE)
    async with in_process(scripted.app, sqlite, limits={"in_flight": 2}) as gateway:
        scripts = [Script(gateway, "sync", down, lambda _: asyncio.Future()) for _ in range(5)]
        assert [(await script.start()).status for script in scripts] == [503] * 5

        assert [(await script.start(SOON)).status for script in scripts] == [408] * 2 + [429] * 3
        other = callback_of("other", receiver)
        assert (await Script(gateway, "sync").start(callback=other)).status == 200


async def test_threads(sqlite, receiver, monkeypatch):
    monkeypatch.setattr(threads, "_THREADS", 4)
    go_on = threading.Event()
    async with in_process(scripted.app, sqlite) as gateway:
        greedy = [Script(gateway, "threaded", lambda ctx: go_on.wait(60)) for _ in range(6)]
        try:
            tokens = [await script.accepted(callback_of("greedy", receiver)) for script in greedy]
            await greedy[3].dispatched()
            assert (
                await Script(gateway, "threaded", lambda ctx: "served").start()
            ).json == "served"
            assert [script.dispatches for script in greedy] == [1] * 4 + [0] * 2
        finally:
            go_on.set()
        assert [(await gateway.result(token)).json for token in tokens] == [True] * 6


async def test_cancel_slots(sqlite, receiver, monkeypatch):
    async def hang_for_the_greedy(self, ctx, token):
        asked.append(token)
        if token != modest.id:
            await asyncio.Event().wait()

    asked = []
    monkeypatch.setattr(sweeper, "_CANCELS_AT_ONCE", 4)
    monkeypatch.setattr(scripted._External, "cancel", hang_for_the_greedy)
    async with in_process(scripted.app, sqlite) as gateway:
        modest = Script(gateway, "external")
        for script in [Script(gateway, "external") for _ in range(6)]:
            await script.cancel(await script.accepted(callback_of("greedy", receiver)))
        await eventually(lambda: len(asked) >= 4)
        await modest.cancel(await modest.accepted())
        await eventually(lambda: modest.id in asked, 20)  # A cancel that hangs ends after 30 s.
        assert len(asked) == 5
